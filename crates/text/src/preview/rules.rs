//! What a line of a log says. The rules describe how tools word things, not any one tool.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::RegexSet;

use super::pattern_set;

/// The meaning of a line. Where several rules match, the earliest kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// The start of a CI step.
    Step,
    /// A test that passed, a download, a progress bar: harmless whatever words it has.
    Routine,
    /// A non-zero exit status.
    Exit,
    /// A count of failures.
    Summary,
    /// The name of a failed test or check.
    FailedTest,
    /// A line that opens the details of a failure.
    Heading,
    /// A compiler error, failed assertion or crash.
    Diagnostic,
    Warning,
    /// A line that calls itself an error. Passing tests print these too.
    Error,
    /// A command being run.
    Command,
    /// A stack frame in someone else's code.
    LibraryFrame,
    /// A source location, or a side of a comparison.
    Detail,
    /// A word that often comes with trouble.
    Mention,
    Plain,
}

const RULES: &[(Kind, &str)] = &[
    (Kind::Step, r"^##\[(group\]Run |section\]Starting: )"),
    (
        Kind::Routine,
        r"(\.\.\. ?|\.\.\.\(no files to check\))(ok|ignored|[Ss]kipped|Passed|expected failure)\b",
    ),
    (
        Kind::Routine,
        r"(^|\s)(PASS(ED)?|SKIP(PED)?|XFAIL|✓|✔|√|\((pass|skip)\))(\s|:|$)|^ok\s|=== (RUN|PAUSE|CONT)\b",
    ),
    (
        Kind::Routine,
        r"^(Compiling|Checking|Download(ing|ed)|Collecting|Unpacking|Selecting|Setting up|Passed|Get:\d+) ",
    ),
    (
        Kind::Routine,
        r"━━━|███|\[[=#]+>? +\]|\d%\||\d% \(\d+/\d+\)|^[.s]+ +\[ *\d+%\]$|^● Console$",
    ),
    (
        Kind::Routine,
        r#"^(echo|printf) ["'-]|^##\[(endgroup|debug|(start|end)-action)|^shell: /|^env:$"#,
    ),
    (
        Kind::Exit,
        r"(?i)\bexit(ed|ing)?:?( with)?( exit| error)? ?(code|status|value)[ :=]+[`'(]?-?(0x)?[1-9]",
    ),
    (
        Kind::Exit,
        r"non-zero (exit |return )?code|killed by signal|^\[timed out after|make(\[\d+\])?: \*\*\* ",
    ),
    (
        Kind::Summary,
        r"(?i)(^|[\s(])[1-9][\d,]* ((of \d+ )?(tests?|checks?|specs?|suites?) )?(failed|failing)($|[\s,;.:)])",
    ),
    (
        Kind::Summary,
        r"(^|[,(] ?|Found |with |to )[1-9]\d* (previous )?(fail|failures?|errors?|Error\(s\))($|[\s,;.)])",
    ),
    (
        Kind::Summary,
        r"(?i)\b(failures|errors|failed)( ?: +|=)[1-9]\d*($|[,;)])",
    ),
    (
        Kind::Summary,
        r"(?i)^(#|ℹ) fail [1-9]|\b[1-9]\d* (problems?|offenses?) ",
    ),
    (Kind::Summary, r"\bBUILD FAIL|^Build FAILED|^FAILURE: "),
    (
        Kind::FailedTest,
        r"(^|[\s\[])FAIL(ED|URE)?($|[\s:\]!])|\(fail\)|^not ok\b",
    ),
    (
        Kind::FailedTest,
        r"(\.\.\.|\*\*\*)(Failed|Timeout)\b|\.\.\. ERROR$",
    ),
    (
        Kind::FailedTest,
        r"(^|\s)(✗|✘|✕|✖|×|❌) +[^\s\d]|^● |^Failed \S+ .*\[.*s\]$",
    ),
    (
        Kind::FailedTest,
        r"^rspec \./|^\[-\] \S|\[FAIL\w*\]|<<< ERROR",
    ),
    (
        Kind::FailedTest,
        r"^ERROR:? (test\w* \(|\S+\.py\b)|^\d+\) \[\w+\] › ",
    ),
    (
        Kind::Heading,
        r"Traceback \(most recent|^___+ .* ___+$|^---- .* stdout ----$",
    ),
    (
        Kind::Heading,
        r"^=+ (FAILURES|ERRORS) =+$|^\* What went wrong",
    ),
    (
        Kind::Heading,
        r"(?i)^(\d+\) )?(failures?|failed tests|error message):$",
    ),
    (
        Kind::Diagnostic,
        r"[\d)]:? (- )?(fatal )?error( ?\[?[A-Z]+\d+\]?)?:",
    ),
    (
        Kind::Diagnostic,
        r"\berror(\[\w+\]| [A-Z]+\d+):|^\d+:\d+ +error |^e: ",
    ),
    (Kind::Diagnostic, r"^(##\[error\]|::error\b)|^E   +\S"),
    (
        Kind::Diagnostic,
        r"\bAssertion\w*(Error|Failure)\b|(?i:\bassertion\b.*\bfailed)",
    ),
    (
        Kind::Diagnostic,
        r"\bpanicked at\b|(^|\s)panic: |^(fatal( error)?|FATAL( ERROR)?):",
    ),
    (Kind::Diagnostic, r"Segmentation fault|\bSIG(SEGV|ABRT)\b"),
    (
        Kind::Diagnostic,
        r"undefined reference to|Sanitizer: |DATA RACE",
    ),
    (
        Kind::Diagnostic,
        r"^Exception in thread|^CMake Error|Failure/Error:",
    ),
    (
        Kind::Warning,
        r"(^|[\s\[:])(warn(ing)?|Warning|WARN(ING)?)(\[\w+\]| [A-Z]+\d+)?(:|\]|  )",
    ),
    (Kind::Warning, r"^(npm )?(WARN|warn(ing)?) |\wWarning: "),
    (
        Kind::Error,
        r"(^|[\s\[(=])(ERROR|FATAL|CRITICAL|ERR!|ERR_[A-Z_]+|ELIFECYCLE)($|[\s:\]])",
    ),
    (Kind::Error, r"(?i:(^|[\s\[])(error|fatal)(:|\]))"),
    (
        Kind::Error,
        r#"\w(Error|Exception|Failure)( \[\w+\])?: |(^|: )[\w.]+(Error|Exception|Failure)$"#,
    ),
    (
        Kind::Error,
        r#"^(npm )?[Ee]rror |^Caused by:|level"?[=:] ?"?(error|fatal)"#,
    ),
    (
        Kind::Error,
        r"(?i:command not found|no such file or directory|permission denied|out of memory)",
    ),
    (Kind::Error, r"^Killed$|^Failed to |^E: "),
    (
        Kind::Error,
        r"^\+ (CategoryInfo|FullyQualifiedErrorId)|is not recognized as",
    ),
    (
        Kind::Error,
        r"^Exception: |^At .*:\d+ char:\d+|(错误|錯誤|失败|失敗)(:|：)",
    ),
    (
        Kind::Command,
        r"^(\[[\w:-]+\] )?(\$|\++|>|PS .*>) [\w./]|^\[command\]",
    ),
    (
        Kind::Command,
        r"^(Running|Executing)( command)?:? |^#\d+ \[.*\] RUN ",
    ),
    (
        Kind::LibraryFrame,
        r"(node_modules|site-packages|/rustc/|/lib/python[\d.]+/|/gems/|/go/src/).*(:\d+|line \d+)",
    ),
    (Kind::LibraryFrame, r"\bnode:internal/"),
    (
        Kind::LibraryFrame,
        r"^at (java\.|jdk\.|sun\.|org\.(junit|gradle|apache\.maven)|System\.)",
    ),
    (
        Kind::Detail,
        r#"\.[A-Za-z]\w*(:\d+|\(\d+,\d+\)|", line \d+|:line \d+)"#,
    ),
    (
        Kind::Detail,
        r#"^\w*file:\d+|^[\w./\\@-]+[/\\][\w.-]+\.\w+$"#,
    ),
    (
        Kind::Detail,
        r"(?i)^([-+] )?(expected|received|actual|got|want|left|right)\b|^>+ |^\d+\) \S",
    ),
    (
        Kind::Mention,
        r"(?i)(^|[\s(])(errors?|fail(s|ed|ure|ures)?|exception)($|[\s:,.!)])",
    ),
    (
        Kind::Mention,
        r"(?i)(^|[\s(])(timed out|denied|refused|not found|aborted)($|[\s:,.!)])",
    ),
    (
        Kind::Mention,
        r"(?i)\b(cannot|could not|unable to) |错误|錯誤|失败|失敗",
    ),
];

/// Lines without one of these are not worth the rules' time.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "err", "fail", "warn", "fatal", "panic", "exception", "traceback", "assert", "exit", "non-zero", "killed",
    "critical", "timed out", "***", "##[", "not ok", "not found", "no such file", "denied", "refused", "aborted",
    "cannot", "could not", "unable to", "out of memory", "segmentation", "sigsegv", "sigabrt", "sanitizer:",
    "data race", "undefined reference", "caused by", "went wrong", "elifecycle", "problem", "offense", "categoryinfo",
    "not recognized", " char:", "rspec ./", "[-] ", "___ ", "---- ", "e   ", "\ne: ", "✗", "✘", "✕", "✖", "×", "❌", "●",
    "›", "错误", "錯誤", "失败", "失敗",
];

static RULE_SET: LazyLock<RegexSet> =
    LazyLock::new(|| pattern_set(RULES.iter().map(|&(_, rule)| rule)));

/// Finds the places where a line may report trouble.
pub(super) static TROUBLE: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .prefilter(false);
    builder
        .build(KEYWORDS)
        .expect("the keywords are few and short")
});

/// The meaning of a cleaned line.
pub(super) fn kind(line: &str) -> Kind {
    RULE_SET
        .matches(line.as_bytes())
        .iter()
        .next()
        .map_or(Kind::Plain, |rule| RULES[rule].0)
}

/// `line` from `lead_bytes` before its first word of trouble.
pub(super) fn from_keyword(line: &str, lead_bytes: usize) -> &str {
    let keyword = TROUBLE.find(line).map_or(0, |keyword| keyword.start());
    &line[line.floor_char_boundary(keyword.saturating_sub(lead_bytes))..]
}

impl Kind {
    /// Whether such a line shows that the run as a whole failed.
    pub fn is_verdict(self) -> bool {
        matches!(
            self,
            Kind::Exit | Kind::Summary | Kind::FailedTest | Kind::Heading | Kind::Diagnostic
        )
    }

    /// How much such a line is worth on its own, from 0 to 1.
    pub fn weight(self) -> f32 {
        match self {
            Kind::Diagnostic | Kind::FailedTest | Kind::Exit | Kind::Summary => 1.0,
            Kind::Error => 0.9,
            Kind::Heading => 0.8,
            Kind::Mention => 0.45,
            Kind::Warning => 0.25,
            Kind::Step
            | Kind::Routine
            | Kind::Command
            | Kind::LibraryFrame
            | Kind::Detail
            | Kind::Plain => 0.0,
        }
    }
}
