//! What the user has set, what that allows for one model, and what to do about it.

pub(crate) mod budgets;
pub(crate) mod ladder;
mod limits;
mod settings;

pub use limits::Limits;
pub use settings::{
    DigestFormat, ExclusionMode, Policy, PreviewMode, SettingError, SettingInfo, SettingKind,
    Settings, UnmarkedPolicy, catalog,
};
