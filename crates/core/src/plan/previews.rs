//! How much of one result the model is shown. The plugin and `tideline preview` both ask here.

use tideline_text::cut;
use tideline_text::preview::{self, Content, Preview, Purpose, Shape};

use crate::model::{Action, Tokens};
use crate::policy::{Policy, PreviewMode};

/// What a preview may take while the window has room.
const ROOMY_CHARS: usize = 12_000;
/// A failing log needs this much however short the room is.
const FAILING_LOG_CHARS: usize = 6000;
/// A preview's budget for each token of room. It reaches [`ROOMY_CHARS`] in a window of about 100,000.
const CHARS_PER_TOKEN_OF_ROOM: f64 = 0.17;
/// Where a host has no limit of its own, longer output is still too much to carry.
const MOST_WHOLE_CHARS: usize = 50_000;
/// The two ends that a host keeps of a text this many times as long are no way to read it.
const UNREADABLE_RATIO: usize = 4;

/// A result, with all that bears on its preview.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    pub text: &'a str,
    /// How many bytes the host alone would show of it.
    pub shown_by_host: usize,
    pub action: &'a Action,
    /// Whether it comes from a program that read something.
    pub holds_reading: bool,
    pub failed: bool,
    /// The user's request in progress.
    pub request: &'a str,
    /// Whether the user or the model has shown that they want all of it.
    pub is_wanted_whole: bool,
    pub handle: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Previewer {
    pub mode: PreviewMode,
    /// No shorter text is cut.
    pub threshold_chars: usize,
    /// The size of a plain preview, and the least budget of any other.
    pub shape: Shape,
    /// What lies between the fixed part of a request and the trigger.
    pub room: Tokens,
}

impl Previewer {
    pub fn new(policy: &Policy, room: Tokens) -> Self {
        Self {
            mode: policy.preview,
            threshold_chars: policy.prune_threshold_chars,
            shape: Shape {
                head_chars: policy.prune_head_chars,
                tail_chars: policy.prune_tail_chars,
            },
            room,
        }
    }

    /// None where the model is to see what the host alone would show.
    pub fn preview(&self, output: Output) -> Option<Preview> {
        if !cut::longer_than(output.text, self.threshold_chars) {
            return None;
        }
        let shown = match self.mode {
            PreviewMode::Off => None,
            PreviewMode::All if output.is_wanted_whole => None,
            PreviewMode::All => Some(preview::plain(output.text, output.handle, self.shape)),
            PreviewMode::Smart => self.smart(output),
        };
        shown.filter(|shown| shown.text.len() < output.shown_by_host.min(output.text.len()))
    }

    fn smart(&self, output: Output) -> Option<Preview> {
        let Output {
            text,
            handle,
            shown_by_host,
            ..
        } = output;
        let content = preview::classify(text, output.failed);
        let is_cut_by_host = text.len() > shown_by_host;
        let is_cut_output = is_cut_by_host && content.is_bulk();
        let within = |chars| Some(preview::telling(text, output.purpose(), handle, chars));
        if output.is_wanted_whole && is_cut_output {
            // As much as the host would show, but from anywhere in the text.
            return within(
                text[..text.floor_char_boundary(shown_by_host)]
                    .chars()
                    .count()
                    * 9
                    / 10,
            );
        }
        if output.is_wanted_whole || !is_cut_output && is_reading_matter(output, content) {
            return if text.len() / UNREADABLE_RATIO > shown_by_host {
                within(ROOMY_CHARS)
            } else {
                None
            };
        }
        if self.chars_for_room() == ROOMY_CHARS
            && !is_cut_by_host
            && !cut::longer_than(text, MOST_WHOLE_CHARS)
        {
            return preview::without_noise(text, output.purpose(), handle);
        }
        within(self.budget(content))
    }

    /// The most telling lines within the budget, whatever the text is.
    pub fn within_budget(&self, output: Output) -> Preview {
        let budget = self.budget(preview::classify(output.text, output.failed));
        preview::telling(output.text, output.purpose(), output.handle, budget)
    }

    fn chars_for_room(&self) -> usize {
        ((self.room.as_f64() * CHARS_PER_TOKEN_OF_ROOM) as usize).min(ROOMY_CHARS)
    }

    fn budget(&self, content: Content) -> usize {
        let least = if content == Content::FailingLog {
            FAILING_LOG_CHARS
        } else {
            0
        };
        self.chars_for_room().max(self.shape.limit()).max(least)
    }
}

impl<'a> Output<'a> {
    fn purpose(self) -> Purpose<'a> {
        let command = match self.action {
            Action::Shell(shell) => &shell.command,
            _ => "",
        };
        Purpose {
            command,
            request: self.request,
            failed: self.failed,
        }
    }
}

/// Whether the model asked for it in order to read it.
fn is_reading_matter(output: Output, content: Content) -> bool {
    let is_log = matches!(content, Content::FailingLog | Content::Log);
    let is_output = is_log || matches!(content, Content::Search | Content::Listing);
    match output.action {
        Action::Shell(shell) if shell.reads => !(shell.runs && is_log),
        Action::Shell(shell) if shell.searches => false,
        Action::Search => false,
        action => action.reads() || !content.is_bulk() || output.holds_reading && !is_output,
    }
}
