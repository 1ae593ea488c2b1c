//! The pages that end a connect flow.

use maud::html;
use mcp_shared::account::{Handoff, Problem, Step};
use mcp_shared::json;

use super::layout::Document;
use super::problem::{self, Audience};

const START_AGAIN: &str = "Close this tab and start connecting again from Cloudflare OS.";

pub fn notice(status: u16, title: &str, text: &str) -> Document {
    Document { status, title: title.into(), content: html! { p { (text) } }, script: None }
}

pub fn expired() -> Document {
    let text = format!(
        "A connect link connects once. It has to be opened within ten minutes, and finished within an hour. {START_AGAIN}"
    );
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

pub fn already_connected(handoff: Option<&Handoff>, is_portal: bool) -> Document {
    let content = html! {
        p { "You already have an account for this server. It was kept as it is, and nothing that you just entered or signed in with was saved." }
        @if !is_portal {
            p {
                "To replace its key or sign-in, add a connection with that account in Cloudflare OS. Press "
                b { "Replace credentials" } " above its tools, and then " b { "Reconnect" } "."
            }
            p { "To have a second account beside it, connect again and give it a label, under More options." }
        }
        @match handoff {
            Some(handoff) => p { a href=(handoff.url()) { "Back to Cloudflare OS" } },
            None => p { "You can close this tab." },
        }
    };
    Document { status: 200, title: "Already connected".into(), content, script: None }
}

pub fn failed(problem: &Problem, audience: Audience, redirect_uri: &str, link: Option<String>) -> Document {
    // The link is spent by the time that the account is saved.
    let link = link.filter(|_| problem.step != Step::Saving);
    let content = html! {
        (problem::alert(problem, audience, redirect_uri))
        p { @if let Some(link) = link { a href=(link) { "Try again" } } @else { (START_AGAIN) } }
    };
    Document { status: problem::status(problem), title: "Not connected".into(), content, script: None }
}
