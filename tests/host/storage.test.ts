import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, startHost } from '../support/index.ts'
import { NOTES, checkpointOf, compacted, fails, lookUp, start, succeeds, work } from './shared.ts'
import { toldOnce } from './trouble.ts'

const folderOf = (host) => join(host.home, 'storages/tideline')
const recordsOf = (chat) => globSync(join(folderOf(chat.host), `conversations/${chat.id}_*`))
const firstTurn = async (chat) => (await lookUp(chat, 'recall', { id: 'turn 1' })).text

for (const version of VERSIONS) {
  test(`DSH ${version} on a full disk refuses a mark and goes on, and takes the mark once there is room`, async (t) => {
    const { host, chat, steps } = await start(t, { version })
    const disk = folderOf(host)
    mkdirSync(disk, { recursive: true })
    if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=64k', 'tmpfs', disk]).status !== 0)
      return t.skip('it needs the right to mount a tmpfs')
    try {
      await work(chat)
      await succeeds(chat, '/pin Keep the old rule')
      const saved = () => recordsOf(chat).map((path) => readFileSync(path, 'utf8'))
      const before = saved()
      assert.throws(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(1 << 16)), { code: 'ENOSPC' })

      for (const line of ['/exclude 1', '/pin Keep the new rule', '/unpin 1'])
        assert.match(await fails(chat, line), /Nothing was changed.*ENOSPC/)
      const checkpoint = checkpointOf(await compacted(chat))
      for (const kept of [NOTES, /Look at alpha/, /Keep the old rule/]) assert.match(checkpoint, kept)
      assert.match(await firstTurn(chat), /Look at alpha/)
      assert.doesNotMatch(steps.last.text, /Keep the new rule/)
      assert.deepEqual(saved(), before)

      rmSync(join(disk, 'ballast'))
      for (const line of ['/exclude 1', '/pin Keep the new rule']) await succeeds(chat, line)
      await host.restart()
      assert.match(await firstTurn(await chat.resume()), /withheld/)
      assert.match(steps.last.text, /Keep the old rule[^]*Keep the new rule/)
    } finally {
      execFileSync('umount', ['--lazy', disk])
    }
  })

  test(`DSH ${version} keeps a damaged record byte for byte, reports it, and stores new marks beside it`, async (t) => {
    const { host, steps } = await start(t, { version })
    const edited = (change) => (text) => JSON.stringify(change(JSON.parse(text)))
    const damages = [
      (text) => text.slice(0, text.length / 2),
      () => '',
      edited((file) => ({ ...file, version: 2 })),
      edited((file) => ({ ...file, record: 42 })),
      edited((file) => ({ ...file, record: { ...file.record, marks: ['turn 1'] } })),
      edited((file) => ({ ...file, record: { ...file.record, version: 99 } })),
    ]
    const victims = []
    for (const damage of damages) {
      const chat = await host.session()
      await chat.turn('A dead end')
      await succeeds(chat, '/pin The lost rule')
      const [path] = recordsOf(chat)
      victims.push({ chat, path, damaged: damage(readFileSync(path, 'utf8')) })
    }
    await host.stop()
    for (const { path, damaged } of victims) writeFileSync(path, damaged)
    await host.restart()

    for (const { chat, path } of victims) {
      const report = new RegExp(`${basename(path, '.json')}.* left as it is`)
      assert.match(await succeeds(await chat.resume(), '/context-status'), report)
      for (const line of ['/exclude 1', '/pin The new rule']) await succeeds(chat, line)
      await toldOnce(host, report)
    }
    await host.restart()
    for (const { chat, path, damaged } of victims) {
      assert.match(await firstTurn(await chat.resume()), /withheld/)
      assert.deepEqual(steps.last.text.match(/The \w+ rule/g), ['The new rule'])
      assert.deepEqual([readFileSync(path, 'utf8'), recordsOf(chat).length], [damaged, 2])
    }
  })
}

test('storage that does not open is reported, marks are refused, and compaction goes on', async (t) => {
  const { host } = await start(t)
  await host.stop()
  mkdirSync(join(host.home, 'storages'), { recursive: true })
  writeFileSync(folderOf(host), 'a file where the folder belongs')
  await host.restart()
  const chat = await host.session()
  await work(chat)
  assert.match(await fails(chat, '/exclude 1'), /Nothing was changed/)
  assert.match(checkpointOf(await compacted(chat)), /Look at alpha/)
  assert.match(await succeeds(chat, '/context-status'), /storage did not open.*ENOTDIR/)
  await toldOnce(host, /storage did not open/)
})

test('a mark made by a second DSH on the same home is in force in the first, which does not write over it', async (t) => {
  const { host, chat, steps } = await start(t)
  await chat.turn('A dead end')
  await succeeds(chat, '/pin The first rule')
  await host.restart()
  const second = await startHost(t, { home: host.home })
  const there = await second.resume(chat.id)
  for (const line of ['/exclude 1', '/pin The second rule']) await succeeds(there, line)
  await second.stop()

  await succeeds(await chat.resume(), '/pin The third rule')
  assert.match(await firstTurn(chat), /withheld/)
  assert.match(steps.last.text, /first rule[^]*second rule[^]*third rule/)
})
