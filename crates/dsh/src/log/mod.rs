//! DSH's session logs, as the core's events. The plugin and the CLI share this decoder.

mod decoder;
mod figures;
mod preamble;
mod stamp_1;
#[cfg(test)]
mod tests;
mod wire;

pub use decoder::{DecodeError, Decoder, Depth};
pub use figures::HostFailure;
pub(crate) use figures::{output_tokens, usage};
pub use preamble::{Preamble, PreambleError};
pub use wire::{EVENT_TYPES, from_js};
