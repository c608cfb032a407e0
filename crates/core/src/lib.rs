//! Every decision of the Tideline context engine, and every word that the model reads.
//!
//! The crate does no I/O, reads no clock and starts no task, so the same input always gives the same output. An
//! [`engine::Engine`] is fed a session's log, is told when a step is about to start, and answers with effects for the
//! host to perform.
//!
//! | Layer | Modules |
//! |---|---|
//! | Vocabulary | [`text`], [`tokens`], [`config`], [`failure`], [`secrets`], [`page`], [`search`], [`preview`] |
//! | The conversation | [`log`], [`tools`], [`history`], [`marks`], [`cost`], [`scene`] |
//! | What the model reads | [`digest`], [`checkpoint`], [`lookup`], the working set |
//! | What to write | [`plan`], [`summary`] |
//! | The driver | [`engine`], [`report`], [`replay`] |

pub mod checkpoint;
pub mod config;
pub mod cost;
pub mod digest;
pub mod engine;
pub mod failure;
mod frame;
pub mod history;
pub mod language;
pub mod log;
pub mod lookup;
pub mod marks;
pub mod plan;
pub mod replay;
pub mod report;
pub mod scene;
pub mod summary;
pub mod tools;
mod working_set;

pub use tideline_text::{cut as text, names, page, preview, search, secrets, tokens};
