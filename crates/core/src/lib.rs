//! Every decision of the Tideline context engine, and every word that the model reads.
//!
//! The crate does no I/O, reads no clock and knows no host, so the same input always gives the same output. A
//! [`session::Engine`] is fed a conversation's log, is told when a step is about to start, and answers with effects.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | [`model`] | Ids and units, messages, tool calls, history, and where each text came from |
//! | [`provider`] | The cache, prices, learned limits and causes of failure |
//! | [`follower`] | The one reader of the log |
//! | [`marks`] | Marks, pins and the exclusion rule |
//! | [`policy`] | Settings, budgets and the ladder |
//! | [`render`] | Digests, checkpoints, the working set and prompts |
//! | [`lookup`] | `search_history` and `recall` |
//! | [`plan`] | What to write |
//! | [`session`] | The state machine |

pub mod follower;
pub mod lookup;
pub mod marks;
pub mod model;
pub mod plan;
pub mod policy;
pub mod provider;
pub mod render;
pub mod session;
#[cfg(test)]
mod testing;
