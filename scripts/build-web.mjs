// Bundles the web interface into the one classic script that DSH's module loader expects.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'esbuild'

// esbuild names a class after its file, and every plugin's classes share one page.
const prefixClasses = {
  name: 'prefix-classes',
  setup(bundler) {
    bundler.onResolve({ filter: /\.module\.css$/ }, ({ path, resolveDir }) => {
      return { path: `tideline_${basename(path)}`, namespace: 'styles', pluginData: join(resolveDir, path) }
    })
    bundler.onLoad({ filter: /./, namespace: 'styles' }, ({ pluginData }) => ({
      contents: readFileSync(pluginData),
      loader: 'local-css',
    }))
  },
}

export async function buildWeb() {
  const { name } = JSON.parse(readFileSync('package.json', 'utf8'))
  const { outputFiles } = await build({
    entryPoints: ['web/index.ts'],
    outfile: 'lib/client.js',
    write: false,
    bundle: true,
    format: 'cjs',
    target: 'es2022',
    charset: 'utf8',
    jsx: 'automatic',
    external: ['react', 'react-dom', 'react/jsx-runtime'],
    define: { 'process.env.NODE_ENV': '"production"' },
    plugins: [prefixClasses],
    // Identifiers stay: minified class names would collide with those of other plugins.
    minifySyntax: true,
    minifyWhitespace: true,
  })
  const text = (extension) => outputFiles.find((file) => file.path.endsWith(extension))?.text ?? ''
  const factory = `(require) => {\nconst module = { exports: {} }, STYLES = ${JSON.stringify(text('.css'))};\n${text('.js')}return module.exports\n}`
  mkdirSync('lib', { recursive: true })
  writeFileSync('lib/client.js', `window.__ModuleLoader__.load({ id: ${JSON.stringify(name)}, factory: ${factory} })\n`)
}
