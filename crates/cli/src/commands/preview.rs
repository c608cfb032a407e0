//! `tideline preview`.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::json;
use tideline_core::model::{Action, Model, Shell, Tokens};
use tideline_core::plan::{Output, Previewer};
use tideline_core::policy::Settings;
use tideline_dsh::stock;
use tideline_text::preview;

use super::{Context, Verdict};
use crate::args::Preview;
use crate::error::Result;
use crate::home::{open, read_at_most};

const MOST_BYTES: u64 = 256 << 20;

pub fn run(context: &Context, args: &Preview) -> Result<Verdict> {
    let bytes = match args.file.as_deref().filter(|path| *path != "-") {
        Some(path) => read_at_most(open(path)?, path, MOST_BYTES)?,
        None => read_at_most(std::io::stdin(), Path::new("standard input"), MOST_BYTES)?,
    };
    // A stray byte in a build log is no reason to withhold its preview.
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let action = args.command.as_deref().map_or(Action::Other, |command| {
        Action::Shell(Shell::read(command.into(), ""))
    });
    let output = Output {
        text,
        shown_by_host: text.len().min(stock::MOST_RESULT_BYTES),
        action: &action,
        holds_reading: false,
        failed: args.failed,
        request: args.request.as_deref().unwrap_or_default(),
        is_wanted_whole: false,
        handle: None,
    };
    let mut previewer = Previewer::new(&Settings::default().policy(&Model::default()), Tokens::MAX);
    previewer.shape.head_chars = args.head.unwrap_or(previewer.shape.head_chars);
    previewer.shape.tail_chars = args.tail.unwrap_or(previewer.shape.tail_chars);
    let shown = if args.plain {
        Some(preview::plain(text, None, previewer.shape))
    } else if args.head.is_some() || args.tail.is_some() {
        Some(
            Previewer {
                room: Tokens::ZERO,
                ..previewer
            }
            .within_budget(output),
        )
    } else {
        previewer.preview(output)
    };
    let shown = shown.map_or_else(|| text.to_owned(), |shown| shown.text);
    let is_cut = shown != text;

    if context.console.is_json || std::io::stdout().is_terminal() {
        let kind = format!("{:?}", preview::classify(text, args.failed));
        let kind = kind[..1].to_lowercase() + &kind[1..];
        let report = json!({ "content": kind, "isCut": is_cut, "characters": text.chars().count(), "preview": shown });
        context
            .console
            .show(&report, |page| page.line(shown.trim_end_matches('\n')))?;
    } else if is_cut {
        context.console.raw((shown + "\n").as_bytes())?;
    } else {
        context.console.raw(&bytes)?;
    }
    Ok(Verdict::Good)
}
