//! What every page has around it.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use mcp_shared::{AddressPolicy, Context, Result, Secret};
use worker::Response;

use crate::ports::Workerd;

pub struct Document {
    pub status: u16,
    pub title: String,
    pub content: Markup,
    pub script: Option<String>,
}

impl Document {
    pub fn send(self, cx: &Context<Workerd>) -> Result<Response> {
        let nonce = Secret::random(&cx.runtime);
        let nonce = nonce.expose();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) }
                    link rel="icon" href="data:,";
                    style nonce=(nonce) { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    main { h1 { (self.title) } (self.content) }
                    @if let Some(script) = self.script { script nonce=(nonce) { (PreEscaped(script)) } }
                }
            }
        };
        // Browsers hold the redirect to the authorization server to `form-action` too.
        let insecure = if cx.settings.address_policy() == AddressPolicy::Insecure { " http:" } else { "" };
        let policy = format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; img-src data:; \
             base-uri 'none'; form-action 'self' https:{insecure}; frame-ancestors 'none'"
        );
        let headers = [("content-type", "text/html; charset=utf-8"), ("content-security-policy", &policy)];
        Ok(super::headers(self.status, &headers)?.fixed(page.into_string().into_bytes()))
    }
}
