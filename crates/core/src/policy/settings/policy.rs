//! What the settings resolve to for one model.

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::marks::ExclusionRule;
use crate::model::{Action, Call, ProviderTokens};
use crate::provider::Prices;

/// Every setting, checked and resolved for one model.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Policy {
    /// Whether Tideline compacts, rather than the host's own engine or another.
    pub engine: bool,
    /// Whether folds, summaries and overflow recovery run unasked.
    pub auto: bool,
    /// The share of the window at which to summarize.
    pub threshold_ratio: f64,
    /// The size at which to summarize. Takes the place of `threshold_ratio`.
    pub threshold_tokens: Option<ProviderTokens>,
    /// The margin between the trigger and the window less the output reserve. `None` scales with the window.
    pub headroom_tokens: Option<ProviderTokens>,
    /// The share that a summary leaves as it is.
    pub retain_ratio: f64,
    /// The size that a summary leaves as it is. Takes the place of `retain_ratio`.
    pub retain_tokens: Option<ProviderTokens>,
    /// Retries of a request that overflowed.
    pub max_overflow_retries: u32,
    /// Further passes when one was not enough.
    pub compaction_retries: u32,
    /// The output cap of the summary call.
    pub max_tokens: ProviderTokens,
    /// The provider of the summary call. Set exactly when `summarization_model` is.
    pub summarization_provider: Option<String>,
    /// The model of the summary call. `None` is the conversation's.
    pub summarization_model: Option<String>,
    /// The language of checkpoints: `zh`, `en` or another as the user named it. `None` follows the conversation.
    pub language: Option<String>,
    /// Standing guidance for the model's notes.
    pub instructions: Option<String>,
    /// The model's real window, where the host's figure is wrong. Learned limits yield to it.
    pub context_window: Option<ProviderTokens>,
    /// What the model's tokens cost.
    #[serde(skip)]
    pub prices: Prices,
    /// Whether old steps become digests.
    pub fold: bool,
    /// Which oversized tool results are cut on arrival.
    pub preview: PreviewMode,
    /// Tools and commands whose results are never previewed while they fit, one to a line.
    pub keep_whole: Option<String>,
    /// The share of the window above which previews start.
    pub preview_threshold_ratio: f64,
    /// The length above which a tool result is oversized.
    pub prune_threshold_chars: usize,
    /// The head of a plain preview.
    pub prune_head_chars: usize,
    /// The tail of a plain preview.
    pub prune_tail_chars: usize,
    /// The master switch for marks.
    pub apply_marks: bool,
    /// How a summary treats a turn that has no mark.
    pub unmarked_policy: UnmarkedPolicy,
    /// How excluded turns are kept out of a summary.
    pub exclusion: ExclusionMode,
    /// How [`ExclusionMode::Instruct`] names the turns to ignore.
    pub digest_format: DigestFormat,
    /// Whether token and cache readings are kept for the requests around each compaction.
    pub observe_cache: bool,
}

impl Policy {
    pub fn exclusion_rule(&self) -> ExclusionRule {
        match (self.apply_marks, self.unmarked_policy) {
            (false, _) => ExclusionRule::Off,
            (true, UnmarkedPolicy::Valid) => ExclusionRule::Marked,
            (true, UnmarkedPolicy::Invalid) => ExclusionRule::MarkedOrUnmarked,
        }
    }

    /// Whether `keepWhole` names the call's tool, or the start of any part of its command. `*` stands for anything.
    pub fn keeps_whole(&self, call: &Call) -> bool {
        self.keep_whole
            .iter()
            .flat_map(|patterns| patterns.lines())
            .any(|pattern| {
                let (exact, with_arguments) = (
                    WildMatch::new(pattern),
                    WildMatch::new(&format!("{pattern} *")),
                );
                let is_named = |command: &str| {
                    exact.matches(command.trim()) || with_arguments.matches(command.trim())
                };
                match &call.action {
                    Action::Shell(shell)
                        if is_named(&shell.command)
                            || shell.command.split(['&', '|', ';', '\n']).any(is_named) =>
                    {
                        true
                    }
                    _ => exact.matches(&call.name),
                }
            })
    }

    /// Whether we compact without being asked.
    pub fn is_automatic(&self) -> bool {
        self.engine && self.auto
    }
}

/// Which oversized tool results are cut on arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PreviewMode {
    /// Bulk is cut; what the model asked to read stays whole.
    Smart,
    /// Every one is cut to its head and tail.
    All,
    /// None is cut.
    Off,
}

/// How a summary treats a turn that has no mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnmarkedPolicy {
    /// It is summarized.
    Valid,
    /// It is excluded.
    Invalid,
}

/// How excluded turns are kept out of a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExclusionMode {
    /// The summarizer never sees them.
    Strict,
    /// The summarizer is told to ignore them, which keeps the cached prefix.
    Instruct,
}

/// How [`ExclusionMode::Instruct`] names the turns to ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DigestFormat {
    /// Each run of messages, by its ends.
    Spans,
    /// Each message.
    Anchors,
}
