//! What some providers need for a refresh token, and have no way to advertise.
//!
//! A provider is known by its authorization endpoint or by its scopes, since gateways put their own issuer in
//! front of it. A wrong guess is harmless: what is added here is dropped if it is refused.

use url::Url;

pub(super) const OFFLINE_ACCESS: &str = "offline_access";

type Parameters = &'static [(&'static str, &'static str)];

struct Provider {
    hosts: &'static [&'static str],
    path_endings: &'static [&'static str],
    /// Text that occurs in its scopes.
    scope_marks: &'static [&'static str],
    parameters: Parameters,
}

const CONSENT: (&str, &str) = ("prompt", "consent");

const PROVIDERS: [Provider; 2] = [
    // Google gives a refresh token only for `access_type=offline`, and only when it has asked for consent.
    Provider {
        hosts: &["accounts.google.com"],
        path_endings: &["/o/oauth2/v2/auth"],
        scope_marks: &["https://www.googleapis.com/auth/", "https://mail.google.com/"],
        parameters: &[("access_type", "offline"), CONSENT],
    },
    // Entra answers `prompt=consent` with "Approval required", whatever an administrator has granted.
    Provider {
        hosts: &["login.microsoftonline.com", "login.microsoftonline.us", "login.windows.net"],
        path_endings: &["/oauth2/v2.0/authorize"],
        scope_marks: &["api://", "/.default", "https://graph.microsoft.com/"],
        parameters: &[],
    },
];

/// What to add to an authorization request, so that it ends in a refresh token.
pub(super) fn offline_parameters(authorization_endpoint: &str, scopes: &[String]) -> Parameters {
    let url = Url::parse(authorization_endpoint).ok();
    let host = url.as_ref().and_then(Url::host_str).unwrap_or_default();
    let path = url.as_ref().map(Url::path).unwrap_or_default();
    let is_it = |provider: &&Provider| {
        provider.hosts.contains(&host)
            || provider.path_endings.iter().any(|ending| path.ends_with(ending))
            || provider.scope_marks.iter().any(|mark| scopes.iter().any(|scope| scope.contains(mark)))
    };
    match PROVIDERS.iter().find(is_it) {
        Some(provider) => provider.parameters,
        // OpenID providers drop `offline_access` unless consent is asked for (OpenID Connect Core, section 11).
        None if scopes.iter().any(|scope| scope == OFFLINE_ACCESS) => &[CONSENT],
        None => &[],
    }
}
