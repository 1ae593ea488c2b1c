//! The connect form.

use maud::{Markup, html};
use mcp_shared::account::{Form, Step};

use super::layout::Document;
use super::problem::{self, Audience};

/// A link works once, so a second click would end on the page that says it has expired.
/// `autofocus` would scroll a problem out of a small window.
const SCRIPT: &str = r#"document.querySelector("[data-focus]")?.focus({ preventScroll: true });
const button = document.querySelector("button"), label = button.textContent;
const show = (busy) => { button.disabled = busy; button.textContent = busy ? "Connecting…" : label; };
addEventListener("submit", () => show(true));
addEventListener("pageshow", () => show(false));"#;

pub fn page(form: &Form) -> Document {
    let wanted = match form.problem.as_ref().map(|problem| problem.step) {
        Some(Step::Key | Step::NeedsKey) => Wanted::Key,
        Some(Step::NeedsClient) => Wanted::Client,
        _ => Wanted::Address,
    };
    let (title, verb) = match form.is_reconnect {
        true => ("Reconnect an MCP server", "Reconnect"),
        false => ("Connect an MCP server", "Connect"),
    };
    let content = html! {
        @if let Some(problem) = &form.problem { (problem::alert(problem, Audience::Owner, &form.redirect_uri)) }
        form method="post" { (address(form, wanted)) (options(form, wanted)) button { (verb) } }
        p.fine {
            "Connect only a server that you trust. Its own annotations decide which tools count as "
            "read-only, and those run without asking you. Every other call waits for your approval."
        }
    };
    let status = form.problem.as_ref().map_or(200, problem::status);
    Document { status, title: title.into(), content, script: Some(SCRIPT.into()) }
}

/// The field that the user should fill in next.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Address,
    Key,
    Client,
}

fn address(form: &Form, wanted: Wanted) -> Markup {
    let has_focus = wanted == Wanted::Address && !form.is_reconnect;
    let field =
        Field { is_fixed: form.is_reconnect, has_focus, ..Field::new("url", "Server URL", &form.url) };
    field.with_hint(
        form,
        html! {
            @if form.is_reconnect { "Reconnecting keeps the address." } @else {
                "Such as https://mcp.example.com/mcp. Put a key under More options, not in the URL: "
                "the URL is visible wherever this connection is."
            }
        },
    )
}

fn options(form: &Form, wanted: Wanted) -> Markup {
    let is_used = [&form.api_key_header, &form.client_id, &form.label].iter().any(|typed| !typed.is_empty());
    let kept = match (form.had_secret, form.is_reconnect) {
        (true, true) => " Leave it blank to keep one that is stored.",
        (true, false) => " If you entered one, enter it again: it is never shown.",
        (false, _) => "",
    };
    let (needs_key, needs_client) = (wanted == Wanted::Key, wanted == Wanted::Client);
    let key = Field { is_secret: true, has_focus: needs_key, ..Field::new("api_key", "Key", "") };
    let header = Field::new("api_key_header", "Header", &form.api_key_header);
    let client = Field { has_focus: needs_client, ..Field::new("client_id", "Client ID", &form.client_id) };
    let secret = Field { is_secret: true, ..Field::new("client_secret", "Client secret", "") };
    let label = Field::new("label", "Label", &form.label);
    html! {
        details open[wanted != Wanted::Address || is_used || form.had_secret] {
            summary { "More options" }
            fieldset {
                legend { "API key" }
                (key.with_hint(form, html! { "Used instead of signing in." (kept) }))
                (header.with_hint(form, html! { "Such as X-API-Key. The default is Authorization: Bearer." }))
            }
            fieldset {
                legend { "Your own OAuth client" }
                (client.with_hint(form, html! { "Register it with the redirect URI " code { (form.redirect_uri) } }))
                (secret.with_hint(form, html! { "Only if the client has one." (kept) }))
            }
            @if !form.is_reconnect {
                (label.with_hint(form, html! { "Such as Work. It tells two accounts on one server apart." }))
            }
        }
    }
}

struct Field<'a> {
    name: &'a str,
    label: &'a str,
    value: &'a str,
    is_secret: bool,
    is_fixed: bool,
    has_focus: bool,
}

impl<'a> Field<'a> {
    fn new(name: &'a str, label: &'a str, value: &'a str) -> Self {
        Self { name, label, value, is_secret: false, is_fixed: false, has_focus: false }
    }

    /// The URL is plain text, because a browser would refuse one without `https://`.
    fn with_hint(&self, form: &Form, hint: Markup) -> Markup {
        let hint_id = format!("{}-hint", self.name);
        // Screen readers pass over an alert that is there from the start.
        let problem_id = form.problem.as_ref().filter(|_| self.has_focus).map(|_| problem::ID);
        let is_url = self.name == "url";
        html! {
            label for=(self.name) { (self.label) }
            input id=(self.name) name=(self.name) type=(if self.is_secret { "password" } else { "text" })
                value=(self.value) aria-describedby={ @if let Some(id) = problem_id { (id) " " } (hint_id) }
                inputmode=[is_url.then_some("url")]
                autocomplete=(if self.is_secret { "new-password" } else { "off" }) autocapitalize="off"
                spellcheck="false" required[is_url] readonly[self.is_fixed] data-focus[self.has_focus];
            p.hint id=(hint_id) { (hint) }
        }
    }
}
