//! Works out each message's sources, once, as it is logged.

use super::{History, Node};
use crate::model::{Origin, Position, Role, Sources, Span, TaskLink};

impl History {
    /// Sets the sources of a new node that hides this run of the surface.
    pub(super) fn trace(&mut self, node: &mut Node, hidden: Span<Position>) {
        if node.is_standing() {
            return;
        }
        let derived = self.derived_sources(node);
        node.sources = match node.role() {
            // Our own text is written from the originals, and may leave some of them out.
            Role::Ours => Sources::default(),
            _ if node.is_original() => Sources::of_turn(node.turn),
            _ => self.run(hidden).map(|hidden| &hidden.sources).collect(),
        };
        node.sources.add(&derived);
        // Where a stamp could not name all its sources, its notes could not either.
        let notes = node
            .message
            .stamp
            .as_mut()
            .and_then(|stamp| stamp.notes.as_mut());
        if let Some(notes) = notes.filter(|_| !node.message.origins.is_empty()) {
            notes.sources.add(&derived);
        }
        if node.is_original() {
            if let Some(result) = node.result() {
                self.link_tasks(&result.tasks);
            }
            self.note_who_woke_the_turn(node, &derived);
        }
    }

    fn derived_sources(&self, node: &Node) -> Sources {
        let mut sources = node
            .stamp()
            .map(|stamp| stamp.sources.clone())
            .unwrap_or_default();
        for nested in &node.nested {
            sources.add(&nested.sources);
        }
        let nested_origins = node.nested.iter().flat_map(|nested| &nested.origins);
        for origin in node.message.origins.iter().chain(nested_origins) {
            let found: Sources = match origin {
                Origin::Task(id) => self.tasks.get(id).into_iter().collect(),
                Origin::Messages(handles) => {
                    let cited = self.nodes(self.between(*handles.start(), *handles.end()));
                    cited.map(|cited| &cited.sources).collect()
                }
                Origin::ReportsOutside(turns) => {
                    let is_report = |node: &&Node| {
                        node.message
                            .origins
                            .iter()
                            .any(|origin| matches!(origin, Origin::Task(_)))
                    };
                    let reports = self
                        .all_originals()
                        .filter(is_report)
                        .filter(|report| !turns.contains(&report.turn));
                    reports.map(|report| &report.sources).collect()
                }
                Origin::Originals if node.is_original() => Sources::default(),
                Origin::Originals => self
                    .originals(node.covers)
                    .map(|original| &original.sources)
                    .collect(),
            };
            sources.add(&found);
        }
        sources
    }

    pub(super) fn link_tasks(&mut self, links: &[TaskLink]) {
        for link in links {
            let turn = Sources::of_turn(self.last_turn());
            match link {
                // A host may use an id again after a restart.
                TaskLink::Started(id) => *self.tasks.entry(id.clone()).or_default() = turn,
                TaskLink::Instructed(id) => self.tasks.entry(id.clone()).or_default().add(&turn),
            }
        }
    }

    fn note_who_woke_the_turn(&mut self, node: &Node, derived: &Sources) {
        let Some(turn) = self.turns.last_mut() else {
            return;
        };
        match node.role() {
            Role::Request => {
                turn.woken_by = Sources::default();
                self.turn_has_begun = true;
            }
            Role::Reply(_) => self.turn_has_begun = true,
            Role::Relay | Role::Context(_) if !self.turn_has_begun => turn.woken_by.add(derived),
            _ => {}
        }
    }
}
