//! What a conversation is made of.

mod event;
mod history;
mod ids;
mod message;
pub mod path;
mod receipt;
mod shell;
mod sources;
mod stamp;
mod tool;
mod units;

pub use event::{Body, Event, Failure, FailureClass, Header, Model, SessionInfo, Usage};
pub use history::{Counting, FileText, History, HistoryError, Node, ToolInvocation, Turn, Unit};
pub use ids::{Handle, NodeId, Position, Span};
pub use message::{Image, Lifetime, Message, Reply, Role, UserWords};
pub use receipt::{CallFault, Method, Receipt, SkipReason, SkippedMark, Trigger};
pub use shell::{Print, Shell};
pub use sources::{Origin, Sources, Turns};
pub use stamp::{Entry, FullText, Kind, Notes, PinKey, Stamp};
pub use tool::{
    Action, Call, FileChange, NestedCall, RECALL_TOOL, SEARCH_TOOL, Status, TaskLink, Todo,
    ToolResult,
};
pub use units::{ProviderTokens, Tokens};
