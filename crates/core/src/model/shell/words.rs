//! Splits a command line far enough to see which programs it runs. It evaluates nothing.

/// A program with its arguments.
#[derive(Debug, Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// The file that takes its standard output.
    pub output: Option<String>,
    /// Whether it reads the previous program's output.
    pub piped: bool,
    /// How many subshells it is in.
    pub depth: usize,
    /// How many of them it shares with the previous program.
    pub shared_depth: usize,
}

#[derive(Default)]
struct Splitter {
    done: Vec<Simple>,
    current: Simple,
    word: String,
    next_word: Target,
    heredoc_end: Option<String>,
    depth: usize,
    /// The least depth since the last program.
    least_depth: usize,
}

#[derive(Clone, Copy, Default)]
enum Target {
    #[default]
    Argument,
    Output,
    Heredoc,
    Ignored,
}

pub fn split(command: &str) -> Vec<Simple> {
    let mut splitter = Splitter::default();
    let mut chars = command.chars();
    while let Some(c) = chars.next() {
        let doubled = chars.as_str().starts_with(c);
        match c {
            '\'' | '"' => {
                while let Some(inner) = chars.next().filter(|&inner| inner != c) {
                    let escapes_quote =
                        c == '"' && inner == '\\' && chars.as_str().starts_with('"');
                    splitter.word.extend(if escapes_quote {
                        chars.next()
                    } else {
                        Some(inner)
                    });
                }
            }
            // Before anything else, a backslash is part of a Windows path.
            '\\' if chars.as_str().starts_with([' ', '\n', '"', '\'', ';', '|']) => {
                splitter
                    .word
                    .extend(chars.next().filter(|&escaped| escaped != '\n'));
            }
            '#' if splitter.word.is_empty() => {
                chars = chars.as_str().trim_start_matches(|c| c != '\n').chars()
            }
            '>' | '<' => {
                let is_other_stream = splitter.word == "2" || chars.as_str().starts_with('&');
                splitter.word.retain(|_| !is_other_stream);
                splitter.end_word();
                chars = chars.as_str().trim_start_matches([c, '&', '-']).chars();
                splitter.next_word = match c {
                    '>' if !is_other_stream => Target::Output,
                    '<' if doubled => Target::Heredoc,
                    _ => Target::Ignored,
                };
            }
            '|' | '&' | ';' | '\n' | '(' | ')' => {
                splitter.end_program();
                match c {
                    '(' => splitter.depth += 1,
                    ')' => splitter.depth = splitter.depth.saturating_sub(1),
                    _ => {}
                }
                splitter.least_depth = splitter.least_depth.min(splitter.depth);
                splitter.current.piped |= c == '|' && !doubled;
                if doubled && c == '|' {
                    chars.next();
                }
                if let Some(end) = splitter.heredoc_end.take_if(|_| c == '\n') {
                    let body = chars
                        .as_str()
                        .split_inclusive('\n')
                        .take_while(|line| line.trim() != end);
                    let after = &chars.as_str()[body.map(str::len).sum()..];
                    chars = after.trim_start_matches(|c| c != '\n').chars();
                }
            }
            _ if c.is_whitespace() => splitter.end_word(),
            _ => splitter.word.push(c),
        }
    }
    splitter.end_program();
    splitter.done
}

impl Splitter {
    fn end_word(&mut self) {
        if self.word.is_empty() {
            return;
        }
        let word = std::mem::take(&mut self.word);
        match std::mem::take(&mut self.next_word) {
            Target::Argument if self.current.words.is_empty() && is_prefix(&word) => {}
            Target::Argument => self.current.words.push(word),
            Target::Output => self.current.output = Some(word),
            Target::Heredoc => self.heredoc_end = Some(word),
            Target::Ignored => {}
        }
    }

    fn end_program(&mut self) {
        self.end_word();
        if !self.current.words.is_empty() {
            self.current.depth = self.depth;
            self.current.shared_depth = std::mem::replace(&mut self.least_depth, self.depth);
            self.done.push(std::mem::take(&mut self.current));
        }
    }
}

/// A word that stands before the program's name.
fn is_prefix(word: &str) -> bool {
    word.contains('=') || matches!(word, "sudo" | "env" | "time" | "do" | "then" | "else" | "{")
}
