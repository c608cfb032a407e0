//! Turns an outline into edits: a checkpoint at the front, digests in the middle, and no excluded turn anywhere.

use rustc_hash::FxHashSet;

use super::foldable::Foldable;
use super::{Edit, NextRequest, Plan, Planner};
use crate::marks::View;
use crate::model::{Kind, Node, NodeId, Notes, Position, Span, Tokens, Unit};
use crate::policy::budgets;
use crate::render::Stamped;
use crate::render::checkpoint::{Allowance, Checkpoint, notes};
use crate::render::digest::{self, Writer};
use crate::render::working_set::{Disk, WorkingSet};

/// Where the checkpoint and the fold end, as positions between units.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub checkpoint: Option<CheckpointSpan>,
    /// The steps from the one to the other are folded.
    pub fold_from: Position,
    pub fold_until: Position,
    /// What was read from this original on stays, since it has not been used yet.
    pub unused_from: Option<NodeId>,
    /// The most for the working set.
    pub working_set: Tokens,
}

/// A checkpoint for everything before a position.
#[derive(Clone, Debug)]
pub struct CheckpointSpan {
    pub until: Position,
    /// New notes; without them, the earlier ones are carried forward.
    pub notes: Option<Notes>,
    pub allowance: Allowance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Treatment {
    Keep,
    /// Becomes a digest. Notices alone stay if that is smaller.
    Fold,
    /// Becomes a digest in any case, because it shows something of an excluded turn.
    Redact,
    /// An excluded turn has been included again.
    Restore,
    /// Part of an excluded turn.
    Remove,
}

/// Neighbouring units of one turn that are treated alike.
#[derive(Clone, Copy)]
struct Run {
    treatment: Treatment,
    turn: u32,
    positions: Span<Position>,
    last_unit: Position,
}

fn treatment(view: View, foldable: Foldable, unit: &Unit, folded: Span<Position>) -> Treatment {
    let node = &view.history[unit.positions.start];
    let in_excluded_turn = view.excluded.contains(&view.history.turn_of(node));
    if view.hides_any_of(unit) {
        if in_excluded_turn {
            Treatment::Remove
        } else {
            Treatment::Redact
        }
    } else if node.is(Kind::Tombstone) && !in_excluded_turn {
        Treatment::Restore
    } else if folded.start <= unit.positions.start
        && unit.positions.end <= folded.end
        && foldable.saving(unit).is_some()
    {
        if in_excluded_turn {
            Treatment::Remove
        } else {
            Treatment::Fold
        }
    } else {
        Treatment::Keep
    }
}

fn runs(view: View, foldable: Foldable, units: &[Unit], folded: Span<Position>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for unit in units {
        let treatment = treatment(view, foldable, unit, folded);
        let turn = view.history.turn_of(&view.history[unit.positions.start]);
        match runs.last_mut() {
            Some(run) if run.treatment == treatment && run.turn == turn => {
                run.positions.end = unit.positions.end;
                run.last_unit = unit.positions.start;
            }
            _ => runs.push(Run {
                treatment,
                turn,
                positions: unit.positions,
                last_unit: unit.positions.start,
            }),
        }
    }
    runs
}

/// The last checkpoint in view that the marks have changed under.
fn outdated_checkpoint(view: View) -> Option<Position> {
    let history = view.history;
    let is_outdated = |node: &Node| {
        let last_turn = history[node.covers.last()].turn;
        let mut withheld = node
            .stamp()
            .into_iter()
            .flat_map(|stamp| stamp.withheld.range(..=last_turn));
        view.hides(node) || withheld.any(|turn| !view.excluded.contains(turn))
    };
    history
        .surface()
        .rposition(|node| node.is_checkpoint() && is_outdated(node))
        .map(Position)
}

impl Planner<'_> {
    pub fn draw(&self, outline: Outline) -> Plan {
        let (next, history) = (self.next, self.next.history());
        let outdated = outdated_checkpoint(next.view());
        let mut span = outline.checkpoint;
        if let Some(position) = outdated {
            let span = span.get_or_insert(CheckpointSpan {
                until: Position::FIRST,
                notes: None,
                allowance: next.allowance(),
            });
            span.until = span.until.max(position.next());
        }
        let span = span.filter(|span| span.until > history.head());
        let excluded = span.as_ref().map_or_else(
            || next.excluded.clone(),
            |span| next.excluded_by_checkpoint(span.until),
        );

        let view = View {
            history,
            excluded: &excluded,
        };
        let size = next.size();
        let plan = Plan {
            before: size,
            after: size,
            applies_marks: outdated.is_some(),
            excluded: excluded.clone(),
            ..Plan::default()
        };
        let mut draft = Draft {
            next,
            view,
            plan,
            writer: Writer::new(view),
        };
        let from = span.as_ref().map_or(Position::FIRST, |span| span.until);
        if let Some(span) = span {
            draft.checkpoint(span);
        }
        let runs = runs(
            view,
            self.foldable(outline.unused_from),
            &self.units[self.unit_at(from)..],
            Span::from(outline.fold_from..outline.fold_until),
        );
        draft.rewrite_all(&runs, outline.fold_until, outline.working_set);
        draft.plan
    }
}

struct Draft<'a> {
    next: &'a NextRequest<'a>,
    /// With the turns that the plan's own checkpoint excludes.
    view: View<'a>,
    plan: Plan,
    writer: Writer<'a>,
}

impl Draft<'_> {
    fn replace(&mut self, positions: Span<Position>, message: Stamped) {
        let history = self.view.history;
        self.plan.after =
            self.plan.after + Tokens::of_message(&message.text) - history.tokens(positions);
        self.plan.edits.push(Edit::run(
            history.run(positions).map(|node| node.handle).collect(),
            message,
        ));
    }

    fn checkpoint(&mut self, span: CheckpointSpan) {
        let (view, history) = (self.view, self.view.history);
        let positions = Span::from(history.head()..span.until);
        let end = history.covered(positions).end;
        let fresh = span
            .notes
            .filter(|notes| !notes.sources.intersects(view.excluded));
        let notes = fresh.or_else(|| notes::carried(view));
        let message = Checkpoint {
            allowance: span.allowance,
            ..self.next.checkpoint(view, end, notes.as_ref())
        }
        .message();

        let misses_a_turn = notes
            .as_ref()
            .is_some_and(|notes| !notes.withheld.is_subset(view.excluded));
        self.plan.checkpoint_until = Some(span.until);
        self.plan.lacks_notes = misses_a_turn || !notes::cover(history, notes.as_ref(), end);
        self.plan.applies_marks |= history.run(positions).any(|node| view.hides(node));
        self.replace(positions, message);
    }

    fn rewrite_all(&mut self, runs: &[Run], fold_until: Position, working_set: Tokens) {
        let history = self.view.history;
        let kept = || {
            runs.iter()
                .filter(|run| run.treatment == Treatment::Keep)
                .flat_map(|run| run.positions.iter())
        };
        let keeps_working_set = kept().any(|position| history[position].is(Kind::WorkingSet));
        let wants_working_set = working_set > Tokens::ZERO && !keeps_working_set;
        let last_fold = runs
            .iter()
            .rposition(|run| run.treatment == Treatment::Fold);
        for (index, &run) in runs.iter().enumerate() {
            if wants_working_set && last_fold == Some(index) {
                let shown = kept()
                    .map(|position| &history[position])
                    .filter(|node| node.is_original() || node.is_result());
                let staying = shown.map(|node| node.covers.start).collect();
                self.fold_with_working_set(run, fold_until, &staying, working_set);
            } else {
                self.rewrite(run);
            }
        }
    }

    fn rewrite(&mut self, run: Run) {
        let history = self.view.history;
        let originals = history.covered(run.positions);
        let message = match run.treatment {
            Treatment::Keep => return,
            Treatment::Fold | Treatment::Redact => {
                digest::message(run.turn, &self.writer.log(originals))
            }
            Treatment::Restore => {
                let requests = history
                    .originals(originals)
                    .filter(|node| node.is_request());
                let requests: Tokens = requests
                    .map(|node| node.tokens().min(budgets::MOST_QUOTED_REQUEST))
                    .sum();
                // A transcript gives requests only part of its budget, so they count twice.
                let budget = self.next.limits.budget(budgets::RESTORED_TURN) + requests * 2;
                digest::restored(self.view, run.turn, originals, budget)
            }
            Treatment::Remove => digest::tombstone(history, run.turn, originals),
        };
        // A step that stayed would be offered to every later fold, which would then have to start there.
        let has_steps = history.run(run.positions).any(Node::is_reply);
        if run.treatment != Treatment::Fold {
            self.plan.applies_marks = true;
            self.replace(run.positions, message);
        } else if has_steps || Tokens::of_message(&message.text) < history.tokens(run.positions) {
            self.replace(run.positions, message);
        }
    }

    /// The working set needs a place of its own, so that the next fold can replace it and leave the digest as it is.
    fn fold_with_working_set(
        &mut self,
        run: Run,
        fold_until: Position,
        staying: &FxHashSet<NodeId>,
        budget: Tokens,
    ) {
        let history = self.view.history;
        if run.positions.start < run.last_unit {
            self.rewrite(Run {
                positions: Span::from(run.positions.start..run.last_unit),
                ..run
            });
        }
        let positions = Span::from(run.last_unit..run.positions.end);
        let log = self.writer.log(history.covered(positions));
        let tail = history
            .get(fold_until)
            .map_or(history.end(), |node| node.covers.start);
        let next = self.next;
        let unread = Disk::default();
        let set = WorkingSet {
            view: self.view,
            tail,
            staying,
            disk: next.disk.unwrap_or(&unread),
            fetches: &next.log.fetches,
            running: next.running,
        };
        let message = set
            .message(&log, budget)
            .unwrap_or_else(|| digest::message(run.turn, &log));
        self.replace(positions, message);
    }
}
