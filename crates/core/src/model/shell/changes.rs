//! The files that the usual commands change. Any other program may change files too, unknown to us.

use super::words::Simple;
use super::{files, has_verb, is_file, option_letters, program};
use crate::model::path::file_name;

/// Paths as the command gives them.
#[derive(Debug, Default)]
pub(super) struct Changes {
    pub written: Vec<String>,
    pub removed: Vec<String>,
}

impl Changes {
    pub fn add(&mut self, simple: &Simple) {
        let mut operands: Vec<&str> = files(simple).collect();
        let mut verb = program(simple);
        if verb == "git" && !operands.is_empty() {
            verb = operands.remove(0).to_owned();
        }
        let has = |word: &str| simple.words.iter().any(|own| own == word);
        let owned = |files: &[&str]| {
            files
                .iter()
                .map(|&file| file.to_owned())
                .collect::<Vec<_>>()
        };
        match verb.as_str() {
            _ if has("--dry-run") || program(simple) == "git" && has("-n") => {}
            "rm" | "remove-item" if !has("--cached") => self.removed.extend(owned(&operands)),
            "cp" | "mv" => {
                let Some(target) = simple
                    .words
                    .last()
                    .filter(|word| is_file(word) || word.ends_with(['.', '/']))
                else {
                    return;
                };
                operands.pop_if(|last| last == target);
                if operands.len() > 1 || target.ends_with(['.', '/']) {
                    self.written.extend(
                        operands
                            .iter()
                            .map(|file| format!("{target}/{}", file_name(file))),
                    );
                } else {
                    self.written.push(target.clone());
                }
                if verb == "mv" {
                    self.removed.extend(owned(&operands));
                }
            }
            "tee" | "touch" | "out-file" => self.written.extend(owned(&operands)),
            "restore" if has_verb(simple, "git", &["restore"]) && !has("--staged") => {
                self.written.extend(owned(&operands))
            }
            "checkout" => {
                let paths = simple.words.iter().skip_while(|word| *word != "--");
                self.written
                    .extend(paths.filter(|word| is_file(word)).cloned());
            }
            "sed" | "perl" if edits_in_place(simple) => self.written.extend(owned(&operands)),
            _ => {}
        }
    }
}

/// Whether it only changes files, and prints nothing of note.
pub(super) fn is_silent(simple: &Simple) -> bool {
    let name = program(simple);
    matches!(
        name.as_str(),
        "rm" | "mv" | "cp" | "tee" | "touch" | "remove-item" | "out-file"
    ) || matches!(name.as_str(), "sed" | "perl") && edits_in_place(simple)
}

fn edits_in_place(simple: &Simple) -> bool {
    let has_short_option = simple.words.iter().all(|word| !word.starts_with("-M"))
        && option_letters(simple).any(|letter| letter == 'i');
    has_short_option
        || simple
            .words
            .iter()
            .any(|word| word.starts_with("--in-place"))
}

#[cfg(test)]
mod tests {
    use crate::model::Shell;

    #[test]
    fn each_command_names_what_it_writes_and_what_it_removes() {
        let cases: [(&str, &[&str], &[&str]); 12] = [
            (
                "(cd x && touch a.ts); (cd y && touch b.ts)",
                &["x/a.ts", "y/b.ts"],
                &[],
            ),
            ("git rm -n a.ts", &[], &[]),
            (
                "(cd sub && touch a.ts); touch b.ts",
                &["sub/a.ts", "b.ts"],
                &[],
            ),
            ("cp a.ts b.ts", &["b.ts"], &[]),
            ("cp a.ts b.ts lib/", &["lib/a.ts", "lib/b.ts"], &[]),
            ("git mv a.ts b.ts", &["a.ts", "b.ts"], &["a.ts"]),
            ("rm -f a.ts", &["a.ts"], &["a.ts"]),
            ("git rm --cached a.ts", &[], &[]),
            ("git checkout -- a.ts", &["a.ts"], &[]),
            ("git checkout main", &[], &[]),
            ("sed -Ei -e 's/x/y/' -e 's/y/z/' a.ts", &["a.ts"], &[]),
            ("perl -pi -e 's/x.*/y/' a.ts", &["a.ts"], &[]),
        ];
        for (command, changed, removed) in cases {
            let shell = Shell::read(command.into(), "");
            assert!(
                shell.files_changed == changed && shell.files_removed == removed,
                "{shell:?}"
            );
        }
    }
}
