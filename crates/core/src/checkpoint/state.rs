//! Part 3: files, commands, todos, jobs and skills, as the log and the host have them.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::Allowance;
use super::words::Words;
use crate::digest::{self, call_title};
use crate::history::{Deed, Ix};
use crate::log::{Lifetime, Role};
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::tools::{Action, path};
use crate::{frame, text};

const COMMANDS: f64 = 10.0;
const MOST_TODOS: usize = 40;

pub(super) fn render(scene: &Scene, end: Ix, allowance: Allowance, words: &Words) -> String {
    let history = scene.history;
    let (deeds, hidden): (Vec<Deed>, Vec<Deed>) = history
        .deeds(0..end)
        .rev()
        .partition(|d| !scene.hides(&history[d.reply]));
    let mut listed = FxHashSet::default();
    let mut files =
        |deeds: &[Deed], pick: fn(&Action) -> &[String], with_handles: bool, most: Tokens| {
            let done = deeds.iter().filter(|deed| deed.worked());
            let paths =
                done.flat_map(|deed| pick(deed.action).iter().map(|file| (file, deed.handle)));
            let lines = paths
                .filter(|(file, _)| listed.insert((*file).clone()))
                .map(|(file, handle)| {
                    let file = text::opening(path::relative(history.cwd(), file), 200);
                    if with_handles {
                        format!("{file} #{handle}")
                    } else {
                        file
                    }
                });
            within(lines.collect(), allowance.of(scene, 0.03, most), words)
        };
    let sections = [
        (
            words.changed_by_excluded,
            files(&hidden, Action::files_changed, false, 1500),
        ),
        (
            words.changed,
            files(&deeds, Action::files_changed, true, 1500),
        ),
        (words.read, files(&deeds, Action::files_read, true, 600)),
        (words.commands, commands(scene, &deeds, allowance)),
        (words.todos, todos(scene, end)),
        (words.running, running(scene)),
        (words.skills, skills(scene, end, &deeds, allowance, words)),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let rendered = sections.map(|(title, lines)| format!("{title}\n- {}\n", lines.join("\n- ")));
    frame::quoted(&rendered.collect::<Vec<_>>().join("\n"))
}

fn within(mut lines: Vec<String>, budget: Tokens, words: &Words) -> Vec<String> {
    let mut spent = 0;
    let fitting = lines.iter().position(|line| {
        spent += tokens::estimate(line) + 2;
        spent > budget
    });
    if let Some(fitting) = fitting {
        let rest = format!("… {} {}", lines.len() - fitting, words.more);
        lines.splice(fitting.., [rest]);
    }
    lines
}

fn commands(scene: &Scene, newest_first: &[Deed], allowance: Allowance) -> Vec<String> {
    let runs = newest_first
        .iter()
        .filter(|deed| matches!(deed.action, Action::Shell(shell) if shell.runs));
    let mut lines: Vec<String> = runs
        .take(allowance.count(COMMANDS))
        .map(|deed| digest::describe(scene.history, deed, None))
        .collect();
    lines.reverse();
    lines
}

/// The open items of the latest list, unless that list is still in view.
fn todos(scene: &Scene, end: Ix) -> Vec<String> {
    open_todos(scene, |deed| {
        deed.reply < end || !scene.history.in_view(deed.reply)
    })
}

/// The open items of the latest todo list, if `has_left` says that the model no longer sees it.
pub fn open_todos(scene: &Scene, has_left: impl Fn(&Deed) -> bool) -> Vec<String> {
    #[derive(Deserialize)]
    struct Todo {
        content: String,
        status: String,
    }
    let history = scene.history;
    let is_list = |deed: &Deed| {
        *deed.action == Action::Todos && deed.worked() && !scene.hides(&history[deed.reply])
    };
    let latest = history
        .deeds(0..history.len())
        .rfind(is_list)
        .filter(has_left);
    let list =
        latest.and_then(|deed| serde_json::from_str::<Vec<Todo>>(deed.call.arg(&["todos"])?).ok());
    let open = list
        .into_iter()
        .flatten()
        .filter(|todo| todo.status != "completed")
        .take(MOST_TODOS);
    open.map(|todo| {
        format!(
            "[{}] {}",
            text::opening(&todo.status, 20),
            text::opening(&todo.content, 300)
        )
    })
    .collect()
}

/// The running jobs and subagents. A label is the model's own text, so it may come from an excluded turn.
pub fn running(scene: &Scene) -> Vec<String> {
    let history = scene.history;
    let is_safe = |label: &str| {
        let mut replies = history
            .originals(0..history.len())
            .rev()
            .filter(|(_, node)| node.reply().is_some());
        scene.excluded.is_empty()
            || replies.any(|(_, node)| !scene.hides(node) && node.text().contains(label))
    };
    let lines = scene.running.iter().map(|job| {
        let label = if is_safe(&job.label) {
            text::opening(&job.label, 160)
        } else {
            String::new()
        };
        format!("{} {} {label}", job.kind, job.id)
            .trim_end()
            .to_owned()
    });
    lines.collect()
}

/// Loaded skills are instructions, so they return whole while they fit. The rest say how to get them back.
fn skills(
    scene: &Scene,
    end: Ix,
    deeds: &[Deed],
    allowance: Allowance,
    words: &Words,
) -> Vec<String> {
    let history = scene.history;
    let loaded = deeds
        .iter()
        .filter(|deed| *deed.action == Action::Skill && deed.worked() && !deed.nested);
    let mut skills: Vec<_> = loaded
        .map(|deed| (deed.handle, call_title(history, deed), deed.output))
        .collect();
    let attached = history
        .originals(0..end)
        .map(|(_, node)| node)
        .filter(|node| !scene.hides(node));
    let invoked = attached.filter(|node| matches!(node.role(), Role::Context(Lifetime::Skill)));
    skills.extend(invoked.map(|node| (node.seq, text::opening(node.text(), 60), node.text())));
    skills.sort_by_key(|(handle, ..)| std::cmp::Reverse(*handle));
    let mut seen = FxHashSet::default();
    let mut room = allowance.of(scene, 0.15, 12_000);
    let lines = skills
        .into_iter()
        .filter(|(_, title, _)| seen.insert(title.clone()))
        .take(20)
        .map(
            |(handle, title, text)| match room.checked_sub(tokens::estimate(text)) {
                Some(left) => {
                    room = left;
                    format!("#{handle} {title}\n{text}")
                }
                None => format!("#{handle} {title}: {}", words.skill_to_reload),
            },
        );
    lines.collect()
}
