//! Why a model call failed, read from what DSH reports.
//!
//! DSH's codes are not enough. It calls most overflows `INVALID_REQUEST` and one of them `QUOTA`, and its pi-ai
//! adapter reports no status, leaving it at the start of the message.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::text;

/// Providers say what is wrong first; some go on to echo the request.
const READ_CHARS: usize = 2_000;
/// A smaller figure in an overflow's wording is not the window.
const MIN_WINDOW: u64 = 1_000;

/// A failed model call, as DSH reports it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(default)]
pub struct Failure {
    /// DSH's code, such as `RATE_LIMIT`.
    pub code: Option<String>,
    /// The HTTP status, where the adapter kept it.
    pub status: Option<u16>,
    /// The provider's wording, or the adapter's.
    pub message: String,
}

/// What a [`Failure`] means for the next attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request does not fit the model's window.
    Overflow {
        /// The real limit, where the wording gives it.
        window: Option<u64>,
        /// The size of the refused input without the output cap, where the wording gives it.
        input: Option<u64>,
    },
    /// The body is too large in bytes, whatever its tokens.
    TooManyBytes,
    /// The output cap is above the model's.
    OutputCap {
        /// The model's cap, where the wording gives it.
        max: Option<u64>,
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
    /// None of these.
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
    r"(?:上下文|[输輸]入|提示[词詞]|prompt|[对對][话話]).{0,24}(?:超[过過出长長限]|[过過太][长長])",
    r"超[过過出].{0,20}(?:上下文|[输輸]入[长長]度|最大[长長]度)",
);
// These also describe an output cap, so they count only when the wording names none.
wordings!(VAGUE_OVERFLOW:
    r"too many (?:input )?tokens|token limit exceeded",
    r"tokens? ?(?:[数數总總][量数數]?|[长長]度).{0,20}超[过過出限]|超[过過出].{0,20}token",
);
wordings!(WINDOW:
    r"> # maximum|\+ [0-9]+ > #",
    r"(?:context|prompt|input) (?:length|window|size|limit)(?: is(?: only)?| of|:)? \(?# ?(?:tokens|\)|[.,;]|$)",
    r"tokens allowed \(#\)|token limit:? #|limit of #|length should be \[1, ?#\]|with # maximum context|n_ctx\W{1,3}#",
    r"(?:最大|最多|上限|限制)[^0-9,，。;；]{0,16}#",
);
wordings!(INPUT:
    r"# (?:tokens )?(?:in the messages|in your prompt|of text input|from the input|input tokens)",
    r"# tokens > |limit: # \+|token count (?:of )?\(?#|n_prompt_tokens\W{1,3}#",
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
);
wordings!(DROPPED: r"timed? ?out|econn|socket hang up|connection (?:error|reset|closed)|fetch failed|overloaded");
wordings!(STATUS: r"^(?:[a-z ]{0,30}(?:error|http|status|failed):? \(?)?#(?:[ :)]|$)");

impl Failure {
    /// What this failure means. Wording counts before codes, which adapters and relays often get wrong.
    pub fn cause(&self) -> Cause {
        let code = self.code.as_deref().unwrap_or_default();
        let words = format!("{}\n{code}", text::head(self.message.trim(), READ_CHARS)).to_lowercase();
        let status = self.status.map(u64::from).or_else(|| STATUS.figure(&words).filter(|it| (400..600).contains(it)));
        let limited = status == Some(429) || code == "RATE_LIMIT" || RATE_LIMIT.occur_in(&words);
        let denied = matches!(status, Some(401..=403))
            || matches!(code, "AUTH" | "QUOTA" | "MISSING_CREDENTIAL" | "INVALID_CREDENTIAL")
            || code.starts_with("ACCOUNT_")
            || DENIED.occur_in(&words);
        match code {
            "ABORTED" => return Cause::Cancelled,
            "UNSUPPORTED_REASONING_EFFORT" => return Cause::Effort,
            "IMAGE_OFFLOAD_REQUIRED" => return Cause::Image,
            _ => {}
        }
        let refusal = if limited { None } else { refusal(&words, denied) };
        let passing = matches!(status, Some(408 | 500..))
            || matches!(
                code,
                "SERVER" | "TIMEOUT" | "TRANSPORT" | "STREAM_CLOSED" | "EMPTY_RESPONSE" | "MALFORMED_RESPONSE"
            );
        match refusal {
            Some(cause) => cause,
            None if denied => Cause::Denied,
            None if limited => Cause::Transient,
            None if status == Some(413) || BYTES.occur_in(&words) => Cause::TooManyBytes,
            None if passing => Cause::Transient,
            None if EFFORT.occur_in(&words) => Cause::Effort,
            None if IMAGE.occur_in(&words) => Cause::Image,
            None if status.is_none() && DROPPED.occur_in(&words) => Cause::Transient,
            None => Cause::Other,
        }
    }
}

/// The limit in tokens that `words` say was passed, if any.
fn refusal(words: &str, denied: bool) -> Option<Cause> {
    let overflow = || {
        let window = WINDOW.figure(words).filter(|window| *window >= MIN_WINDOW);
        Cause::Overflow { window, input: INPUT.figure(words) }
    };
    if OVERFLOW.occur_in(words) {
        Some(overflow())
    } else if denied {
        None
    } else if NAMES_OUTPUT_CAP.occur_in(words) && TOO_HIGH.occur_in(words) && !words.contains("budget_tokens") {
        Some(Cause::OutputCap { max: OUTPUT_CAP.figure(words).filter(|max| *max > 1) })
    } else {
        VAGUE_OVERFLOW.occur_in(words).then(overflow)
    }
}

impl Wordings {
    fn occur_in(&self, words: &str) -> bool {
        self.0.iter().any(|wording| wording.is_match(words))
    }

    /// The figure in the first wording that has one.
    fn figure(&self, words: &str) -> Option<u64> {
        let found = self.0.iter().find_map(|wording| wording.captures(words))?;
        let figure = found.iter().skip(1).flatten().next()?.as_str().replace(',', "");
        let (digits, unit) = figure.strip_suffix('k').map_or((figure.as_str(), 1), |digits| (digits, 1_000));
        digits.parse::<u64>().ok()?.checked_mul(unit)
    }
}

fn compile(pattern: &str) -> Regex {
    let pattern =
        pattern.replace('#', "([0-9]+(?:,[0-9]{3})*k?)").replace(r"\b", r"(?-u:\b)").replace(r"\W", "[^0-9a-z]");
    RegexBuilder::new(&pattern).multi_line(true).build().expect("the wordings are valid patterns")
}
