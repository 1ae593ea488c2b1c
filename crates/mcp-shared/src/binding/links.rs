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
use crate::net::mcp::{LeaseSource, ToolResult};
use crate::policy::prompt::code;

/// Digests of the URIs, newest last.
const LINKS: Key<Vec<String>> = Key::new("links");
/// Each link is looked for in the call's arguments. This bounds links times bytes, for one result.
const SEARCHED_BYTES: usize = 64 * 1024 * 1024;
/// No tool has this name, so a resource that is read ends no expiry that a tool has caused.
const NO_TOOL: &str = "";
const SHOWN_CHARS: usize = 500;

impl<R: Runtime> Binding<R> {
    pub async fn read_resource(self: &Rc<Self>, queue: &impl Queue<R::Json>, uri: &str) -> Result<R::Json> {
        let _slot = self.take_slot(0)?;
        self.check_follows_links()?;
        if !self.records.get(LINKS)?.unwrap_or_default().contains(&digest(uri)) {
            fail!(
                "$resource reads only the uri of a resource_link that one of this binding's results gave, among the \
                 last {}. A URI that was in that call's arguments, or has a control character or a . or .. segment, does not count.",
                limits::REMEMBERED_LINKS
            );
        }
        let what = format!("Read the resource {}", code(&text::clip(uri, SHOWN_CHARS)));
        let observed = self.observe(queue, "read a resource", &what).await?;
        let mut lease = self.account.lease().await?;
        let outcome = self.mcp.read_resource(&self.account, &mut lease, uri, &observed).await;
        self.note_tool_changes();
        if outcome.is_ok() && lease.is_expired {
            self.report_success_later(lease, NO_TOOL);
        }
        Ok(outcome?)
    }

    /// `arguments` are those of the call that gave `result`.
    pub(super) fn remember_links(&self, result: &ToolResult<R::Json>, arguments: &R::Bytes) -> Result<()> {
        let most = limits::REMEMBERED_LINKS.min(SEARCHED_BYTES / arguments.size().max(1));
        let uris = Vec::from_iter(result.links().take(most));
        if uris.is_empty() || self.check_follows_links().is_err() {
            return Ok(());
        }
        let arguments = spellings_of(arguments.to_text());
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
        if self.grant.choice().server.is_some()
            || self.catalog.last()?.is_some_and(|it| it.may_be_a_portals())
        {
            fail!(
                "$resource is not available on a portal, where a URI could belong to another server. A server whose \
                 list of tools was cut short may be one."
            );
        }
        Ok(())
    }
}

fn is_servers_choice(uri: &str, arguments: &[String]) -> bool {
    if uri.len() > limits::FIELD_BYTES {
        return false;
    }
    let decoded = percent_decode_str(uri).decode_utf8_lossy();
    let is_echo = |spelling: &str| {
        let spelling = json::write(spelling);
        arguments.iter().any(|arguments| arguments.contains(spelling.trim_matches('"')))
    };
    // A server may decode once as a URI, and again as a path.
    !may_leave_its_path(&percent_decode_str(&decoded).decode_utf8_lossy())
        && !is_echo(uri)
        && (decoded == uri || !is_echo(&decoded))
}

/// URL parsers drop tabs and line breaks anywhere, and other control characters at the ends, so any of those may
/// hide a dot segment. Some servers also drop what follows a semicolon.
fn may_leave_its_path(uri: &str) -> bool {
    uri.contains(char::is_control)
        || uri.split(['/', '\\', '?', '#', ':', ';']).any(|segment| matches!(segment.trim(), "." | ".."))
}

/// The JSON text of a call's arguments, and the same as a URL parser would leave it, if that differs.
fn spellings_of(arguments: String) -> Vec<String> {
    let parsed = arguments.replace(r"\t", "").replace(r"\n", "").replace(r"\r", "");
    if parsed == arguments { vec![arguments] } else { vec![arguments, parsed] }
}

fn digest(uri: &str) -> String {
    hex::encode(Sha256::digest(uri).first_chunk::<16>().copied().unwrap_or_default())
}
