use super::*;
use crate::model::Turns;
use crate::testing::{Chat, bash, bug_fix, edit, read, write};

fn disk(files: &[(&str, &str)]) -> Disk {
    Disk(
        files
            .iter()
            .map(|&(name, text)| (format!("/p/{name}"), OnDisk::Text(text.into())))
            .collect(),
    )
}

fn working_set(chat: &Chat, disk: &Disk, excluded: &[u32], budget: u64) -> Stamped {
    let view = View {
        history: chat.history(),
        excluded: &excluded.iter().copied().collect(),
    };
    let running = [Running {
        id: "job-1".into(),
        kind: "bash".into(),
        label: "npm run dev".into(),
    }];
    let set = WorkingSet {
        view,
        tail: view.history.end(),
        staying: &FxHashSet::default(),
        disk,
        fetches: &Fetches::default(),
        running: &running,
    };
    set.message(&Text::default(), Tokens(budget)).unwrap()
}

fn function(name: &str, value: usize) -> String {
    format!("function {name}() {{\n  const level = measure({value})\n  return level\n}}\n\n")
}

fn functions(count: usize) -> String {
    (0..count)
        .map(|number| function(&format!("tide{number}"), number))
        .collect()
}

/// Reads `text` as `a.ts`, and changes one value in it.
fn edited(text: &str, old: &str, new: &str) -> Chat {
    let mut chat = Chat::new(200_000);
    chat.ask("Change one value.");
    chat.step(read("a.ts"), text);
    chat.step(edit("a.ts", old, new), "Edited.");
    chat
}

#[test]
fn a_whole_working_set() {
    let chat = bug_fix();
    let before = chat
        .history()
        .invocations(NodeId::FIRST..chat.history().end())
        .nth(1)
        .unwrap()
        .output();
    let set = working_set(
        &chat,
        &disk(&[("src/net.ts", &before.replace("65536", "65535"))]),
        &[],
        5000,
    );
    assert_eq!(set.stamp.whole_files, ["/p/src/net.ts"]);
    insta::assert_snapshot!(set.text);
}

#[test]
fn a_file_that_an_excluded_turn_changed_is_not_shown_in_either_state() {
    let mut chat = bug_fix();
    chat.ask("Try another name.");
    chat.step(edit("src/net.ts", "parsePort", "deadEnd"), "Edited.");
    chat.close("Renamed.");
    let set = working_set(&chat, &Disk::default(), &[2], 5000);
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
fn over_budget_the_whole_declaration_that_was_edited_stays() {
    let text = functions(400);
    let chat = edited(&text, "measure(250)", "measure(9000)");
    let set = working_set(
        &chat,
        &disk(&[("a.ts", &text.replace("(250)", "(9000)"))]),
        &[],
        100,
    );
    assert!(
        set.text.contains(&function("tide250", 9000)),
        "{}",
        set.text
    );
    assert_eq!(
        set.text.matches("function ").count(),
        set.text.matches("\n}\n").count()
    );
    assert!(set.stamp.whole_files.is_empty() && Tokens::count(&set.text) < Tokens(250));
}

#[test]
fn a_declaration_that_differs_on_disk_is_left_out_in_either_state() {
    let chat = edited(&functions(3), "measure(0)", "measure(70)");
    let on_disk = functions(3)
        .replace("(0)", "(70)")
        .replace("(1)", "(unseen)");
    let set = working_set(&chat, &disk(&[("a.ts", &on_disk)]), &[], 5000);
    assert!(
        set.text.contains(&function("tide0", 70))
            && set.text.contains("⋮ from line 11\nfunction tide2"),
        "{}",
        set.text
    );
    assert!(
        !set.text.contains("tide1")
            && !set.text.contains("unseen")
            && set.text.contains("has changed since")
    );
    assert!(set.stamp.whole_files.is_empty());
}

#[test]
fn a_file_that_is_gone_is_left_out_and_one_out_of_reach_is_called_unchecked() {
    let mut chat = edited(&functions(3), "measure(0)", "measure(70)");
    chat.step(read("b.ts"), &function("other", 1));
    let mut found = disk(&[("b.ts", &function("other", 1))]);
    found.0.insert("/p/a.ts".into(), OnDisk::Missing);
    assert!(!working_set(&chat, &found, &[], 5000).text.contains("a.ts"));

    found.0.insert("/p/b.ts".into(), OnDisk::Missing);
    let elsewhere = working_set(&chat, &found, &[], 5000);
    assert!(
        elsewhere
            .text
            .contains("not checked against the disk)\nfunction tide0")
            && elsewhere.stamp.whole_files.is_empty()
    );

    chat.step(bash("git checkout -- a.ts"), "");
    assert!(!working_set(&chat, &found, &[], 5000).text.contains("tide0"));
}

#[test]
fn lines_that_were_never_shown_stay_out_of_view() {
    let mut chat = Chat::new(200_000);
    chat.ask("Look at a.ts.");
    chat.step(bash("head -5 a.ts"), &function("tide0", 0));
    let set = working_set(&chat, &disk(&[("a.ts", &functions(3))]), &[], 5000);
    assert!(
        set.text.contains("tide0") && !set.text.contains("tide1"),
        "{}",
        set.text
    );
}

#[test]
fn a_declaration_with_a_credential_is_absent_rather_than_masked() {
    let text = format!(
        "{}const key = 'sk-{}'\n",
        function("tide", 1),
        "a1B2c3".repeat(5)
    );
    let chat = edited(&text, "measure(1)", "measure(2)");
    let set = working_set(
        &chat,
        &disk(&[("a.ts", &text.replace("(1)", "(2)"))]),
        &[],
        5000,
    );
    assert!(
        set.text.contains(&function("tide", 2)) && !set.text.contains("const key"),
        "{}",
        set.text
    );
    assert!(set.stamp.whole_files.is_empty());
}

#[test]
fn the_agents_own_work_comes_before_what_it_read_and_goes_when_the_task_does() {
    let mut chat = Chat::new(200_000);
    chat.ask("Write it.");
    chat.step(write("own.ts", &function("own", 1)), "Written.");
    chat.step(read("other.ts"), &functions(3));
    chat.close("Done.");
    let text = working_set(&chat, &Disk::default(), &[], 70).text;
    assert!(
        text.contains("function own") && !text.contains("tide0"),
        "{text}"
    );

    for name in ["a", "b", "c", "d"] {
        chat.turn(name, 1);
    }
    assert!(
        !working_set(&chat, &Disk::default(), &[], 50_000)
            .text
            .contains("function own")
    );
}

#[test]
fn a_method_added_after_a_ranged_read_stays_without_the_unseen_class() {
    let method =
        |name: &str| format!("    def {name}(self):\n        return self.level_of_{name}\n\n");
    let methods: String = (0..40)
        .map(|number| method(&format!("m{number}")))
        .collect();
    let mut chat = Chat::new(200_000);
    chat.ask("Add a method.");
    chat.step(
        bash("sed -n '62,67p' a.py"),
        &(method("m20") + &method("m21")),
    );
    chat.step(
        edit(
            "a.py",
            "    def m21(self):",
            &format!("{}    def m21(self):", method("peek")),
        ),
        "Edited.",
    );
    let on_disk = format!(
        "class Gauge:\n{}",
        methods.replace("    def m21", &format!("{}    def m21", method("peek")))
    );
    let text = working_set(&chat, &disk(&[("a.py", &on_disk)]), &[], 5000).text;
    assert!(
        text.contains(&method("peek"))
            && text.contains("(parts, as on disk)")
            && !text.contains("class Gauge"),
        "{text}"
    );
}

#[test]
fn any_difference_is_told() {
    let text = functions(2).replace("(0)", "(70)");
    let chat = edited(&functions(2), "measure(0)", "measure(70)");
    for changed in [
        text.replacen("  return level\n", "", 1),
        format!("{text}more()\n"),
        format!("// first\n{text}"),
    ] {
        assert!(
            working_set(&chat, &disk(&[("a.ts", &changed)]), &[], 5000)
                .text
                .contains("since you saw it"),
            "{changed}"
        );
    }
    assert!(
        !working_set(&chat, &disk(&[("a.ts", &text)]), &[], 5000)
            .text
            .contains("since you saw it")
    );
}
