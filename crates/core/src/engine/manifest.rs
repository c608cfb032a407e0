//! What a host registers before any conversation exists.

use serde::Serialize;
use ts_rs::TS;

use super::command::{CommandSpec, commands};
use crate::config::{SettingInfo, catalog};
use crate::log::EVENT_TYPES;
use crate::lookup::{self, ToolSpec};

/// The plugins that Tideline replaces. They compete with it while they are installed.
pub const RIVALS: [&str; 3] = [
    "dsh-context-compactor",
    "dsh-context-compaction-optimizer",
    "dsh-context-guard",
];

/// The names and texts that the engine offers.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Manifest {
    /// The release that this core belongs to.
    pub version: &'static str,
    /// The events to pass on.
    pub event_types: Vec<&'static str>,
    /// The model's tools.
    pub tools: Vec<ToolSpec>,
    /// The tools, in lower case, to ask about before they run.
    pub guarded_tools: Vec<&'static str>,
    /// The user's commands.
    pub commands: Vec<CommandSpec>,
    /// The settings.
    pub settings: Vec<SettingInfo>,
    /// See [`RIVALS`].
    pub rivals: Vec<&'static str>,
}

/// The manifest.
pub fn manifest() -> Manifest {
    Manifest {
        version: env!("CARGO_PKG_VERSION"),
        event_types: EVENT_TYPES.into(),
        tools: lookup::tools().into(),
        guarded_tools: crate::tools::writing_tools(),
        commands: commands(),
        settings: catalog(),
        rivals: RIVALS.into(),
    }
}
