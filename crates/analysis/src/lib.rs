//! What is worked out from a conversation for people to read: its account, the leak audit, replays, and what the views
//! show. Nothing here changes a request. Sizes are as the provider counts them.

mod audit;
mod baseline;
mod comparison;
mod largest;
mod ledger;
mod means;
mod overview;
mod replay;
mod report;
mod turns;

pub use audit::{Audit, AuditedCompaction, Discarded, Leak, Totals, audit, find_leaks, may_leak};
pub use baseline::{Baseline, Bill};
pub use comparison::{Comparison, Course, compare};
pub use largest::{Item, largest};
pub use ledger::{Spend, saving};
pub use means::Means;
pub use overview::{Overview, Presence, overview, presence, title};
pub use replay::replay;
pub use report::{Activity, Fill, FillKind, Gauge, PinRow, Point, Report, gauge, pins, report};
pub use turns::{TurnList, TurnRow, TurnState, TurnSteps, turn_list, turn_steps};
