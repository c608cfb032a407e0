//! Sizes and prices: what each request was, what the next would be, and what the cache holds.

mod cache;
mod habits;
mod limits;
mod stock;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use cache::Cache;
pub use habits::Habits;
pub use limits::{Limits, Route, share};
pub use stock::stock_usage;

use crate::config::Prices;
use crate::failure::{self, Failure};
use crate::history::{History, HistoryError, Ix};
use crate::log::{Body, Cause, Event, Header, Method, Model, Receipt, Role, Turns, Usage};
use crate::tokens::{self, Tokens};

/// The code of a refusal that we raise ourselves for a request that cannot fit. It teaches nothing.
pub const UNSENT: &str = "TIDELINE_TOO_LARGE";

/// What `usage` costs, in US dollars where the prices are known.
pub fn price(usage: Usage, prices: Prices) -> f64 {
    (usage.hit as f64 * prices.hit
        + usage.miss as f64 * prices.miss
        + usage.output as f64 * prices.output)
        / 1e6
}

/// One answered request.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The reply.
    pub reply: Ix,
    /// Its model, in [`Meter::models`].
    pub model: usize,
    /// Its size by our count.
    pub size: Tokens,
    /// Its size as the provider counts.
    pub tokens: Tokens,
    /// The system prompt and tools in it.
    pub fixed: Tokens,
    /// How much of it we expected to be cached.
    pub expected_hit: Tokens,
}

/// A compaction by any engine.
#[derive(Clone, Debug)]
pub struct Compaction {
    /// The first message that it wrote.
    pub node: Ix,
    /// Who was asked for its summary.
    pub model: Option<Model>,
    /// What it did.
    pub receipt: Receipt,
}

/// Follows the log, so a restart rebuilds it exactly.
#[derive(Debug, Default)]
pub struct Meter {
    /// The last request's model and tools.
    pub header: Header,
    /// The window that DSH declared for it.
    pub window: Option<Tokens>,
    /// The provider's cache.
    pub cache: Cache,
    /// Every answered request.
    pub readings: Vec<Reading>,
    /// Every compaction.
    pub compactions: Vec<Compaction>,
    /// Every model that has answered.
    pub models: Vec<Model>,
    /// What failed requests were billed, with the number of nodes at the time.
    pub attempts: Vec<(Ix, Model, Usage)>,
    habits: FxHashMap<Model, Habits>,
    tools_tokens: Tokens,
    has_tool_update: bool,
    summary: Option<(Model, Option<Usage>)>,
}

impl Meter {
    /// Passes an event to `history`, and takes its measure.
    pub fn follow(&mut self, history: &mut History, event: Event) -> Result<(), HistoryError> {
        let mut before = None;
        match &event.body {
            Body::Header(header) => self.set_header(header),
            Body::Window(window) => {
                self.window = *window;
                self.learn().declare(*window);
            }
            Body::Attempt { failure, usage } => self.attempted(history, failure.as_ref(), *usage),
            Body::Summary { model, usage } => self.summary = Some((model.clone(), *usage)),
            Body::Message(message) if matches!(message.role, Role::Foreign) => {
                before = Some(self.size(history))
            }
            _ => {}
        }
        let Some(position) = history.apply(event)? else {
            return Ok(());
        };
        let (ix, node) = (history.surface()[position], history.at(position));
        self.cache.rewritten(position);
        self.has_tool_update |= matches!(node.role(), Role::ToolUpdate);
        if let Some(reply) = node.reply() {
            self.answered(history, position, reply.usage);
        }
        let (model, usage) = self.summary.take().unzip();
        let foreign =
            before.map(|before| self.foreign_receipt(before, self.size(history), usage.flatten()));
        if let Some(receipt) = node
            .stamp()
            .and_then(|stamp| stamp.receipt.clone())
            .or(foreign)
        {
            self.compactions.push(Compaction {
                node: ix,
                model,
                receipt,
            });
        }
        Ok(())
    }

    fn set_header(&mut self, header: &Header) {
        let tools_changed = header.tools != self.header.tools;
        if tools_changed {
            self.tools_tokens = tokens::count(&header.tools);
        }
        let merges_tools = header.starts_series && (tools_changed || self.has_tool_update);
        if merges_tools
            || (&header.model, &header.effort) != (&self.header.model, &self.header.effort)
        {
            self.cache = Cache::default();
        }
        self.has_tool_update &= !header.starts_series;
        self.header = header.clone();
    }

    fn attempted(&mut self, history: &History, failure: Option<&Failure>, usage: Option<Usage>) {
        self.attempts
            .extend(usage.map(|usage| (history.len(), self.header.model.clone(), usage)));
        if let Some(failure) = failure.filter(|failure| failure.code.as_deref() != Some(UNSENT)) {
            let (size, cap) = (self.size(history), self.header.max_tokens.unwrap_or(0));
            // Where there is only text, a limit on bytes is a limit on tokens.
            let has_images = history
                .surface()
                .iter()
                .any(|&ix| !history[ix].message.images.is_empty());
            let cause = match failure.cause() {
                failure::Cause::TooManyBytes if !has_images => failure::Cause::Overflow {
                    window: None,
                    input: None,
                },
                cause => cause,
            };
            self.learn().refused(size, cap, cause);
        }
    }

    fn answered(&mut self, history: &History, position: usize, usage: Option<Usage>) {
        let size = self.prefix(history, position);
        let (expected_hit, unchanged) = (
            self.prefix(history, self.cache.stop_before(position)),
            self.prefix(history, self.cache.sent()),
        );
        self.learn().answered(size, expected_hit, unchanged, usage);
        self.cache.answered(history.head(), position);
        let model = self
            .models
            .iter()
            .position(|known| *known == self.header.model)
            .unwrap_or_else(|| {
                self.models.push(self.header.model.clone());
                self.models.len() - 1
            });
        let (tokens, fixed) = (
            self.habits(&self.header.model).theirs(size),
            self.fixed(history),
        );
        self.readings.push(Reading {
            reply: history.surface()[position],
            model,
            size,
            tokens,
            fixed,
            expected_hit,
        });
    }

    fn foreign_receipt(&self, before: Tokens, after: Tokens, usage: Option<Usage>) -> Receipt {
        let habits = self.habits(&self.header.model);
        Receipt {
            method: Method::Foreign,
            cause: Cause::Pressure,
            before: habits.theirs(before),
            after: habits.theirs(after),
            excluded: Turns::new(),
            pinned: Turns::new(),
            skipped: Vec::new(),
            usage,
            failure: None,
        }
    }

    fn learn(&mut self) -> &mut Habits {
        self.habits.entry(self.header.model.clone()).or_default()
    }

    /// What has been learned about a model.
    pub fn habits(&self, model: &Model) -> &Habits {
        static UNKNOWN: LazyLock<Habits> = LazyLock::new(Habits::default);
        self.habits.get(model).unwrap_or(&UNKNOWN)
    }

    /// The size of the tool schemas.
    pub fn tools_tokens(&self) -> Tokens {
        self.tools_tokens
    }

    /// The size of a request that ends before `position`, by our count.
    pub fn prefix(&self, history: &History, position: usize) -> Tokens {
        if position == 0 {
            0
        } else {
            self.tools_tokens + history.tokens(0..position)
        }
    }

    /// The size of the next request, by our count.
    pub fn size(&self, history: &History) -> Tokens {
        self.prefix(history, history.surface().len())
    }

    /// The size of the system prompt and the tools.
    pub fn fixed(&self, history: &History) -> Tokens {
        self.tools_tokens + history.tokens(0..history.head())
    }

    /// Whether any replacement would make DSH rewrite the head of the request, and so lose the whole cache.
    pub fn has_pending_update(&self, history: &History) -> bool {
        let mut later = history.surface()[history.head()..]
            .iter()
            .map(|&ix| &history[ix]);
        self.has_tool_update
            || later.any(|node| matches!(node.role(), Role::System) && !node.text().is_empty())
    }

    /// The route of the last request.
    pub fn last_route(&self) -> Route {
        let Header {
            model,
            effort,
            max_tokens,
            ..
        } = self.header.clone();
        Route {
            model,
            effort,
            efforts: Vec::new(),
            max_tokens,
            window: self.window,
        }
    }
}
