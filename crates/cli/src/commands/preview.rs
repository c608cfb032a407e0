//! `tideline preview`.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::json;
use tideline_text::preview::{self, Shape};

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
    let (content, shape) = (
        preview::classify(text, args.failed),
        Shape {
            head_chars: args.head,
            tail_chars: args.tail,
        },
    );
    let shown = if args.plain {
        preview::plain(text, None, shape)
    } else {
        preview::smart(text, content, None, shape)
    };
    let is_cut = shown != text;

    if context.console.is_json || std::io::stdout().is_terminal() {
        let kind = format!("{content:?}");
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
