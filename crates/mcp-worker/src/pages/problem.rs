//! What a person is told when connecting stops: the step, its cause, and what to try.

use maud::{Markup, html};
use mcp_shared::account::{Problem, Step};

pub const ID: &str = "problem";

/// Who reads the page, which decides what they can do about a problem.
#[derive(Clone, Copy)]
pub enum Audience {
    /// Someone who chose the server, and has the form.
    Owner,
    /// A user of the deployment's portal.
    PortalUser,
    /// Someone who chose a listed server, whose key or client is the organisation's.
    ListedUser,
}

pub fn status(problem: &Problem) -> u16 {
    match problem.step {
        Step::Input(_) | Step::Consent | Step::Scope => 400,
        Step::Unavailable => 403,
        Step::Settings => 503,
        _ => 502,
    }
}

pub fn alert(problem: &Problem, audience: Audience, redirect_uri: &str) -> Markup {
    html! {
        div.problem id=(ID) role="alert" {
            h2 { (heading(problem.step)) }
            p { (problem.cause) }
            @if let Some(advice) = advice(problem.step, audience) { p.advice { (advice) } }
            @if matches!(problem.step, Step::NeedsClient | Step::RedirectUri | Step::Resource) { code.uri { (redirect_uri) } }
        }
    }
}

fn heading(step: Step) -> &'static str {
    match step {
        Step::Settings => "An administrator has to set this connector up",
        Step::Unavailable => "This server is not available",
        Step::Input(_) => "Check what you entered",
        Step::Greeting => "Could not connect to the server",
        Step::Key => "Could not connect with this key",
        Step::Headers => "Could not connect with these headers",
        Step::NeedsAuthentication => "Could not connect to the portal",
        Step::NeedsKey => "This server needs an API key",
        Step::NeedsClient => "This server needs a pre-registered OAuth client",
        Step::Discovery => "Could not find out how to sign in",
        Step::Registration => "Could not register with the authorization server",
        Step::RedirectUri => "The authorization server does not allow this redirect URI",
        Step::Scope => "The authorization server refused the scope",
        Step::Resource => "The authorization server refused to tie the sign-in to this server",
        Step::Consent => "Signing in did not succeed",
        Step::Exchange => "Could not exchange the sign-in for a token",
        Step::FirstUse => "You signed in, but could not connect to the server",
        Step::Saving => "Could not save the connection",
        Step::Other => "Connecting failed",
    }
}

/// `None` where the cause says it already, or where starting again is all that there is to try.
fn advice(step: Step, audience: Audience) -> Option<&'static str> {
    use Audience::{ListedUser, Owner, PortalUser};
    Some(match (step, audience) {
        (Step::Settings | Step::Unavailable | Step::Input(_) | Step::Saving | Step::Other, _) => return None,
        (Step::NeedsClient | Step::RedirectUri, ListedUser) => {
            "An administrator has to check this server's client in MCP_SERVERS, and register it with this redirect URI:"
        }
        (Step::Resource, ListedUser) => {
            "It refuses the resource parameter. An administrator has to give this server a scope in MCP_SERVERS, \
             and a client with this redirect URI:"
        }
        (
            Step::Greeting
            | Step::Key
            | Step::Headers
            | Step::NeedsKey
            | Step::Discovery
            | Step::Registration
            | Step::Scope
            | Step::Exchange,
            ListedUser,
        ) => {
            "If it keeps failing, send this message to an administrator, who set this server up in MCP_SERVERS."
        }
        (Step::Greeting, Owner) => {
            "Try again. If it keeps failing, look up the address in the provider's instructions, and \
             whether the server needs an API key."
        }
        (Step::Key, Owner) => "Check the API key and the name of its header.",
        (Step::Key, PortalUser) => "An administrator has to check the portal's token.",
        (Step::NeedsAuthentication, _) => {
            "The portal needs authentication, but MCP_PORTAL_AUTH is none. An administrator has to change that."
        }
        (Step::NeedsKey, Owner) => "Get an API key from the server's provider, and enter it below.",
        (Step::NeedsKey, PortalUser) => {
            "An administrator has to set MCP_PORTAL_AUTH to token, and give MCP_PORTAL_TOKEN."
        }
        (Step::NeedsClient, Owner) => {
            "Enter an API key below, if the provider gives them out. Or register an OAuth client with the \
             provider, and enter its ID and secret below. Give it this redirect URI:"
        }
        (Step::NeedsClient, PortalUser) => {
            "An administrator has to register a client, and set MCP_PORTAL_CLIENT_ID and \
             MCP_PORTAL_CLIENT_SECRET. Give it this redirect URI:"
        }
        (Step::Discovery, Owner) => {
            "If the provider gives out API keys, enter one under More options. Otherwise send this message \
             to the server's owner."
        }
        (Step::Registration, Owner) => "Try again later, or enter your own OAuth client under More options.",
        (Step::Headers, _) => "Check each header's name and value, and enter them again.",
        (Step::RedirectUri, Owner) => {
            "Ask the server's owner to allow it. In Cloudflare Access, that is the application's Allowed redirect \
             URIs. Or enter an API key, or an OAuth client that was registered with this redirect URI:"
        }
        (Step::RedirectUri, PortalUser) => {
            "An administrator has to open the portal's application in Cloudflare Access, and add this to its \
             Allowed redirect URIs:"
        }
        (Step::Scope, Owner) => "Enter the scope that the provider's instructions give, under Scope.",
        (Step::Resource, Owner) => {
            "It refuses the resource parameter, without which this server could collect a token that is meant \
             for another. That is left out only for an OAuth client that you registered for this server. \
             Register one with this redirect URI, and enter it below:"
        }
        (Step::Resource, PortalUser) => {
            "It refuses the resource parameter, which is left out only for a registered client. An administrator \
             has to set MCP_PORTAL_CLIENT_ID to one that has this redirect URI:"
        }
        (Step::Consent, _) => {
            "Sign in with an account that may use this server, and allow access when asked."
        }
        (Step::Exchange, Owner) => "If you entered your own OAuth client, check its ID and secret.",
        (Step::FirstUse, _) => {
            "Check that the account you signed in with may use this server. If it may, send this message to \
             the server's owner."
        }
        (
            Step::Greeting | Step::Discovery | Step::Registration | Step::Scope | Step::Exchange,
            PortalUser,
        ) => "If it keeps failing, send this message to an administrator.",
    })
}
