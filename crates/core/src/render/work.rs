//! The work that is still open. Both a checkpoint and the working set state it.

use serde::Deserialize;
use tideline_text::cut;
use ts_rs::TS;

use crate::marks::View;
use crate::model::{Action, NodeId, ToolInvocation};

const MOST_TODOS: usize = 40;

/// A background job or a subagent that the host says is running.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Running {
    /// The id by which the model reaches it.
    pub id: String,
    /// Such as `bash` or `subagent`.
    pub kind: String,
    /// What it is doing.
    pub label: String,
}

/// The open items of the latest todo list, unless that list stays in view: in a reply from `first_kept` on.
pub fn open_todos(view: View, first_kept: NodeId) -> Vec<String> {
    let history = view.history;
    let is_list =
        |made: &ToolInvocation| matches!(made.action(), Action::Todos(_)) && made.worked();
    let mut lists = history
        .invocations(NodeId::FIRST..history.end())
        .filter(is_list);
    let Some(latest) = lists.rfind(|made| view.admit(*made).is_some()) else {
        return Vec::new();
    };
    let Action::Todos(todos) = latest.action() else {
        return Vec::new();
    };
    if latest.reply.id >= first_kept && history.in_view(latest.reply.id) {
        return Vec::new();
    }
    let open = todos
        .iter()
        .filter(|todo| todo.status != "completed")
        .take(MOST_TODOS);
    open.map(|todo| {
        format!(
            "[{}] {}",
            cut::opening(&todo.status, 20),
            cut::opening(&todo.content, 300)
        )
    })
    .collect()
}

/// A label is the model's own text, so it is left out where it may come from an excluded turn.
pub fn running(view: View, jobs: &[Running]) -> Vec<String> {
    let line = |job: &Running| {
        let may_be_excluded = match view.history.task_sources(&job.id) {
            Some(sources) => sources.intersects(view.excluded),
            None => !view.excluded.is_empty(),
        };
        let label = if may_be_excluded {
            String::new()
        } else {
            cut::opening(&job.label, 160)
        };
        format!("{} {} {label}", job.kind, job.id)
            .trim_end()
            .to_owned()
    };
    jobs.iter().map(line).collect()
}
