//! The pages that end a connect flow.

use maud::html;
use mcp_shared::account::{Handoff, Problem};
use mcp_shared::json;

use super::layout::Document;
use super::problem::{self, Audience};

const START_AGAIN: &str = "Close this tab and start connecting again from Cloudflare OS.";

pub fn notice(status: u16, title: &str, text: &str) -> Document {
    Document { status, title: title.into(), content: html! { p { (text) } }, script: None }
}

pub fn expired() -> Document {
    let text = format!("A connect link works once, and for ten minutes. {START_AGAIN}");
    notice(400, "This link has expired", &text)
}

/// The host's half of a handoff is in this window's session storage, so the same window must go on.
pub fn done(handoff: Option<&Handoff>) -> Document {
    let (text, script) = match handoff {
        Some(handoff) => {
            let url = json::write(&handoff.url()).replace('<', "\\u003c");
            ("Taking you back to Cloudflare OS…", format!("location.replace({url})"))
        }
        None => ("You can close this tab.", "window.close()".into()),
    };
    Document { script: Some(script), ..notice(200, "Connected", text) }
}

pub fn failed(problem: &Problem, audience: Audience, redirect_uri: &str) -> Document {
    let content = html! { (problem::alert(problem, audience, redirect_uri)) p { (START_AGAIN) } };
    Document { status: problem::status(problem), title: "Not connected".into(), content, script: None }
}
