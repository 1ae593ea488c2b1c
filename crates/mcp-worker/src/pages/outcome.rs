//! The pages that end a connect flow.

use maud::{Markup, html};
use mcp_shared::account::{Handoff, Need, Problem};
use mcp_shared::json;

use super::layout::Document;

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

pub fn failed(problem: &Problem) -> Document {
    let content = html! {
        (alert(problem))
        @if let Some(Need::OwnClient { redirect_uri }) = &problem.need {
            p {
                "An administrator has to register a client with the redirect URI " code { (redirect_uri) }
                ", and set " code { "MCP_PORTAL_CLIENT_ID" } " and " code { "MCP_PORTAL_CLIENT_SECRET" } "."
            }
        }
        @if problem.need == Some(Need::ApiKey) {
            p { "An administrator has to set " code { "MCP_PORTAL_AUTH" } " to token, and give the token." }
        }
        p { (START_AGAIN) }
    };
    Document { status: problem.status, title: "Not connected".into(), content, script: None }
}

pub fn alert(problem: &Problem) -> Markup {
    html! { div.problem role="alert" { h2 { (problem.step) } p { (problem.cause) } } }
}
