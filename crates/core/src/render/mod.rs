//! Every word that the model reads: data goes in, text comes out, and nothing reads it back.

pub(crate) mod checkpoint;
pub(crate) mod digest;
pub(crate) mod frame;
mod language;
pub(crate) mod prompts;
pub(crate) mod results;
mod text;
pub(crate) mod work;
pub(crate) mod working_set;

pub use digest::call_title;
pub use language::Language;
pub(crate) use text::{Stamped, Text};
pub use work::Running;
pub use working_set::{Disk, OnDisk};
