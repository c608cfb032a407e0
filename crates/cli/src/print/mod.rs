//! All that reaches the terminal passes through here, where text from logs is made harmless.

pub mod figures;
mod page;

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use serde::Serialize;

pub use self::page::Page;
use crate::error::{Error, Result};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Standard output for the result, standard error for the rest.
pub struct Console {
    pub is_json: bool,
    has_errors: AtomicBool,
}

impl Console {
    pub fn new(is_json: bool, color: ColorChoice) -> Self {
        match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        Self {
            is_json,
            has_errors: AtomicBool::new(false),
        }
    }

    /// Prints `report` as JSON, or else the page that `draw` fills.
    pub fn show(&self, report: &impl Serialize, draw: impl FnOnce(&mut Page)) -> Result<()> {
        if self.is_json {
            let json = serde_json::to_string_pretty(report)
                .map_err(|error| Error::Output(error.into()))?;
            // JSON's own escapes stop at the ASCII controls.
            let escaped = replace(&json, |c| {
                (c >= '\x7f' && is_harmful(c)).then(|| format!("\\u{:04x}", c as u32))
            });
            return self.raw((escaped + "\n").as_bytes());
        }
        let mut page = Page::default();
        draw(&mut page);
        write(anstream::stdout(), page.text().as_bytes())
    }

    /// Prints exactly these bytes.
    pub fn raw(&self, bytes: &[u8]) -> Result<()> {
        write(std::io::stdout(), bytes)
    }

    pub fn note(&self, text: impl Display) {
        tell(BOLD, "note", text);
    }

    pub fn warn(&self, text: impl Display) {
        tell(WARNING, "warning", text);
    }

    /// Reports an error. The command may go on, but will not end in success.
    pub fn error(&self, error: &Error) {
        self.has_errors.store(true, Ordering::Relaxed);
        tell(BAD, "error", error);
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors.load(Ordering::Relaxed)
    }
}

fn write(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    out.write_all(bytes)
        .and_then(|()| out.flush())
        .map_err(Error::Output)
}

fn tell(style: Style, label: &str, text: impl Display) {
    let line = format!(
        "{style}{label}{style:#}: {}\n",
        harmless(&text.to_string()).replace('\n', " ")
    );
    // With standard error closed, there is nobody left to tell.
    let _ = write(anstream::stderr(), line.as_bytes());
}

/// Whether a terminal would act on it, or reorder the text around it.
fn is_harmful(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each control character shown as a symbol, such as ␛.
pub fn harmless(text: &str) -> String {
    let picture = |c: char| {
        char::from_u32(0x2400 + c as u32)
            .filter(|_| c < ' ')
            .unwrap_or('\u{fffd}')
    };
    replace(&text.replace("\r\n", "\n"), |c| {
        is_harmful(c).then(|| picture(c).to_string())
    })
}

fn replace(text: &str, substitute: impl Fn(char) -> Option<String>) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match substitute(c) {
            Some(other) => out.push_str(&other),
            None => out.push(c),
        }
    }
    out
}
