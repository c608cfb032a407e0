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
    r"(?:上下文|[输輸]入|提示[词詞]|prompt|[对對][话話])[^图圖参參]{0,24}(?:超[过過出长長限]|[过過太][长長])",
    r"超[过過出].{0,20}(?:上下文|[输輸]入[长長]度)",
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
        let words =
            format!("{}\n{code}", text::head(self.message.trim(), READ_CHARS)).to_lowercase();
        let status = self
            .status
            .map(u64::from)
            .or_else(|| STATUS.figure(&words).filter(|it| (400..600).contains(it)));
        let limited = status == Some(429) || code == "RATE_LIMIT" || RATE_LIMIT.occur_in(&words);
        let denied = matches!(status, Some(401..=403))
            || matches!(
                code,
                "AUTH" | "QUOTA" | "MISSING_CREDENTIAL" | "INVALID_CREDENTIAL"
            )
            || code.starts_with("ACCOUNT_")
            || DENIED.occur_in(&words);
        match code {
            "ABORTED" => return Cause::Cancelled,
            "UNSUPPORTED_REASONING_EFFORT" => return Cause::Effort,
            "IMAGE_OFFLOAD_REQUIRED" => return Cause::Image,
            _ => {}
        }
        let refusal = if limited {
            None
        } else {
            refusal(&words, denied)
        };
        let passing = matches!(status, Some(408 | 500..))
            || matches!(
                code,
                "SERVER"
                    | "TIMEOUT"
                    | "TRANSPORT"
                    | "STREAM_CLOSED"
                    | "EMPTY_RESPONSE"
                    | "MALFORMED_RESPONSE"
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
        Cause::Overflow {
            window,
            input: INPUT.figure(words),
        }
    };
    if OVERFLOW.occur_in(words) {
        Some(overflow())
    } else if denied {
        None
    } else if NAMES_OUTPUT_CAP.occur_in(words)
        && TOO_HIGH.occur_in(words)
        && !words.contains("budget_tokens")
    {
        Some(Cause::OutputCap {
            max: OUTPUT_CAP.figure(words).filter(|max| *max > 1),
        })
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
mod tests {
    use super::*;

    fn cause(code: &str, status: Option<u16>, message: &str) -> Cause {
        Failure {
            code: Some(code.into()),
            status,
            message: message.into(),
        }
        .cause()
    }

    fn refused(message: &str) -> Cause {
        cause("INVALID_REQUEST", Some(400), message)
    }

    #[test]
    fn overflows_are_recognised_with_the_figures_they_give() {
        let (window, input) = (Some(65_536), Some(70_000));
        let both = [
            "This model's maximum context length is 65536 tokens. However, you requested 78192 tokens (70000 in the messages, 8192 in the completion).",
            "This model's maximum context length is 65536 tokens. However, your request has 70000 input tokens.",
            "This model's maximum context length is 65536 tokens. However, your messages resulted in 70000 tokens.",
            "This endpoint's maximum context length is 65536 tokens. However, you requested about 70000 tokens",
            "This model's maximum prompt length is 65536 but the request contains 70000 tokens.",
            "'max_tokens' is too large: 8192. This model's maximum context length is 65536 tokens and your request has 70000 input tokens (8192 > 65536 - 70000).",
            "prompt is too long: 70,000 tokens > 65,536 maximum",
            "input length and `max_tokens` exceed context limit: 70000 + 8192 > 65536, decrease input length",
            "The input token count (70000) exceeds the maximum number of tokens allowed (65536)",
            "The input (70000 tokens) is longer than the model's context length (65536 tokens).",
            "request (70000 tokens) exceeds the available context size (65536 tokens), try increasing it",
            "Your request exceeded model token limit: 65536 (requested: 70000)",
            "输入长度超过模型限制：最大 65536 tokens，当前 70000 tokens",
            "上下文過長，目前上限為65536，實際為70000",
        ];
        let neither = [
            "Input token exceed the limit",
            "Your input exceeds the context window of this model",
            "the request exceeds the available context size, try increasing it",
            "prompt too long; exceeded max context length by 4464 tokens",
            "Prompt too long",
            "Prompt exceeds max length",
            "context_length_exceeded",
            "Prompt 超长",
            "请求内容过长，请精简后重试",
            "请求的 token 数量超出模型限制",
            "您的對話內容太長，請縮短後重試",
            "已超出模型的上下文窗口",
        ];
        for message in both {
            assert_eq!(
                refused(message),
                Cause::Overflow { window, input },
                "{message}"
            );
        }
        for message in neither {
            assert_eq!(
                refused(message),
                Cause::Overflow {
                    window: None,
                    input: None
                },
                "{message}"
            );
        }
        assert_eq!(
            refused("Range of input length should be [1, 65536]"),
            Cause::Overflow {
                window,
                input: None
            }
        );
    }

    #[test]
    fn an_overflow_is_recognised_under_any_code() {
        for (code, status, message) in [
            ("CONTEXT_WINDOW_EXCEEDED", None, "no detail"),
            ("QUOTA", Some(400), "Input token exceed the limit"),
            ("SERVER", Some(500), "prompt is too long"),
            ("INVALID_REQUEST", Some(413), "prompt is too long"),
        ] {
            assert_eq!(
                cause(code, status, message),
                Cause::Overflow {
                    window: None,
                    input: None
                },
                "{code}"
            );
        }
    }

    #[test]
    fn a_rate_limit_is_never_an_overflow() {
        for (code, status, message) in [
            ("RATE_LIMIT", Some(429), "too many tokens"),
            ("RATE_LIMIT", None, "429 Input tokens exceed the limit"),
            (
                "INVALID_REQUEST",
                Some(413),
                "Request too large on tokens per min (TPM): Limit 30000, Requested 45000",
            ),
            (
                "CONTEXT_WINDOW_EXCEEDED",
                None,
                "Too many tokens, please wait before trying again.",
            ),
            ("INVALID_REQUEST", Some(400), "每分钟输入 token 数超过限制"),
        ] {
            assert_eq!(cause(code, status, message), Cause::Transient, "{message}");
        }
    }

    #[test]
    fn an_output_cap_is_read_from_the_refusal() {
        for message in [
            "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
            "max_tokens: 12288 > 8192, which is the maximum allowed number of output tokens for this model",
            "max_tokens is too large: 12288. This model supports at most 8192 completion tokens",
            "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
            "max_tokens 参数非法：不能超过 8192",
            "输出长度超过最大长度 8192",
        ] {
            assert_eq!(
                refused(message),
                Cause::OutputCap { max: Some(8192) },
                "{message}"
            );
        }
        assert_eq!(
            refused("max_tokens is too large"),
            Cause::OutputCap { max: None }
        );
    }

    #[test]
    fn other_failures_have_their_own_causes() {
        for (code, status, message, expected) in [
            (
                "INVALID_REQUEST",
                Some(413),
                "DeepSeek Messages request failed (413)",
                Cause::TooManyBytes,
            ),
            (
                "INVALID_REQUEST",
                None,
                "413 status code (no body)",
                Cause::TooManyBytes,
            ),
            (
                "PI_AI_ERROR",
                None,
                r#"{"type":"request_too_large"}"#,
                Cause::TooManyBytes,
            ),
            (
                "UNSUPPORTED_REASONING_EFFORT",
                None,
                "does not support max",
                Cause::Effort,
            ),
            (
                "INVALID_REQUEST",
                Some(400),
                "Unsupported value: 'reasoning_effort' does not support 'max'",
                Cause::Effort,
            ),
            (
                "UNSUPPORTED_CONTENT",
                None,
                "pi-ai model \"m\" does not support image input",
                Cause::Image,
            ),
            (
                "INVALID_REQUEST",
                Some(400),
                "Could not process image",
                Cause::Image,
            ),
            (
                "INVALID_REQUEST",
                Some(400),
                "输入图片大小超过限制",
                Cause::Image,
            ),
            (
                "SERVER",
                Some(503),
                "image service is down",
                Cause::Transient,
            ),
            (
                "STREAM_CLOSED",
                None,
                "stream ended before message_stop",
                Cause::Transient,
            ),
            ("UNKNOWN", None, "read ECONNRESET", Cause::Transient),
            (
                "QUOTA",
                Some(429),
                "You exceeded your current quota",
                Cause::Denied,
            ),
            ("QUOTA", Some(402), "Insufficient Balance", Cause::Denied),
            ("ACCOUNT_SIGN_IN_REQUIRED", None, "Sign in", Cause::Denied),
            ("ABORTED", None, "request aborted", Cause::Cancelled),
        ] {
            assert_eq!(cause(code, status, message), expected, "{message}");
        }
    }

    #[test]
    fn unrelated_bad_requests_are_left_alone() {
        for message in [
            "The reasoning_content in the thinking mode must be passed back to the API.",
            "Invalid 'tools[0].function.name': string too long. Expected a string with maximum length 64",
            "Unsupported parameter: 'max_tokens' is not supported with this model.",
            "messages.3: tool_use ids were found without tool_result blocks",
            "Content Exists Risk",
            "输入内容包含敏感信息",
            "输入参数 temperature 超出范围",
            "",
        ] {
            assert_eq!(refused(message), Cause::Other, "{message}");
        }
    }

    #[test]
    fn fields_may_be_missing_or_extra() {
        let failure: Failure = serde_json::from_str(r#"{"status":413,"requestId":"r1"}"#).unwrap();
        assert_eq!(failure.cause(), Cause::TooManyBytes);
    }
}
