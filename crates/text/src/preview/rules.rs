//! What a line of a log says. The rules describe how tools word things, not any one tool.
//!
//! They only add to rarity, which needs no words: a line that no rule knows is never noise.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};

use super::{pattern, pattern_set};

/// The meaning of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Blank,
    /// The start of a CI step.
    Step,
    /// A test that passed, whatever words its name has.
    Passed,
    Skipped,
    /// A download, a file being compiled, a progress bar.
    Progress,
    /// A count or status that says outright that nothing failed.
    Success,
    /// Any other count of what was done.
    Total,
    /// A non-zero exit status.
    Exit,
    /// A count of failures.
    FailedTotal,
    /// The name of a failed test or check.
    FailedTest,
    /// A line that opens the details of a failure.
    Heading,
    /// A compiler error, failed assertion or crash.
    Diagnostic,
    Warning,
    /// A line that calls itself an error. Passing tests print these too.
    Error,
    /// Numbered source that a compiler quotes.
    Excerpt,
    /// A command being run.
    Command,
    /// A stack frame in someone else's code.
    LibraryFrame,
    /// A side of a comparison.
    Value,
    /// A place in a source file.
    Location,
    /// A word that often comes with trouble.
    Mention,
    Plain,
}

const LOCATION: &str = r#"\.[A-Za-z]\w*(:\[?\d+|\(\d+,\d+\)|", line \d+|:line \d+)"#;

/// The first rule that matches wins. Marks of a pass that open a line come before the signs of failure, since the
/// test's name follows them. Other routine wordings come after, so that `Downloading x failed` is no progress.
#[rustfmt::skip]
const RULES: &[(Kind, &str)] = &[
    (Kind::Step, r"(^|\t)##\[(group\]Run |section\]Starting: )"),
    (Kind::Skipped, r"^(--- SKIP|\(skip\)|↓ |○ |﹣ )|^ok .*# (SKIP|TODO)|\.\.\. ?(ignored|[Ss]kipped|expected failure)\b"),
    (Kind::Passed, r"^(ok \d+|已通过|Пройден|Bestanden|Réussi) |^\[ +OK \]"),
    // Task runners put the name of the package first.
    (Kind::Passed, r"^(\[\S+\] +|\S+( \S+)?: +|\S+ +\| +)?(✓|✔|√|\(pass\)|--- PASS:) "),
    (Kind::Passed, r"\.\.\. *(ok|OK|Passed)( +[(<]?[\d.]+ ?(m?s|sec)[)>]?)?$|^Passed \S+.* \[.*s\]$"),
    (Kind::Passed, r"::\S.* PASSED( +\[ *\d+%\])?$|(^|\] )PASSED \S+::| passed (after |\()[\d.]+ seconds\)?\.$"),
    (Kind::Progress, r"^(=== (RUN|PAUSE|CONT)|# Subtest:|\[ RUN +\]|Start +\d+:) |^(\S+ +)?Test .* started\.$"),
    (Kind::Progress, r"^(duration_ms: [\d.]+|type: '(test|suite)'|---|\.\.\.|1\.\.\d+)$|^[.s]+ +\[ *\d+%\]$|^[.sx]{20,}\.[.sx]{20,}$"),
    (Kind::Progress, r"^##\[(endgroup|debug|(start|end)-action)"),
    // Quoted source may say anything.
    (Kind::Excerpt, r"^(> +)?\d+( +\d+)? +(\||│)( |$)"),
    (Kind::Command, r#"^(echo|printf) ["'-]"#),

    (Kind::Total, r"\d problems? \(0 errors"),
    (Kind::Exit, r"(?i)\bexit(ed|ing)?:?( with)?( exit| error)? ?(code|status|value)[ :=]+[`'(]?-?(0x)?[1-9]"),
    (Kind::Exit, r"non-zero (exit |return )?code|killed by signal|^\[timed out after|make(\[\d+\])?: \*\*\* "),
    (Kind::FailedTotal, r"(?i)(^|[\s(])[1-9][\d,]* ((of \d+ )?(tests?|checks?|specs?|suites?) )?(failed|failing)(:?$|[,;.)]| +([|(\d=]|in |out ))"),
    (Kind::FailedTotal, r"(^|[,(=] ?|Found |with |to )[1-9]\d* (previous )?(fail|failures?|errors?|Error\(s\))($|[\s,;.)])"),
    (Kind::FailedTotal, r"(?i)\b(failures|errors|failed)( ?: +[1-9]\d*($|[,;).])|=[1-9]\d*\b)|^(#|ℹ) fail [1-9]"),
    (Kind::FailedTotal, r"\b[1-9]\d* (problems?|offenses?) |\bBUILD FAIL|^Build FAILED|^FAILURE: "),
    (Kind::FailedTotal, r"(^|\s)[1-9]\d* ?个(错误|失败)|失败数?(:|：) *[1-9]|^(生成|构建|测试运行)失败"),
    (Kind::Success, r"^(# |ℹ )?(FAIL|ERROR|fail):? +0$"),
    (Kind::FailedTest, r"(^|[\s\[])FAIL(ED|URE)?($|[\s:\]!])|\(fail\)|^not ok\b"),
    (Kind::FailedTest, r"(\.\.\.|\*\*\*)(Failed|Timeout|Exception)\b|\.\.\. ERROR$"),
    (Kind::Progress, r"^● Console$"),
    (Kind::FailedTest, r"(^|\s)(✗|✘|✕|✖|×|❌) +[^\s\d]|^● |^(Failed|失败|Fehler|Не пройден) \S+ .*\[.*s\]$"),
    (Kind::FailedTest, r"^rspec \./|^\[-\] \S|\[FAIL\w*\]|<<< ERROR|^ERROR:? (test\w* \(|\S+\.py\b)|^\d+\) (\[\w+\] › |\S+::)"),
    (Kind::Heading, r"Traceback \(most recent|^___+ .* ___+$|^---- .* stdout ----$|^=+ (FAILURES|ERRORS) =+$"),
    (Kind::Heading, r"(?i)^(\d+\) )?(failures?|failed tests|error message):$|^\* What went wrong"),
    (Kind::Diagnostic, r"[\d)]:? (- )?(fatal )?(error|Fehler|erreur|错误|エラー|ошибка)( ?\[?[A-Z]+\d+\]?)?(:|：)"),
    (Kind::Diagnostic, r"\berror(\[\w+\]| [A-Z]+\d+):|^\d+:\d+ +error |^e: |^(##\[error\]|::error\b)|^E   +\S"),
    (Kind::Diagnostic, r"\bAssertion\w*(Error|Failure)\b|(?i:\bassertion\b.*\bfailed)|^CONFLICT \("),
    (Kind::Diagnostic, r"\bpanicked at\b|(^|\s)panic: |^(fatal( error)?|FATAL( ERROR)?):"),
    (Kind::Diagnostic, r"Segmentation fault|\bSIG(SEGV|ABRT)\b|undefined reference to|Sanitizer: |DATA RACE"),
    (Kind::Diagnostic, r"^Exception in thread|^CMake Error|Failure/Error:|^Failed asserting|Expectation failed"),
    (Kind::Error, r"(?i:(^|[\s\[])(error|fatal|fehler)(:|\]))|(错误|錯誤|失败|失敗)(:|：)"),
    (Kind::Warning, r"(^|[\s\[:])(warn(ing)?|Warn(ing|ung)|WARN(ING)?|警告)(\[\w+\]| [A-Z]+\d+)?(:|：|\]|  )"),
    (Kind::Warning, r"^(npm )?(WARN|warn(ing)?) |\wWarning: "),
    (Kind::Error, r"(^|[\s\[(=])(ERROR|FATAL|CRITICAL|ERR!|ERR_[A-Z_]+|ELIFECYCLE)($|[\s:\]])"),
    (Kind::Error, r"\w(Error|Exception|Failure)( \[\w+\])?: |(^|: )[\w.]+(Error|Exception|Failure)$"),
    (Kind::Error, r#"^(npm )?[Ee]rror |^Caused by:|level"?[=:] ?"?(error|fatal)|^Killed$|^Failed to |^E: "#),
    (Kind::Error, r"(?i:command not found|no such file or directory|permission denied|out of memory)"),
    (Kind::Error, r"^\+ (CategoryInfo|FullyQualifiedErrorId)|is not recognized as|^Exception: |^At .*:\d+ char:\d+"),

    (Kind::Success, r"(?i)(^|\s)0 (failed|failures)\b|\b(failures|failed): +0\b|\bexit (code|status):? 0$"),
    (Kind::Success, r"^ok +\s\S+\s+([\d.]+s|\(cached\))$"),
    (Kind::Total, r"(?i)(^|\s)\d[\d,]* ((tests?|examples?|specs?) )?(passed|passing)\b|^(# |ℹ )pass \d|^\d+ pass$"),
    (Kind::Total, r"^Ran \d+ tests? |^OK( \(.*\))?$|\bBUILD SUCCESS|^Build succeeded|(^|\s)0 errors\b|^ok +\s\S+\s.*coverage"),
    (Kind::Total, r"^(Finished .* in \d|Successfully (installed|built) |Success: |All checks passed|added \d+ packages?)"),
    (Kind::Total, r"^\d+ files? changed|^\d+ upgraded, |^Plan: \d|^Found \d+ (warning|issue|match)|^Checked \d+ files|(^|\s)0 ?个错误|通过数?(:|：) *\d"),
    (Kind::Command, r"^(\[[\w:-]+\] )?(\$|\++|>|PS .*>) [\w./]|^\[command\]|^(Running|Executing)( command)?:? |^#\d+ \[.*\] RUN "),
    (Kind::LibraryFrame, r"(node_modules|site-packages|/rustc/|/lib/python[\d.]+/|/gems/|/go(/[\d.]+)?/src/).*(:\d+|line \d+)"),
    (Kind::LibraryFrame, r"\bnode:[a-z_/]+:\d|^at (java\.|jdk\.|sun\.|org\.(junit|gradle|apache\.maven)|System\.)"),
    (Kind::Value, r"(?i)^([-+] )?(expected|received|actual|got|want(ed)?|left|right)\b"),
    (Kind::Location, LOCATION),
    (Kind::Mention, r#"(?i)(^|[\s("])(errors?|fail(s|ed|ure|ures)?|exception)($|[\s:,.!)"])"#),
    (Kind::Mention, r"(?i)(^|[\s(\[])(timed out|denied|refused|rejected|not found|aborted)($|[\s:,.!)\]])"),
    (Kind::Mention, r"(?i)\b(cannot|could not|unable to) |错误|錯誤|失败|失敗"),

    (Kind::Skipped, r"(^|\s)(SKIP(PED)?|XFAIL)(\s|:|$)"),
    (Kind::Passed, r"^(\[[\w ]+\] )?\[?PASS(ED)?[\]: ]+\S|\sPASS(ED)?$"),
    // A check with its answer is a result, and so is a bar that carries measurements, as in training a model.
    (Kind::Plain, r"(?i)^checking .*(\.\.\.|: | - ) *\S"),
    (Kind::Plain, r"(━━━|\[[=#]+>?[ .]*\]|\d%\|).*[a-z](=|: )\d"),
    (Kind::Progress, r"━━━.* (eta|[kMG]B)|\[[=#]+>? +\]|\d%\||\d% \(\d+/\d+\)|^[0-9a-f]{12}: (Pull|Wait|Verif|Download|Already)"),
    (Kind::Progress, concat!(
        r"^(\[[\w /%]+\] |remote: |go: |#\d+ [\d.]+ )?(?i:compiling|checking|building|download(ing|ed)|fetching|collecting",
        r"|unpacking|extracting|copying|auto-merging|selecting previously|preparing to unpack|setting up|using cached) ",
    )),
    (Kind::Progress, r"^Get:\d+ |^(\S*/)?(cc|gcc|g\+\+|c\+\+|clang(\+\+)?) .*-c |^(CC|CXX) +\S+$|^\S+ -> \S+\.dll$"),
];

/// Words that set a failed check apart from the rest of a test's log.
pub(super) static COMPLAINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(want|got|expected|should|must|fail|error)"));

static RULE_SET: LazyLock<RegexSet> =
    LazyLock::new(|| pattern_set(RULES.iter().map(|&(_, rule)| rule)));

/// The meaning of a line without its indentation and time.
pub(super) fn kind(message: &str) -> Kind {
    if message.is_empty() {
        return Kind::Blank;
    }
    let first = RULE_SET.matches(message.as_bytes()).iter().next();
    first.map_or(Kind::Plain, |rule| RULES[rule].0)
}

pub(super) fn has_location(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| pattern(LOCATION));
    PATTERN.is_match(line.as_bytes())
}

impl Kind {
    /// Whether such a line shows that the run as a whole failed.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Kind::Exit | Kind::FailedTotal | Kind::FailedTest | Kind::Heading | Kind::Diagnostic
        )
    }

    /// Whether such a line only says that one more thing went as usual.
    pub fn is_routine(self) -> bool {
        matches!(self, Kind::Passed | Kind::Skipped | Kind::Progress)
    }
}
