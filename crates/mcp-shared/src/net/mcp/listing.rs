//! `tools/list`, page by page (2025-11-25, "Pagination").
//!
//! Pages stay bytes of the platform, to be read later by a job that runs apart from every object. A listing
//! that meets a limit ends there and is marked incomplete.

use std::rc::Rc;

use serde_json::value::RawValue;

use super::channel::Rpc;
use super::message::{self, Method};
use super::retry::Purpose;
use super::{Cause, Channel, Client, Failure, LeaseSource};
use crate::base::memory::{Memory, Spool};
use crate::base::ports::{Bytes, Field, Json, Kind, Millis, Runtime};
use crate::base::{Result, limits};

/// A listing at rest, which takes memory only while the budget has some to spare.
pub type SpooledListing<R> = Listing<Rc<Spool<R>>>;

#[derive(Clone)]
pub struct Listing<B> {
    /// Each is a JSON array of tools.
    pub pages: Vec<B>,
    /// False when a limit cut the listing short.
    pub complete: bool,
    pub modern: bool,
    /// From the handshake of the session that was listed.
    pub instructions: Option<String>,
}

struct Page<B> {
    tools: B,
    tool_count: usize,
    /// It holds `None` if the cursor is too long to send back.
    next_cursor: Option<Option<Box<RawValue>>>,
    is_modern: bool,
}

impl<R: Runtime> Client<R> {
    pub async fn list_tools(
        self: &Rc<Self>,
        account: &impl LeaseSource,
    ) -> Result<SpooledListing<R>, Failure> {
        self.tools_changed.set(false);
        let mut lease = account.lease().await.map_err(Failure::not_sent)?;
        // A handshake has a deadline of its own.
        self.open_session(account, &mut lease).await?;
        let began = self.runtime().now();
        let instructions = self.sessions.get().and_then(|session| session.instructions);
        let mut listing = Listing { pages: Vec::new(), complete: false, modern: false, instructions };
        let mut cursors: Vec<Box<RawValue>> = Vec::new();
        let mut tool_count = 0;
        let mut bytes = 0;
        loop {
            let cursor = cursors.last().map(Box::as_ref);
            let limit = limits::LISTING_PAGE_BYTES.min(limits::LISTING_BYTES.saturating_sub(bytes));
            let ask = async |channel: &Channel<R>| list_page(channel, cursor, limit, began).await;
            // An empty cursor may be real, or a server's way of saying that there is no more.
            let is_doubtful = cursor.is_some_and(|cursor| cursor.get() == r#""""#);
            let page = match self.send_with_retry(account, &mut lease, Purpose::Upkeep, ask).await {
                Err(failure) if failure.cause == Cause::TooLarge && cursor.is_some() => return Ok(listing),
                Err(failure) if is_doubtful && failure.cause == Cause::Refused => break,
                Err(failure) if is_doubtful && failure.status == Some(500) => return Ok(listing),
                page => page?,
            };
            tool_count += page.tool_count;
            bytes += page.tools.size();
            let mut spool = Spool::new(&self.http.memory);
            spool.push(page.tools).map_err(Failure::lost_reply)?;
            listing.pages.push(Rc::new(spool));
            listing.modern = page.is_modern;

            let Some(next) = page.next_cursor else { break };
            let Some(next) = next else { return Ok(listing) };
            if cursors.iter().any(|used| used.get() == next.get()) {
                break;
            }
            let is_full = listing.pages.len() == limits::LISTING_PAGES
                || tool_count > limits::LISTING_TOOLS
                || bytes >= limits::LISTING_BYTES;
            if is_full {
                return Ok(listing);
            }
            cursors.push(next);
            lease = lease.renew(account).await?;
        }
        Ok(Listing { complete: true, ..listing })
    }
}

impl<R: Runtime> SpooledListing<R> {
    /// The pages in memory, once it is their turn. Use them at once, since nothing is charged for them.
    pub async fn load(self, memory: &Memory<R>) -> Result<Listing<R::Bytes>> {
        let _room = memory.room_to_parse(self.pages.iter().map(|page| page.size()).sum()).await;
        let pages = self.pages.iter().map(|page| page.load().map(R::Bytes::join)).collect::<Result<_>>()?;
        Ok(Listing { pages, complete: self.complete, modern: self.modern, instructions: self.instructions })
    }
}

async fn list_page<R: Runtime>(
    channel: &Channel<'_, R>,
    cursor: Option<&RawValue>,
    reply_limit: usize,
    began: Millis,
) -> Result<Page<R::Bytes>, Failure> {
    let rpc = Rpc { reply_limit, ..channel.rpc(Method::ListTools { cursor }) };
    let result = channel.step(began, rpc).await?.result;
    // Some encoders leave an empty list out, or write it as null.
    let tools = result.given(Field::Tools).unwrap_or_else(|| R::Json::array(&[]));
    let tool_count = tools.length().ok_or_else(|| Failure::unreadable("its tool list is not an array"))?;
    let tools = encode_tools::<R>(&tools).ok_or_else(|| Failure::unreadable("it nests too deeply"))?;
    // Written again, it can be several times its size on the wire, and one RPC message must hold all pages.
    if tools.size() > reply_limit {
        return Err(Failure::too_large(reply_limit));
    }
    let next_cursor = result.given(Field::NextCursor).filter(|cursor| cursor.kind() != Kind::Boolean);
    // A listing goes into types and prompts, so a credential that it echoes is taken out.
    Ok(Page {
        tools: match channel.credentials_sent().thorough_scrubber() {
            Some(scrubber) => scrubber.scrub(tools),
            None => tools,
        },
        tool_count,
        next_cursor: next_cursor.as_ref().map(message::verbatim::<R>),
        is_modern: channel.protocol.revision.is_modern(),
    })
}

/// A tool that nests too deeply to be written costs only itself.
fn encode_tools<R: Runtime>(tools: &R::Json) -> Option<R::Bytes> {
    R::encode(tools).or_else(|| {
        let writable: Vec<_> = tools.items()?.into_iter().filter(|tool| R::encode(tool).is_some()).collect();
        R::encode(&R::Json::array(&writable))
    })
}
