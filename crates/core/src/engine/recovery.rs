//! A refused request: make it smaller and send it again, a bounded number of times.

use super::{Effect, Output};
use crate::cost::{UNSENT, share};
use crate::failure::{Cause, Failure};
use crate::plan::images;
use crate::scene::Scene;
use crate::tokens::Tokens;

/// A reply that stops for length this early had no room, whatever its cap.
const STIFLED_REPLY: Tokens = 2;
/// An unexplained 400 this near the limit is taken for an overflow.
const NEAR_THE_LIMIT: f64 = 0.9;

/// The refusals of one step.
#[derive(Debug, Default)]
pub(super) struct Recovery {
    step: (u32, u32),
    attempts: u32,
    refused_size: Tokens,
    /// Whether the known limits would have let the request through.
    is_unexplained: bool,
    /// Whether something other than its size has changed.
    is_changed: bool,
}

fn step(scene: &Scene) -> (u32, u32) {
    (scene.history.last_turn(), scene.history.steps())
}

impl Recovery {
    fn has_attempts_left(&self, scene: &Scene) -> bool {
        let used = if self.step == step(scene) {
            self.attempts
        } else {
            0
        };
        scene.policy.engine && scene.policy.auto && used < scene.policy.max_overflow_retries
    }

    /// Whether the ladder should run for this failure. If so, `scene` gets the limits to run it under.
    pub(super) fn takes_on(
        &mut self,
        scene: &mut Scene,
        failure: &Failure,
        round: u32,
        out: &mut Output,
    ) -> bool {
        if round == 0 && !self.begin(scene, failure, out) {
            return false;
        }
        if self.is_unexplained {
            scene.limits = scene.limits.below(self.refused_size);
        }
        true
    }

    fn begin(&mut self, scene: &Scene, failure: &Failure, out: &mut Output) -> bool {
        // DSH offloads images by itself where a model declares a budget for them.
        if !self.has_attempts_left(scene)
            || failure.code.as_deref() == Some("IMAGE_OFFLOAD_REQUIRED")
        {
            return false;
        }
        let attempts = if self.step == step(scene) {
            self.attempts + 1
        } else {
            1
        };
        let (cause, size) = (failure.cause(), scene.size());
        let without_images = match cause {
            Cause::TooManyBytes | Cause::Image => {
                images::drop_oldest(scene, attempts > 1 || cause == Cause::Image)
            }
            _ => Vec::new(),
        };
        let is_changed =
            output_cap(scene).is_some_and(|cap| Some(cap) < scene.meter.header.max_tokens);
        let is_too_large = match cause {
            Cause::Overflow { .. } | Cause::TooManyBytes => true,
            Cause::OutputCap { .. } => is_changed,
            _ if failure.code.as_deref() == Some(UNSENT) => true,
            Cause::Other => {
                failure.status == Some(400) && size >= share(scene.limits.ceiling, NEAR_THE_LIMIT)
            }
            _ => false,
        };
        if !is_too_large && without_images.is_empty() {
            return false;
        }
        let is_unexplained = size <= scene.limits.ceiling && !is_changed;
        *self = Self {
            step: step(scene),
            attempts,
            refused_size: size,
            is_unexplained,
            is_changed,
        };
        if without_images.is_empty() {
            return true;
        }
        out.effects.extend([
            Effect::Write {
                edits: without_images,
                command_id: None,
            },
            Effect::Retry,
        ]);
        false
    }

    /// The same request would only be refused again.
    pub(super) fn conclude(&self, scene: &Scene, out: &mut Output) {
        if self.is_changed || scene.size() < self.refused_size {
            out.push(Effect::Retry);
        }
    }

    /// Some providers answer a full window with one token and no error.
    pub(super) fn length_stop(&self, scene: &Scene, output_tokens: Tokens) -> Option<Failure> {
        let could_shrink = scene.size() > scene.limits.fixed + 2000;
        let had_room = scene
            .meter
            .header
            .max_tokens
            .is_none_or(|cap| cap > 4 * STIFLED_REPLY);
        (output_tokens <= STIFLED_REPLY
            && could_shrink
            && had_room
            && self.has_attempts_left(scene))
        .then(|| Failure {
            code: Some("CONTEXT_WINDOW_EXCEEDED".to_owned()),
            status: None,
            message: "The reply stopped for length at once, so the context window is full."
                .to_owned(),
        })
    }
}

/// The output cap to send, where the declared one leaves the request no room.
pub(super) fn output_cap(scene: &Scene) -> Option<Tokens> {
    let (limits, habits) = (scene.limits, scene.habits());
    let declared = scene
        .route
        .max_tokens
        .filter(|&declared| declared > limits.reserve && scene.policy.auto)?;
    let is_refused = habits.max_output.is_some_and(|most| declared > most);
    // Before the first request, the system prompt and the tools are not in the log yet.
    let size = habits.theirs(scene.size())
        + if scene.meter.readings.is_empty() {
            16_000
        } else {
            0
        };
    (is_refused || size + declared > share(limits.window, 0.95)).then_some(limits.reserve)
}

/// A waiting message that cannot fit can only be cut once DSH has logged it. The request need not be sent for that.
pub(super) fn doomed(scene: &Scene) -> Option<Failure> {
    let policy = &scene.policy;
    let recovers = policy.engine && policy.auto && policy.max_overflow_retries > 0;
    (recovers && scene.incoming > 0 && scene.size() > scene.limits.ceiling).then(|| Failure {
        code: Some(UNSENT.to_owned()),
        status: None,
        message: format!(
            "This message does not fit the model's window of {} tokens.",
            scene.limits.window
        ),
    })
}
