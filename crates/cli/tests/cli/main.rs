//! The real binary, on logs that each test writes into a scratch home.

mod doctor;
mod input;
mod lookup;
mod measure;
mod replay;
mod support;
mod terminal;
