// Long coding conversations, the same for the same seed.
import type { Reply, ScriptedCall } from '../provider/types.ts'
import { PHRASES, type Phrases, type Task } from './phrases.ts'
import { type Module, Project, Random } from './project.ts'
import type { Turn } from './replay.ts'

export interface Shape {
  /** Default: 10. */
  turns?: number
  /** Steps in each turn, its closing reply included. A step adds about 1,250 tokens. Default: 8. */
  steps?: number
  language?: 'en' | 'zh'
  seed?: number
}

/** Most steps think briefly and a few at length, which makes reasoning about a fifth of all tokens. */
function think(random: Random, say: Phrases, task: Task): string {
  return Array.from({ length: random.pick([0, 2, 4, 6, 10, 32]) }, () => random.pick(say.thoughts)(task)).join(' ')
}

/** Search, read, edit and test, and then the same for other functions, for as long as steps are drawn. */
function* work(project: Project, random: Random, say: Phrases, first: Task, module: Module): Generator<Reply, never> {
  for (let task = first; ;) {
    const routine = module.routines.find(({ name }) => name === task.name)!
    const step = (text: string, call: ScriptedCall): Reply => ({
      reasoning: think(random, say, task),
      text,
      calls: [call],
    })
    yield step(say.search(task), project.grep(task.name))
    yield step(say.read(task), project.read(module))
    if (random.between(0, 1)) {
      const neighbour = random.pick(project.modules.filter((other) => other !== module))
      yield step(say.read({ ...task, path: neighbour.path }), project.read(neighbour))
    }
    const slips = random.between(0, 1)
    yield step(say.edit(task), project.edit(module, routine, task.limit - slips))
    if (slips) {
      yield step(say.test(task), project.test(module, routine))
      yield step(say.fix(task), project.edit(module, routine, task.limit))
    }
    if (random.between(0, 1)) yield step(say.cover(task), project.cover(module, routine))
    yield step(say.test(task), project.test(module))
    module = random.pick(project.modules)
    task = { ...first, ...random.pick(module.routines), path: module.path, limit: first.limit }
  }
}

/** Every tool result is scripted. Turn n's prompt and closing reply name the ticket `TASK-(100 + n)`. */
export function generate({ turns = 10, steps = 8, language = 'en', seed = 1 }: Shape = {}): Turn[] {
  const random = new Random(seed)
  const project = new Project(random)
  const say = PHRASES[language]
  return Array.from({ length: turns }, (_, index) => {
    const module = random.pick(project.modules)
    const task = {
      ...random.pick(module.routines),
      path: module.path,
      limit: random.between(1000, 9000),
      ticket: `TASK-${101 + index}`,
    }
    const calls = work(project, random, say, task, module)
    return {
      prompt: random.pick(say.requests)(task),
      steps: [...Array.from({ length: steps - 1 }, () => calls.next().value), { text: say.done(task) }],
    }
  })
}
