//! The one reader of the log. The plugin, the CLI and replays all see a conversation through it, so a restart or a
//! fork rebuilds exactly what was known. Each event costs time in proportion to its own size.

mod fetches;

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

pub use self::fetches::Fetches;
use crate::model::{
    Body, Counting, Event, Failure, Handle, Header, History, HistoryError, Method, Model, Node,
    NodeId, Position, ProviderTokens, Receipt, Role, SEARCH_TOOL, SessionInfo, Tokens, Trigger,
    Turns, Usage,
};
use crate::provider::{CachedPrefixes, Cause, Expectation, ProviderProfile, Route};

/// An answered request of the agent's.
#[derive(Clone, Debug)]
pub struct Step {
    pub reply: NodeId,
    pub model: Arc<Model>,
    pub usage: Option<Usage>,
    pub size: Tokens,
    pub provider_size: ProviderTokens,
    /// The system prompt and tools in it.
    pub fixed: Tokens,
    /// How much of it we expected to be cached.
    pub expected_hit: Tokens,
    /// Whether it offered our tools.
    pub has_our_tools: bool,
}

/// A model call that the log shows, other than a step.
#[derive(Clone, Debug)]
pub struct SideCall {
    /// For a summary, its checkpoint. For a failed attempt, the node that follows.
    pub node: NodeId,
    pub model: Arc<Model>,
    pub usage: Option<Usage>,
}

/// A compaction by any engine.
#[derive(Clone, Debug)]
pub struct Compaction {
    /// The message that carries its receipt.
    pub node: NodeId,
    pub receipt: Receipt,
}

/// All that a log shows: the messages, the model calls, and what they tell of each provider.
#[derive(Debug, Default)]
pub struct Follower {
    pub history: History,
    /// The last request's model and tools.
    pub header: Header,
    pub cache: CachedPrefixes,
    pub steps: Vec<Step>,
    /// Those that were billed.
    pub failed_attempts: Vec<SideCall>,
    pub summaries: Vec<SideCall>,
    pub compactions: Vec<Compaction>,
    pub fetches: Fetches,
    model: Arc<Model>,
    window: Option<ProviderTokens>,
    profiles: FxHashMap<Model, ProviderProfile>,
    tools_tokens: Tokens,
    header_has_our_tools: bool,
    has_tool_update: bool,
    /// A summary whose checkpoint is the next message.
    summary: Option<(Model, Option<Usage>)>,
    /// The newest event that changed what precedes some reply.
    last_edit: Handle,
    last_event_time: u64,
}

impl Follower {
    pub fn new(info: SessionInfo, counting: Counting) -> Self {
        Self {
            history: History::new(info, counting),
            ..Self::default()
        }
    }

    pub fn follow(&mut self, event: Event) -> Result<(), HistoryError> {
        let (handle, time) = (event.handle, event.time);
        let is_ignored = matches!(event.body, Body::Other | Body::Title(_));
        let mut size_before = None;
        match &event.body {
            Body::Header(header) => self.take_header(header),
            Body::Window(window) => {
                self.window = *window;
                self.learning().limits.declare(*window);
            }
            Body::Attempt { failure, usage } => self.take_attempt(handle, failure.as_ref(), *usage),
            Body::Summary { model, usage } => self.summary = Some((model.clone(), *usage)),
            Body::Message(message) if matches!(message.role, Role::Foreign) => {
                size_before = Some(self.size())
            }
            _ => {}
        }
        if let Some(position) = self.history.apply(event)? {
            self.take_message(position, size_before);
        }
        if !is_ignored {
            self.last_event_time = time;
        }
        Ok(())
    }

    fn take_header(&mut self, header: &Header) {
        let tools_changed = header.tools != self.header.tools;
        if tools_changed {
            self.tools_tokens = self.history.counting.text(&header.tools);
            self.header_has_our_tools = header.tools.contains(SEARCH_TOOL);
        }
        let merges_tools = header.starts_series && (tools_changed || self.has_tool_update);
        if merges_tools || header.model != self.header.model || header.effort != self.header.effort
        {
            self.cache = CachedPrefixes::default();
        }
        if header.starts_series {
            self.has_tool_update = false;
        }
        if header.model != *self.model {
            self.model = Arc::new(header.model.clone());
        }
        self.header = header.clone();
    }

    fn take_attempt(&mut self, handle: Handle, failure: Option<&Failure>, usage: Option<Usage>) {
        if usage.is_some() {
            self.failed_attempts.push(SideCall {
                node: self.history.end(),
                model: self.model.clone(),
                usage,
            });
        }
        let Some(failure) = failure else { return };
        let cause = self.cause_of(failure);
        if cause == Cause::StaleThinking {
            self.last_edit = handle;
        }
        let (size, cap) = (self.size(), self.header.max_tokens.unwrap_or_default());
        self.learning().refused(size, cap, failure, cause);
    }

    /// What a failure of the last request means. Words that blame something which it did not hold explain nothing.
    pub(crate) fn cause_of(&self, failure: &Failure) -> Cause {
        let has_images = || {
            self.history
                .surface()
                .any(|node| !node.message.images.is_empty())
        };
        match Cause::of(failure) {
            // Where there is only text, a limit on bytes is a limit on tokens.
            Cause::TooManyBytes if !has_images() => Cause::Overflow {
                window: None,
                input: None,
            },
            Cause::Image if !has_images() => Cause::Unexplained,
            Cause::OutputCap { max } if max.is_none() || max >= self.header.max_tokens => {
                Cause::Unexplained
            }
            cause => cause,
        }
    }

    fn take_message(&mut self, position: Position, size_before: Option<Tokens>) {
        self.cache.rewritten_from(position);
        if self.history[position].is_reply() {
            self.take_step(position);
        }
        let node = &self.history[position];
        if node.is_result() && node.is_original() {
            self.fetches.take(&self.history, node);
        }
        if matches!(node.role(), Role::ToolUpdate) {
            self.has_tool_update = true;
        }
        if !node.is_original()
            && self
                .history
                .last_reply()
                .is_some_and(|reply| node.covers.start <= reply.id)
        {
            self.last_edit = node.handle;
        }
        let mut usage = None;
        if let Some((model, reported)) = self.summary.take() {
            usage = reported;
            // Our checkpoints are logged as summaries even where no model was asked.
            if usage.is_some() || !node.is_ours() {
                self.summaries.push(SideCall {
                    node: node.id,
                    model: Arc::new(model),
                    usage,
                });
            }
        }
        let receipt = match size_before {
            Some(before) => Some(self.foreign_receipt(before, usage)),
            None => node.stamp().and_then(|stamp| stamp.receipt.clone()),
        };
        if let Some(receipt) = receipt {
            self.compactions.push(Compaction {
                node: node.id,
                receipt,
            });
            self.fetches.count_compaction();
        }
    }

    fn take_step(&mut self, position: Position) {
        self.history.measure();
        let reply = &self.history[position];
        let (id, usage) = (reply.id, reply.reply().and_then(|reply| reply.usage));
        let writing_ms = reply.time.saturating_sub(self.last_event_time);
        let (size, cap) = (
            self.prefix(position),
            self.header.max_tokens.unwrap_or_default(),
        );
        let expected = Expectation {
            fixed: self.fixed(),
            cached: self.prefix(self.cache.stop_before(position)),
            unchanged: self.prefix(self.cache.sent()),
            pause_ms: self.pause_until(self.last_event_time),
        };

        let profile = self.learning();
        if let Some(usage) = usage {
            profile.wrote(usage.output, writing_ms);
            if profile.scale.calibrate(size, usage.input()) {
                profile
                    .cache
                    .observe(expected, profile.scale.ours(usage.hit));
            }
        }
        profile.answered(size, cap);
        let provider_size = profile.scale.theirs(size);

        self.cache.answered(self.history.head(), position);
        self.steps.push(Step {
            reply: id,
            model: self.model.clone(),
            usage,
            size,
            provider_size,
            fixed: expected.fixed,
            expected_hit: expected.cached,
            has_our_tools: self.offers_our_tools(),
        });
    }

    fn foreign_receipt(&self, before: Tokens, usage: Option<Usage>) -> Receipt {
        let scale = self.profile(&self.header.model).scale;
        Receipt {
            method: Method::Foreign,
            cause: Trigger::Pressure,
            before: scale.theirs(before),
            after: scale.theirs(self.size()),
            excluded: Turns::new(),
            pinned: Turns::new(),
            skipped: Vec::new(),
            usage,
            failure: None,
        }
    }

    fn learning(&mut self) -> &mut ProviderProfile {
        self.profiles.entry(self.header.model.clone()).or_default()
    }

    pub fn profile(&self, model: &Model) -> &ProviderProfile {
        static UNKNOWN: LazyLock<ProviderProfile> = LazyLock::new(ProviderProfile::default);
        self.profiles.get(model).unwrap_or(&UNKNOWN)
    }

    /// Where a program calls the tools, the system prompt describes them.
    pub fn offers_our_tools(&self) -> bool {
        let mut prompt = self.history.run(Position::FIRST..self.history.head());
        self.header_has_our_tools || prompt.any(|node| node.text().contains(SEARCH_TOOL))
    }

    /// The size of the tool schemas.
    pub fn tools_tokens(&self) -> Tokens {
        self.tools_tokens
    }

    /// The size of a request that ends before `position`.
    pub fn prefix(&self, position: Position) -> Tokens {
        if position == Position::FIRST {
            return Tokens::ZERO;
        }
        self.tools_tokens + self.history.tokens(Position::FIRST..position)
    }

    /// The size of a request for the whole surface.
    pub fn size(&self) -> Tokens {
        self.prefix(self.history.surface_end())
    }

    /// The size of the system prompt and the tools.
    pub fn fixed(&self) -> Tokens {
        self.tools_tokens + self.history.tokens(Position::FIRST..self.history.head())
    }

    /// The time from the last answer to `time`.
    pub(crate) fn pause_until(&self, time: u64) -> u64 {
        self.steps
            .last()
            .map_or(0, |step| time.saturating_sub(self.history[step.reply].time))
    }

    /// Whether any replacement would make the host rewrite the head of the request, and so lose the whole cache.
    pub(crate) fn has_pending_update(&self) -> bool {
        let mut later = self
            .history
            .run(self.history.head()..self.history.surface_end());
        self.has_tool_update
            || later.any(|node| matches!(node.role(), Role::System) && !node.text().is_empty())
    }

    /// The replies in view whose thinking this model would refuse, because what precedes them may have changed.
    pub(crate) fn stale_thinking(&self, model: &Model) -> Vec<String> {
        if !self.profile(model).binds_thinking {
            return Vec::new();
        }
        let is_stale = |node: &&Node| node.is_reply() && node.handle < self.last_edit;
        self.history
            .surface()
            .filter(is_stale)
            .map(|node| node.message.id.clone())
            .collect()
    }

    /// The route of the last request.
    pub fn last_route(&self) -> Route {
        Route {
            model: self.header.model.clone(),
            effort: self.header.effort.clone(),
            max_tokens: self.header.max_tokens,
            window: self.window,
            ..Route::default()
        }
    }
}
