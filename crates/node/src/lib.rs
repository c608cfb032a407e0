//! The engine for Node. Values cross as JSON, work runs off the event loop, and a panic becomes a rejected promise.

pub mod cli;
mod job;

use std::path::Path;
use std::sync::{Arc, Mutex};

use napi::Result;
use napi::bindgen_prelude::{AsyncTask, Buffer};
use napi_derive::napi;
use tideline_dsh::home;
use tideline_dsh::plugin::{self, HostMessage, Plugin};
use tideline_text::tokens;

use crate::job::{Job, reason, spawn};

/// The tools, commands and settings to register.
#[napi(catch_unwind)]
pub fn manifest() -> Result<String> {
    serde_json::to_string(&plugin::manifest()).map_err(reason)
}

/// The keys of these settings that are refused.
#[napi(catch_unwind)]
pub fn check_settings(settings: String) -> Result<String> {
    let errors = plugin::check_settings(&serde_json::from_str(&settings).map_err(reason)?);
    serde_json::to_string(&errors).map_err(reason)
}

/// Puts a message of the host's into words.
#[napi(catch_unwind)]
pub fn describe(message: String) -> Result<String> {
    Ok(tideline_dsh::log::from_js::<HostMessage>(&message)
        .map_err(reason)?
        .to_string())
}

/// The DSH home of this process.
#[napi(catch_unwind)]
pub fn home() -> Result<String> {
    Ok(std::path::absolute(home::locate(None))
        .map_err(reason)?
        .to_string_lossy()
        .into_owned())
}

/// Clears away the full texts of deleted conversations.
#[napi]
pub fn sweep(home: String) -> AsyncTask<Job> {
    spawn(move || {
        home::sweep(Path::new(&home))?;
        Ok(String::new())
    })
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
pub struct Engine(Arc<Mutex<Option<Plugin>>>);

#[napi]
impl Engine {
    /// Takes the session's header, and where its files are.
    #[napi(constructor, catch_unwind)]
    pub fn new(session: String, location: Option<String>) -> Result<Self> {
        let info = serde_json::from_str(&session).map_err(reason)?;
        let location = location
            .as_deref()
            .map(serde_json::from_str)
            .transpose()
            .map_err(reason)?;
        Ok(Self(Arc::new(Mutex::new(Some(Plugin::new(
            info, location,
        ))))))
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
            let Some(envelope) = envelope else {
                engine.follow(&events, texts.pop())?;
                return Ok(String::new());
            };
            engine.follow(&events, None)?;
            Ok(serde_json::to_string(&engine.handle(&envelope, texts)?)?)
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
