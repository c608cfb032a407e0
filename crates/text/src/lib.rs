//! Work on plain text. Nothing here knows of a conversation.
//!
//! | Module | Job |
//! |---|---|
//! | [`cut`] | Cuts that never split a character |
//! | [`tokens`] | Token counts |
//! | [`secrets`] | Masking credentials |
//! | [`names`] | Identifiers and file names |
//! | [`source`] | Declarations and blocks of code |
//! | [`page`] | Exact paging |
//! | [`search`] | Ranked search |
//! | [`preview`] | Short stand-ins for large output |

pub mod cut;
pub mod names;
pub mod page;
pub mod preview;
pub mod search;
pub mod secrets;
pub mod source;
pub mod tokens;
