// Bundles the web interface into the one classic script that DSH's module loader expects.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'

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
    // Identifiers stay: minified class names would collide with those of other plugins.
    minifySyntax: true,
    minifyWhitespace: true,
  })
  const text = (extension) => outputFiles.find((file) => file.path.endsWith(extension))?.text ?? ''
  const factory = `(require) => {\nconst module = { exports: {} }, STYLES = ${JSON.stringify(text('.css'))};\n${text('.js')}return module.exports\n}`
  mkdirSync('lib', { recursive: true })
  writeFileSync('lib/client.js', `window.__ModuleLoader__.load({ id: ${JSON.stringify(name)}, factory: ${factory} })\n`)
}
