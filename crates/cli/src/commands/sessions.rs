//! `tideline sessions`.

use serde::Serialize;
use serde_json::json;
use tideline_analysis::{Overview, Spend, overview};

use super::{Context, Verdict};
use crate::args::Sources;
use crate::error::Result;
use crate::logs::{Extent, Identity};
use crate::print::figures::{age, caveats, count, counted, dollars, maybe};

#[derive(Serialize)]
struct Session {
    #[serde(flatten)]
    identity: Identity,
    kind: Kind,
    parent: Option<String>,
    cwd: Option<String>,
    format: u64,
    bytes: u64,
    #[serde(flatten)]
    overview: Overview,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Conversation,
    Fork,
    Subagent,
}

pub fn run(context: &Context, args: &Sources) -> Result<Verdict> {
    let logs = context.select(&args.targets)?;
    let settings = context.settings(&logs, &args.settings)?.parsed();
    let mut sessions = context.each(&logs, |log, records| {
        let (conversation, notices) = log.read(Extent::Calls, &settings, records)?;
        let preamble = &log.preamble;
        let session = Session {
            identity: log.identity(),
            kind: match (preamble.is_subagent(), preamble.is_fork()) {
                (true, _) => Kind::Subagent,
                (false, true) => Kind::Fork,
                (false, false) => Kind::Conversation,
            },
            parent: preamble.info.parent_session.clone(),
            cwd: preamble.info.cwd.clone(),
            format: preamble.version,
            bytes: log.bytes,
            overview: overview(&conversation),
        };
        Ok((session, notices))
    });
    sessions.sort_by_key(|session| std::cmp::Reverse(session.overview.updated_at));
    let total: Spend = sessions.iter().map(|session| session.overview.spend).sum();
    context
        .console
        .show(&json!({ "sessions": sessions, "total": total }), |page| {
            if sessions.is_empty() {
                return;
            }
            page.table(
                [
                    "Session",
                    "Updated",
                    ">Turns",
                    ">Tokens",
                    ">Compactions",
                    ">Cost",
                    "Title",
                ],
                sessions.iter().map(row),
            );
            page.gap();
            page.line(&format!(
                "{}, cost {}",
                counted(sessions.len(), "session"),
                dollars(&total)
            ));
            caveats(&total).iter().for_each(|caveat| page.line(caveat));
        })?;
    Ok(Verdict::good_if(!sessions.is_empty()))
}

fn row(
    Session {
        identity,
        kind,
        overview,
        ..
    }: &Session,
) -> [String; 7] {
    let label = match kind {
        Kind::Conversation => "",
        Kind::Fork => "[fork] ",
        Kind::Subagent => "[subagent] ",
    };
    [
        identity.short().to_owned(),
        age(overview.updated_at),
        count(overview.turns),
        maybe(overview.tokens),
        count(overview.compactions),
        dollars(&overview.spend),
        format!("{label}{}", overview.title),
    ]
}
