import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, call } from '../support/index.ts'
import { checkpointOf, compacted, ours, part, reads, receipts, start, thoughts, work } from './shared.ts'

const declaration = (name, value) => `export function ${name}(size) {\n  return size * size + ${value}\n}\n`
const open = (file_path) => call('read', { file_path })
const change = (file_path, old_string, new_string, more) => call('edit', { file_path, old_string, new_string, ...more })
const section = (request, name) =>
  ours(request, 'working-set')[0]
    .split(/^=== /m)
    .find((text) => text.startsWith(name))

for (const version of VERSIONS) {
  test(`DSH ${version}: the working set holds what is on disk and has been seen, and nothing else`, async (t) => {
    const text = `${declaration('rise', 1)}\n${declaration('fall', 2)}`
    const files = {
      'all.js': text,
      'script.js': text,
      'gone.js': text,
      'half.js': text,
      'env.py': 'PASSWORD = os.environ["DB_PW"]\n',
    }
    const { host, chat, steps } = await start(t, { version, files })
    await chat.turn(
      `Change ${Object.keys(files).join(', ')}`,
      ...['all.js', 'script.js', 'gone.js', 'env.py'].map(open),
      bash('head -3 half.js'),
      change('all.js', 'size', 'side', { replace_all: true }),
      change('script.js', '+ 1', '+ 10'),
      bash(
        `python3 -c "import os; os.remove('gone.js'); s = open('script.js').read(); open('script.js', 'w').write(s.replace('+ 2', '+ UNSEEN'))"`,
      ),
      'Done.',
    )
    await chat.turn('Go on with all.js, script.js, gone.js, half.js and env.py', ...thoughts('more', 60))

    const onDisk = readFileSync(join(host.workspace, 'all.js'), 'utf8')
    assert.equal(section(steps.last, 'all.js').trim(), `all.js (whole, as on disk)\n${onDisk}`.trim())
    assert.match(onDisk, /side \* side/)
    assert.match(section(steps.last, 'script.js'), /has changed since you saw it[^]*size \+ 10/)
    assert.doesNotMatch(section(steps.last, 'script.js'), /fall|UNSEEN/)
    assert.equal(section(steps.last, 'gone.js'), undefined)
    assert.ok(
      section(steps.last, 'half.js').includes(declaration('rise', 1)) &&
        !section(steps.last, 'half.js').includes('fall'),
    )
    assert.ok(section(steps.last, 'env.py').includes(files['env.py']))
  })
}

test('what was read for a request stays in view until the agent has answered', async (t) => {
  const { chat, steps } = await start(t)
  await chat.turn('Read every file, then review the error handling', ...reads('file', 60), 'It is sound.')
  assert.deepEqual([await receipts(chat), steps.last.results.length], [[], 60])
  await chat.turn('Thanks')
  assert.deepEqual(
    (await receipts(chat)).map(({ method }) => method),
    ['fold'],
  )
})

test('paths follow the working directory, in the checkpoint and in the guard', async (t) => {
  const { host, chat, steps } = await start(t, {
    files: { 'api/index.js': declaration('api', 1), 'web/index.js': declaration('web', 2) },
  })
  const go = (cd) => call('working_directory', { cd })
  await chat.turn(
    'Look at both',
    go('api'),
    open('index.js'),
    go('../web'),
    open('index.js'),
    change('index.js', '+ 2', '+ 3'),
  )
  await work(chat)
  const state = part(checkpointOf(await compacted(chat)), 3)
  assert.match(state, /Files changed.*\n- \/.*\/web\/index\.js #[^]*Files read[^]*\/api\/index\.js #/)
  await chat.turn(
    'Rewrite it',
    bash('head -1 index.js'),
    call('write', { file_path: 'index.js', content: 'from memory' }),
  )
  assert.match(steps.last.results.at(-1).text, /web\/index\.js: its text has left your view/)
  assert.match(readFileSync(join(host.workspace, 'web/index.js'), 'utf8'), /\+ 3/)
})

test("a job's real exit status is told, and a command's own words are not taken for one", async (t) => {
  const { chat } = await start(t, { files: { 'ci.log': 'step one\n[exit code: 1]\n' } })
  await chat.turn(
    'Run them',
    call('bash', {
      command: 'echo "2 tests did not pass"; sleep 0.3; exit 3',
      description: 'Test',
      run_in_background: true,
    }),
    (request) => call('job_output', { job_id: /job (\S+)/.exec(request.results.at(-1).text)[1], wait: true }),
    bash('echo "Process running on port 3000"'),
    bash('cat ci.log'),
    'Done.',
  )
  await chat.turn('Go on', ...thoughts('more', 60))
  const log = ours(chat.host.provider.steps.last, 'digest').join('\n')
  assert.match(log, /job_output .* → exit 3: 2 tests did not pass/)
  assert.match(log, /3000"` → Process running on port 3000\n/)
  assert.match(log, /`cat ci\.log` → all 2 lines/)
})

test("the editor tool's ranges, and the commands of the minimal preset and of a program, are told truly", async (t) => {
  const { host, steps } = await start(t, { profile: 'web', tools: ['str_replace_editor'] })
  const minimal = await host.session('minimal')
  const lines = Array.from({ length: 51 }, (_, n) => `${String(100 + n).padStart(6)}  rise(${n})`).join('\n')
  const shown = `Here's the content of long.js with line numbers (which has a total of 200 lines):\n${lines}\n`
  const view = call('str_replace_editor', { command: 'view', path: 'long.js', view_range: [100, 150] }, shown)
  await minimal.turn('Look', view, call('bash', { command: 'sh -c "exit 4"' }))
  await minimal.turn('Think', ...thoughts('more', 5, 20_000))
  assert.match(
    checkpointOf(await compacted(minimal, '/compact --instant')),
    /long\.js → lines 100-150 of 200[^]*exit 4"` → exit 4/,
  )

  const program = await host.session('ptc')
  await program.turn(
    'Test',
    call('run_code', { code: "await tools.bash({ command: 'exit 5', description: 'Test' })", description: 'Run' }),
  )
  await program.turn('Think', { reasoning: 'tide '.repeat(9000), text: 'Done.' })
  await program.turn('Again', { reasoning: 'ebb '.repeat(3000), text: 'Done.' })
  await compacted(program)
  assert.match(part(checkpointOf(steps.last), 3), /`exit 5` → exit 5/)
})

test("a checkpoint's lists of files follow the disk, and its commands tell how a job ended", async (t) => {
  const { chat } = await start(t, { files: { 'kept.js': 'a', 'back.js': 'b', 'gone.js': 'c', 'lib/x.js': 'd' } })
  await chat.turn(
    'Tidy up',
    open('kept.js'),
    bash(`rm back.js; python3 -c "open('back.js', 'w')"`),
    bash('rm gone.js && false'),
    bash('cp kept.js lib'),
    bash('echo x >> ~/notes.txt', ''),
    call('bash', { command: 'sleep 0.3; exit 3', description: 'Test', run_in_background: true }),
    (request) => call('job_output', { job_id: /job (\S+)/.exec(request.results.at(-1).text)[1], wait: true }),
  )
  await work(chat)
  const state = part(checkpointOf(await compacted(chat)), 3)
  assert.match(state, /- lib\/ #\d+\n- gone\.js \(not there now\) #\d+\n- back\.js #\d+\n/)
  assert.match(state, /- ~\/notes\.txt #\d+\n/)
  assert.match(state, /job_output .* → exit 3/)
})
