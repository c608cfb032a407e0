use super::*;
use crate::model::Turns;
use crate::testing::{Chat, bug_fix, code, edit, read};

fn working_set(chat: &Chat, excluded: &[u32], budget: u64) -> Stamped {
    let view = View {
        history: chat.history(),
        excluded: &excluded.iter().copied().collect(),
    };
    let running = [Running {
        id: "job-1".into(),
        kind: "bash".into(),
        label: "npm run dev".into(),
    }];
    let set = WorkingSet::choose(
        view,
        view.history.end(),
        &FxHashSet::default(),
        &running,
        Tokens(budget),
    );
    set.unwrap().message(Text::default())
}

#[test]
fn a_whole_working_set() {
    let set = working_set(&bug_fix(), &[], 5000);
    assert_eq!(set.stamp.whole_files, ["/p/src/net.ts"]);
    insta::assert_snapshot!(set.text);
}

#[test]
fn a_file_that_an_excluded_turn_changed_is_not_shown_in_either_state() {
    let mut chat = bug_fix();
    chat.ask("Try another name.");
    chat.step(edit("src/net.ts", "parsePort", "deadEnd"), "Edited.");
    chat.close("Renamed.");
    let set = working_set(&chat, &[2], 5000);
    assert!(
        !set.text.contains("deadEnd") && !set.text.contains("function parsePort"),
        "{}",
        set.text
    );
    assert!(
        !set.text.contains("npm run dev"),
        "the log does not show which turn named the job"
    );
    assert!(!set.stamp.sources.intersects(&Turns::from([2])));
}

#[test]
fn over_budget_the_lines_around_an_edit_stay() {
    let mut chat = Chat::new(200_000);
    chat.ask("Change one value.");
    chat.step(read("big.rs"), &code("value", 20_000));
    chat.step(edit("big.rs", "= 2500;", "= 7;"), "Edited.");
    let set = working_set(&chat, &[], 400);
    assert!(
        set.text.contains("let value = 7;") && set.text.contains("big.rs (excerpts"),
        "{}",
        set.text
    );
    assert!(set.stamp.whole_files.is_empty() && Tokens::count(&set.text) < Tokens(600));
}
