//! `tools/list`, page by page.

use super::channel::Rpc;
use super::{Cause, Failure, Lease, Leases, Purpose};
use crate::base::limits;
use crate::base::ports::{Bytes, Field, Json, Kind, Runtime};
use crate::config::context::Context;
use crate::policy::endpoint::Endpoint;

#[derive(Clone)]
pub struct Listing<B> {
    /// Each is a JSON array of tools.
    pub pages: Vec<B>,
    /// False when a limit cut the listing short.
    pub complete: bool,
    pub modern: bool,
}

pub async fn list_tools<R: Runtime>(
    cx: &Context<R>,
    endpoint: &Endpoint,
    account: &impl Leases,
) -> Result<Listing<R::Bytes>, Failure> {
    let mut lease = account.lease().await.map_err(Failure::not_sent)?;
    let generation = lease.generation;
    let began = cx.runtime.now();
    let mut listing = Listing { pages: Vec::new(), complete: false, modern: false };
    let mut cursors: Vec<String> = Vec::new();
    let (mut tools, mut bytes) = (0, 0);
    loop {
        let params = cursors.last().map(|cursor| format!(r#""cursor":{cursor}"#)).unwrap_or_default();
        let reply_limit = limits::LISTING_PAGE_BYTES.min(limits::LISTING_BYTES - bytes);
        let ask = async |lease: &Lease| {
            let params = [params.as_str()];
            let rpc = Rpc { reply_limit, ..Rpc::new(lease.request_id, "tools/list", &params) };
            let reply = lease.channel(cx, endpoint).step(began, rpc).await?;
            Ok((page_of::<R>(&reply.result, reply_limit)?, reply.result, lease.protocol.revision.is_modern()))
        };
        // An empty cursor may be real, or a server's way of saying that there is no more.
        let is_doubtful = params == r#""cursor":"""#;
        let (count, page, result);
        ((count, page), result, listing.modern) = match lease.spend(account, Purpose::Read, ask).await {
            Err(failure) if failure.is_too_large() && !listing.pages.is_empty() => return Ok(listing),
            Err(failure) if is_doubtful && failure.cause == Cause::Refused => break,
            Err(failure) if is_doubtful && failure.status == Some(500) => return Ok(listing),
            reply => reply?,
        };
        (tools, bytes) = (tools + count, bytes + page.size());
        listing.pages.push(page);

        let next = result.given(Field::NextCursor).filter(|cursor| cursor.kind() != Kind::Boolean);
        let next = next.and_then(|cursor| cursor.stringify());
        let Some(next) = next.filter(|next| !cursors.contains(next)) else { break };
        let is_full = listing.pages.len() == limits::LISTING_PAGES || tools > limits::LISTING_TOOLS;
        if is_full || bytes >= limits::LISTING_BYTES || next.len() > limits::FIELD_BYTES {
            return Ok(listing);
        }
        cursors.push(next);
        lease = Lease::renew(generation, account).await?;
    }
    Ok(Listing { complete: true, ..listing })
}

/// The number of tools on a page, and their JSON.
fn page_of<R: Runtime>(result: &R::Json, limit: usize) -> Result<(usize, R::Bytes), Failure> {
    // Some encoders leave an empty list out, or write it as null.
    let Some(tools) = result.given(Field::Tools) else { return Ok((0, R::Bytes::copy_of(b"[]"))) };
    let count = tools.length().ok_or_else(|| Failure::unreadable("its tool list is not an array"))?;
    // A tool that nests too deeply to be written costs only itself.
    let writable = || {
        let kept: Vec<_> = tools.items()?.into_iter().filter(|tool| R::encode(tool).is_some()).collect();
        R::encode(&R::Json::array(&kept))
    };
    let page =
        R::encode(&tools).or_else(writable).ok_or_else(|| Failure::unreadable("it nests too deeply"))?;
    // Written again, it can be several times its size on the wire, and one RPC message must hold all pages.
    if page.size() > limit { Err(Failure::too_large(limit)) } else { Ok((count, page)) }
}
