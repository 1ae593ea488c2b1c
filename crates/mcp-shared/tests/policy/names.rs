//! Names and tags that hosts and Gadgets have stored.

use mcp_shared::Identity;
use mcp_shared::text::encode_component;

use crate::support::endpoint;

const LINEAR: &str = "https://mcp.linear.app/mcp";
const PORTAL: &str = "https://portal.example.com/mcp";

#[test]
fn a_servers_binding_has_the_documented_names() {
    let linear = identity(&endpoint(LINEAR).server_id(), format!("mcp:{}", encode_component(LINEAR)));
    assert_eq!(linear.binding_name(), "MCP_LINEAR");
    assert_eq!(linear.session_type(LINEAR), "McpLineare249Session");
    let kind = linear.action_kind("create_issue");
    assert_eq!(kind.tag, "mcp%3Ahttps%253A%252F%252Fmcp.linear.app%252Fmcp:create_issue");
    assert_eq!(kind.label, "create_issue");
}

#[test]
fn a_portals_binding_has_the_documented_names() {
    let github = identity("portal-github", format!("mcp-portal:{}:portal-github", encode_component(PORTAL)));
    assert_eq!(github.binding_name(), "MCP_PORTAL_GITHUB");
    assert_eq!(github.session_type(&format!("{PORTAL}#server=github")), "McpPortalGithub401eSession");
    assert_eq!(
        github.action_kind("github_create_issue").tag,
        "mcp-portal%3Ahttps%253A%252F%252Fportal.example.com%252Fmcp%3Aportal-github:github_create_issue"
    );
}

#[test]
fn odd_names_give_identifiers_and_tags_that_cannot_be_confused() {
    assert_eq!(identity("a--b é.c", String::new()).binding_name(), "MCP_A_B_C");
    let kind = identity("a", "s".into()).action_kind("a:b é\u{202e}-_.!~*'()");
    assert_eq!(kind.tag, "s:a%3Ab%20%C3%A9%E2%80%AE-_.!~*'()");
    assert_eq!(kind.label, r"a:b é\u202e-_.!~*'()");
}

fn identity(id: &str, tag_scope: String) -> Identity {
    Identity { label: "Label".into(), id: id.into(), tag_scope }
}

#[test]
fn a_query_parameter_is_a_secret_by_its_whole_words() {
    use mcp_shared::is_secret_name;
    for name in
        ["key", "apiKey", "APIKEY", "api_key2", "X-Auth", "access-token", "sig", "client.secret", "Password"]
    {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["assignee", "design", "author", "passenger", "keyword", "project", "tokenizer"] {
        assert!(!is_secret_name(name), "{name}");
    }
}
