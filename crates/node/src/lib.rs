//! The engine for Node. Values cross as JSON, work runs off the event loop, and a panic becomes a rejected promise.

pub mod cli;
mod job;

use std::sync::{Arc, Mutex};

use napi::Result;
use napi::bindgen_prelude::{AsyncTask, Buffer};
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
    ///
    /// Escaping megabytes as JSON would hold the event loop, so long `texts` come as bytes: with an envelope, those of
    /// its uncut results; without one, that of the last event's message.
    #[napi]
    pub fn send(
        &self,
        events: String,
        envelope: Option<String>,
        texts: Option<Vec<Buffer>>,
    ) -> AsyncTask<Job> {
        let shared = Arc::clone(&self.0);
        spawn(move || {
            let mut guard = shared.lock().map_err(|_| "the core panicked earlier")?;
            let engine = guard.as_mut().ok_or("the conversation is closed")?;
            let mut texts: Vec<String> = texts
                .iter()
                .flatten()
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
                .collect();
            let mut events = events
                .lines()
                .map(log::decode)
                .collect::<std::result::Result<Vec<_>, _>>()?;
            if let Some(log::Event {
                body: log::Body::Message(message),
                ..
            }) = events.last_mut()
                && let Some(text) = texts.pop_if(|_| envelope.is_none())
            {
                message.text = text;
            }
            events
                .into_iter()
                .try_for_each(|event| engine.follow(event))?;
            let output = envelope
                .map(|json| engine.handle_json(&json, texts))
                .transpose()?;
            Ok(serde_json::to_string(&output)?)
        })
    }

    /// Frees the conversation now. The garbage collector cannot see how large it is.
    #[napi]
    pub fn close(&self) -> AsyncTask<Job> {
        let shared = Arc::clone(&self.0);
        spawn(move || {
            shared
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
                .take();
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            malloc_trim(0);
            Ok(String::new())
        })
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    /// glibc keeps what a pool thread frees until it is asked to give it back.
    safe fn malloc_trim(pad: usize) -> i32;
}
