//! Masks credentials, so that a key which a tool printed once is not copied into digests and checkpoints.
//!
//! This goes by shape. A password that looks like a word or an identifier is left alone, because so is code.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

const MASK: &str = "[masked]";

/// One shape of credential.
struct Rule {
    /// The pattern is built and run only for text that holds one of these, in either case.
    hints: &'static [&'static str],
    /// The one group that takes part in a match is the credential.
    pattern: &'static str,
    /// Tells a credential from code and placeholders of the same shape.
    is_secret: fn(&str) -> bool,
}

const RULES: [Rule; 7] = [
    // Keys with a prefix that is also an ordinary word or abbreviation.
    Rule {
        hints: &["sk-", "sk_", "rk_", "xai-", "hf_", "npm_", "pypi-", "glpat-", "xox", "xapp-", "whsec_"],
        pattern: r"(?:\b|\\[nt])((?:sk-|xai-|pypi-|glpat-|xox[abeprs]-|xapp-)[\w-]{20,}|(?:[sr]k_(?:live|test)|gsk|hf|npm|whsec)_[[:alnum:]]{20,})",
        is_secret: is_random,
    },
    // GitHub, AWS, Google and Slack tokens, and JSON web tokens.
    Rule {
        hints: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "akia",
            "asia",
            "aiza",
            "ya29.",
            "gocspx-",
            "eyj",
            "hooks.slack",
        ],
        pattern: concat!(
            r"(?:\b|\\[nt])(gh[pousr]_[[:alnum:]]{20,}|github_pat_\w{22,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}",
            r"|(?:ya29\.|GOCSPX-)[\w-]{20,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
            r"|hooks\.slack\.com/services/([\w/]{20,})",
        ),
        is_secret: |_| true,
    },
    // The body of a private key: whole or cut short, with real or escaped line ends, or with numbered lines.
    Rule {
        hints: &["private key"],
        pattern: concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*",
            r"(?:((?:[\w+/=:,\s\\|>]|→|-\w)*?[\w+/=])(?:\s|\\[nr])*-----END",
            r"|((?:[0-9]+(?::|→|\t) ?)?[[:alnum:]+/=]{20,}(?:(?:\s|\\[nr])+(?:[0-9]+(?::|→|\t) ?)?[[:alnum:]+/=]{20,})*))",
        ),
        is_secret: |body| body.len() >= 20,
    },
    Rule {
        hints: &["bearer ", "authorization"],
        pattern: r#"(?i)(?:\bbearer|authorization[\\"']*[:=] *[\\"']*(?:basic|token)) +([\w.~+/-]{8,}=*)"#,
        is_secret: |token| is_literal(token) || is_random(token),
    },
    // The password in a URL, or given to curl.
    Rule {
        hints: &["://", "curl "],
        pattern: r#"://[^\s:/@"'\[]*:([^\s/"'?#,]+)@[\w\[]|\bcurl (?:[^\n|;&]*? )?(?:-u|--user) +["']?[\w.@-]+:([^\s"']+)"#,
        is_secret: |password| !is_placeholder(password),
    },
    // A value whose name says that it is secret.
    Rule {
        hints: &["key", "secret", "token", "pass", "pwd", "credential", "密码", "密碼", "密钥"],
        pattern: concat!(
            r"(?i)(?:(?:api|access|secret|private|auth|account|signing|encryption|master|license|app)[_-]?key(?:_base)?",
            r"|secret|token|pass(?:word|wd|phrase)|_pass|_pwd|credentials?|密码|密碼|密钥)",
            r#"(?:\\?["'])?[ \t]*(?::=|=>|[:=]|：)[ \t]*"#,
            r#"(?:\\?["'`]([^\s"'`\\]{6,})|([[:graph:]&&[^"'`\\,;&)}\]]]{6,}))"#,
            r#"|--(?:api-key|token|password|secret) +["']?([[:graph:]&&[^"'`\\]]{6,})"#,
        ),
        is_secret: is_literal,
    },
    // In an environment file, even a plain word is the password itself.
    Rule {
        hints: &["password=", "passwd="],
        pattern: r#"PASSW(?:OR)?D=["']?([[:graph:]&&[^"'`\\,;&()]]{4,})(?:[\s"'\\;&]|$)"#,
        is_secret: |password| !is_placeholder(password) && !password.to_lowercase().contains("passw"),
    },
];

/// Finds the hints of all rules in one pass, with the rule that each belongs to.
static HINTS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let (hints, rules): (Vec<&str>, Vec<usize>) =
        RULES.iter().enumerate().flat_map(|(index, rule)| rule.hints.iter().map(move |hint| (*hint, index))).unzip();
    (AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("the hints are few and short"), rules)
});

static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// `text` with each credential replaced by `[masked]`. Names stay, and masking again changes nothing.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = find(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            masked.push_str(&text[copied..secret.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(secret.end);
    }
    Cow::Owned(masked + &text[copied..])
}

fn find(text: &str) -> Vec<Range<usize>> {
    let (hints, rule_of_hint) = &*HINTS;
    let mut hinted = [false; RULES.len()];
    for hint in hints.find_overlapping_iter(text) {
        hinted[rule_of_hint[hint.pattern().as_usize()]] = true;
    }
    let mut secrets = Vec::new();
    for (index, rule) in RULES.iter().enumerate().filter(|(index, _)| hinted[*index]) {
        // Without Unicode classes the patterns are much quicker to build, and credentials are ASCII.
        let build = || RegexBuilder::new(rule.pattern).unicode(false).build().expect("the patterns are valid");
        let matches = PATTERNS[index].get_or_init(build).captures_iter(text.as_bytes());
        let candidates = matches.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
        secrets.extend(
            candidates.filter(|at| text.get(at.clone()).is_some_and(|it| !it.contains(MASK) && (rule.is_secret)(it))),
        );
    }
    secrets
}

/// Whether some long stretch of `value` changes between digits and cases as often as a generated key does.
fn is_random(value: &str) -> bool {
    value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).any(|run| {
        let has_digit = run.iter().any(u8::is_ascii_digit);
        let humps = run.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
        (run.len() >= 12 && has_digit) || (run.len() >= 16 && humps * 5 > run.len())
    })
}

/// Whether `value` stands for a credential: a variable, a template or a blank to fill in.
fn is_placeholder(value: &str) -> bool {
    let value = value.to_lowercase();
    value.starts_with(['$', '<', '{', '[', '*', '…'])
        || ["${", "%s", "%(", "...", "xxxx", "your", "masked"].iter().any(|blank| value.contains(blank))
        || matches!(value.as_str(), "password" | "pass" | "token" | "secret")
}

/// Whether `value` is a credential itself, rather than a number, a path, or code that yields one.
fn is_literal(value: &str) -> bool {
    let is_code = value.contains(['(', '[', '<', '{']) || value.contains("::") || value.contains("://");
    let is_path = value.starts_with(['.', '~']) || (value.starts_with('/') && !is_random(value));
    let is_number = !value.contains(|c: char| c.is_ascii_alphabetic());
    let is_name = value.contains(['.', '_']) && value.split(['.', '_', '?', '!']).all(is_word);
    if is_code || is_path || is_number || is_name || is_placeholder(value) {
        return false;
    }
    let inner = value.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    is_random(value)
        || inner.bytes().filter(u8::is_ascii_digit).count() > usize::from(is_word(inner) && inner.len() > 9) * 2
        || inner.contains(['@', '#', '%', '^', '!', '$'])
}

/// Whether `part` could be part of an identifier: letters, with at most one short number as in `sha256Sum`.
fn is_word(part: &str) -> bool {
    let digits = part.trim_matches(|c: char| c.is_ascii_alphabetic());
    digits.len() <= 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}
