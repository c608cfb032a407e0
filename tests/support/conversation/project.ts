// An imaginary TypeScript service, and what DSH's tools would print about it.
import { hash } from 'node:crypto'
import type { ScriptedCall } from '../provider/types.ts'

const AREAS = ['billing', 'catalog', 'checkout', 'identity', 'inventory', 'shipping', 'reports', 'search']
const NOUNS = [
  'Invoice',
  'Order',
  'Refund',
  'Parcel',
  'Coupon',
  'Account',
  'Ledger',
  'Basket',
  'Quote',
  'Tariff',
  'Batch',
  'Receipt',
]
const VERBS = [
  'load',
  'merge',
  'validate',
  'archive',
  'price',
  'export',
  'reconcile',
  'schedule',
  'split',
  'approve',
  'expire',
  'notify',
]
const QUALIFIERS = ['Pending', 'Draft', 'Overdue', 'Shared', 'Recent', 'Partial', 'Foreign', 'Locked']
const FIELDS = ['amount', 'quantity', 'weight', 'discount', 'attempts', 'balance', 'priority', 'ageInDays']
const BEHAVIOURS = ['keeps the order by', 'rejects a negative', 'rounds the', 'logs a missing', 'caps the']

export class Random {
  readonly #seed: number
  #draws = 0

  constructor(seed: number) {
    this.#seed = seed
  }

  /** A whole number from `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + (hash('sha1', `${this.#seed}/${this.#draws++}`, 'buffer').readUInt32BE() % (high - low + 1))
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!
  }
}

/** A function with one limit that edits change. */
export interface Routine {
  name: string
  noun: string
  field: string
  limit: number
}

export interface Module {
  path: string
  routines: Routine[]
}

const limitLine = ({ name, field, limit }: Routine): string =>
  `  const limit = options.${name}Limit ?? ${limit} // highest ${field}`

function routineLines(routine: Routine): string[] {
  const { name, noun, field } = routine
  const item = noun.toLowerCase()
  return [
    `/** Returns each ${item} whose ${field} is within the limit. */`,
    `export async function ${name}(store: Store, options: Options): Promise<${noun}[]> {`,
    limitLine(routine),
    `  const accepted: ${noun}[] = []`,
    `  for (const ${item} of await store.list<${noun}>('${item}s', options.tenantId)) {`,
    `    if (${item}.${field} > limit) {`,
    `      logger.warn('${name} skipped a record', { id: ${item}.id, ${field}: ${item}.${field} })`,
    '      continue',
    '    }',
    `    accepted.push({ ...${item}, checkedAt: options.now })`,
    '  }',
    '  return accepted',
    '}',
    '',
  ]
}

function sourceLines({ routines }: Module): string[] {
  const types = [...new Set(routines.map((routine) => routine.noun))].join(', ')
  return [
    `import type { Options, Store, ${types} } from '../model.ts'`,
    "import { logger } from '../logger.ts'",
    '',
    ...routines.flatMap(routineLines),
  ]
}

function caseLines({ name, noun, field, limit }: Routine, value: number): string[] {
  return [
    `test('${name} ${value > limit ? 'skips' : 'keeps'} a record whose ${field} is ${value}', async () => {`,
    `  const store = memoryStore({ ${noun.toLowerCase()}s: [{ id: 'record-${value}', ${field}: ${value} }] })`,
    `  const accepted = await ${name}(store, { tenantId: 'acme', now: new Date(0) })`,
    `  expect(accepted).toHaveLength(${value > limit ? 0 : 1})`,
    '})',
    '',
  ]
}

const testPath = (module: Module): string => module.path.replace('src/', 'tests/').replace('.ts', '.test.ts')

export class Project {
  readonly modules: Module[]
  readonly #random: Random
  #written = 0

  constructor(random: Random) {
    this.#random = random
    this.modules = AREAS.flatMap((area) =>
      NOUNS.slice(0, 5).map((noun) => {
        const names = Array.from(
          { length: random.between(6, 24) },
          () => random.pick(VERBS) + random.pick(QUALIFIERS) + noun,
        )
        const routines = [...new Set(names)].map((name) => ({
          name,
          noun,
          field: random.pick(FIELDS),
          limit: random.between(10, 900),
        }))
        return { path: `src/${area}/${noun.toLowerCase()}.ts`, routines }
      }),
    )
  }

  read(module: Module): ScriptedCall {
    const lines = sourceLines(module).map((line, index) => `${index + 1}: ${line}`)
    const content = `${lines.join('\n')}\n\n(End of file - total ${lines.length} lines)`
    return {
      name: 'read',
      args: { file_path: module.path },
      result: `<path>${module.path}</path>\n<type>file</type>\n<content>\n${content}\n</content>`,
    }
  }

  /** Searches for a function's name. */
  grep(pattern: string): ScriptedCall {
    const files = this.modules
      .filter(({ routines }) => routines.some(({ name }) => name.includes(pattern)))
      .map((module) => [
        module.path,
        ...sourceLines(module).flatMap((line, index) => (line.includes(pattern) ? `Line ${index + 1}: ${line}` : [])),
      ])
    const count = files.flat().length - files.length
    return {
      name: 'grep',
      args: { pattern, path: 'src' },
      result: [`Found ${count} matches`, ...files.map((lines) => lines.join('\n'))].join('\n\n'),
    }
  }

  edit(module: Module, routine: Routine, limit: number): ScriptedCall {
    const before = limitLine(routine)
    routine.limit = limit
    const args = { file_path: module.path, old_string: before, new_string: limitLine(routine) }
    return { name: 'edit', args, result: `The file ${module.path} has been updated successfully.` }
  }

  /** Writes a new test file for the routine's limit. */
  cover(module: Module, routine: Routine): ScriptedCall {
    const path = testPath(module).replace('.test', `-limit-${++this.#written}.test`)
    const values = Array.from(
      { length: this.#random.between(6, 16) },
      () => routine.limit + this.#random.between(-900, 900),
    )
    const imports = [
      "import { expect, test } from 'vitest'",
      `import { ${routine.name} } from '../../${module.path}'`,
      "import { memoryStore } from '../store.ts'",
      '',
    ]
    const content = [...imports, ...values.flatMap((value) => caseLines(routine, value))].join('\n')
    return {
      name: 'write',
      args: { file_path: path, content },
      result: `<path>${path}</path>\n<type>file</type>\n<content>\nCreated file\n</content>`,
    }
  }

  /** A verbose run of the module's tests or of its whole area's. The failure, if any, lies in the middle of the log. */
  test(module: Module, failing?: Routine): ScriptedCall {
    const area = module.path.split('/')[1]
    const target = this.#random.between(0, 2) ? `tests/${area}` : testPath(module)
    const cases = this.modules
      .filter((tested) => testPath(tested).startsWith(target))
      .flatMap((tested) =>
        tested.routines.flatMap((routine) =>
          [0, 1].map(() => ` ✓ ${this.#caseName(tested, routine)} ${this.#random.between(1, 40)}ms`),
        ),
      )
    const totals = ` Tests  ${failing ? '1 failed | ' : ''}${cases.length} passed`
    if (failing) cases.splice(cases.length >> 1, 0, ...this.#failure(module, failing))
    const log = [
      ' RUN  vitest',
      '',
      ...cases,
      '',
      totals,
      ` Duration  ${this.#random.between(900, 4000)}ms`,
      ...(failing ? ['[exit code: 1]'] : []),
    ]
    return {
      name: 'bash',
      args: { command: `npx vitest run ${target} --reporter verbose`, description: `Run the ${area} tests` },
      result: log.join('\n'),
    }
  }

  #caseName(module: Module, { name, field }: Routine): string {
    return `${testPath(module)} > ${name} > ${this.#random.pick(BEHAVIOURS)} ${field}`
  }

  #failure(module: Module, routine: Routine): string[] {
    return [
      ` FAIL  ${testPath(module)} > ${routine.name} > keeps a record at the limit`,
      `AssertionError: expected [] to have a length of 1 but got 0 (limit ${routine.limit})`,
      `    at ${routine.name} (${module.path}:${sourceLines(module).indexOf(limitLine(routine)) + 1}:9)`,
      `    at ${testPath(module)}:${this.#random.between(20, 300)}:24`,
    ]
  }
}
