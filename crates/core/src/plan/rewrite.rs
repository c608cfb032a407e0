//! Turns an outline into edits: a checkpoint at the front, digests in the middle, and no excluded turn anywhere.

use std::ops::Range;

use super::{Edit, Plan};
use crate::checkpoint::{self, Allowance, notes, pins};
use crate::digest::{self, Detail, Writer};
use crate::history::{Unit, message_tokens};
use crate::log::{Lifetime, Notes, Part, Role, Stamp};
use crate::marks::notes_expose;
use crate::scene::Scene;
use crate::tokens::Tokens;
use crate::tools::Action;
use crate::working_set;

/// A closing reply stays a real message unless a digest would save this much.
const CLOSING_SAVING: Tokens = 200;

/// Where the checkpoint and the fold end, as positions on the surface between units.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The checkpoint, if one is wanted.
    pub checkpoint: Option<CheckpointSpan>,
    /// Steps before this are folded.
    pub fold_until: usize,
    /// The most for the working set.
    pub working_set: Tokens,
}

/// A checkpoint for everything before a position.
#[derive(Clone, Debug)]
pub struct CheckpointSpan {
    /// Where it ends.
    pub until: usize,
    /// New notes; without them, the earlier ones are carried forward.
    pub notes: Option<Notes>,
    /// How large it may be.
    pub allowance: Allowance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Keep,
    /// Becomes a digest if that is smaller.
    Fold,
    /// Becomes a digest in any case, because it shows an excluded turn.
    Scrub,
    /// An excluded turn has been included again.
    Restore,
    Bury,
}

struct Run {
    fate: Fate,
    turn: u32,
    positions: Range<usize>,
    last_unit: usize,
}

/// What folding a unit would save, if it may be folded.
pub(super) fn saving(scene: &Scene, unit: &Unit) -> Option<Tokens> {
    let history = scene.history;
    let node = history.at(unit.positions.start);
    let saved = unit.tokens.saturating_sub(digest::estimate(node));
    let may_fold = match node.role() {
        Role::Reply(reply) => {
            let mut deeds = history.deeds(node.covers.clone());
            !scene.is_pinned(node.turn)
                && (!reply.calls.is_empty() || saved >= CLOSING_SAVING)
                && !deeds.any(|deed| *deed.action == Action::Skill)
                // Anything that stands between a call and its result was put there on purpose.
                && unit.positions.clone().skip(1).all(|position| history.at(position).is_result())
        }
        Role::Context(lifetime) => matches!(lifetime, Lifetime::Notice | Lifetime::Passing),
        Role::Ours(stamp) => match stamp.part {
            Part::Pins => pins::last_stated(scene) != Some(unit.positions.start),
            part => part == Part::WorkingSet,
        },
        _ => false,
    };
    may_fold.then_some(saved)
}

fn fate(scene: &Scene, unit: &Unit, fold_until: usize) -> Fate {
    let history = scene.history;
    let node = history.at(unit.positions.start);
    let in_excluded_turn = scene.excluded.contains(&history.turn_of(node));
    if unit
        .positions
        .clone()
        .any(|position| scene.hides(history.at(position)))
    {
        if in_excluded_turn {
            Fate::Bury
        } else {
            Fate::Scrub
        }
    } else if node.part() == Some(Part::Tombstone) && !in_excluded_turn {
        Fate::Restore
    } else if unit.positions.end <= fold_until && saving(scene, unit).is_some() {
        if in_excluded_turn {
            Fate::Bury
        } else {
            Fate::Fold
        }
    } else {
        Fate::Keep
    }
}

fn runs(scene: &Scene, units: &[Unit], fold_until: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for unit in units {
        let (fate, turn) = (
            fate(scene, unit, fold_until),
            scene
                .history
                .turn_of(scene.history.at(unit.positions.start)),
        );
        match runs
            .last_mut()
            .filter(|run| (run.fate, run.turn) == (fate, turn))
        {
            Some(run) => {
                (run.positions.end, run.last_unit) = (unit.positions.end, unit.positions.start)
            }
            None => runs.push(Run {
                fate,
                turn,
                positions: unit.positions.clone(),
                last_unit: unit.positions.start,
            }),
        }
    }
    runs
}

/// The checkpoint that the outline asks for, or that must be rebuilt because the marks have changed under it.
fn checkpoint_span(
    scene: &Scene,
    wanted: Option<CheckpointSpan>,
) -> (Option<CheckpointSpan>, bool) {
    let history = scene.history;
    let is_outdated = |&ix: &usize| {
        let node = &history[ix];
        let last = history[node.covers.end - 1].turn;
        let lacks = |stamp: &Stamp| {
            stamp
                .withheld
                .range(..=last)
                .any(|turn| !scene.excluded.contains(turn))
        };
        node.is_checkpoint() && (scene.hides(node) || node.stamp().is_some_and(lacks))
    };
    let Some(outdated) = history.surface().iter().rposition(is_outdated) else {
        return (wanted, false);
    };
    let span = wanted.unwrap_or(CheckpointSpan {
        until: 0,
        notes: None,
        allowance: Allowance::FULL,
    });
    (
        Some(CheckpointSpan {
            until: span.until.max(outdated + 1),
            ..span
        }),
        true,
    )
}

/// The plan for an outline.
pub fn draw(scene: &Scene, units: &[Unit], outline: Outline) -> Plan {
    let history = scene.history;
    let (span, is_rebuilt) = checkpoint_span(scene, outline.checkpoint);
    let span = span.filter(|span| span.until > history.head());
    let mut scene = scene.clone();
    if let Some(span) = &span {
        scene.excluded = scene.excluded_before(span.until, true);
    }
    let scene = &scene;
    let plan = Plan {
        after: scene.size(),
        applies_marks: is_rebuilt,
        excluded: scene.excluded.clone(),
        ..Plan::default()
    };
    let mut draft = Draft {
        scene,
        plan,
        writer: Writer::new(scene),
    };
    let from = span.as_ref().map_or(0, |span| span.until);
    let checkpoint_text = span.map(|span| draft.checkpoint(span)).unwrap_or_default();
    let runs = runs(
        scene,
        &units[units.partition_point(|unit| unit.positions.start < from)..],
        outline.fold_until,
    );
    draft.writer.knows(&checkpoint_text);
    let kept = runs
        .iter()
        .filter(|run| run.fate == Fate::Keep)
        .flat_map(|run| run.positions.clone());
    // Names in the tail will be folded in their turn, so they do not count as told.
    kept.filter(|&at| at < outline.fold_until)
        .for_each(|at| draft.writer.knows(history.at(at).text()));

    let keeps_note = |run: &Run| {
        run.fate == Fate::Keep
            && run
                .positions
                .clone()
                .any(|at| history.at(at).part() == Some(Part::WorkingSet))
    };
    let wants_note = outline.working_set > 0 && !runs.iter().any(keeps_note);
    let host = runs
        .iter()
        .rposition(|run| run.fate == Fate::Fold)
        .filter(|_| wants_note);
    for (index, run) in runs.iter().enumerate() {
        match host == Some(index) {
            true => draft.fold_with_note(run, outline.fold_until, outline.working_set),
            false => draft.rewrite(run),
        }
    }
    draft.plan
}

struct Draft<'a> {
    scene: &'a Scene<'a>,
    plan: Plan,
    writer: Writer<'a>,
}

impl Draft<'_> {
    fn replace(&mut self, positions: Range<usize>, text: String, stamp: Stamp) {
        let history = self.scene.history;
        self.plan.after =
            self.plan.after + message_tokens(&text) - history.tokens(positions.clone());
        let seqs = positions.map(|at| history.at(at).seq).collect();
        self.plan.edits.push(Edit::Run {
            seqs,
            text,
            stamp: Box::new(stamp),
            model: None,
        });
    }

    fn checkpoint(&mut self, span: CheckpointSpan) -> String {
        let (scene, history) = (self.scene, self.scene.history);
        let positions = history.head()..span.until;
        let end = history.covered(positions.clone()).end;
        let fresh = span
            .notes
            .filter(|notes| !notes_expose(notes, &scene.excluded));
        let notes = fresh.or_else(|| notes::carried(scene));
        let (text, stamp) = checkpoint::write(scene, end, notes.as_ref(), span.allowance);
        self.plan.checkpoint_until = Some(span.until);
        self.plan.lacks_notes = !notes::cover(history, notes.as_ref(), end)
            || notes.is_some_and(|notes| !notes.withheld.is_subset(&scene.excluded));
        self.plan.applies_marks |= positions.clone().any(|at| scene.hides(history.at(at)));
        self.replace(positions, text.clone(), stamp);
        text
    }

    fn rewrite(&mut self, run: &Run) {
        let (scene, history) = (self.scene, self.scene.history);
        let range = history.covered(run.positions.clone());
        let (text, part) = match run.fate {
            Fate::Keep => return,
            Fate::Fold | Fate::Scrub => (
                digest::message(run.turn, &self.writer.entries(range)),
                Part::Digest,
            ),
            Fate::Restore => {
                let requests = history
                    .originals(range.clone())
                    .filter(|(_, node)| node.is_request());
                let budget = scene.limits.budget(0.1, 6000)
                    + 2 * requests.map(|(_, n)| n.tokens().min(5000)).sum::<Tokens>();
                (
                    digest::message(
                        run.turn,
                        &digest::transcript(scene, range, Detail::Full, budget, true),
                    ),
                    Part::Digest,
                )
            }
            Fate::Bury => (digest::tombstone(history, run.turn, range), Part::Tombstone),
        };
        self.plan.applies_marks |= run.fate != Fate::Fold;
        if run.fate != Fate::Fold || message_tokens(&text) < history.tokens(run.positions.clone()) {
            self.replace(run.positions.clone(), text, Stamp::new(part));
        }
    }

    /// The note needs a place of its own, so that the next fold can replace it and leave the digest as it is.
    fn fold_with_note(&mut self, run: &Run, fold_until: usize, budget: Tokens) {
        let (scene, history) = (self.scene, self.scene.history);
        if run.positions.start < run.last_unit {
            self.rewrite(&Run {
                positions: run.positions.start..run.last_unit,
                ..*run
            });
        }
        let positions = run.last_unit..run.positions.end;
        let entries = self.writer.entries(history.covered(positions.clone()));
        let tail = history
            .surface()
            .get(fold_until)
            .map_or(history.len(), |&ix| history[ix].covers.start);
        let set = working_set::build(scene, tail, self.writer.named(), budget);
        if set.text.is_empty() {
            return self.replace(
                positions,
                digest::message(run.turn, &entries),
                Stamp::new(Part::Digest),
            );
        }
        let text = set.message(&entries);
        let withheld = scene.excluded.clone();
        self.replace(
            positions,
            text,
            Stamp {
                withheld,
                whole_files: set.whole_files,
                ..Stamp::new(Part::WorkingSet)
            },
        );
    }
}
