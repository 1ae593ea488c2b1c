//! `$resource`: following a `resource_link` that one of this binding's results gave.
//!
//! A grant is for tools, and a server may offer far more as resources. So a Gadget can read only what a granted
//! tool has pointed to, and a URI that the Gadget could have chosen itself does not count.

use std::rc::Rc;

use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use super::Binding;
use crate::base::ports::{Bytes, Json, Queue, Runtime};
use crate::base::records::Key;
use crate::base::{Result, fail, json, limits, text};
use crate::net::mcp::ToolResult;
use crate::policy::prompt::code;

/// Digests of the URIs, newest last.
const LINKS: Key<Vec<String>> = Key::new("links");
/// Each link is looked for in the call's arguments. This bounds the bytes searched for one result.
const SEARCHED_BYTES: usize = 64 * 1024 * 1024;
const SHOWN_CHARS: usize = 500;

impl<R: Runtime> Binding<R> {
    pub async fn read_resource(self: &Rc<Self>, queue: &impl Queue<R::Json>, uri: &str) -> Result<R::Json> {
        let _slot = self.take_slot(0)?;
        self.cx.check_serves(self.endpoint())?;
        self.check_follows_links()?;
        if !self.records.get(LINKS)?.unwrap_or_default().contains(&digest(uri)) {
            fail!(
                "$resource reads only the uri of a resource_link that one of this binding's results gave, among the \
                 last {}. A URI that was in that call's arguments, or has . or .. in its path, does not count.",
                limits::REMEMBERED_LINKS
            );
        }
        let what = format!("Read the resource {}", code(&text::clip(uri, SHOWN_CHARS)));
        let observed = self.observe(queue, "read a resource", &what).await?;
        Ok(self.mcp.read_resource(&self.account, uri, &observed).await?)
    }

    /// `arguments` are those of the call that gave `result`.
    pub(super) fn remember_links(&self, result: &ToolResult<R::Json>, arguments: &R::Bytes) -> Result<()> {
        let most = limits::REMEMBERED_LINKS.min(SEARCHED_BYTES / arguments.size().max(1));
        let uris = Vec::from_iter(result.links().take(most));
        if uris.is_empty() || self.check_follows_links().is_err() {
            return Ok(());
        }
        let arguments = arguments.to_text();
        let known = self.records.get(LINKS)?.unwrap_or_default();
        let mut links = known.clone();
        for uri in uris.iter().filter_map(Json::as_string).filter(|uri| is_servers_choice(uri, &arguments)) {
            let digest = digest(&uri);
            links.retain(|link| *link != digest);
            links.push(digest);
        }
        links.drain(..links.len().saturating_sub(limits::REMEMBERED_LINKS));
        // A dashboard gets the same links at each refresh, and need not pay for a commit.
        if links == known { Ok(()) } else { self.records.put(LINKS, &links) }
    }

    fn check_follows_links(&self) -> Result<()> {
        if self.grant.choice().ask_all {
            fail!("$resource is not granted: this binding asks before every call (ask=all).");
        }
        if self.grant.choice().server.is_some() {
            fail!("$resource is not available on a portal, where a URI could belong to another server.");
        }
        Ok(())
    }
}

fn is_servers_choice(uri: &str, arguments: &str) -> bool {
    let decoded = percent_decode_str(uri).decode_utf8_lossy();
    let has_dot_segment =
        decoded.split(['/', '\\', '?', '#']).any(|segment| matches!(segment.trim(), "." | ".."));
    let is_echo = |spelling: &str| arguments.contains(json::write(spelling).trim_matches('"'));
    uri.len() <= limits::FIELD_BYTES
        && !has_dot_segment
        && !is_echo(uri)
        && (decoded == uri || !is_echo(&decoded))
}

fn digest(uri: &str) -> String {
    hex::encode(Sha256::digest(uri).first_chunk::<16>().copied().unwrap_or_default())
}
