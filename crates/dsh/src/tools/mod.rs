//! DSH's own tools and the usual names for their likes: what a call does, and what its result says.

mod calls;
mod results;
mod user_words;

pub use calls::call;
pub(crate) use calls::writing_tools;
pub(crate) use results::{job_in_notice, read_result, summary_in_checkpoint};
pub(crate) use user_words::{goal_in_round, user_words};
