//! The clock, randomness, background work, the log and the network.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;

use super::{Bytes, Json, Request, Response};
use crate::base::memory::Budget;

/// Milliseconds: a duration, or a time since the Unix epoch.
pub type Millis = u64;

pub trait Runtime: Clone + 'static {
    type Json: Json;
    type Bytes: Bytes;
    type Response: Response<Json = Self::Json, Bytes = Self::Bytes>;

    fn now(&self) -> Millis;
    fn random(&self) -> [u8; 32];
    fn sleep(&self, duration: Millis) -> impl Future<Output = ()>;
    /// Runs work that no caller waits for. It is lost if the object stops.
    fn spawn(&self, work: LocalBoxFuture<'static, ()>);
    /// Writes one JSON object to the log.
    fn log(&self, event: &str);
    /// The one budget that all objects of the isolate share.
    fn budget(&self) -> Rc<Budget>;

    /// Sends one request and follows no redirect. Dropping the future or the response cancels it.
    fn fetch(&self, request: Request) -> impl Future<Output = Result<Self::Response, String>>;

    /// Runs [`crate::run_job`] where a crash or a large allocation harms nothing else.
    fn isolate(&self, job: &str, inputs: &[Self::Bytes]) -> Option<Vec<Self::Bytes>>;

    /// A value as JSON text in UTF-8.
    fn encode(value: &Self::Json) -> Option<Self::Bytes> {
        Some(Self::Bytes::copy_of(value.stringify()?.as_bytes()))
    }

    /// A string value as UTF-8.
    fn encode_text(text: Self::Json) -> Self::Bytes {
        Self::Bytes::copy_of(text.as_string().unwrap_or_default().as_bytes())
    }

    /// UTF-8 as a string value. Bytes that are not UTF-8 become replacement characters.
    fn decode(text: Self::Bytes) -> impl Future<Output = Self::Json> {
        std::future::ready(Self::Json::string(&crate::base::json::text_of_body(&text.to_vec())))
    }
}

/// The Worker's variables and secrets.
pub trait Variables {
    fn get(&self, name: &str) -> Option<String>;
}
