//! The order of work between two steps: previews, then what the user asked for, then what the window asks for.

use super::{Effect, Moment, Output, Work, recovery};
use crate::checkpoint::pins;
use crate::cost::Route;
use crate::history::message_tokens;
use crate::log::Model;
use crate::plan::arrivals;
use crate::scene::Scene;
use crate::summary::{Answer, MOST_ATTEMPTS, Wish};

/// More than any boundary needs. It ends the loop if the host's writes have no effect.
const MOST_ROUNDS: u32 = 8 + 2 * MOST_ATTEMPTS;

impl Work {
    pub(super) fn boundary(
        &mut self,
        mut scene: Scene,
        moment: &Moment,
        round: u32,
        now: u64,
        out: &mut Output,
    ) {
        if round >= MOST_ROUNDS {
            return self.fail_manual("the log did not take the change", out);
        }
        let mut uncut = &[][..];
        match moment {
            Moment::Step {
                incoming,
                uncut: texts,
            } => {
                scene.incoming = incoming.iter().map(|text| message_tokens(text)).sum();
                uncut = texts;
            }
            Moment::Refused { failure }
                if !self.recovery.takes_on(&mut scene, failure, round, out) =>
            {
                return;
            }
            Moment::Refused { .. } | Moment::Idle => {}
        }
        let is_idle = matches!(moment, Moment::Idle);
        let previews = if is_idle {
            Vec::new()
        } else {
            arrivals::edits(&scene, uncut)
        };
        if !previews.is_empty() {
            return out.write(previews, None);
        }
        out.cancel(self.summarizer.drop_exposed(&scene));
        if scene.policy.engine && self.describe_summarizer(&scene, out) {
            return;
        }
        let is_refusal = matches!(moment, Moment::Refused { .. });
        if !is_refusal {
            // A prompt that DSH has claimed but not logged would be lost if the user stopped us while we wait.
            self.serve_manual(&scene, scene.incoming == 0, now, out);
        }
        if !out.again && !is_idle && scene.policy.engine && scene.policy.auto {
            self.automatic(&scene, is_refusal, now, out);
        }
        if out.again || is_idle {
            return;
        }
        out.output_cap = recovery::output_cap(&scene).filter(|_| scene.policy.engine);
        if is_refusal {
            return self.recovery.conclude(&scene, out);
        }
        out.effects
            .extend(pins::update(&scene).map(|(text, stamp)| Effect::Add {
                text,
                stamp: Box::new(stamp),
            }));
        out.effects
            .extend(recovery::doomed(&scene).map(|failure| Effect::Refuse { failure }));
    }

    /// Asks for the limits of a configured summarizer, if they are not known yet.
    fn describe_summarizer(&self, scene: &Scene, out: &mut Output) -> bool {
        let is_known = |model: &Model| {
            self.summarizer_route
                .as_ref()
                .is_some_and(|route| route.model == *model)
        };
        let unknown = configured_summarizer(scene).filter(|model| !is_known(model));
        out.again = unknown.is_some();
        out.effects
            .extend(unknown.map(|model| Effect::Describe { model }));
        out.again
    }

    pub(super) fn start_summary(&mut self, scene: &Scene, wish: Wish, now: u64, out: &mut Output) {
        out.cancel(self.summarizer.cancel());
        let configured: Option<Route> =
            configured_summarizer(scene).and(self.summarizer_route.clone());
        let route = configured.unwrap_or_else(|| scene.route.clone());
        out.push(Effect::Ask {
            ask: self.summarizer.start(scene, route, wish, now),
        });
    }

    /// Returns why the answer was not accepted.
    pub(super) fn summary_answered(
        &mut self,
        scene: &Scene,
        answer: &Answer,
        now: u64,
        out: &mut Output,
    ) -> Option<String> {
        if self.summarizer.drop_exposed(scene).is_some() {
            return Some("a turn that it had seen was excluded meanwhile".to_owned());
        }
        let (rejection, retry) = self.summarizer.answered(scene, answer, now);
        match (retry, &rejection) {
            (Some(ask), _) => out.push(Effect::Ask { ask }),
            (None, Some(reason)) => {
                self.warn(
                    format!(
                        "No notes could be written ({reason}). Checkpoints go on without new notes."
                    ),
                    out,
                );
            }
            (None, None) => self.notice = None,
        }
        rejection
    }
}

fn configured_summarizer(scene: &Scene) -> Option<Model> {
    let (provider, model) = scene
        .policy
        .summarization_provider
        .clone()
        .zip(scene.policy.summarization_model.clone())?;
    Some(Model { provider, model }).filter(|model| *model != scene.route.model)
}
