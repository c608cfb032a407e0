use super::frame;
use crate::model::{Entry, Handle, Kind, Sources, Stamp};

/// A text in the writing, which keeps track of where its parts came from.
#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    entries: Vec<Entry>,
    markers: Vec<(usize, usize)>,
    sources: Sources,
}

/// A finished text of ours.
#[derive(Clone, Debug)]
pub struct Stamped {
    pub text: String,
    pub stamp: Stamp,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn push(&mut self, words: &str) {
        self.text.push_str(words);
    }

    /// Adds words that tell of the original with this handle.
    pub fn push_about(&mut self, handle: Handle, words: &str) {
        let start = self.text.len();
        self.push(words);
        let leading = words.len() - words.trim_start().len();
        self.entries.push(Entry(
            handle,
            start + leading,
            start + leading + words.trim().len(),
        ));
    }

    /// Adds a line that stands for text which is left out.
    pub fn push_marker(&mut self, line: &str) {
        self.markers
            .push((self.text.len(), self.text.len() + line.len()));
        self.text.extend([line, "\n"]);
    }

    pub fn add_sources(&mut self, sources: &Sources) {
        self.sources.add(sources);
    }

    pub fn append(&mut self, other: &Self) {
        let offset = self.text.len();
        self.text.push_str(&other.text);
        self.entries.extend(
            other
                .entries
                .iter()
                .map(|&Entry(handle, from, to)| Entry(handle, offset + from, offset + to)),
        );
        self.markers.extend(
            other
                .markers
                .iter()
                .map(|(from, to)| (offset + from, offset + to)),
        );
        self.sources.add(&other.sources);
    }

    /// Ends the text with exactly one line end.
    pub fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches('\n').len());
        self.push("\n");
    }

    /// The message: this text between the tags that are named `tag`.
    pub fn finish(&self, tag: &str, kind: Kind) -> Stamped {
        let mut whole = Self::from(frame::opening_tag(tag));
        whole.append(self);
        whole.text.truncate(whole.text.trim_end().len());
        whole.push(&frame::closing_tag(tag));
        Stamped {
            text: whole.text,
            stamp: Stamp {
                entries: whole.entries,
                markers: whole.markers,
                ..Stamp::new(kind, whole.sources)
            },
        }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_follow_their_words_into_the_finished_message() {
        let mut lines = Text::from("潮\n".to_owned());
        lines.push_about(Handle(7), "\n#7 said: 汐\n");
        let mut body = Text::from("Log.\n".to_owned());
        body.append(&lines);
        let Stamped { text, stamp } = body.finish("digest", Kind::Digest);
        let [Entry(Handle(7), from, to)] = stamp.entries[..] else {
            panic!("{stamp:?}")
        };
        assert_eq!(&text[from..to], "#7 said: 汐");
    }
}
