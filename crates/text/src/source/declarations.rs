//! Lines that declare something, in the words of the common languages.

use std::sync::LazyLock;

use regex::Regex;

use super::indent;

/// A longer line is data or minified code.
const MOST_BYTES: usize = 400;
const MODIFIERS: &str = r"(?:(?:export|default|pub(?:\([a-z ]+\))?|public|private|protected|internal|static|async|abstract|final|unsafe|declare|override|get|set) )*";
/// These are followed by brackets and a body too.
const STATEMENTS: [&str; 11] = [
    "if", "else", "for", "foreach", "while", "switch", "catch", "return", "await", "new", "using",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Declaration<'a> {
    /// The line, without its indentation and the opening of its body.
    pub signature: &'a str,
    pub name: &'a str,
    pub indent: usize,
}

/// What `line` declares: a type, a function, a method, a constant of the file, or a test.
pub fn declaration(line: &str) -> Option<Declaration<'_>> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let kinds = r"fn|func(?: \([^)]*\))?|function\*?|fun|def|class|struct|enum|trait|interface|type|impl|mod|namespace";
        let name = "([A-Za-z_$][0-9A-Za-z_$]*)";
        let patterns = [
            format!(
                r"^{MODIFIERS}(?:{kinds}) {name} ?(?:[(<{{:=;\[]|extends |implements |struct|interface|for |$)"
            ),
            format!(
                r"^{MODIFIERS}(?:[0-9A-Za-z_<>\[\]?*&]+ )?{name}\((?:[^;]*\)(?:: [^=;]+)? \{{)$"
            ),
            r#"^(?:describe|it|test)\(['"`]([^'"`]+)"#.to_owned(),
            format!(r"^{MODIFIERS}(?:const|let|var|static) {name} ?[:=]"),
        ];
        patterns.map(|pattern| Regex::new(&pattern).expect("valid"))
    });
    let [anywhere @ .., constant] = &*PATTERNS;
    let (indent, line) = (indent(line), line.trim());
    if line.len() > MOST_BYTES {
        return None;
    }
    let mut patterns = anywhere.iter().chain((indent == 0).then_some(constant));
    let name = patterns
        .find(|pattern| pattern.is_match(line))?
        .captures(line)?
        .get(1)?
        .as_str();
    let first_word = line.split([' ', '(']).next().unwrap_or_default();
    if STATEMENTS.contains(&first_word) {
        return None;
    }
    let signature = line
        .trim_end_matches("() => {")
        .trim_end_matches("async ")
        .trim_end_matches(['{', ' ', ',']);
    Some(Declaration {
        signature,
        name,
        indent,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_found_in_many_languages() {
        for (line, name) in [
            ("export async function parseConfig(a) {", "parseConfig"),
            ("  private async loadAll(): Promise<void> {", "loadAll"),
            ("    def rise(self):", "rise"),
            ("func (s *Store) Save(key string) error {", "Save"),
            ("pub(crate) struct Tide<'a> {", "Tide"),
            ("  public List<Port> findAll(int page) {", "findAll"),
            ("export const MAX_PORT = 65535", "MAX_PORT"),
            ("  it('refuses port 0', () => {", "refuses port 0"),
        ] {
            assert_eq!(
                declaration(line).map(|found| found.name),
                Some(name),
                "{line}"
            );
        }
    }

    #[test]
    fn uses_and_sentences_declare_nothing() {
        for line in [
            "  const x = parseConfig(a)",
            "  if(loadAll()) {",
            "  } else if (a) {",
            "type the name and press Enter",
            "  run(a);",
        ] {
            assert_eq!(declaration(line), None, "{line}");
        }
    }
}
