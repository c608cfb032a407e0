// What the user and the model say in a generated conversation.
import type { Routine } from './project.ts'

export interface Task extends Routine {
  path: string
  ticket: string
}

type Phrase = (task: Task) => string
export type Phrases = Record<'search' | 'read' | 'edit' | 'cover' | 'test' | 'fix' | 'done', Phrase> &
  Record<'requests' | 'thoughts', Phrase[]>

export const PHRASES: Record<'en' | 'zh', Phrases> = {
  en: {
    requests: [
      (t) =>
        `${t.ticket}: ${t.name} in ${t.path} drops valid records. Allow ${t.field} up to ${t.limit}, and keep its signature as it is.`,
      (t) =>
        `Next is ${t.ticket}. Support says that ${t.name} skips records with a high ${t.field}. Make the limit ${t.limit} and run the tests.`,
      (t) =>
        `For ${t.ticket}, please set the default ${t.field} limit of ${t.name} to ${t.limit}. Do not add a dependency for it.`,
    ],
    search: (t) => `I'll find where ${t.name} is used.`,
    read: (t) => `Reading ${t.path}.`,
    edit: (t) => `Changing the limit in ${t.name}.`,
    cover: (t) => `Adding tests for the limit of ${t.name}.`,
    test: () => 'Running the tests.',
    fix: (t) => `A record exactly at the limit is dropped, so ${t.name} is off by one. Fixing that.`,
    thoughts: [
      (t) => `${t.name} compares ${t.field} with a default that callers can override through the options.`,
      (t) =>
        `If another module relies on the old default, changing it in ${t.path} would alter its results too, so I should check before I call this finished.`,
      () => 'The smallest safe change touches only the default and leaves the loop alone.',
      (t) =>
        `The comparison is strict, so a record whose ${t.field} is exactly ${t.limit} should pass. I want a test for that boundary.`,
      (t) =>
        `Wait, the limit could also come from options.${t.name}Limit. A tenant that sets it would not see the new default at all, which is probably intended.`,
      (t) =>
        `Each skipped ${t.noun} is only logged as a warning, which explains why nobody noticed until a customer complained.`,
      (t) =>
        `One option is to move ${t.limit} into a shared constant. That would touch every function in ${t.path}, though, and nobody asked for it.`,
      (t) =>
        `Let me think about a missing ${t.field}. Comparing undefined with a number gives false, so the record is accepted, the same as before.`,
      (t) =>
        `The store lists every ${t.noun} of the tenant at once. A higher limit means more accepted records but no more queries.`,
      (t) => `The line that I replace has to be unique in ${t.path}. It includes the function's name, so it is.`,
      () =>
        'I should not assume that the existing tests cover this. If they pass both before and after, they say nothing about the limit.',
      (t) =>
        `Several functions have almost the same name as ${t.name}, so I need to be sure that I am looking at the right one.`,
    ],
    done: (t) =>
      `${t.ticket}: ${t.name} in ${t.path} now has a ${t.field} limit of ${t.limit}. Its signature is unchanged.`,
  },
  zh: {
    requests: [
      (t) =>
        `${t.ticket}：${t.path} 里的 ${t.name} 会丢掉有效记录。请把 ${t.field} 的上限改成 ${t.limit}，函数签名保持不变。`,
      (t) =>
        `接下来处理 ${t.ticket}。客服反馈 ${t.name} 会跳过 ${t.field} 较大的记录，请把上限改为 ${t.limit}，然后运行测试。`,
      (t) => `关于 ${t.ticket}，请把 ${t.name} 默认的 ${t.field} 上限设为 ${t.limit}，不要为此引入新的依赖。`,
    ],
    search: (t) => `我先查一下哪些地方用到了 ${t.name}。`,
    read: (t) => `读取 ${t.path}。`,
    edit: (t) => `修改 ${t.name} 的上限。`,
    cover: (t) => `为 ${t.name} 的上限补充测试。`,
    test: () => '运行测试。',
    fix: (t) => `恰好等于上限的记录被丢掉了，说明 ${t.name} 的上限差了一，现在修正。`,
    thoughts: [
      (t) => `${t.name} 用一个默认值和 ${t.field} 比较，调用方可以通过选项覆盖它。`,
      (t) => `如果别的模块依赖旧的默认值，在 ${t.path} 里修改也会影响它们，所以要先确认。`,
      () => '最稳妥的做法是只改默认值，不动循环本身。',
      (t) => `这里是严格比较，${t.field} 恰好等于 ${t.limit} 的记录应该通过，这个边界需要测试。`,
      (t) => `等等，上限也可能来自 options.${t.name}Limit，设置了它的租户不受新默认值影响。`,
      (t) => `被跳过的 ${t.noun} 只记一条警告，难怪一直没人发现。`,
      (t) => `也可以把 ${t.limit} 提成常量，但那要改动整个文件，用户并没有要求。`,
      (t) => `再想想缺少 ${t.field} 的情况：比较结果为假，记录被接受，和以前一样。`,
      (t) => `存储层一次取出租户的全部 ${t.noun}，提高上限不会增加查询次数。`,
      (t) => `要替换的那一行在 ${t.path} 里必须唯一。它含有函数名，没有问题。`,
      () => '不能假定现有测试覆盖了这一点。改动前后都通过，就说明不了什么。',
      (t) => `有几个函数和 ${t.name} 名字很像，要确认没有看错。`,
    ],
    done: (t) => `${t.ticket}：${t.path} 中 ${t.name} 的 ${t.field} 上限现在是 ${t.limit}，函数签名没有变化。`,
  },
}
