//! Masks credentials, so that a key which a tool printed once is not copied into digests and checkpoints.
//!
//! This goes by shape. A password that looks like a word or an identifier is left alone, because so is code.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

/// What stands in place of a credential.
pub const MASK: &str = "[masked]";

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
        hints: &[
            "sk-", "sk_", "rk_", "xai-", "hf_", "npm_", "pypi-", "glpat-", "xox", "xapp-", "whsec_",
        ],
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
        hints: &[
            "key",
            "secret",
            "token",
            "pass",
            "pwd",
            "credential",
            "密码",
            "密碼",
            "密钥",
        ],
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
        is_secret: |password| {
            !is_placeholder(password) && !password.to_lowercase().contains("passw")
        },
    },
];

/// Finds the hints of all rules in one pass, with the rule that each belongs to.
static HINTS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let (hints, rules): (Vec<&str>, Vec<usize>) = RULES
        .iter()
        .enumerate()
        .flat_map(|(index, rule)| rule.hints.iter().map(move |hint| (*hint, index)))
        .unzip();
    (
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(hints)
            .expect("the hints are few and short"),
        rules,
    )
});

static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// `text` with each credential replaced by `[masked]`. Names stay, and masking again changes nothing.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // A match can hide a credential that starts inside it, which the next pass then sees.
    while let Some(masked) = mask_once(&text) {
        text = Cow::Owned(masked);
    }
    text
}

fn mask_once(text: &str) -> Option<String> {
    let mut secrets = find(text);
    if secrets.is_empty() {
        return None;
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
    Some(masked + &text[copied..])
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
        let build = || {
            RegexBuilder::new(rule.pattern)
                .unicode(false)
                .build()
                .expect("the patterns are valid")
        };
        let matches = PATTERNS[index]
            .get_or_init(build)
            .captures_iter(text.as_bytes());
        let candidates =
            matches.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
        secrets.extend(candidates.filter(|at| {
            text.get(at.clone())
                .is_some_and(|it| !it.contains(MASK) && (rule.is_secret)(it))
        }));
    }
    secrets
}

/// Whether some long stretch of `value` changes between digits and cases as often as a generated key does.
fn is_random(value: &str) -> bool {
    value
        .as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric())
        .any(|run| {
            let has_digit = run.iter().any(u8::is_ascii_digit);
            let humps = run
                .windows(2)
                .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
                .count();
            (run.len() >= 12 && has_digit) || (run.len() >= 16 && humps * 5 > run.len())
        })
}

/// Whether `value` stands for a credential: a variable, a template or a blank to fill in.
fn is_placeholder(value: &str) -> bool {
    let value = value.to_lowercase();
    value.starts_with(['$', '<', '{', '[', '*', '…'])
        || ["${", "%s", "%(", "...", "xxxx", "your", "masked"]
            .iter()
            .any(|blank| value.contains(blank))
        || matches!(value.as_str(), "password" | "pass" | "token" | "secret")
}

/// Whether `value` is a credential itself, rather than a number, a path, or code that yields one.
fn is_literal(value: &str) -> bool {
    let is_code =
        value.contains(['(', '[', '<', '{']) || value.contains("::") || value.contains("://");
    let is_path = value.starts_with(['.', '~']) || (value.starts_with('/') && !is_random(value));
    let is_number = !value.contains(|c: char| c.is_ascii_alphabetic());
    let is_name = value.contains(['.', '_']) && value.split(['.', '_', '?', '!']).all(is_word);
    if is_code || is_path || is_number || is_name || is_placeholder(value) {
        return false;
    }
    let inner = value.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let is_long_name = inner.len() > 9 && is_word(inner);
    is_random(value)
        || (!is_long_name && inner.contains(|c: char| c.is_ascii_digit() || "@#%^!$".contains(c)))
}

/// Whether `part` could be part of an identifier: letters, with at most one short number as in `sha256Sum`.
fn is_word(part: &str) -> bool {
    let digits = part.trim_matches(|c: char| c.is_ascii_alphabetic());
    digits.len() <= 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made at run time, so that no scanner finds a key in this file.
    fn fake(prefix: &str, length: usize) -> String {
        prefix
            .chars()
            .chain("Zq7Lm2Xv9Rt4".chars().cycle().take(length))
            .collect()
    }

    /// Checks that `secret` is masked where `template` has `§`, and that nothing else changes.
    fn assert_masked(template: &str, secret: &str) {
        let expected = template.replace('§', MASK);
        assert_eq!(mask(&template.replace('§', secret)), expected);
        assert!(matches!(mask(&expected), Cow::Borrowed(_)), "{expected}");
    }

    #[test]
    fn keys_with_a_known_prefix_are_masked_anywhere() {
        let prefixes = [
            "sk-",
            "sk-ant-api03-",
            "sk_live_",
            "ghp_",
            "github_pat_",
            "xoxb-12-",
            "AIza",
            "hf_",
            "glpat-",
        ];
        let others = [
            fake("AKIA", 16).to_uppercase(),
            [fake("eyJ", 20), fake("eyJ", 30), fake("", 40)].join("."),
        ];
        for key in prefixes
            .map(|prefix| fake(prefix, 36))
            .iter()
            .chain(&others)
        {
            for template in [
                "§",
                "密钥是§，别外传",
                r#"{"out":"a\n§\n"}"#,
                "API_KEY=§ and §.",
            ] {
                assert_masked(template, key);
            }
        }
    }

    #[test]
    fn a_value_is_masked_by_its_name_and_the_name_stays() {
        for template in [
            "export AWS_SECRET_ACCESS_KEY=§\r\nHOME=/root",
            r#"{"apiKey": "§", "n": 1}"#,
            r#"{\"client_secret\":\"§\"}"#,
            "password: '§'",
            "数据库密码：§。",
            "GET /v1?access_token=§&page=2",
            "curl -H 'Authorization: Bearer §' localhost",
            "authorization: Basic §",
            "deploy --token § --yes",
        ] {
            assert_masked(template, &fake("", 24));
        }
    }

    #[test]
    fn short_passwords_are_masked_where_nothing_else_can_stand() {
        for template in [
            "postgres://app:§@db:5432/app",
            "redis://:§@cache",
            "DB_PASSWORD=§ make",
            "curl -u me:§ db",
        ] {
            for password in ["hunter", "p@ss!2024"] {
                assert_masked(template, password);
            }
        }
    }

    #[test]
    fn a_private_key_loses_its_body_even_when_cut_short() {
        let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
        for line_end in ["\n", "\r\n", "\\n", " "] {
            let lines = [fake("", 64), fake("", 64)].join(line_end);
            assert_masked(
                &format!("{begin}{line_end}§{line_end}{end} done"),
                &format!("{lines}{line_end}AB=="),
            );
            assert_masked(&format!("{begin}{line_end}§{line_end}(cut here)"), &lines);
        }
        assert_masked(
            &format!("1: {begin}\n§\n(cut here)"),
            &format!("2: {0}\n3: {0}", fake("", 64)),
        );
    }

    #[test]
    fn code_hashes_and_placeholders_are_left_alone() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000",
            "let token = lexer.next_token(); const apiKey = process.env.OPENAI_API_KEY;",
            "password: string; secret: Option<String>, token: CancellationToken, token = base64Token",
            "max_tokens=131072 token: 1234567 accessToken: oauth2.accessToken token: Uint8Array",
            "API_KEY=${API_KEY} TOKEN=$GITHUB_TOKEN DB_PASSWORD=<password> api_key: 'your-key-here-123'",
            "GITHUB_TOKEN: *** credentials: 'same-origin' credentials=/etc/app/v2.json",
            "git checkout task-1234567890abcdefghijklmnop sk-learn-pipeline-for-text-data",
            "https://example.com:8080/a@b ssh://git@example.com postgres://app:${PASSWORD}@db",
            "Bearer authentication uses `Bearer ${token}`",
            "--- PASS: TestUpload2Files (0.01s)",
        ] {
            assert!(matches!(mask(text), Cow::Borrowed(_)), "{}", mask(text));
        }
    }

    #[test]
    fn masking_twice_changes_nothing_more() {
        let (key, value) = (fake("sk-", 24), fake("", 14));
        let parts = [
            &key,
            &value,
            "token=",
            "PASSWORD=",
            "Bearer ",
            "://a:",
            "@b",
            "\"",
            " ",
            "\n",
            "中",
            "\\n",
            ".",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3_000 {
            let text: String = (0..8).map(|_| parts[random.usize(..parts.len())]).collect();
            let once = mask(&text);
            assert_eq!(mask(&once), once, "{text:?}");
        }
    }
}
