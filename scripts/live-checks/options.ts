// The command line of scripts/live.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { APIS, type Api } from '../../tests/support/dsh/host.ts'

export const USAGE = `usage: scripts/live [OPTION...]

Holds a short conversation with a real model, in the real DSH with the packed
plugin, and checks what Tideline assumes of the provider. It first says what it
will send and what that can cost, and asks.

  --model ID            default: deepseek-flash
  --api NAME            go through pi-ai: ${APIS.join(' or ')}.
                        It needs --model, --base-url, --key-env and --window
  --base-url URL        default: DeepSeek's
  --key-env NAME        the variable that holds the key; default: DEEPSEEK_API_KEY
  --window TOKENS       the model's true window; default: 1000000
  --input-price USD     per million uncached tokens; DeepSeek's are built in
  --output-price USD    per million tokens
  --pause SECONDS       between requests, for the cache to fill; default: 3
  --skip-overflow       do not send the oversized request
  --yes                 do not ask

Set TIDELINE_TARBALL to use a plugin that is already packed.`

const DEEPSEEK = { model: 'deepseek-flash', url: 'https://api.deepseek.com/anthropic', window: '1000000' }
const PRICES = join(import.meta.dirname, '../../crates/core/src/provider/prices.json')
/** The list holds DeepSeek's off-peak prices. */
const PEAK_FACTOR = 2

export class UsageError extends Error {}

/** US dollars per million tokens. */
export interface Prices {
  input: number
  output: number
}

export interface Options {
  model: string
  api: Api | undefined
  baseUrl: string
  key: string
  window: number
  prices: Prices | undefined
  pauseMs: number
  overflow: boolean
  yes: boolean
}

function parse(args: string[]) {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const
  try {
    return parseArgs({
      args,
      allowPositionals: true,
      options: {
        model: text,
        api: text,
        'base-url': text,
        'key-env': text,
        window: text,
        'input-price': text,
        'output-price': text,
        pause: text,
        'skip-overflow': flag,
        yes: flag,
      },
    })
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. To specify a positional.*/, ''))
  }
}

function number(flag: string, text: string, least: number, most: number): number {
  const value = text.trim() === '' ? NaN : Number(text)
  if (!(value >= least && value <= most)) throw new UsageError(`--${flag} must be a number from ${least} to ${most}`)
  return value
}

function address(text: string): string {
  const url = URL.parse(text)
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search)
    throw new UsageError('--base-url must be an http or https address, without credentials or a query')
  return text.replace(/\/+$/, '')
}

function keyIn(variable: string): string {
  if (!/^[A-Z_][A-Z\d_]*$/.test(variable))
    throw new UsageError('--key-env takes the name of an environment variable in capitals, not the key')
  const key = process.env[variable]?.trim()
  if (!key) throw new UsageError(`${variable} is not set. Export your key in it, or name another with --key-env`)
  return key
}

function listedPrices(model: string): Prices | undefined {
  const list: { models: { ids: string[]; miss: number; output: number }[] } = JSON.parse(readFileSync(PRICES, 'utf8'))
  const entry = list.models.find(({ ids }) => ids.includes(model))
  return entry && { input: entry.miss * PEAK_FACTOR, output: entry.output * PEAK_FACTOR }
}

/** No error repeats a value, since a key may have been typed in the wrong place. */
export function readOptions(args: string[]): Options {
  const { values, positionals } = parse(args)
  if (positionals.length) throw new UsageError('it takes only options')
  const api = APIS.find((name) => name === values.api)
  if (values.api !== undefined && !api) throw new UsageError(`--api must be ${APIS.join(' or ')}`)
  const missing = (['model', 'base-url', 'key-env', 'window'] as const).filter((flag) => api && !values[flag])
  if (missing.length) throw new UsageError(`--api also needs ${missing.map((flag) => `--${flag}`).join(', ')}`)

  const { model = DEEPSEEK.model, 'input-price': input, 'output-price': output } = values
  if (!model.trim()) throw new UsageError('--model is empty')
  if ((input === undefined) !== (output === undefined))
    throw new UsageError('give both --input-price and --output-price, or neither')
  const given =
    input === undefined || output === undefined
      ? undefined
      : { input: number('input-price', input, 0, 10_000), output: number('output-price', output, 0, 10_000) }
  return {
    model,
    api,
    baseUrl: address(values['base-url'] ?? DEEPSEEK.url),
    window: Math.floor(number('window', values.window ?? DEEPSEEK.window, 32_000, 4_000_000)),
    prices: given ?? (api ? undefined : listedPrices(model)),
    pauseMs: number('pause', values.pause ?? '3', 0, 60) * 1000,
    overflow: !values['skip-overflow'],
    yes: values.yes ?? false,
    key: keyIn(values['key-env'] ?? 'DEEPSEEK_API_KEY'),
  }
}
