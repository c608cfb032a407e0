//! One page with no script, which loads nothing.

use super::{METHOD, Outcome, Session, chart, figures, verdict};
use crate::print::figures::{caveats, counted};
use crate::print::harmless;

const STYLE: &str = include_str!("page.css");
const MOST_CHARTS: usize = 100;

pub fn page(outcome: &Outcome) -> String {
    let settings = match outcome
        .settings
        .as_object()
        .filter(|given| !given.is_empty())
    {
        Some(_) => format!("the settings {}", outcome.settings),
        None => "the default settings".to_owned(),
    };
    let mut notes = vec![format!(
        "{}, with {settings}. {METHOD}",
        counted(outcome.sessions.len(), "session")
    )];
    notes.extend(caveats(&outcome.recorded));
    notes.extend(
        (outcome.sessions.len() > MOST_CHARTS)
            .then(|| format!("The {MOST_CHARTS} dearest are shown.")),
    );
    let notes: String = notes
        .iter()
        .map(|note| format!("<p>{}</p>\n", escaped(note)))
        .collect();
    let sections: String = outcome
        .sessions
        .iter()
        .take(MOST_CHARTS)
        .map(section)
        .collect();
    let verdict = escaped(&verdict(&outcome.recorded, &outcome.replayed));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tideline replay</title>
<style>
{STYLE}</style>
<main>
<h1>{verdict}</h1>
{notes}{sections}</main>
</html>
"#
    )
}

fn section(
    Session {
        identity,
        title,
        comparison,
    }: &Session,
) -> String {
    let (title, id) = (
        escaped(if title.is_empty() {
            &identity.id
        } else {
            title
        }),
        escaped(identity.short()),
    );
    let (verdict, chart) = (
        escaped(&verdict(
            &comparison.recorded.spend,
            &comparison.replayed.spend,
        )),
        chart::svg(comparison),
    );
    let row = |cells: [String; 3]| {
        let [label, recorded, replayed] = cells.map(|cell| escaped(&cell));
        format!("<tr><th scope=\"row\">{label}</th><td>{recorded}</td><td>{replayed}</td></tr>\n")
    };
    let rows = figures(comparison).map(row).concat();
    format!(
        r#"<section>
<h2>{title}</h2>
<p>Session {id}. {verdict}</p>
<div class="pair">
<figure>
<figcaption><span>Tokens in each request</span><span class="recorded">Recorded</span><span class="replayed">Replayed</span></figcaption>
{chart}
</figure>
<table>
<tr><td></td><th scope="col">Recorded</th><th scope="col">Replayed</th></tr>
{rows}</table>
</div>
</section>
"#
    )
}

/// For an element's content, never an attribute.
fn escaped(text: &str) -> String {
    harmless(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
