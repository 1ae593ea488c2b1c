//! The operator's servers on the connect form: a button for each, and what is wrong with the list.

use maud::{Markup, html};
use mcp_shared::ServerList;

pub fn buttons(servers: &ServerList, action: Option<&str>) -> Markup {
    html! {
        @if !servers.listed().is_empty() {
            form.listed method="post" action=[action] aria-label="Your organisation's servers" {
                @for server in servers.listed() {
                    button.server name="server" value=(server.key()) {
                        b { (server.name) } " "
                        span { (server.description.as_deref().unwrap_or(server.endpoint.host())) }
                    }
                    button.options name="options_of" value=(server.key())
                        aria-label={ "Options for " (server.name) } { "Options" }
                }
            }
        } @else if servers.is_allow_list() {
            p { "This deployment allows only the servers that it lists, and it has none to offer. Ask an administrator." }
        }
        @for problem in servers.problems() { p.fine { "For an administrator: " (problem) } }
    }
}
