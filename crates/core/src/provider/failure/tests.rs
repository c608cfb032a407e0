use super::*;

fn cause(class: FailureClass, status: Option<u16>, message: &str) -> Cause {
    Cause::of(&Failure {
        class,
        status,
        message: message.into(),
    })
}

fn refused(message: &str) -> Cause {
    cause(FailureClass::Unknown, Some(400), message)
}

#[test]
fn overflows_are_recognised_with_the_figures_they_give() {
    let (window, input) = (Some(ProviderTokens(65_536)), Some(ProviderTokens(70_000)));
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
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 65536. Given: 70000 `inputs` tokens and 8192 `max_new_tokens`",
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
        "Total tokens of image and text exceed max message tokens.",
        "The prompt is larger than the configured context size",
        "context_overflow",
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
fn an_overflow_is_recognised_in_any_class() {
    for (class, status, message) in [
        (FailureClass::Overflow, None, "no detail"),
        (
            FailureClass::Denied,
            Some(400),
            "Input token exceed the limit",
        ),
        (FailureClass::Transient, Some(500), "prompt is too long"),
        (FailureClass::Unknown, Some(413), "prompt is too long"),
    ] {
        assert_eq!(
            cause(class, status, message),
            Cause::Overflow {
                window: None,
                input: None
            },
            "{class:?}"
        );
    }
}

#[test]
fn a_rate_limit_is_never_an_overflow() {
    for (class, status, message) in [
        (FailureClass::RateLimit, Some(429), "too many tokens"),
        (
            FailureClass::RateLimit,
            None,
            "429 Input tokens exceed the limit",
        ),
        (
            FailureClass::Unknown,
            Some(413),
            "Request too large on tokens per min (TPM): Limit 30000, Requested 45000",
        ),
        (
            FailureClass::Overflow,
            None,
            "Too many tokens, please wait before trying again.",
        ),
        (
            FailureClass::Unknown,
            Some(400),
            "每分钟输入 token 数超过限制",
        ),
    ] {
        assert_eq!(cause(class, status, message), Cause::Transient, "{message}");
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
            Cause::OutputCap {
                max: Some(ProviderTokens(8192))
            },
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
    for (class, status, message, expected) in [
        (
            FailureClass::Unknown,
            Some(413),
            "DeepSeek Messages request failed (413)",
            Cause::TooManyBytes,
        ),
        (
            FailureClass::Unknown,
            None,
            "413 status code (no body)",
            Cause::TooManyBytes,
        ),
        (
            FailureClass::Unknown,
            None,
            r#"{"type":"request_too_large"}"#,
            Cause::TooManyBytes,
        ),
        (
            FailureClass::Effort,
            None,
            "does not support max",
            Cause::Effort,
        ),
        (
            FailureClass::Unknown,
            Some(400),
            "Unsupported value: 'reasoning_effort' does not support 'max'",
            Cause::Effort,
        ),
        (
            FailureClass::Unknown,
            None,
            "pi-ai model \"m\" does not support image input",
            Cause::Image,
        ),
        (
            FailureClass::Unknown,
            Some(400),
            "Could not process image",
            Cause::Image,
        ),
        (
            FailureClass::Unknown,
            Some(400),
            "输入图片大小超过限制",
            Cause::Image,
        ),
        (
            FailureClass::Transient,
            Some(503),
            "image service is down",
            Cause::Transient,
        ),
        (
            FailureClass::Transient,
            None,
            "stream ended before message_stop",
            Cause::Transient,
        ),
        (
            FailureClass::Unknown,
            None,
            "read ECONNRESET",
            Cause::Transient,
        ),
        (
            FailureClass::Denied,
            Some(429),
            "You exceeded your current quota",
            Cause::Denied,
        ),
        (
            FailureClass::Denied,
            Some(402),
            "Insufficient Balance",
            Cause::Denied,
        ),
        (FailureClass::Denied, None, "Sign in", Cause::Denied),
        (
            FailureClass::Cancelled,
            None,
            "request aborted",
            Cause::Cancelled,
        ),
    ] {
        assert_eq!(cause(class, status, message), expected, "{message}");
    }
}

#[test]
fn unrelated_bad_requests_are_not_taken_for_overflows() {
    for message in [
        "The reasoning_content in the thinking mode must be passed back to the API.",
        "Invalid 'tools[0].function.name': string too long. Expected a string with maximum length 64",
        "Unsupported parameter: 'max_tokens' is not supported with this model.",
        "messages.3: tool_use ids were found without tool_result blocks",
        "Content Exists Risk",
        "输入内容包含敏感信息",
        "输入参数 temperature 超出范围",
    ] {
        assert_eq!(refused(message), Cause::Invalid, "{message}");
    }
}

#[test]
fn a_window_is_read_from_rarer_wordings() {
    for message in [
        "number of input tokens (70000) has exceeded max_seq_len (65536) limit",
        "Unable to submit request because the input token count is 70000 but model only supports up to 65536.",
    ] {
        assert!(
            matches!(
                refused(message),
                Cause::Overflow {
                    window: Some(ProviderTokens(65_536)),
                    ..
                }
            ),
            "{message}"
        );
    }
}

#[test]
fn only_a_bad_request_in_unknown_words_is_unexplained() {
    assert_eq!(
        [refused(""), refused("Bad request")],
        [Cause::Unexplained; 2]
    );
    assert_eq!(
        cause(FailureClass::Unknown, None, "400 status code (no body)"),
        Cause::Unexplained
    );
    assert_eq!(
        cause(FailureClass::Unknown, Some(404), "Nothing here"),
        Cause::Other
    );
    assert_eq!(
        refused(
            "messages.5.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        ),
        Cause::StaleThinking
    );
}
