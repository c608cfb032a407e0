//! Part 3: files, commands, todos, jobs and skills, as the log and the host have them.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use tideline_text::cut;

use super::Allowance;
use super::words::Words;
use crate::marks::View;
use crate::model::{Action, Handle, History, Lifetime, NodeId, Role, Tokens, ToolInvocation, path};
use crate::policy::budgets;
use crate::render::digest::{call_title, describe};
use crate::render::{Running, Text, frame, work};

const COMMANDS: usize = 10;
const MOST_SKILLS: usize = 20;

/// An item of a list, with the handle of the original that it tells of.
type Item = (Option<Handle>, String);

pub(super) fn render(
    view: View,
    end: NodeId,
    running: &[Running],
    allowance: &Allowance,
    words: &Words,
) -> Text {
    let history = view.history;
    let newest_first = || history.invocations(NodeId::FIRST..end).rev();
    let told: Vec<ToolInvocation> = newest_first().filter_map(|made| view.admit(made)).collect();
    let hidden: Vec<ToolInvocation> = newest_first()
        .filter(|made| view.admit(*made).is_none())
        .collect();

    let mut files = Files {
        view,
        listed: FxHashSet::default(),
        words,
    };
    let plain = |lines: Vec<String>| lines.into_iter().map(|line| (None, line)).collect();
    let (changed, read) = (
        allowance.tokens(budgets::FILES_CHANGED),
        allowance.tokens(budgets::FILES_READ),
    );
    let sections: [(&str, Vec<Item>); 7] = [
        (
            words.changed_by_excluded,
            files.list(&hidden, Action::files_changed, changed),
        ),
        (
            words.changed,
            files.list(&told, Action::files_changed, changed),
        ),
        (words.read, files.list(&told, Action::files_read, read)),
        (
            words.commands,
            commands(history, &told, allowance.count(COMMANDS)),
        ),
        (words.todos, plain(work::open_todos(view, end))),
        (words.running, plain(work::running(view, running))),
        (
            words.skills,
            skills(view, end, &told, allowance.tokens(budgets::SKILLS), words),
        ),
    ];

    let mut text = Text::default();
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        if !text.is_empty() {
            text.push("\n");
        }
        text.push(&format!("{title}\n"));
        for (handle, item) in items {
            let line = format!("- {}\n", frame::quoted(&item));
            match handle {
                Some(handle) => text.push_about(handle, &line),
                None => text.push(&line),
            }
        }
    }
    text
}

/// Lists each file once, in the first list that has it.
struct Files<'a> {
    view: View<'a>,
    listed: FxHashSet<&'a str>,
    words: &'a Words,
}

impl<'a> Files<'a> {
    fn list(
        &mut self,
        invocations: &[ToolInvocation<'a>],
        files: fn(&Action) -> &[String],
        budget: Tokens,
    ) -> Vec<Item> {
        let mut items = Vec::new();
        let (mut spent, mut left_out) = (Tokens::ZERO, 0);
        for made in invocations.iter().filter(|made| made.worked()) {
            for file in files(made.action())
                .iter()
                .filter(|file| self.listed.insert(file))
            {
                if spent > budget {
                    left_out += 1;
                    continue;
                }
                let name = cut::opening(path::relative(self.view.history.cwd(), file), 200);
                let handle = Some(made.handle()).filter(|_| self.view.admit(*made).is_some());
                let line = handle.map_or(name.clone(), |handle| format!("{name} {handle}"));
                spent += Tokens::estimate(&line) + Tokens(2);
                if spent > budget {
                    left_out += 1;
                } else {
                    items.push((handle, line));
                }
            }
        }
        if left_out > 0 {
            items.push((None, format!("… {left_out} {}", self.words.more)));
        }
        items
    }
}

fn commands(history: &History, newest_first: &[ToolInvocation], count: usize) -> Vec<Item> {
    let runs = newest_first
        .iter()
        .filter(|made| matches!(made.action(), Action::Shell(shell) if shell.runs));
    let described = runs.take(count).map(|made| describe(history, made));
    let mut items: Vec<Item> = described
        .map(|(handle, line)| (Some(handle), line))
        .collect();
    items.reverse();
    items
}

/// Loaded skills are instructions, so they return whole while they fit. The rest say how to get them back.
fn skills(
    view: View,
    end: NodeId,
    invocations: &[ToolInvocation],
    mut room: Tokens,
    words: &Words,
) -> Vec<Item> {
    let history = view.history;
    let loaded = invocations
        .iter()
        .filter(|made| *made.action() == Action::Skill && made.worked() && !made.is_nested);
    let mut skills: Vec<_> = loaded
        .map(|made| (made.handle(), call_title(history, made.call), made.output()))
        .collect();
    for node in history.originals(NodeId::FIRST..end) {
        if matches!(node.role(), Role::Context(Lifetime::Skill)) && !view.hides(node) {
            skills.push((node.handle, cut::opening(node.text(), 60), node.text()));
        }
    }
    skills.sort_by_key(|(handle, ..)| Reverse(*handle));

    let mut seen = FxHashSet::default();
    let mut items = Vec::new();
    for (handle, title, text) in skills
        .into_iter()
        .filter(|(_, title, _)| seen.insert(title.clone()))
        .take(MOST_SKILLS)
    {
        let size = Tokens::estimate(text);
        let item = if size <= room {
            room -= size;
            format!("{handle} {title}\n{text}")
        } else {
            format!("{handle} {title}: {}", words.skill_to_reload)
        };
        items.push((Some(handle), item));
    }
    items
}
