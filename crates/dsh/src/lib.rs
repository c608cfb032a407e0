//! All that Tideline knows of DeepSeek Harness (DSH). A second host would need only a crate like this one.
//!
//! | Module | Job |
//! |---|---|
//! | [`log`] | Session logs, formats 0 to 4, and the stamps in them |
//! | [`tools`] | The names, arguments and wordings of DSH's tools |
//! | [`home`] | What we keep in a DSH home: records and full texts |
//! | [`stock`] | DSH's own compaction policy, and the plugins that Tideline replaces |
//! | [`plugin`] | What the plugin's TypeScript exchanges with the engine |

pub mod home;
pub mod log;
pub mod plugin;
pub mod stock;
pub mod tools;

/// The package's name, under which DSH files our messages.
pub const PLUGIN: &str = "dsh-tideline";
