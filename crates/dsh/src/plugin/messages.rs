//! What the plugin tells the user about DSH and its own set-up. Only `Display` puts these into words.

use derive_more::Display;
use serde::Deserialize;
use ts_rs::TS;

#[derive(Clone, Debug, Deserialize, Display, PartialEq, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export)]
pub enum HostMessage {
    #[display(
        "Another compaction engine cannot be silenced, so Tideline leaves compaction to it. Remove the plugin that provides it."
    )]
    Ceded,
    #[display(
        "{name} competes with Tideline, which replaces it. Remove it with: dsh plugin --profile {profile} remove {name}"
    )]
    Rival { name: String, profile: String },
    #[display("Another plugin also offers {offer}. Tideline's is used; remove the other plugin.")]
    NameShared { offer: Offer },
    #[display(
        "Another plugin holds {offer}, so Tideline's is not available. Remove that plugin. ({cause})"
    )]
    NameTaken { offer: Offer, cause: String },
    #[display("Tideline ignores a setting: {key} is {value}, but must be {allowed}.")]
    SettingIgnored {
        key: String,
        value: String,
        allowed: String,
    },
    #[display(
        "Tideline does not use stored marks and pins, because the storage did not open: {cause}"
    )]
    StorageClosed { cause: String },
    #[display("Tideline cannot read {path}. It is left as it is, and its marks are not used.")]
    FileUnreadable { path: String },
    #[display("The stored record {key} is left as it is and not used: {cause}.")]
    RecordUnreadable { key: String, cause: String },
    #[display(
        "The full text of a large result could not be stored, so recall has only what DSH logged of it: {cause}"
    )]
    OutputNotStored { cause: String },
    #[display("Tideline could not clear away the full texts of deleted conversations: {cause}")]
    OutputsNotSwept { cause: String },
    #[display("Nothing was changed, because it could not be saved: {cause}")]
    NotSaved { cause: String },
    #[display("The compaction was not finished: the history changed meanwhile.")]
    HistoryChanged,
    #[display("The conversation is closed.")]
    Closed,
    #[display(
        "(not quoted, since DSH uploads this answer: use the panel's search, or tideline recall {handle} --lines {line})"
    )]
    LineKeptLocal { handle: u64, line: usize },
    #[display("Tideline is not compacting here, and this preset has no other engine.")]
    NoEngine,
    #[display("Compacted by the other engine.")]
    CompactedByOtherEngine,
    #[display("Nothing to compact yet.")]
    NothingForOtherEngine,
    #[display(
        "Tideline has stopped for this conversation, and DSH's own compaction is in charge: {cause}"
    )]
    Stopped { cause: String },
    #[display("Tideline cannot serve session {session}: {cause}")]
    CannotServe { session: String, cause: String },
    #[display("Tideline, session {session}: {warning}")]
    InSession { session: String, warning: String },
    #[display("The arguments nest too deep.")]
    ArgumentsTooDeep,
    #[display("There is no such conversation.")]
    NoSuchConversation,
    #[display("This ticket is in use.")]
    TicketInUse,
    #[display("A request may have at most {most} bytes.")]
    RequestTooLarge { most: usize },
    #[display("The request is not JSON.")]
    RequestNotJson,
    #[display("{key} must be a string of 1 to {most} characters.")]
    BadId { key: String, most: usize },
    #[display("Usage: /{command} {hint}")]
    Usage { command: String, hint: String },
    #[display("Not a valid request: {cause}.")]
    BadRequest { cause: String },
}

/// A name that we register.
#[derive(Clone, Debug, Deserialize, Display, PartialEq, TS)]
#[serde(rename_all = "camelCase")]
pub enum Offer {
    #[display("the tool {_0}")]
    Tool(String),
    #[display("the command /{_0}")]
    Command(String),
}
