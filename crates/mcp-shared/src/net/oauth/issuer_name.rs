//! Metadata whose `issuer` is not the name that it was asked for.
//!
//! RFC 8414, section 3.3, forbids using it. A document that claims an honest issuer's name and keeps its own
//! token endpoint would collect that issuer's codes and client secrets: the mix-up attack. Two shapes that
//! large providers publish cannot do that, and only those are accepted.

use url::Url;

use super::discovery::ServerMetadata;

/// A trailing slash makes no difference.
pub(super) fn is_same_issuer(one: &str, other: &str) -> bool {
    without_slash(one) == without_slash(other)
}

/// The metadata as it may be used, or `None` if its mismatch with `asked` is not a safe one.
pub(super) fn despite_mismatch(metadata: ServerMetadata, asked: &str) -> Option<ServerMetadata> {
    // Entra's endpoints for many tenants. The document claims no name but the one that was asked.
    if fills_template(&metadata.issuer, asked) {
        return Some(ServerMetadata { issuer: asked.into(), ..metadata });
    }
    // Atlassian, Slack and Salesforce. Codes and secrets go only to the issuer that is named.
    let named = Url::parse(&metadata.issuer).ok()?.origin();
    let is_there = |url: &String| Url::parse(url).is_ok_and(|url| url.origin() == named);
    if !is_same_issuer(&metadata.issuer, &named.ascii_serialization()) || !is_there(&metadata.token_endpoint)
    {
        return None;
    }
    // A revocation carries the client secret and the refresh token too.
    let revocation_endpoint = metadata.revocation_endpoint.clone().filter(is_there);
    Some(ServerMetadata { revocation_endpoint, ..metadata })
}

fn fills_template(template: &str, asked: &str) -> bool {
    let Some((before, after)) = without_slash(template).split_once("{tenantid}") else { return false };
    let tenant = without_slash(asked).strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    tenant.is_some_and(|tenant| !tenant.is_empty() && !tenant.contains('/'))
}

fn without_slash(issuer: &str) -> &str {
    issuer.strip_suffix('/').unwrap_or(issuer)
}
