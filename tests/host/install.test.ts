// The ways to install that need no build. tests/install has the one that does.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { copyFileSync, existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { describe, test } from 'node:test'
import { FreshHome, PATH_WITHOUT_RUST } from '../support/fresh-home.ts'
import { VERSIONS, startHost, tideline } from '../support/index.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const OFFLINE_WITHOUT_RUST = { PATH: PATH_WITHOUT_RUST, pnpm_config_offline: 'true' }

const tar = (...args) => execFileSync('tar', args, { encoding: 'utf8' })
const packed = (path) => tar('-xzOf', tideline(), `package/${path}`)

for (const version of VERSIONS) {
  describe(`DSH ${version}`, () => {
    test('the tarball installs offline and without Rust, compacts, and is removed', async (t) => {
      const user = new FreshHome(t, version)
      copyFileSync(tideline(), join(user.folder, 'dsh-tideline.tgz'))
      await user.plugin(['add', join(user.folder, 'dsh-tideline.tgz')], OFFLINE_WITHOUT_RUST).succeeded()
      await user.assertCompacts()

      await user.plugin(['remove', 'dsh-tideline'], OFFLINE_WITHOUT_RUST).succeeded()
      assert.doesNotMatch(readFileSync(join(user.profile, 'package.json'), 'utf8'), /tideline/)
      assert.equal(existsSync(join(user.profile, 'node_modules/dsh-tideline')), false)
    })

    test('a prebuilt git tag installs in one line without Rust, and compacts', async (t) => {
      const user = new FreshHome(t, version)
      const repository = join(user.folder, 'repository')
      const git = (...args) => execFileSync('git', ['-C', repository, ...args])
      execFileSync('git', ['init', '--quiet', repository])
      git('config', 'user.name', 'Test')
      git('config', 'user.email', 'test@example.com')
      git('commit', '--allow-empty', '--no-gpg-sign', '--message', 'Source')
      const tag = execFileSync(join(ROOT, 'scripts/release/tag'), [tideline()], {
        cwd: repository,
        encoding: 'utf8',
      }).trim()

      await user.plugin(['add', `git+file://${repository}#${tag}`], { PATH: PATH_WITHOUT_RUST }).succeeded()
      await user.assertCompacts()
    })
  })
}

test('the package holds every file that it names, its licences, and nothing that runs or downloads at install', () => {
  const manifest = JSON.parse(packed('package.json'))
  const files = tar('-tzf', tideline())
    .split('\n')
    .map((path) => path.replace('package/', ''))
  const named = [
    ...Object.values(manifest.exports),
    ...Object.values(manifest.bin),
    manifest.main,
    manifest.dsh.bundle.patch,
  ]
  const needed = [...named.map((path) => path.replace('./', '').replace('*', 'en')), 'LICENSE']

  assert.deepEqual(
    needed.filter((path) => !files.includes(path)),
    [],
  )
  assert.match(
    packed('THIRD-PARTY-NOTICES.txt'),
    /splintr-vocab-deepseek\n\nMIT License\n\nCopyright \(c\) 2023 DeepSeek/,
  )
  assert.deepEqual(Object.keys(manifest.scripts), ['prepack'])
  assert.deepEqual([manifest.dependencies, manifest.optionalDependencies], [undefined, undefined])
})

test("DSH's plugin list shows the card in both languages, with its icon", async (t) => {
  const host = await startHost(t, { profile: 'web', plugins: [tideline()] })
  const { entries } = await host.evaluate((ctx) => ctx.get('pluginInventory').list())
  const { meta, fiberPhase } = entries.find((entry) => entry.moduleName === 'dsh-tideline')
  const [en, zh] = ['en', 'zh'].map((language) => JSON.parse(packed(`locale/${language}.json`)).meta)

  assert.equal(fiberPhase, 'active')
  assert.deepEqual(meta, {
    title: { en: en.title, zh: zh.title },
    description: { en: en.description, zh: zh.description },
    icon: `data:image/svg+xml;base64,${Buffer.from(packed('icon.svg')).toString('base64')}`,
  })
})
