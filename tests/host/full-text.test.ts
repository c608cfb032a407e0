// Output that DSH cuts before logging it. The whole is kept in our own folder, because DSH 0.2 uploads the log.
import assert from 'node:assert/strict'
import { existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, logFiles, readLog, until } from '../support/index.ts'
import { Relay } from '../support/relay.ts'
import { printed } from './command.ts'
import { lookUp, start, succeeds } from './shared.ts'

/** DSH cuts a result to about 50,000 bytes. */
const DSH_CAP = 52_000

const row = (table, n) => `row ${n} of the ${table} table`
const folderOf = (host) => join(host.home, 'tideline/outputs')
const stored = (host, pattern) => globSync(join(folderOf(host), pattern))
const modeOf = (path) => (statSync(path).mode & 0o777).toString(8)

/** Prints a table with a real command, and returns what the model is shown of it. */
async function dump(chat, table, rows = 20_000) {
  await chat.turn('Dump the table', bash(`seq -f "${row(table, '%.0f')}" ${rows}`))
  const { text } = chat.host.provider.steps.last.results.at(-1)
  return { text, id: /#\d+/.exec(text)?.[0] }
}

async function recalled(chat, id, line) {
  return (await lookUp(chat, 'recall', { id, lines: String(line) })).text
}

/** The file of the one text that a conversation has claimed. */
function textOf(chat) {
  const claims = stored(chat.host, `*.${chat.id}.ref`)
  assert.equal(claims.length, 1, 'the conversation claims one stored text')
  return claims[0].replace(`.${chat.id}.ref`, '.zst')
}

/** Restarts DSH without its own temporary copies of cut output, and without the sessions in `deleted`. */
async function restartWithout(host, ...deleted) {
  await host.stop()
  const folders = deleted.map((chat) => dirname(logFiles(host.home, chat.id)[0]))
  for (const folder of [...folders, ...globSync(join(dirname(host.home), 'dsh*'))]) rmSync(folder, { recursive: true })
  await host.restart()
}

test('with DSH uploading its log', async (t) => {
  const { host } = await start(t, { patch: [{ id: 'session-log-deepseek', config: { enabled: true } }] })
  const relay = await Relay.before(t, host)

  await t.test('the middle of a 6 MB print never reaches the provider, even if the user searches for it', async () => {
    const chat = await host.session()
    await dump(chat, 'guest', 200_000)
    assert.match(await succeeds(chat, '/recall 123457'), /123457\| .*tideline recall \d+ --lines 123457/)
    for (const prompt of ['Go on', 'And on']) await chat.turn(prompt)
    assert.ok(relay.carried('dsh_session_log'), 'the upload is on')
    assert.ok(!relay.carried(row('guest', 123_457)), `the middle was sent, among ${relay.bytes} bytes`)
    assert.ok(relay.bytes < 600_000, `${relay.bytes} bytes were sent`)
  })

  await t.test('a gateway that takes 4 MB fails no turn after a 6 MB print', async () => {
    relay.limit = 4_000_000
    const chat = await host.session()
    await dump(chat, 'berth', 200_000)
    await chat.turn('Go on')
    assert.deepEqual(relay.refused, [])
  })
})

for (const version of VERSIONS) {
  test(`DSH ${version}: the full text of cut output`, async (t) => {
    const { host, chat } = await start(t, { version })
    const { id } = await dump(chat, 'tide')
    const middle = row('tide', 12_347)
    const damaged = await host.session()
    const lost = await dump(damaged, 'buoy')
    // A fork that has never looked at the text, and so has only its log to show that it needs it.
    const heir = await chat.fork()
    await heir.turn('Another way')
    await restartWithout(host)

    await t.test('is stored outside the log, for the user alone', () => {
      const log = JSON.stringify(readLog(logFiles(host.home, chat.id)[0]))
      assert.ok(!log.includes(middle), 'the log holds the middle of the output')
      const text = textOf(chat)
      const files = stored(host, `${basename(text, '.zst')}.*`)
      assert.deepEqual([modeOf(folderOf(host)), new Set(files.map(modeOf))], ['700', new Set(['600'])])
      assert.deepEqual(
        files.filter((path) => readFileSync(path).length > 0),
        [text],
      )
    })

    const fork = await (await chat.resume()).fork()
    await t.test('comes back after a restart, in a fork, and by the command', async () => {
      for (const session of [fork, chat]) {
        assert.equal((await recalled(session, id, 12_347)).split('\n')[1], middle)
        const found = await lookUp(session, 'search_history', { query: '"row 11113 of"' })
        assert.ok(found.text.includes(row('tide', 11_113)), found.text)
      }
      const whole = Array.from({ length: 20_000 }, (_, n) => `${row('tide', n + 1)}\n`).join('')
      for (const session of [chat, heir])
        assert.ok(printed(host, 'recall', id, session.id, '--raw') === whole, 'the command prints the exact bytes')
    })

    await t.test('is said to be gone once its file is, and recall gives what the log has', async () => {
      rmSync(textOf(damaged))
      const { text, isError } = await lookUp(await damaged.resume(), 'recall', { id: lost.id })
      assert.match(text.split('\n')[0], /full text is no longer stored/)
      assert.match(text, /^row \d+ of the buoy table$/m)
      assert.ok(!isError)
    })

    await t.test('is swept when its conversation is deleted, but not while a fork is left', async () => {
      const lone = await host.session()
      await dump(lone, 'quay')
      const [shared, unshared] = [textOf(chat), textOf(lone)]
      const sweep = async (text, ...deleted) => {
        await restartWithout(host, ...deleted)
        await (await host.session()).turn('Hello')
        await until(() => stored(host, `${basename(text, '.zst')}.*`).length === 0)
      }

      await sweep(unshared, chat, fork, lone)
      assert.equal((await recalled(await heir.resume(), id, 12_347)).split('\n')[1], middle)
      assert.ok(existsSync(shared))
      await sweep(shared, heir)
    })

    await t.test('is done without when it cannot be stored, and the status says so', async () => {
      await host.stop()
      rmSync(join(host.home, 'tideline'), { recursive: true, force: true })
      writeFileSync(join(host.home, 'tideline'), 'a file where the folder belongs')
      await host.restart()
      const blocked = await host.session()
      const { text } = await dump(blocked, 'lock')
      assert.ok(text.includes(row('lock', 20_000)) && text.length < DSH_CAP, text.slice(0, 300))
      assert.match(await succeeds(blocked, '/context-status'), /Engine: Tideline[^]*could not be stored/)
      assert.ok(!JSON.stringify(await blocked.events()).includes(row('lock', 12_347)), 'the log is no fallback')
    })
  })
}
