//! The command line. Help and completions are generated from it.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueHint, value_parser};
use clap_complete::Shell;

const HELP: &str = "\
Examples:
  tideline replay                   What would Tideline have saved me?
  tideline inspect last             What fills the window?
  tideline search 'retry budget'    Where did we talk about that?
  tideline doctor                   Is the plugin working?

Exit status: 0 success; 1 nothing found, a leak, or a problem with the install; 2 an error.";

/// Measure, replay and search DeepSeek Harness sessions. It reads their logs and never writes to them.
#[derive(Parser)]
#[command(name = "tideline", version, after_help = HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// DSH's home [default: $DSH_HOME, else ~/.dsh]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Global options")]
    pub home: Option<PathBuf>,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Global options"
    )]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// List conversations, newest first: title, turns, size, compactions and cost
    #[command(
        after_help = "Examples:\n  tideline sessions\n  tideline sessions --json | jq -r '.sessions[0].id'"
    )]
    Sessions(Sources),
    /// Show what fills a conversation's window, its largest items, and its turns with their marks
    #[command(after_help = "Examples:\n  tideline inspect\n  tideline inspect 9ca35490 --top 20")]
    Inspect(Inspect),
    /// Report cache hits, misses, output and cost, in total and for each compaction, and any leak of an excluded turn
    #[command(
        after_help = "Examples:\n  tideline measure\n  tideline measure last --json | jq .total"
    )]
    Measure(Sources),
    /// Run recorded conversations through the engine offline, and compare with what really happened
    #[command(
        after_help = "Examples:\n  tideline replay\n  tideline replay last --html replay.html\n  \
        tideline replay last --window 128k --set fold=false"
    )]
    Replay(Replay),
    /// Print a checkpoint of a conversation as Markdown, to hand its work over to a new one. No model is asked
    #[command(
        after_help = "Examples:\n  tideline compact > handover.md\n  tideline compact 9ca35490 --set language=zh"
    )]
    Compact(One),
    /// Search the original messages, including all that has left the window
    #[command(
        after_help = "Examples:\n  tideline search 'retry budget'\n  tideline search '\"exact phrase\"' last\n  \
        tideline search --regex 'E[0-9]{4}' --tool bash"
    )]
    Search(Search),
    /// Print the original behind a handle
    #[command(
        after_help = "Examples:\n  tideline recall 412 last\n  tideline recall 'turn 3' 9ca35490\n  \
        tideline recall 412 last --lines 120-180 --raw > part.txt"
    )]
    Recall(Recall),
    /// Shorten a file or standard input as the plugin shortens a tool result
    #[command(
        after_help = "Examples:\n  cargo test 2>&1 | tideline preview\n  tideline preview build.log --failed"
    )]
    Preview(Preview),
    /// Check the install, and name the fix for each finding
    #[command(after_help = "Examples:\n  tideline doctor\n  tideline doctor --profile web")]
    Doctor(SettingSources),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  tideline completions zsh > ~/.zfunc/_tideline")]
    Completions { shell: Shell },
    /// Load an addon and print its version. `doctor` runs this apart, since a damaged library can end a process
    #[command(hide = true)]
    LoadAddon { path: PathBuf },
}

#[derive(Args)]
pub struct Sources {
    /// Log files, folders, session ids (or their starts) or `last` [default: every session in the home]
    #[arg(value_name = "SESSION", value_hint = ValueHint::AnyPath)]
    pub targets: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: SettingSources,
}

#[derive(Args)]
pub struct One {
    /// A log file, a folder, or a session id (or its start) [default: the newest conversation]
    #[arg(value_name = "SESSION", value_hint = ValueHint::AnyPath)]
    pub target: Option<PathBuf>,
    #[command(flatten)]
    pub settings: SettingSources,
}

#[derive(Args, Default)]
pub struct SettingSources {
    /// The profile whose settings apply [default: the first that has the plugin]
    #[arg(long, value_name = "NAME", help_heading = "Settings")]
    pub profile: Option<String>,
    /// Take the settings from this YAML or JSON file instead
    #[arg(long = "settings", value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Settings")]
    pub file: Option<PathBuf>,
    /// Change one setting; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = assignment, help_heading = "Settings")]
    pub changes: Vec<(String, serde_json::Value)>,
}

#[derive(Args)]
pub struct Inspect {
    /// How many of the largest items to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub top: usize,
    #[command(flatten)]
    pub source: One,
}

#[derive(Args)]
pub struct Replay {
    /// The window in tokens, such as 131072, 128k or 1m [default: as recorded]
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    pub window: Option<u64>,
    /// The output reserve [default: the recorded share of the window]
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    pub max_tokens: Option<u64>,
    /// Also write one self-contained page with the charts
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, num_args = 0..=1, default_missing_value = "tideline-replay.html")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Search {
    /// Words or parts of words, "an exact phrase", or /a regular expression/
    pub query: String,
    /// Take all of the query as a regular expression
    #[arg(long)]
    pub regex: bool,
    /// Only these turns, such as 3, 3-5 or last
    #[arg(long, value_name = "TURNS")]
    pub turn: Option<String>,
    /// Only this speaker
    #[arg(long, value_parser = ["user", "assistant", "tool"])]
    pub role: Option<String>,
    /// Only calls and results of this tool
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// The most messages to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10, value_parser = value_parser!(u8).range(1..=50))]
    pub limit: u8,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Recall {
    /// 412, 412-440, "step 412" or "turn 3". A # before a number is optional
    pub id: String,
    /// Only these lines, such as 120-180
    #[arg(long, value_name = "RANGE")]
    pub lines: Option<String>,
    /// Print the text byte for byte, control characters included, with no heading
    #[arg(long, conflicts_with = "json")]
    pub raw: bool,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Scope {
    /// Log files, folders, session ids (or their starts) or `last` [default: every session in the home]
    #[arg(value_name = "SESSION", value_hint = ValueHint::AnyPath)]
    pub targets: Vec<PathBuf>,
    /// Withhold the turns that are marked as excluded, as the model's tool does
    #[arg(long)]
    pub as_model: bool,
}

#[derive(Args)]
pub struct Preview {
    /// The file [default: standard input]
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The command that wrote the text failed
    #[arg(long)]
    pub failed: bool,
    /// Keep only the head and the tail, whatever the content
    #[arg(long)]
    pub plain: bool,
    /// The command that wrote the text. What it prints in order to be read stays whole
    #[arg(long, value_name = "COMMAND")]
    pub command: Option<String>,
    /// What the text is wanted for. Lines that match are kept first
    #[arg(long, value_name = "WORDS")]
    pub request: Option<String>,
    /// Characters for the head. With the tail, it sets the size of any preview [default with --plain: 1792]
    #[arg(long, value_name = "CHARS")]
    pub head: Option<usize>,
    /// Characters for the tail [default with --plain: 448]
    #[arg(long, value_name = "CHARS")]
    pub tail: Option<usize>,
}

fn assignment(text: &str) -> Result<(String, serde_json::Value), String> {
    let (key, value) = text
        .split_once('=')
        .ok_or("expected KEY=VALUE, such as fold=false")?;
    // Free text, such as instructions, need not be valid YAML.
    let parsed = serde_norway::from_str::<serde_json::Value>(value)
        .ok()
        .filter(|parsed| !parsed.is_object());
    Ok((
        key.trim().to_owned(),
        parsed.unwrap_or_else(|| value.into()),
    ))
}

fn tokens(text: &str) -> Result<u64, String> {
    let text = text.to_lowercase().replace([',', '_'], "");
    let unit = [("k", 1000), ("m", 1_000_000)]
        .into_iter()
        .find_map(|(unit, by)| Some((text.strip_suffix(unit)?, by)));
    let (digits, factor) = unit.unwrap_or((&text, 1));
    let count = digits
        .parse::<u64>()
        .ok()
        .and_then(|number| number.checked_mul(factor));
    count
        .filter(|count| (1000..=100_000_000).contains(count))
        .ok_or("expected 1k to 100m, such as 131072 or 128k".into())
}
