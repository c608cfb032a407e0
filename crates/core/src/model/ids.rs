//! The three ways to name a message. They are separate types because each counts something else.

use std::ops::Range;

use derive_more::{Display, From, Into};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// An event's number in the log. The model and the user see it as `#412`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Deserialize,
    Display,
    Eq,
    Hash,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    TS,
)]
#[display("#{_0}")]
pub struct Handle(pub u64);

/// A message's index among all that were ever logged.
#[derive(Clone, Copy, Debug, Default, Eq, From, Hash, Into, Ord, PartialEq, PartialOrd)]
pub struct NodeId(pub usize);

/// A message's index on the surface, which is what the model sees now.
#[derive(Clone, Copy, Debug, Default, Eq, From, Into, Ord, PartialEq, PartialOrd)]
pub struct Position(pub usize);

impl NodeId {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Position {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A half-open range of ids or positions. Unlike `Range`, it can be copied and iterated.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Span<T> {
    pub start: T,
    pub end: T,
}

impl<T> From<Range<T>> for Span<T> {
    fn from(Range { start, end }: Range<T>) -> Self {
        Self { start, end }
    }
}

impl<T: Copy + Ord + From<usize> + Into<usize>> Span<T> {
    pub fn only(one: T) -> Self {
        Self {
            start: one,
            end: T::from(one.into() + 1),
        }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone {
        (self.start.into()..self.end.into()).map(T::from)
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// The span must not be empty.
    pub fn last(self) -> T {
        T::from(self.end.into() - 1)
    }
}
