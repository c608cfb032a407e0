// Long coding conversations, the same for the same seed.
import type { Reply, ScriptedCall } from '../provider/types.ts'
import { type Module, Project, Random, type Routine } from './project.ts'
import type { Turn } from './replay.ts'

export interface Shape {
  /** Default: 10. */
  turns?: number
  /** Steps in each turn, its closing reply included. A step adds about 1,250 tokens. Default: 8. */
  steps?: number
  language?: 'en' | 'zh'
  seed?: number
}

interface Task extends Routine {
  path: string
  ticket: string
}

type Phrase = (task: Task) => string
type Phrases = Record<'search' | 'read' | 'edit' | 'test' | 'fix' | 'why' | 'done', Phrase> & { requests: Phrase[] }

const PHRASES: Record<'en' | 'zh', Phrases> = {
  en: {
    requests: [
      (t) => `${t.ticket}: ${t.name} in ${t.path} drops valid records. Allow ${t.field} up to ${t.limit}, and keep its signature as it is.`,
      (t) => `Next is ${t.ticket}. Support says that ${t.name} skips records with a high ${t.field}. Make the limit ${t.limit} and run the tests.`,
      (t) => `For ${t.ticket}, please set the default ${t.field} limit of ${t.name} to ${t.limit}. Do not add a dependency for it.`,
    ],
    search: (t) => `I'll find where ${t.name} is used.`,
    read: (t) => `Reading ${t.path}.`,
    edit: (t) => `Changing the limit in ${t.name}.`,
    test: () => 'Running the tests.',
    fix: (t) => `A record exactly at the limit is dropped, so ${t.name} is off by one. Fixing that.`,
    why: (t) =>
      `${t.name} compares ${t.field} with a default that callers can override through the options. If another module relies on the old ` +
      `default, changing it in ${t.path} would alter its results too, so I should check before I call this finished. ` +
      'The smallest safe change touches only the default and leaves the loop alone.',
    done: (t) => `${t.ticket}: ${t.name} in ${t.path} now has a ${t.field} limit of ${t.limit}. Its signature is unchanged.`,
  },
  zh: {
    requests: [
      (t) => `${t.ticket}：${t.path} 里的 ${t.name} 会丢掉有效记录。请把 ${t.field} 的上限改成 ${t.limit}，函数签名保持不变。`,
      (t) => `接下来处理 ${t.ticket}。客服反馈 ${t.name} 会跳过 ${t.field} 较大的记录，请把上限改为 ${t.limit}，然后运行测试。`,
      (t) => `关于 ${t.ticket}，请把 ${t.name} 默认的 ${t.field} 上限设为 ${t.limit}，不要为此引入新的依赖。`,
    ],
    search: (t) => `我先查一下哪些地方用到了 ${t.name}。`,
    read: (t) => `读取 ${t.path}。`,
    edit: (t) => `修改 ${t.name} 的上限。`,
    test: () => '运行测试。',
    fix: (t) => `恰好等于上限的记录被丢掉了，说明 ${t.name} 的上限差了一，现在修正。`,
    why: (t) =>
      `${t.name} 用一个默认值和 ${t.field} 比较，调用方可以通过选项覆盖它。如果别的模块依赖旧的默认值，在 ${t.path} 里修改也会影响它们的结果，` +
      '所以完成之前要先确认。最稳妥的做法是只改默认值，不动循环本身。',
    done: (t) => `${t.ticket}：${t.path} 中 ${t.name} 的 ${t.field} 上限现在是 ${t.limit}，函数签名没有变化。`,
  },
}

/** Search, read, edit and test, and then the same for other functions, for as long as steps are drawn. */
function* work(project: Project, random: Random, say: Phrases, first: Task, module: Module): Generator<Reply, never> {
  for (let task = first; ; ) {
    const routine = module.routines.find(({ name }) => name === task.name)!
    const step = (text: string, call: ScriptedCall): Reply => ({ reasoning: random.between(0, 2) ? say.why(task) : '', text, calls: [call] })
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
    const task = { ...random.pick(module.routines), path: module.path, limit: random.between(1000, 9000), ticket: `TASK-${101 + index}` }
    const calls = work(project, random, say, task, module)
    return {
      prompt: random.pick(say.requests)(task),
      steps: [...Array.from({ length: steps - 1 }, () => calls.next().value), { text: say.done(task) }],
    }
  })
}
