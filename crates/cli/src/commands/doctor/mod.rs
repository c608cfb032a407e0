//! `tideline doctor`.

mod activity;
mod addon;
mod install;

use serde::Serialize;
use serde_json::json;
use tideline_core::model::Model;
use tideline_dsh::PLUGIN;

pub use self::addon::load_addon;
use super::{Context, Verdict};
use crate::args::SettingSources;
use crate::error::Result;
use crate::print::figures::{counted, words};
use crate::print::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARNING};
use crate::profile::Profile;
use crate::settings::Typed;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Ok,
    /// Worth knowing, or not to be told from the disk.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    profile: Option<String>,
    check: &'static str,
    status: Status,
    message: String,
    fix: Option<String>,
}

impl Finding {
    fn ok(check: &'static str, message: impl ToString) -> Self {
        Self {
            profile: None,
            check,
            status: Status::Ok,
            message: message.to_string(),
            fix: None,
        }
    }

    fn note(check: &'static str, message: impl ToString, fix: impl ToString) -> Self {
        Self {
            status: Status::Note,
            fix: Some(fix.to_string()),
            ..Self::ok(check, message)
        }
    }

    fn problem(check: &'static str, message: impl ToString, fix: impl ToString) -> Self {
        Self {
            status: Status::Problem,
            ..Self::note(check, message, fix)
        }
    }
}

/// DSH's command to add or remove a package.
fn plugin_command(profile: &str, verb: &str, package: &str) -> String {
    format!("dsh plugin --profile {profile} {verb} {package}")
}

pub fn run(context: &Context, args: &SettingSources) -> Result<Verdict> {
    let home = &context.home;
    let profiles = Profile::select(home, args.profile.as_deref())?;
    let is_installed = profiles.iter().any(Profile::has_plugin);
    let (mut findings, mut is_engine) = (Vec::new(), true);
    for profile in &profiles {
        let mut found = Vec::new();
        if profile.has_plugin() {
            let typed = Typed::gather(home, Some(profile), args);
            let policy = typed
                .as_ref()
                .map(Typed::parsed)
                .unwrap_or_default()
                .policy(&Model::default());
            is_engine &= policy.engine;
            found.extend(install::check(profile, policy.engine));
            found.push(addon::check(context, profile));
            found.extend(check_settings(typed));
        } else {
            let absent = if is_installed {
                Finding::note
            } else {
                Finding::problem
            };
            found.push(absent(
                "install",
                "the plugin is not in this profile",
                plugin_command(&profile.name, "add", PLUGIN),
            ));
        }
        findings.extend(found.into_iter().map(|finding| Finding {
            profile: Some(profile.name.clone()),
            ..finding
        }));
    }
    if profiles.is_empty() {
        let fix = format!(
            "name DSH's home with --home, or run {}",
            plugin_command("web", "add", PLUGIN)
        );
        findings.push(Finding::problem(
            "install",
            format!("{} has no profile", home.0.display()),
            fix,
        ));
    }
    let unreadable = home.records().1.into_iter();
    findings.extend(unreadable.map(|error| {
        Finding::problem("storage", error, "update Tideline, or move that file away")
    }));
    if is_installed {
        findings.push(activity::check(home, &profiles, is_engine));
    }

    let problems = findings
        .iter()
        .filter(|finding| finding.status == Status::Problem)
        .count();
    let report =
        json!({ "home": home.0.display().to_string(), "problems": problems, "findings": findings });
    context.console.show(&report, |page| {
        for group in findings.chunk_by(|a, b| a.profile == b.profile) {
            let profile = group[0]
                .profile
                .as_ref()
                .map(|name| format!("Profile {name}"));
            page.heading(&profile.unwrap_or_else(|| format!("Home {}", home.0.display())));
            group.iter().for_each(|finding| draw(page, finding));
        }
        page.heading(&if problems == 0 {
            "No problems.".to_owned()
        } else {
            counted(problems, "problem") + "."
        });
    })?;
    Ok(Verdict::good_if(problems == 0))
}

fn check_settings(typed: Result<Typed>) -> Vec<Finding> {
    let typed = match typed {
        Ok(typed) => typed,
        Err(error) => return vec![Finding::problem("settings", error, "correct that file")],
    };
    let files = typed
        .files
        .iter()
        .map(|file| file.display().to_string())
        .collect::<Vec<_>>()
        .join(" and ");
    let place = if files.is_empty() {
        String::new()
    } else {
        format!(" in {files}")
    };
    let refused = typed.refusals().into_iter().map(|refusal| {
        Finding::problem(
            "settings",
            refusal,
            format!("correct it{place}. Until then it is ignored"),
        )
    });
    let mut findings: Vec<Finding> = refused.collect();
    if findings.is_empty() {
        findings.push(Finding::ok("settings", format!("valid{place}")));
    }
    let policy = typed.parsed().policy(&Model::default());
    let switches = [
        (
            "engine",
            policy.engine,
            "compaction is left to DSH or another plugin",
        ),
        ("auto", policy.auto, "Tideline compacts only when asked"),
    ];
    findings.extend(
        switches
            .into_iter()
            .filter(|(_, is_on, _)| !is_on)
            .map(|(key, _, effect)| {
                Finding::note(
                    "settings",
                    format!("{key} is false, so {effect}"),
                    format!("if that is not meant, remove {key}{place}"),
                )
            }),
    );
    findings
}

fn draw(page: &mut Page, finding: &Finding) {
    let style = match finding.status {
        Status::Ok => GOOD,
        Status::Note => WARNING,
        Status::Problem => BAD,
    };
    let (status, check) = (
        format!("  {:9}", words(finding.status)),
        format!("{:10}", finding.check),
    );
    page.styled(&[(style, &status), (BOLD, &check), (PLAIN, &finding.message)]);
    if let Some(fix) = &finding.fix {
        page.styled(&[(DIM, &format!("{:21}fix: ", "")), (PLAIN, fix)]);
    }
}
