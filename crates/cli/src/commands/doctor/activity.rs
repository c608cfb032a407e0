//! Whether the plugin is acting in a running host, as far as locks and logs show. No host is contacted.

use std::fs::{File, TryLockError};

use tideline_analysis::{Presence, presence};
use tideline_core::policy::Settings;
use tideline_dsh::home::StoredRecords;

use super::Finding;
use crate::home::Home;
use crate::logs::{self, Extent, Log};
use crate::print::figures::{age, counted, millis};
use crate::profile::Profile;

/// A session that a host is using is among the latest written.
const EXAMINED_SESSIONS: usize = 20;

pub fn check(home: &Home, profiles: &[Profile], is_engine: bool) -> Finding {
    // A subagent may be given fewer tools, so its requests prove nothing.
    let mut logs: Vec<Log> = logs::in_home(home)
        .into_iter()
        .flatten()
        .filter(|log| !log.preamble.is_subagent())
        .collect();
    logs.sort_by_key(|log| std::cmp::Reverse(log.modified));
    let mut latest: Vec<(bool, &Log)> = logs
        .iter()
        .take(EXAMINED_SESSIONS)
        .map(|log| (is_open(log), log))
        .collect();
    latest.sort_by_key(|(is_open, _)| !is_open);
    let witness = latest.into_iter().find_map(|(is_open, log)| {
        let (conversation, _) = log
            .read(
                Extent::Calls,
                &Settings::default(),
                &StoredRecords::default(),
            )
            .ok()?;
        let presence = presence(&conversation.log);
        (presence != Presence::Unknown).then_some((is_open, log, presence))
    });
    let ask_again = "start DSH, send a message, and run this again";
    let Some((is_open, log, presence)) = witness else {
        return Finding::note(
            "host",
            "no session has made a request yet, so there is nothing to go by",
            ask_again,
        );
    };

    let identity = log.identity();
    let id = identity.short();
    let subject = match is_open {
        true => format!("a running host holds the lock of session {id}, whose"),
        false => format!("no host holds the lock of a recent session. In the newest, {id}, the"),
    };
    let offered = format!("{subject} last request offered Tideline's tools");
    match presence {
        Presence::Absent(time) if time < installed_at(profiles) => {
            let message = format!(
                "{subject} last request ({}) came before the install",
                age(time)
            );
            Finding::note(
                "host",
                message,
                "restart DSH, send a message, and run this again",
            )
        }
        Presence::Absent(_) => {
            let finding = if is_open {
                Finding::problem
            } else {
                Finding::note
            };
            let fix = "restart DSH with a profile that has the plugin, and look for Tideline in its warnings";
            finding(
                "host",
                format!("{subject} last request did not offer Tideline's tools"),
                fix,
            )
        }
        Presence::Overruled if is_engine => {
            let fix = "remove any other compaction plugin, then run /context-status, which names what is in the way";
            Finding::problem(
                "host",
                format!("{offered}, but another engine wrote its last checkpoint"),
                fix,
            )
        }
        _ if !is_open => Finding::note("host", offered, ask_again),
        Presence::Acting(made @ 1..) => Finding::ok(
            "host",
            format!(
                "{offered}. Tideline made {} in it",
                counted(made, "compaction")
            ),
        ),
        _ => Finding::ok("host", offered),
    }
}

/// A host holds a lock on the file beside each log that it has open, except on Windows. The probe's own lock is shared,
/// and is gone as soon as it is granted.
fn is_open(log: &Log) -> bool {
    let lock = File::open(log.path.with_file_name("session.lock"));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Installing a plugin, or switching it on, rewrites the profile's manifest.
fn installed_at(profiles: &[Profile]) -> u64 {
    let manifests = profiles
        .iter()
        .filter(|profile| profile.has_plugin())
        .map(Profile::manifest);
    manifests
        .filter_map(|path| path.metadata().ok()?.modified().ok())
        .map(millis)
        .max()
        .unwrap_or(0)
}
