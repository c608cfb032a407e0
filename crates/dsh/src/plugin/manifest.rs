//! What the plugin registers before any conversation exists.

use serde::Serialize;
use serde_json::Value;
use tideline_core::lookup::{self, ToolSpec};
use tideline_core::policy::{SettingError, SettingInfo, Settings, catalog};
use ts_rs::TS;

use super::slash::{COMMANDS, CommandSpec};
use crate::log::EVENT_TYPES;
use crate::stock::RIVALS;
use crate::tools::writing_tools;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Manifest {
    /// The release that this core belongs to.
    pub version: &'static str,
    /// The events to pass on.
    pub event_types: Vec<&'static str>,
    pub tools: Vec<ToolSpec>,
    /// The tools, in lower case, to ask about before they run.
    pub guarded_tools: Vec<&'static str>,
    pub commands: Vec<CommandSpec>,
    pub settings: Vec<SettingInfo>,
    pub rivals: Vec<&'static str>,
}

pub fn manifest() -> Manifest {
    Manifest {
        version: env!("CARGO_PKG_VERSION"),
        event_types: EVENT_TYPES.into(),
        tools: lookup::tools().into(),
        guarded_tools: writing_tools(),
        commands: COMMANDS.into(),
        settings: catalog(),
        rivals: RIVALS.into(),
    }
}

/// The keys of these settings that are refused.
pub fn check_settings(settings: &Value) -> Vec<SettingError> {
    Settings::parse_lenient(settings).1
}
