//! Work on Node's thread pool, where a panic becomes a rejected promise.

#[cfg(panic = "abort")]
compile_error!("panics must unwind, or one would end the user's DSH");

use std::error::Error as StdError;
use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Error, Result, Task};
use napi_derive::napi;

type Work = Box<dyn FnOnce() -> std::result::Result<String, Box<dyn StdError>> + Send>;

/// Work for Node's thread pool.
pub struct Job(Option<Work>);

#[napi]
impl Task for Job {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        let work = self
            .0
            .take()
            .ok_or_else(|| Error::from_reason("a job ran twice"))?;
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(outcome) => outcome.map_err(reason),
            Err(panic) => {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(Error::from_reason(format!(
                    "the core panicked: {}",
                    message.unwrap_or("no message")
                )))
            }
        }
    }

    fn resolve(&mut self, _: Env, output: String) -> Result<String> {
        Ok(output)
    }
}

/// Runs `work` off the event loop. An error or a panic rejects the promise.
pub fn spawn(
    work: impl FnOnce() -> std::result::Result<String, Box<dyn StdError>> + Send + 'static,
) -> AsyncTask<Job> {
    AsyncTask::new(Job(Some(Box::new(work))))
}

/// An error for JavaScript.
pub fn reason(error: impl ToString) -> Error {
    Error::from_reason(error.to_string())
}
