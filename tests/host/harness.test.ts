// The harness itself, on stock DSH.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { PRESETS, VERSIONS, bash, call, copyEverything, emit, generate, hold, logFiles, png } from '../support/index.ts'
import { readLog, readRecording, replay, startHost, until } from '../support/index.ts'

function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'tideline-test-'))
  t.after(() => rmSync(folder, { recursive: true }))
  return folder
}

/** A bundle with Tideline's row id and one live setting, which a command and a route report. */
function packProbe(t) {
  const folder = scratchFolder(t)
  const manifest = {
    name: 'probe',
    version: '1.0.0',
    type: 'module',
    main: 'index.js',
    dsh: { bundle: { patch: './patch.yml' } },
  }
  mkdirSync(join(folder, 'package'))
  writeFileSync(join(folder, 'package/package.json'), JSON.stringify(manifest))
  writeFileSync(join(folder, 'package/patch.yml'), '- insert: [{ id: tideline, name: probe }]')
  writeFileSync(
    join(folder, 'package/index.js'),
    `import Schema from '@deepseek-ai/schemastery'
    const word = Schema.string().default('unset')
    export const Config = Schema.object({ word: word.volatile?.() ?? word })
    export const inject = ['commands', 'settings', 'connection']
    export function apply(ctx, config) {
      let read = () => config.word.get()
      ctx.settings.installSection?.(ctx, 'tideline', Config, config, { setSource: (source) => (read = () => source().word), onChange() {} })
      ctx.commands.register({ name: 'word', description: 'Shows the word', handler: () => ({ kind: 'success', text: read() }) })
      ctx.connection.fetch.register({ path: '/api/probe.word', methods: ['POST'], requestBody: 'buffered', fetch: () => Response.json(read()) })
    }`,
  )
  execFileSync('tar', ['-czf', 'probe.tgz', 'package'], { cwd: folder })
  return join(folder, 'probe.tgz')
}

for (const version of VERSIONS) {
  describe(`DSH ${version}`, () => {
    test('real and scripted tool results reach the model, on a cached prefix', async (t) => {
      const host = await startHost(t, { version, files: { 'a.txt': 'on disk' } })
      const chat = await host.session()
      await chat.turn(
        'Go',
        bash('cat a.txt'),
        bash('touch b.txt', 'pretended'),
        emit('broken', { error: true }),
        'Finished.',
      )
      await chat.send('And this?', { images: [png()] })
      await chat.idle()

      const { requests, last } = host.provider.steps
      assert.deepEqual(
        last.results.map((result) => result.text),
        ['on disk', 'pretended', 'broken'],
      )
      assert.equal(existsSync(join(host.workspace, 'b.txt')), false)
      assert.equal(last.messages.flatMap((message) => message.images).length, 1)
      assert.equal(requests[0].hit, 0)
      assert.ok(last.hit > requests.at(-2).tokens)
      assert.equal((await chat.events('assistant/message')).at(-1).data.usage.cacheReadTokens, last.hit)
      assert.equal(
        await chat.evaluate((ctx, agent) => ctx.get('tokenMeter').measure(agent.session).baseline.kind),
        'usage',
      )
    })

    test('a shared prefix hits from the third request on, and never across models', async (t) => {
      const host = await startHost(t, { version, models: [{ id: 'small', window: 65_536, maxTokens: 4096 }] })
      const [first, second, third] = [await host.session(), await host.session(), await host.session()]
      await first.turn('One')
      await second.turn('Two')
      await third.turn('Three')
      await third.selectModel('small', 'low')
      await third.turn('Four')

      const { requests, last } = host.provider.steps
      assert.deepEqual(
        requests.map((request) => request.hit > 0),
        [false, false, true, false],
      )
      assert.deepEqual([last.model, last.effort, last.maxTokens], ['small', 'low', 4096])
    })

    test('an overflow is refused, and stock compaction recovers', async (t) => {
      const host = await startHost(t, {
        version,
        maxTokens: 4096,
        patch: [{ id: 'compaction-basic', config: { maxTokens: 2048 } }],
      })
      const { session } = await replay(host, generate({ turns: 2 }))
      const { provider } = host
      provider.limits['deepseek-flash'].window = provider.steps.last.tokens + 4096 + 1000
      provider.summaries.queue('The notes so far.')
      await session.turn('Go on', emit('A line of output.\n'.repeat(400)))

      assert.deepEqual(
        provider.overflows.map((request) => request.kind),
        ['step'],
      )
      assert.match(provider.steps.last.text, /The notes so far/)
    })

    test('a session survives a crash and a restart, and forks', async (t) => {
      const host = await startHost(t, { version })
      const chat = await host.session()
      await chat.turn('Remember the heron')
      await host.restart()
      await chat.resume()
      const waiting = hold('Never sent.')
      host.provider.steps.queue(waiting)
      await chat.send('And the egret')
      await waiting.arrived
      await host.kill()
      await host.restart()
      const fork = await (await chat.resume()).fork()
      await fork.turn('Which birds?')

      assert.match(host.provider.steps.last.text, /heron.*egret.*Which birds/s)
      await host.stop()
      assert.equal(
        readLog(logFiles(host.home, fork.id)[0]).findLast((event) => event.type === 'turn/end').data.reason.kind,
        'completed',
      )
    })

    test('faults reach DSH as a provider would cause them', async (t) => {
      const host = await startHost(t, { version })
      const chat = await host.session()
      await chat.turn('Retry', { text: 'Half', fault: 'drop' }, { text: 'One word at a time.', trickleMs: 1 })
      assert.equal(host.provider.steps.requests.length, 2)
      assert.equal((await chat.tryTurn('Cut', { text: 'Half', finish: 'length' })).kind, 'max-tokens')
      assert.match(
        (await chat.tryTurn('Pay', { error: { status: 402, message: 'No balance' } })).error.message,
        /No balance/,
      )
      await assert.rejects(
        chat.turn('Check', () => assert.fail('from the script')),
        /from the script/,
      )

      host.provider.steps.queue({ text: 'Wait', fault: 'hang' })
      await chat.send('Hang')
      await until(() => host.provider.steps.last.text.includes('Hang'))
      await chat.cancel()
      assert.equal((await chat.idle()).kind, 'aborted')
      await until(() => host.provider.steps.last.aborted)
    })

    test('headless answers one task', async (t) => {
      const host = await startHost(t, { version, profile: 'headless' })
      host.provider.steps.queue(emit('forty-two'), (request) => `It is ${request.results[0].text}.`)
      const { code, stdout } = await host.runHeadless('What is it?')
      assert.deepEqual([code, stdout.trim()], [0, 'It is forty-two.'])
    })

    test('each web preset runs a turn, and /compact summarizes', async (t) => {
      const host = await startHost(t, { version, profile: 'web' })
      const heads = new Set()
      for (const preset of PRESETS) {
        await (await host.session(preset)).turn(`Hello ${preset}`)
        heads.add(JSON.stringify([host.provider.steps.last.system, host.provider.steps.last.tools]))
      }
      assert.equal(heads.size, PRESETS.length)

      const { session, commands } = await replay(host, [
        ...generate({ turns: 2, language: 'zh' }),
        { command: '/compact' },
      ])
      await session.turn('继续')
      assert.equal(commands[0].kind, 'success')
      assert.match(host.provider.steps.last.text, /Input is validated at the boundary/)
      assert.match(copyEverything(host.provider.summaries.last), /TASK-101/)
    })

    test('a plugin is added, configured, reached over HTTP and removed', async (t) => {
      const host = await startHost(t, { version, profile: 'web', plugins: [packProbe(t)], settings: { word: 'ebb' } })
      const chat = await host.session()
      await chat.turn('Hello')
      assert.equal((await chat.command('/word')).text, 'ebb')
      await host.updateSettings({ word: 'flood' })
      assert.equal(await (await host.post('/api/probe.word')).json(), 'flood')

      await host.plugin('remove', 'probe')
      await host.restart()
      await assert.rejects((await chat.resume()).command('/word'), /unknown command/)
    })
  })
}

test('the provider refuses what a real one would', async (t) => {
  const { provider } = await startHost(t, { profile: 'headless', maxOutput: 100 })
  const ask = async (messages, max_tokens = 100) => {
    const body = JSON.stringify({ model: 'deepseek-flash', max_tokens, messages })
    return (await fetch(`${provider.url}/chat/completions`, { method: 'POST', body })).text()
  }
  const calling = {
    role: 'assistant',
    content: '',
    tool_calls: [{ id: 'a', function: { name: 'emit', arguments: '{}' } }],
  }
  assert.match(await ask([{ role: 'user', content: '🌊 and the text \\ud83c' }]), /Done/)
  assert.match(await ask([{ role: 'user', content: '🌊'.slice(0, 1) }]), /lone surrogate/)
  assert.match(await ask([{ role: 'user', content: 'Hi' }], 101), /max_tokens/)
  assert.match(await ask([calling, { role: 'user', content: 'Hi' }]), /not followed by their results/)
  assert.match(await ask([{ role: 'tool', content: 'Hi', tool_call_id: 'a' }]), /no preceding tool call/)
})

test('a recording replays with its own tools and the real ones', async (t) => {
  const path = join(scratchFolder(t), 'recording.jsonl')
  const lines = [
    { role: 'user', text: 'Save the forecast' },
    { role: 'assistant', text: 'Looking it up.' },
    { role: 'assistant', calls: [{ name: 'tides.lookup', args: 'Brest', result: 'High at six' }] },
    { role: 'assistant', calls: call('write', { file_path: 'tide.txt', content: 'six' }).calls },
  ]
  writeFileSync(path, `\uFEFF${lines.map((line) => JSON.stringify(line)).join('\r\n')}\r\n`)
  const host = await startHost(t)
  const { failedTurns, steps, requestsKept, gapsMs } = await replay(host, readRecording(path))

  assert.deepEqual([failedTurns, steps, requestsKept, gapsMs.length], [[], 3, 1, 2])
  assert.match(host.provider.steps.last.text, /Looking it up.*High at six/s)
  assert.equal(readFileSync(join(host.workspace, 'tide.txt'), 'utf8'), 'six')
})
