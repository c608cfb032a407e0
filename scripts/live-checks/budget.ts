// The most that a run may send. The gate enforces it.
import type { Options } from './options.ts'

export const MOST_REQUESTS = 12
export const MOST_CHARACTERS = 80_000
export const MOST_OUTPUT = 8000
/** No tokenizer is this wasteful with our texts. */
const MOST_INPUT = MOST_CHARACTERS / 2

export const count = (value: number): string => value.toLocaleString('en')

/** The words of the oversized request, a token each. A window of "1M" may really be 1,048,576. */
export const oversizedWords = (window: number): number => Math.ceil((window * 11) / 10)

export function describePlan({ model, baseUrl, window, prices, overflow }: Options): string {
  const amount = (input: number, output: number): string => {
    const tokens = `${count(input)} input and ${count(output)} output tokens`
    if (!prices) return tokens
    const cents = Math.ceil((input * prices.input + output * prices.output) / 10_000)
    return `${tokens}, $${(cents / 100).toFixed(2)}`
  }
  const [input, output] = [MOST_REQUESTS * MOST_INPUT, MOST_REQUESTS * MOST_OUTPUT]
  const oversized = oversizedWords(window) + MOST_INPUT
  return [
    `This sends DSH's system prompt, its tool definitions and made-up text to ${model} at ${baseUrl}.`,
    'None of your files is sent, and the model can run nothing.',
    '',
    `  A conversation of up to ${MOST_REQUESTS} requests: at most ${amount(input, output)}.`,
    ...(overflow
      ? [
          `  One oversized request, which should be refused unbilled: at most ${amount(oversized, MOST_OUTPUT)}.`,
          `  In all: at most ${amount(input + oversized, output + MOST_OUTPUT)}.`,
        ]
      : []),
    '',
    prices
      ? `That assumes no cache hits, and $${prices.input} and $${prices.output} per million input and output tokens.`
      : 'The prices of this model are not known. Give --input-price and --output-price to see dollars.',
  ].join('\n')
}
