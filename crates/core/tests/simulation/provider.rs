//! A provider with its own tokenizer, window, wording and cache.

use tideline_core::model::{Body, Failure, Message, Model, ProviderTokens, Usage};
use tideline_core::provider::Route;
use tideline_core::session::Moment;

use crate::world::World;

const CACHE_LIFE_MS: u64 = 300_000;

#[derive(Default)]
pub struct Provider {
    window: u64,
    /// Its tokens for one of ours.
    ratio: f64,
    reports_usage: bool,
    last_answer: u64,
}

impl World {
    pub fn choose_model(&mut self, is_large: bool) {
        let window = if is_large {
            1_000_000
        } else {
            [20_000, 20_000, 32_768, 50_000][self.random.usize(..4)]
        };
        let declared = if self.random.u8(..5) == 0 {
            1_000_000
        } else {
            window
        };
        let reports_usage = self.random.u8(..4) > 0;
        let ratio = if reports_usage {
            [0.8, 1.0, 1.3][self.random.usize(..3)]
        } else {
            1.0
        };
        let family = if is_large { "claude" } else { "deepseek-flash" };
        self.host.route = Route {
            model: Model {
                provider: "test".into(),
                model: format!("{family}-{window}-{declared}-{ratio}"),
            },
            window: Some(ProviderTokens(declared)),
            max_tokens: Some(ProviderTokens(declared / 8)),
            ..Route::default()
        };
        self.host.engine.conversation.route = Some(self.host.route.clone());
        self.provider = Provider {
            window,
            ratio,
            reports_usage,
            last_answer: 0,
        };
    }

    /// Sends a request until the provider takes it, and returns what it reports.
    pub fn request(&mut self, incoming: Vec<Message>) -> Option<Usage> {
        let mut changes = self.host.prepare(incoming);
        let mut is_first = true;
        while let Some(failure) = changes.refusal.take().or_else(|| self.refusal(is_first)) {
            self.host.append(Body::Attempt {
                failure: Some(failure.clone()),
                usage: None,
            });
            changes = self.host.boundary(&Moment::Refused {
                failure: failure.clone(),
            });
            assert!(
                changes.retry,
                "seed {}, promise 1: stuck after {failure:?}",
                self.seed
            );
            self.host.log_header(&changes);
            is_first = false;
        }
        let usage = self.usage();
        self.check_request();
        self.provider.last_answer = self.host.now;
        Some(usage).filter(|_| self.provider.reports_usage)
    }

    fn input(&self) -> u64 {
        self.host
            .engine
            .conversation
            .log
            .size()
            .share(self.provider.ratio)
            .0
    }

    fn refusal(&mut self, may_stray: bool) -> Option<Failure> {
        let (input, window) = (self.input(), self.provider.window);
        let requested = input
            + self
                .host
                .engine
                .conversation
                .log
                .header
                .max_tokens
                .unwrap()
                .0;
        let message = if requested > window {
            self.tally.insert("overflow");
            format!(
                "This model's maximum context length is {window} tokens. However, you requested {requested} tokens ({input} in the messages)."
            )
        } else if may_stray && self.random.u16(..300) == 0 {
            self.tally.insert("stray refusal");
            self.occasions += 1;
            "Context size has been exceeded.".to_owned()
        } else {
            return None;
        };
        Some(Failure {
            status: Some(400),
            message,
            ..Failure::default()
        })
    }

    fn usage(&self) -> Usage {
        let log = &self.host.engine.conversation.log;
        let unchanged = log
            .history
            .surface()
            .zip(&self.sent)
            .take_while(|(node, sent)| node.id == **sent);
        let cached = unchanged
            .map(|(node, _)| node.tokens().as_f64() * self.provider.ratio)
            .sum::<f64>() as u64;
        let is_warm = self.host.now < self.provider.last_answer + CACHE_LIFE_MS;
        let hit = if is_warm { cached } else { 0 };
        Usage {
            hit: ProviderTokens(hit),
            miss: ProviderTokens(self.input() - hit),
            ..Usage::default()
        }
    }
}
