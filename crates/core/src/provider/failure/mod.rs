//! Why a model call failed.
//!
//! A host's class is not enough. Most overflows arrive as an invalid request and one as a lack of quota, and some
//! adapters report no status, leaving it at the start of the message.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use tideline_text::cut;

use crate::model::{Failure, FailureClass, ProviderTokens};

/// Providers say what is wrong first; some go on to echo the request.
const READ_CHARS: usize = 2_000;
/// A smaller figure in an overflow's wording is not the window.
const MIN_WINDOW: u64 = 1_000;

/// What a [`Failure`] means for the next attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request does not fit the model's window.
    Overflow {
        /// The real limit, where the wording gives it.
        window: Option<ProviderTokens>,
        /// The size of the refused input without the output cap, where the wording gives it.
        input: Option<ProviderTokens>,
    },
    /// The body is too large in bytes, whatever its tokens.
    TooManyBytes,
    /// The output cap is above the model's.
    OutputCap {
        /// The model's cap, where the wording gives it.
        max: Option<ProviderTokens>,
    },
    /// The model lacks the reasoning level.
    Effort,
    /// An image is broken or not accepted.
    Image,
    /// A rate limit, a server fault, a timeout or a dropped connection: a retry may work.
    Transient,
    /// Credentials, balance or quota: no retry will work.
    Denied,
    /// The caller gave up.
    Cancelled,
    /// A thinking block is bound to messages that have changed since.
    StaleThinking,
    /// The request is at fault in a way that has nothing to do with its size.
    Invalid,
    /// It collided with our own background call.
    Contention,
    /// We did not send it, because it could not fit.
    Unsent,
    /// A refusal whose wording we do not know. It may be an overflow.
    Unexplained,
    Other,
}

/// Wordings that mean the same, in lower case. `#` stands for a figure to capture.
struct Wordings(LazyLock<Vec<Regex>>);

macro_rules! wordings {
    ($name:ident: $($pattern:expr),+ $(,)?) => {
        static $name: Wordings = Wordings(LazyLock::new(|| [$($pattern),+].map(compile).into()));
    };
}

wordings!(RATE_LIMIT:
    r"rate[ _-]?limit|too many requests|throttl|\b[tr]p[md]\b|(?:tokens|requests) per (?:min|hour|day|sec)",
    r"too many tokens, please wait|限流|速率|[频頻]率|[频頻]繁|每分[钟鐘]|[并並][发發]",
);
wordings!(OVERFLOW:
    r"context[ _-](?:length|window|size|limit)[ _-](?:has been |is |limit )?(?:exceed|overflow)",
    r"max(?:imum)?(?: allowed| supported)? (?:context|prompt|input) (?:length|window|size)",
    r"(?:exceed|overflow|longer than|larger than|greater than|too (?:long|large) for).{0,60}context[ _](?:length|window|size|limit)",
    r"(?:prompt|input|conversation|context)(?: is| was)? too long|too (?:long|large) for (?:this |the )?model",
    r"(?:prompt|input)(?: tokens?| length).{0,40}exceed|prompt exceeds|exceed(?:s|ed) (?:the )?model token limit",
    r"range of input length|reduce the length of the (?:messages|prompt)|tokens in request more than max",
    r"(?:上下文|[输輸]入|提示[词詞]|prompt|[对對][话話])[^图圖参參]{0,24}(?:超[过過出长長限]|[过過太][长長])",
    r"超[过過出].{0,20}(?:上下文|[输輸]入[长長]度)",
    r"max(?:imum)? message tokens|max_(?:seq|model)_len|configured context (?:size|length)|context[ _]overflow",
    r"only supports up to [0-9,]+k?(?: tokens|[.;]|$)",
    r"inputs`? tokens \+ `?max_new_tokens",
);
// These also describe an output cap, so they count only when the wording names none.
wordings!(VAGUE_OVERFLOW:
    r"too many (?:input )?tokens|token limit exceeded",
    r"tokens? ?(?:[数數总總][量数數]?|[长長]度).{0,20}超[过過出限]|超[过過出].{0,20}token",
    r"(?:[请請]求|消息|[讯訊]息|[内內]容|文本)(?:.{0,4}[过過太超][长長]|[长長]度.{0,8}超|.{0,4}超[过過出].{0,12}[长長]度)",
);
wordings!(WINDOW:
    r"> # maximum|\+ [0-9]+ > #",
    r"(?:context|prompt|input) (?:length|window|size|limit)(?: is(?: only)?| of|:)? \(?# ?(?:tokens|but|\)|[.,;]|$)",
    r"tokens allowed \(#\)|token limit:? #|limit of #|length should be \[1, ?#\]|with # maximum context|n_ctx\W{1,3}#",
    r"max_(?:seq|model)_len\W{1,4}#|only supports up to #|\+ `?max_new_tokens`? must be <= #",
    r"(?:最大|最多|上限|限制)[^0-9,，。;；]{0,16}#",
);
wordings!(INPUT:
    r"# (?:tokens )?(?:in the messages|in your prompt|of text input|from the input|input tokens)",
    r"# tokens > |limit: # \+|token count (?:of )?\(?#|n_prompt_tokens\W{1,3}#|given: # `?inputs",
    r"(?:resulted in|request contains|prompt contains|(?:input|request|input length) \() ?#",
    r"(?:[当當]前|[实實][际際]|您的?[输輸]入|[请請]求了)[^0-9,，。;；最限]{0,12}#",
    r"requested:? (?:about )?#",
);
wordings!(BYTES: r"request_too_large|(?:payload|entity|body)(?: is)? too large|length limit exceeded|[请請]求[体體].{0,8}[过過太]大");
wordings!(NAMES_OUTPUT_CAP: r"max_?(?:completion_?|output_?|new_?)?tokens|(?:output|completion) tokens|[输輸]出");
wordings!(TOO_HIGH: r"too (?:large|high|big)|range|exceed|at most|less than|maximum|<=|> ?[0-9]|超[过過出]|范围|範圍|不能大[于於]");
wordings!(OUTPUT_CAP:
    r"[\[(][01], ?#[\])]|between [01] and #|from [01] \(inclusive\) to #",
    r"(?:at most|or equal to|<=|>|limit of|maximum(?: [a-z_`]+){0,6}(?: is| of|:)) ?[`(]?#",
    r"(?:最大|上限|不能超[过過]|不能大[于於])[^0-9]{0,12}#",
);
wordings!(EFFORT: r"reasoning[ _.]?effort|output_config\.effort|effort (?:level|parameter)|thinking[ _]?(?:level|budget)|budget_tokens");
wordings!(IMAGE: r"\bimages?\b|image_url|multimodal|[图圖][片像]");
wordings!(DENIED:
    r"insufficient[ _](?:quota|balance|credit)|credit balance|(?:invalid|incorrect)[ _]api[ _]key|[余餘][额額]不足|欠[费費]",
    r"(?:organi[sz]ation|account|project|key).{0,30}(?:disabled|suspended|deactivated|expired|revoked|not valid)",
    r"(?:location|region|country|territory).{0,30}not (?:supported|available)|unsupported[ _](?:country|region)",
);
wordings!(STALE_THINKING: r"bound to a different conversation|invalid `?signature`? in `?thinking");
wordings!(INVALID:
    r"(?:unknown|unsupported|unrecognized|missing(?: required)?) (?:request )?(?:parameter|field|argument)",
    r"invalid '[a-z_]+[.\[']|tool_use ids|tool_call_id|tool[ _]results?\b|reasoning_content|failed to (?:parse|deserialize)",
    r"model.{0,40}(?:not found|not exist)|content[ _](?:exists risk|filter|policy)|敏感|[参參][数數].{0,30}(?:范围|範圍)",
);
wordings!(DROPPED: r"timed? ?out|econn|socket hang up|connection (?:error|reset|closed)|fetch failed|overloaded");
wordings!(STATUS: r"^(?:[a-z ]{0,30}(?:error|http|status|failed):? \(?)?#(?:[ :)]|$)");

impl Cause {
    /// What a failure means. Its wording counts before its class.
    pub fn of(failure: &Failure) -> Self {
        match failure.class {
            FailureClass::Cancelled => return Self::Cancelled,
            FailureClass::Effort => return Self::Effort,
            FailureClass::ImageBudget => return Self::Image,
            FailureClass::Unsent => return Self::Unsent,
            FailureClass::Contention => return Self::Contention,
            _ => {}
        }
        let words = cut::head(failure.message.trim(), READ_CHARS).to_lowercase();
        let status_in_words = || {
            STATUS
                .figure(&words)
                .filter(|status| (400..600).contains(status))
        };
        let status = failure.status.map(u64::from).or_else(status_in_words);
        let is_limited = status == Some(429)
            || failure.class == FailureClass::RateLimit
            || RATE_LIMIT.occur_in(&words);
        let is_denied = matches!(status, Some(401..=403))
            || failure.class == FailureClass::Denied
            || DENIED.occur_in(&words);

        if !is_limited && (failure.class == FailureClass::Overflow || OVERFLOW.occur_in(&words)) {
            overflow(&words)
        } else if is_denied {
            Self::Denied
        } else if is_limited {
            Self::Transient
        } else if STALE_THINKING.occur_in(&words) {
            Self::StaleThinking
        } else if NAMES_OUTPUT_CAP.occur_in(&words)
            && TOO_HIGH.occur_in(&words)
            && !words.contains("budget_tokens")
        {
            let max = OUTPUT_CAP.figure(&words).filter(|max| *max > 1);
            Self::OutputCap {
                max: max.map(ProviderTokens),
            }
        } else if VAGUE_OVERFLOW.occur_in(&words) {
            overflow(&words)
        } else if status == Some(413) || BYTES.occur_in(&words) {
            Self::TooManyBytes
        } else if matches!(status, Some(408 | 500..)) || failure.class == FailureClass::Transient {
            Self::Transient
        } else if EFFORT.occur_in(&words) {
            Self::Effort
        } else if IMAGE.occur_in(&words) {
            Self::Image
        } else if status.is_none() && DROPPED.occur_in(&words) {
            Self::Transient
        } else if INVALID.occur_in(&words) {
            Self::Invalid
        } else if matches!(status, Some(400 | 422)) {
            Self::Unexplained
        } else {
            Self::Other
        }
    }
}

fn overflow(words: &str) -> Cause {
    let window = WINDOW.figure(words).filter(|window| *window >= MIN_WINDOW);
    Cause::Overflow {
        window: window.map(ProviderTokens),
        input: INPUT.figure(words).map(ProviderTokens),
    }
}

impl Wordings {
    fn occur_in(&self, words: &str) -> bool {
        self.0.iter().any(|wording| wording.is_match(words))
    }

    /// The figure in the first wording that has one.
    fn figure(&self, words: &str) -> Option<u64> {
        let found = self.0.iter().find_map(|wording| wording.captures(words))?;
        let figure = found
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str()
            .replace(',', "");
        let (digits, unit) = figure
            .strip_suffix('k')
            .map_or((figure.as_str(), 1), |digits| (digits, 1_000));
        digits.parse::<u64>().ok()?.checked_mul(unit)
    }
}

fn compile(pattern: &str) -> Regex {
    let pattern = pattern
        .replace('#', "([0-9]+(?:,[0-9]{3})*k?)")
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\W", "[^0-9a-z]");
    RegexBuilder::new(&pattern)
        .multi_line(true)
        .build()
        .expect("the wordings are valid patterns")
}

#[cfg(test)]
mod tests;
