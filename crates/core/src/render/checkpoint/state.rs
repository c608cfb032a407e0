//! Part 3: files, commands, todos, jobs and skills, as the log and the host have them.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use tideline_text::cut;

use super::Checkpoint;
use super::words::Words;
use crate::marks::View;
use crate::model::{Action, Handle, Lifetime, NodeId, Role, Status, Tokens, ToolInvocation};
use crate::policy::budgets;
use crate::render::digest::{Writer, call_title};
use crate::render::{Disk, OnDisk, Text, frame, work};

const COMMANDS: usize = 10;
const MOST_SKILLS: usize = 20;

/// An item of a list, with the handle of the original that it tells of.
type Item = (Option<Handle>, String);

pub(super) fn render(checkpoint: &Checkpoint, words: &Words) -> Text {
    let Checkpoint {
        view,
        end,
        running,
        disk,
        allowance,
        ..
    } = *checkpoint;
    let history = view.history;
    let newest_first = || history.invocations(NodeId::FIRST..end).rev();
    let told: Vec<ToolInvocation> = newest_first().filter_map(|made| view.admit(made)).collect();
    let hidden: Vec<ToolInvocation> = newest_first()
        .filter(|made| view.admit(*made).is_none())
        .collect();

    let files = Files::new(view, disk, words);
    let plain = |lines: Vec<String>| lines.into_iter().map(|line| (None, line)).collect();
    let (changed, read) = (
        allowance.tokens(budgets::FILES_CHANGED),
        allowance.tokens(budgets::FILES_READ),
    );
    let was_changed: FxHashSet<&String> = told
        .iter()
        .filter(|made| made.worked())
        .flat_map(|made| made.action().files_changed())
        .collect();
    let any = FxHashSet::default();
    let sections: [(&str, Vec<Item>); 7] = [
        (
            words.changed_by_excluded,
            files.list(&hidden, Action::files_changed, &any, changed),
        ),
        (
            words.changed,
            files.list(&told, Action::files_changed, &any, changed),
        ),
        (
            words.read,
            files.list(&told, Action::files_read, &was_changed, read),
        ),
        (
            words.commands,
            commands(view, &told, allowance.count(COMMANDS)),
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

struct Files<'a> {
    view: View<'a>,
    disk: Option<&'a Disk>,
    /// The files and folders that were removed, each with the last reply that did so.
    removed: FxHashMap<&'a str, NodeId>,
    /// By file, the last reply that showed it to be there.
    last_there: FxHashMap<&'a str, NodeId>,
    words: &'a Words,
}

impl<'a> Files<'a> {
    /// The tail counts too, since a file is as gone if it was deleted there.
    fn new(view: View<'a>, disk: Option<&'a Disk>, words: &'a Words) -> Self {
        let (mut removed, mut last_there) = (FxHashMap::default(), FxHashMap::default());
        for made in view
            .history
            .invocations(NodeId::FIRST..view.history.end())
            .filter(|made| made.status().is_success())
        {
            let (action, gone) = (made.action(), made.action().files_removed());
            let there = action
                .files_changed()
                .iter()
                .chain(action.files_read())
                .filter(|file| !gone.contains(&file.as_str()));
            last_there.extend(there.map(|file| (file.as_str(), made.reply.id)));
            removed.extend(gone.into_iter().map(|file| (file, made.reply.id)));
        }
        Self {
            view,
            disk,
            removed,
            last_there,
            words,
        }
    }

    /// What follows a path in a list. The disk knows best, since a command may not have done what it seems to say.
    fn remark(&self, file: &str) -> &'static str {
        match self.disk.and_then(|disk| disk.find(file)) {
            Some(OnDisk::Missing) => self.words.deleted,
            Some(OnDisk::Folder) => "/",
            None if self.seems_deleted(file) => self.words.deleted,
            Some(_) | None => "",
        }
    }

    fn seems_deleted(&self, file: &str) -> bool {
        let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
        let removal = folders
            .chain([file])
            .filter_map(|path| self.removed.get(path))
            .max();
        removal > self.last_there.get(file)
    }

    /// Each of the `files` of these calls once, but for those `listed` elsewhere.
    fn list(
        &self,
        invocations: &[ToolInvocation<'a>],
        files: fn(&Action) -> &[String],
        listed: &FxHashSet<&'a String>,
        budget: Tokens,
    ) -> Vec<Item> {
        let (mut items, mut listed) = (Vec::new(), listed.clone());
        let (mut spent, mut left_out) = (Tokens::ZERO, 0);
        for made in invocations.iter().filter(|made| made.worked()) {
            for file in files(made.action())
                .iter()
                .filter(|file| listed.insert(file))
            {
                let mut line = cut::opening(self.view.history.shown_path(file), 200);
                line += self.remark(file);
                let handle = Some(made.handle()).filter(|_| self.view.admit(*made).is_some());
                line.extend(handle.map(|handle| format!(" {handle}")));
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

fn commands<'a>(view: View<'a>, newest_first: &[ToolInvocation<'a>], count: usize) -> Vec<Item> {
    let runs = newest_first.iter().filter(|made| match made.action() {
        Action::Shell(shell) => shell.runs,
        // How a job ended is told by another tool.
        _ => {
            matches!(made.status(), Status::Exit(_) | Status::Stopped(_))
                && made.action().files_changed().is_empty()
        }
    });
    let mut writer = Writer::new(view);
    let described = runs.take(count).map(|made| writer.describe(made, false));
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
