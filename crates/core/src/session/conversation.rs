use crate::follower::Follower;
use crate::marks::Records;
use crate::model::{Counting, SessionInfo};
use crate::plan::NextRequest;
use crate::policy::{Policy, Settings};
use crate::provider::Route;
use crate::render::Running;

/// All that is known of a conversation. It can be rebuilt from the log, the settings and the stored records.
#[derive(Debug, Default)]
pub struct Conversation {
    pub log: Follower,
    pub settings: Settings,
    pub records: Records,
    /// Where the next request goes, if the host has said.
    pub route: Option<Route>,
    pub running: Vec<Running>,
}

impl Conversation {
    pub fn new(info: SessionInfo, counting: Counting) -> Self {
        Self {
            log: Follower::new(info, counting),
            ..Self::default()
        }
    }

    /// The settings for the model of the next request.
    pub fn policy(&self) -> Policy {
        let model = self
            .route
            .as_ref()
            .map_or(&self.log.header.model, |route| &route.model);
        let mut policy = self.settings.policy(model);
        policy.fold &= !self.records.own.fold_off;
        policy
    }

    pub fn next_request(&self) -> NextRequest<'_> {
        let route = self.route.clone().unwrap_or_else(|| self.log.last_route());
        NextRequest::new(
            &self.log,
            route,
            self.policy(),
            self.records.marks(&self.log.history),
            &self.running,
        )
    }
}
