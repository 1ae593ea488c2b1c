//! The connect form.

use maud::{Markup, html};
use mcp_shared::account::{Field, Form, Step};
use mcp_shared::{KnownServer, Needs, ServerList};
use url::Url;

use super::layout::Document;
use super::listed;
use super::problem::{self, Audience};

pub fn page(form: &Form, servers: &ServerList, known: &[KnownServer]) -> Document {
    let (title, verb) = match form.is_reconnect {
        true => ("Reconnect an MCP server", "Reconnect"),
        false => ("Connect an MCP server", "Connect"),
    };
    // The browser may have come by another origin than that of `BASE_URL`.
    let action = Url::parse(&form.link).ok().map(|link| link.path().to_owned());
    let action = action.as_deref();
    let chosen = servers.listed().iter().find(|entry| Some(entry.key()) == form.server);
    let has_own_credentials = form.had_secret || !form.client_id.is_empty();
    let audience = match chosen {
        Some(entry) if entry.has_credentials() && !has_own_credentials => Audience::ListedUser,
        _ => Audience::Owner,
    };
    let has_list = !servers.listed().is_empty() && !form.is_reconnect;
    let typed = |target: Markup| {
        html! { form #typed method="post" action=[action] { (target) (options(form, chosen.is_some())) button { (verb) } } }
    };
    let content = html! {
        @if let Some(problem) = &form.problem { (problem::alert(problem, audience, &form.redirect_uri)) }
        @if form.is_reconnect {
            (typed(address(form, known)))
        } @else {
            @if let Some(entry) = chosen {
                (typed(html! { h2.choice { (entry.name) } input type="hidden" name="server" value=(entry.key()); }))
                h2.choice { "Or choose again" }
            }
            (listed::buttons(servers, action))
            @if !servers.is_allow_list() {
                @if chosen.is_some() {
                    form method="post" action=[action] { button.options name="options_of" value="" { "Another server" } }
                } @else {
                    @if has_list { h2.choice { "Or another server" } }
                    (typed(address(form, known)))
                }
            }
        }
        p.fine {
            "Connect only a server that you trust. Its own annotations decide which tools count as "
            "read-only, and those run without asking you. Every other call waits for your approval."
        }
    };
    let status = form.problem.as_ref().map_or(200, problem::status);
    Document { status, title: title.into(), content, script: Some(include_str!("form.js").into()) }
}

/// The field that the user should fill in next.
fn wanted(form: &Form) -> Field {
    match form.problem.as_ref().map(|problem| problem.step) {
        Some(Step::Input(field)) => field,
        Some(Step::Key | Step::NeedsKey) => Field::Key,
        Some(Step::Headers) => Field::Headers,
        Some(Step::NeedsClient | Step::RedirectUri | Step::Resource) => Field::ClientId,
        Some(Step::Exchange) if !form.client_id.is_empty() => Field::ClientSecret,
        Some(Step::Scope) => Field::Scope,
        _ => Field::Url,
    }
}

fn address(form: &Form, known: &[KnownServer]) -> Markup {
    if form.is_reconnect {
        return field(form, Field::Url, html! { "Reconnecting keeps the address." });
    }
    let hint = html! {
        "Such as https://mcp.example.com/mcp. Type a name for suggestions, or paste the mcp.json or the "
        "command from the server's instructions."
    };
    html! {
        (field(form, Field::Url, hint))
        p #known role="status" {}
        datalist #servers {
            @for server in known {
                option value=(server.url) label={ (server.name) ": " (needs(server.needs)) }
                    data-needs-options[!matches!(server.needs, Needs::Nothing | Needs::SignIn)] {}
            }
        }
    }
}

fn needs(needs: Needs) -> &'static str {
    match needs {
        Needs::Nothing => "needs no account",
        Needs::SignIn => "you only sign in",
        Needs::Key => "needs an API key",
        Needs::Client => "needs your own OAuth client",
        Needs::KeyOrClient => "needs a personal token as the key, or your own OAuth client",
    }
}

fn options(form: &Form, is_listed: bool) -> Markup {
    let typed = [&form.api_key_header, &form.client_id, &form.scope, &form.label];
    let is_used = form.had_secret || typed.iter().any(|typed| !typed.is_empty());
    let kept = match (form.had_secret, form.is_reconnect) {
        (true, true) => " Leave it blank to keep what is stored.",
        (true, false) => " If you filled this in, do so again: it is never shown.",
        (false, _) => "",
    };
    html! {
        details open[wanted(form) != Field::Url || is_used || form.is_reconnect || is_listed && form.problem.is_none()] {
            summary { "More options" }
            fieldset {
                legend { "API key" }
                (field(form, Field::Key, html! { "Used instead of signing in." (kept) }))
                (field(form, Field::KeyHeader, html! { "Such as X-API-Key. The default is Authorization: Bearer." }))
            }
            (field(form, Field::Headers, html! { "One Name: value a line, sent beside a key or a sign-in." (kept) }))
            fieldset {
                legend { "Your own OAuth client" }
                (field(form, Field::ClientId, html! { "Register it with the redirect URI " code { (form.redirect_uri) } }))
                (field(form, Field::ClientSecret, html! { "Only if the client has one." (kept) }))
            }
            (field(form, Field::Scope, html! { "Exactly what to ask for when signing in. The default is what the server advertises." }))
            @if !form.is_reconnect {
                (field(form, Field::Label, html! { "Such as Work. It tells two accounts on one server apart." }))
            } @else if form.had_secret {
                label.check { input type="checkbox" name="forget_secrets"; "Forget the stored key, headers and secret" }
            }
        }
    }
}

/// The URL is plain text, because a browser would refuse one without `https://`.
fn field(form: &Form, field: Field, hint: Markup) -> Markup {
    let (name, label, value) = match field {
        Field::Url => ("url", "Server URL", form.url.as_str()),
        Field::Key => ("api_key", "Key", ""),
        Field::KeyHeader => ("api_key_header", "Header", form.api_key_header.as_str()),
        Field::Headers => ("headers", "Extra headers", ""),
        Field::ClientId => ("client_id", "Client ID", form.client_id.as_str()),
        Field::ClientSecret => ("client_secret", "Client secret", ""),
        Field::Scope => ("scope", "Scope", form.scope.as_str()),
        Field::Label => ("label", "Label", form.label.as_str()),
    };
    let is_url = field == Field::Url;
    let is_secret = matches!(field, Field::Key | Field::ClientSecret);
    let is_fixed = is_url && form.is_reconnect;
    let has_focus = wanted(form) == field && !is_fixed;
    let hint_id = format!("{name}-hint");
    // Screen readers pass over an alert that is there from the start.
    let described_by = match &form.problem {
        Some(_) if has_focus => format!("{} {hint_id}", problem::ID),
        _ => hint_id.clone(),
    };
    html! {
        label for=(name) { (label) }
        @if field == Field::Headers {
            textarea id=(name) name=(name) rows="2" aria-describedby=(described_by) autocomplete="off"
                autocapitalize="off" spellcheck="false" data-focus[has_focus] {}
        } @else {
            input id=(name) name=(name) type=(if is_secret { "password" } else { "text" }) value=(value)
                aria-describedby=(described_by) inputmode=[is_url.then_some("url")]
                list=[(is_url && !is_fixed).then_some("servers")]
                autocomplete=(if is_secret { "new-password" } else { "off" }) autocapitalize="off"
                spellcheck="false" required[is_url] readonly[is_fixed] data-focus[has_focus];
        }
        p.hint id=(hint_id) { (hint) }
    }
}
