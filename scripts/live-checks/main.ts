// scripts/live: says what it will send, asks, and prints a verdict for each assumption.
import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { describePlan } from './budget.ts'
import { runChecks } from './checks.ts'
import { type Options, USAGE, UsageError, readOptions } from './options.ts'

async function confirm(): Promise<boolean> {
  process.stdout.write('Go ahead? [y/N] ')
  const answers = createInterface({ input: process.stdin })
  const { value = '' } = await answers[Symbol.asyncIterator]().next()
  answers.close()
  return /^y(es)?$/i.test(value.trim())
}

function pack(): string {
  console.error('Building the plugin. The first build takes a few minutes.')
  const printed = execFileSync('scripts/pack', { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })
  return printed.trim().split('\n').at(-1)!
}

/** Returns the exit code. */
async function run(options: Options, tarball: string | undefined): Promise<number> {
  // A provider may repeat the key in an error.
  const hidden = (text: string): string => text.replaceAll(options.key, '[key]')
  console.log(`${hidden(describePlan(options))}\n`)
  if (!options.yes && !(await confirm())) {
    console.error('\nNothing was sent. Answer y, or pass --yes.')
    return 2
  }
  let failures = 0
  try {
    for await (const { name, passed, detail } of runChecks(options, tarball || pack())) {
      console.log(`${passed ? 'pass' : 'FAIL'}  ${name}\n      ${hidden(detail).slice(0, 600)}`)
      if (!passed) failures++
    }
  } catch (error) {
    console.error(`live: ${hidden(error instanceof Error ? error.message : String(error))}`)
    return 1
  }
  return failures ? 1 : 0
}

const args = process.argv.slice(2)
try {
  if (args.includes('--help') || args.includes('-h')) {
    console.log(USAGE)
  } else {
    const tarball = process.env.TIDELINE_TARBALL
    if (tarball && !statSync(tarball, { throwIfNoEntry: false })?.isFile())
      throw new UsageError(`TIDELINE_TARBALL is ${tarball}, which is not a file`)
    process.exitCode = await run(readOptions(args), tarball)
  }
} catch (error) {
  if (!(error instanceof UsageError)) throw error
  console.error(`live: ${error.message}.\nSee scripts/live --help.`)
  process.exitCode = 2
}
