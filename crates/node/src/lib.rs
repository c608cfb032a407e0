//! The engine for Node. Values cross as JSON, work runs off the event loop, and a panic becomes a rejected promise.

pub mod cli;
mod job;

use std::sync::{Arc, Mutex};

use napi::Result;
use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;
use tideline_core::config::Settings;
use tideline_core::{engine, log, tokens};

use crate::job::{Job, reason, spawn};

/// The tools, commands and settings to register.
#[napi(catch_unwind)]
pub fn manifest() -> Result<String> {
    serde_json::to_string(&engine::manifest()).map_err(reason)
}

/// The keys of these settings that are refused.
#[napi(catch_unwind)]
pub fn check_settings(settings: String) -> Result<String> {
    let (_, errors) = Settings::parse_lenient(&serde_json::from_str(&settings).map_err(reason)?);
    serde_json::to_string(&errors).map_err(reason)
}

/// Loads the vocabulary, so that the first step does not wait for it.
#[napi]
pub fn warm_up() -> AsyncTask<Job> {
    spawn(|| {
        tokens::load();
        Ok(String::new())
    })
}

/// One conversation's engine. The caller keeps its calls in order.
#[napi]
pub struct Engine(Arc<Mutex<Option<engine::Engine>>>);

#[napi]
impl Engine {
    /// Takes the session's header.
    #[napi(constructor, catch_unwind)]
    pub fn new(session: String) -> Result<Self> {
        let info = serde_json::from_str(&session).map_err(reason)?;
        Ok(Self(Arc::new(Mutex::new(Some(engine::Engine::new(info))))))
    }

    /// Feeds events, one to a line, then handles the envelope if there is one.
    #[napi]
    pub fn send(&self, events: String, envelope: Option<String>) -> AsyncTask<Job> {
        let shared = Arc::clone(&self.0);
        spawn(move || {
            let mut guard = shared.lock().map_err(|_| "the core panicked earlier")?;
            let engine = guard.as_mut().ok_or("the conversation is closed")?;
            for line in events.lines() {
                engine.follow(log::decode(line)?)?;
            }
            let output = envelope.map(|json| log::from_js(&json)).transpose()?.map(|envelope| engine.handle(envelope));
            Ok(serde_json::to_string(&output)?)
        })
    }

    /// Frees the conversation now. The garbage collector cannot see how large it is.
    #[napi]
    pub fn close(&self) -> AsyncTask<Job> {
        let shared = Arc::clone(&self.0);
        spawn(move || {
            shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner).take();
            Ok(String::new())
        })
    }
}
