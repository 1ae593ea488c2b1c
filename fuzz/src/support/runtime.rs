//! A platform on which nothing waits, and whose server has one reply beside those to the check before a write.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use mcp_shared::memory::Budget;
use mcp_shared::ports::{BrokenBody, Bytes as _, Millis, Request, Response, Runtime};

use super::values::{Bytes, Json};

const CHECKS: [&str; 2] = ["ping", "server/discover"];

pub struct Reply {
    pub status: u16,
    pub media_type: &'static str,
    pub body: Vec<u8>,
    /// How many bytes arrive at a time.
    pub packet: usize,
}

#[derive(Clone)]
pub struct Replying {
    reply: Rc<Cell<Option<Reply>>>,
    clock: Rc<Cell<Millis>>,
}

impl Replying {
    pub fn with(reply: Reply) -> Self {
        Self { reply: Rc::new(Some(reply).into()), clock: Rc::default() }
    }
}

impl Runtime for Replying {
    type Json = Json;
    type Bytes = Bytes;
    type Response = Reply;

    fn now(&self) -> Millis {
        self.clock.get()
    }

    fn random(&self) -> [u8; 32] {
        [0; 32]
    }

    async fn sleep(&self, duration: Millis) {
        self.clock.update(|now| now + duration);
    }

    fn spawn(&self, _: LocalBoxFuture<'static, ()>) {}

    fn log(&self, _: &str) {}

    fn budget(&self) -> Rc<Budget> {
        Rc::default()
    }

    async fn fetch(&self, request: Request<'_>) -> Result<Reply, String> {
        assert!(request.headers.iter().all(|(_, value)| !value.contains(char::is_control)));
        let sent = request.body.map(|body| body.parse::<serde_json::Value>().unwrap());
        if let Some(check) = sent.as_ref().filter(|sent| CHECKS.iter().any(|check| sent["method"] == *check))
        {
            let body = serde_json::json!({ "id": check["id"], "result": {} }).to_string().into_bytes();
            return Ok(Reply { status: 200, media_type: "application/json", packet: body.len(), body });
        }
        let reply = self.reply.take();
        assert!(reply.is_some() || sent.is_none_or(|sent| sent["method"].is_null()), "sent twice");
        reply.ok_or_else(|| "gone".into())
    }

    fn isolate(&self, job: &str, inputs: &[Bytes]) -> Option<Vec<Bytes>> {
        mcp_shared::run_job(job, inputs)
    }
}

impl Response for Reply {
    type Json = Json;
    type Bytes = Bytes;

    fn status(&self) -> u16 {
        self.status
    }

    fn header(&self, name: &str) -> Option<String> {
        (name == "content-type").then(|| self.media_type.into())
    }

    fn length(&self) -> Option<usize> {
        None
    }

    async fn text(&mut self) -> Result<Json, BrokenBody> {
        unreachable!("the length is not known")
    }

    async fn read(&mut self, least: usize, most: usize) -> Result<Option<Bytes>, BrokenBody> {
        let arrived = least.next_multiple_of(self.packet).min(most).min(self.body.len());
        Ok((arrived > 0).then(|| Bytes::copy_of(self.body.drain(..arrived).as_slice())))
    }
}
