//! Work outside the conversation's folder repeats one long path on every line. A digest says it once.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

const STAND_IN: &str = "$DIR";
/// The characters that the explaining line must earn back.
const LEAST_SAVING: usize = 60;

/// The entries with their most wasteful folder named once, where that makes them shorter.
pub(super) fn abbreviated(entries: &str) -> Cow<'_, str> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)[ `="']((?:[A-Z]:)?(?:/[\w.@+-]+){2,})"#).expect("valid")
    });
    // The assistant's own words stay as they are.
    let is_call =
        |line: &&str| line.starts_with('#') && line.contains(" → ") && !line.contains(" said: ");
    let paths = |line| PATH.captures_iter(line).filter_map(|found| found.get(1));
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    for path in entries
        .lines()
        .filter(is_call)
        .flat_map(paths)
        .map(|found| found.as_str())
    {
        let is_folder = !crate::tools::path::file_name(path).contains('.');
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .chain(is_folder.then_some(path.len()));
        ends.for_each(|end| *uses.entry(&path[..end]).or_default() += 1);
    }
    let saving =
        |(folder, uses): &(&str, usize)| (uses - 1) * folder.len().saturating_sub(STAND_IN.len());
    let best = uses
        .into_iter()
        .max_by_key(|entry| (saving(entry), entry.0));
    let Some((folder, _)) =
        best.filter(|best| saving(best) >= LEAST_SAVING && !entries.contains(STAND_IN))
    else {
        return Cow::Borrowed(entries);
    };
    let mut shorter = format!("{STAND_IN} is {folder}\n");
    for line in entries.split_inclusive('\n') {
        let mut done = 0;
        for path in paths(line).filter(|_| is_call(&line)) {
            if path
                .as_str()
                .strip_prefix(folder)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                shorter.extend([&line[done..path.start()], STAND_IN]);
                done = path.start() + folder.len();
            }
        }
        shorter += &line[done..];
    }
    Cow::Owned(shorter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_folder_is_named_once() {
        let folder = "/home/someone/projects/a-long-name";
        let lines = |at: &str| {
            format!(
                "#1 read {at}/a.rs → ok\n#2 read {at}/b/c.rs → ok\n#3 bash `cd {at}/b` → ok\n#4 bash `cd {at}` → ok\n"
            )
        };
        let rest = format!("#5 You said: see {folder}/a.rs\n#6 read {folder}-two/a.rs → ok\n");
        assert_eq!(
            abbreviated(&(lines(folder) + &rest)),
            format!("$DIR is {folder}\n{}{rest}", lines("$DIR"))
        );
    }
}
