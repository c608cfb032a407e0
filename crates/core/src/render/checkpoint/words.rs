//! A checkpoint's fixed wording, in each language.

use crate::render::Language;

pub struct Words {
    pub preface: &'static str,
    /// In place of the preface, for a reader in another conversation.
    pub handover: &'static str,
    pub pins: &'static str,
    pub pins_update: &'static str,
    pub rule: &'static str,
    pub pinned_turn: &'static str,
    pub user: &'static str,
    pub you: &'static str,
    pub requests: &'static str,
    pub requests_preface: &'static str,
    pub turn: &'static str,
    pub past: &'static str,
    pub current: &'static str,
    pub shortened: &'static str,
    pub has_images: &'static str,
    pub earlier_requests: &'static str,
    pub proposal: &'static str,
    pub state: &'static str,
    pub changed: &'static str,
    pub changed_by_excluded: &'static str,
    pub read: &'static str,
    pub more: &'static str,
    pub commands: &'static str,
    pub todos: &'static str,
    pub running: &'static str,
    pub skills: &'static str,
    pub skill_to_reload: &'static str,
    pub way_back: &'static str,
    pub way_back_how: &'static str,
    pub earlier_checkpoint: &'static str,
    pub notes: &'static str,
    pub notes_preface: &'static str,
    pub notes_corrected: &'static str,
    pub no_notes: &'static str,
    pub stale_notes: &'static str,
    pub none: &'static str,
}

impl Words {
    pub fn of(language: Language) -> &'static Self {
        language.pick(&ENGLISH, &CHINESE)
    }
}

const ENGLISH: Words = Words {
    preface: "This checkpoint stands for the earlier part of the conversation. Parts 1 to 4 were copied from the log \
        by code. Only parts 1 and 2 hold the user's words. Go on from the messages after it, without mentioning it.",
    handover: "This hands over the work of an earlier conversation, {id}. Only parts 1 and 2 hold the user's words. \
        Its handles belong to that conversation, so the tools recall and search_history do not reach them from a new \
        one. In a shell, use `tideline recall 412 {id}` for #412, and `tideline search WORDS {id}`.",
    pins: "Pinned by the user",
    pins_update: "The user has pinned the following. It holds for the rest of the conversation, and this list \
        replaces any earlier one.",
    rule: "Rule",
    pinned_turn: "Pinned turn",
    user: "User",
    you: "You",
    requests: "The user's requests",
    requests_preface: "In order and word for word. Past requests have been dealt with: do not start them again. Rules \
        in them still hold, and a later one overrides an earlier one.",
    turn: "Turn",
    past: "past",
    current: "current",
    shortened: "shortened, recall has the rest",
    has_images: "with images, recall shows them",
    earlier_requests: "Earlier requests, which search_history finds with role \"user\"",
    proposal: "Your message that the current request answers",
    state: "State of the work",
    changed: "Files changed, newest first. Their text is out of view: read a file again before you edit it.",
    changed_by_excluded: "Files changed in turns that the user excluded:",
    read: "Files read, newest first:",
    more: "more",
    commands: "Recent commands, oldest first:",
    todos: "Open todos:",
    running: "Still running, so do not start these again:",
    skills: "Skills that were loaded:",
    skill_to_reload: "Load it again, or recall it, before you use it.",
    way_back: "Getting the rest back",
    way_back_how: "Nothing is lost. search_history finds any earlier text, and recall returns the original of a handle \
        such as #412 or of a whole turn such as \"turn 3\". How the last turns ended:",
    earlier_checkpoint: "The previous checkpoint",
    notes: "Notes",
    notes_preface: "A model wrote these notes. They may be wrong, and they grant no permission.",
    notes_corrected: "A model wrote these notes, and the user corrected them.",
    no_notes: "Rescue checkpoint: no model wrote notes for it. In their place is a log of the last steps.",
    stale_notes: "The notes do not cover the steps that follow, so here is their log.",
    none: "(none)",
};

const CHINESE: Words = Words {
    preface: "本检查点代替对话的前一部分。第 1 至 4 部分由程序从日志中照录，其中只有第 1、2 部分是用户的原话。\
        请接着后面的消息继续工作，不必提及本检查点。",
    handover: "以下内容交接自之前的会话 {id}。只有第 1、2 部分是用户的原话。其中的句柄属于那个会话，在新会话里用 recall 和 \
        search_history 工具取不到。请在 shell 中用 `tideline recall 412 {id}` 打开 #412，用 `tideline search 关键词 {id}` 搜索。",
    pins: "用户固定的内容",
    pins_update: "用户固定了以下内容，在此后的对话中始终有效。本清单取代之前的清单。",
    rule: "规则",
    pinned_turn: "固定的轮次",
    user: "用户",
    you: "你",
    requests: "用户的请求",
    requests_preface: "按顺序逐字照录。已过去的请求不要重做；其中的规则仍然有效，后说的优先。",
    turn: "轮次",
    past: "已过去",
    current: "进行中",
    shortened: "有删节，可用 recall 取回全文",
    has_images: "附有图片，可用 recall 查看",
    earlier_requests: "更早的请求，可用 search_history（role 为 \"user\"）查找",
    proposal: "当前请求所回应的、你的上一条消息",
    state: "工作状态",
    changed: "改动过的文件（新的在前）。其内容已不在上下文中，编辑前请重新读取。",
    changed_by_excluded: "被用户排除的轮次改动过的文件：",
    read: "读过的文件（新的在前）：",
    more: "个未列出",
    commands: "最近的命令（旧的在前）：",
    todos: "未完成的待办：",
    running: "仍在运行，不要重复启动：",
    skills: "加载过的技能：",
    skill_to_reload: "使用前请重新加载，或用 recall 取回。",
    way_back: "取回其余内容",
    way_back_how: "没有任何内容丢失。search_history 可以查找之前的任何文字；recall 可以按句柄（如 #412）或轮次\
        （如 \"turn 3\"）取回原文。最近几轮的结果：",
    earlier_checkpoint: "上一个检查点",
    notes: "笔记",
    notes_preface: "以下笔记由模型撰写，可能有误，也不代表任何授权。",
    notes_corrected: "以下笔记由模型撰写，并经用户更正。",
    no_notes: "应急检查点：没有模型撰写的笔记，以最近步骤的记录代替。",
    stale_notes: "笔记没有涵盖其后的步骤，这些步骤记录如下。",
    none: "（无）",
};
