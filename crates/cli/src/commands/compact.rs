//! `tideline compact`.

use serde_json::json;
use tideline_text::tokens;

use super::{Context, Verdict};
use crate::args::One;
use crate::error::Result;

pub fn run(context: &Context, args: &One) -> Result<Verdict> {
    let Some((log, conversation)) = context.one(args)? else {
        return Ok(Verdict::Bad);
    };
    let markdown = conversation.next_request().handover();
    let report =
        json!({ "id": log.id(), "tokens": tokens::count(&markdown), "markdown": markdown });
    context
        .console
        .show(&report, |page| page.line(markdown.trim_end()))?;
    Ok(Verdict::Good)
}
