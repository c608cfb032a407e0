use tideline_text::page::line_count;

use super::{History, Node};
use crate::model::{Action, Call, FullText, Handle, NodeId, Span, Status};

/// A call seen together with its result.
#[derive(Clone, Copy, Debug)]
pub struct ToolInvocation<'a> {
    pub call: &'a Call,
    /// The reply that made it.
    pub reply: &'a Node,
    /// Its result; for a program's call, the program's.
    pub result: Option<&'a Node>,
    /// Whether the tool reported an error.
    pub errored: bool,
    /// Whether a program made it.
    pub is_nested: bool,
    /// The result, if the model was shown it as this call's output.
    pub(super) shown: Option<&'a Node>,
    /// For a call that a program made.
    nested_status: Option<&'a Status>,
}

impl<'a> ToolInvocation<'a> {
    pub fn action(&self) -> &'a Action {
        &self.call.action
    }

    /// The result's handle, or else the reply's.
    pub fn handle(&self) -> Handle {
        self.result.unwrap_or(self.reply).handle
    }

    /// The output as it was logged, without the host's framing. Empty for a program's call.
    pub fn output(&self) -> &'a str {
        self.shown.map_or("", Node::body)
    }

    /// How many lines the output had before the host cut any.
    pub fn output_lines(&self) -> usize {
        match self.shown.and_then(|node| node.full_text.as_ref()) {
            Some(FullText::Stored { lines, .. }) => *lines,
            Some(FullText::Logged(text)) => line_count(text),
            None => line_count(self.output().trim()),
        }
    }

    /// The same call with its output left out.
    pub fn without_output(self) -> Self {
        Self {
            shown: None,
            ..self
        }
    }

    pub fn status(&self) -> Status {
        let stated = self
            .shown
            .and_then(Node::result)
            .map(|result| &result.status);
        match stated.or(self.nested_status) {
            Some(status) => status.clone(),
            None if self.result.is_none() => Status::Unanswered,
            None if self.errored => Status::Error,
            None => Status::Done,
        }
    }

    /// Whether the model was shown all of the output.
    pub fn was_shown_whole(&self) -> bool {
        self.shown.is_some_and(|node| !node.was_previewed)
    }

    /// Whether it ran and reported no error.
    pub fn worked(&self) -> bool {
        self.result.is_some() && !self.errored
    }
}

impl History {
    fn invocation<'a>(&'a self, reply: &'a Node, index: usize) -> ToolInvocation<'a> {
        let result = reply.results[index].map(|id| &self[id]);
        ToolInvocation {
            call: &reply.calls()[index],
            reply,
            result,
            errored: result
                .and_then(Node::result)
                .is_some_and(|result| result.errored),
            is_nested: false,
            shown: result,
            nested_status: None,
        }
    }

    /// The invocation that a result, or a preview of it, belongs to.
    pub fn invocation_of(&self, result: &Node) -> Option<ToolInvocation<'_>> {
        result
            .answers
            .map(|(reply, index)| self.invocation(&self[reply], index))
    }

    /// What the replies in a span did, each program followed by the calls that it made.
    pub fn invocations(
        &self,
        span: impl Into<Span<NodeId>>,
    ) -> impl DoubleEndedIterator<Item = ToolInvocation<'_>> {
        let direct = move |reply| {
            (0..Node::calls(reply).len()).map(move |index| self.invocation(reply, index))
        };
        self.nodes(span).flat_map(direct).flat_map(|outer| {
            let nested = outer.result.map_or(&[][..], |result| &result.nested);
            let inner = nested.iter().map(move |inner| ToolInvocation {
                call: &inner.call,
                errored: inner.errored,
                is_nested: true,
                nested_status: Some(&inner.status),
                ..outer.without_output()
            });
            std::iter::once(outer).chain(inner)
        })
    }
}
