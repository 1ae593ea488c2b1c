//! Decisions about addresses. Nothing here opens a connection.

use std::rc::Rc;

use mcp_shared::ports::Variables;
use mcp_shared::{AddressPolicy, Endpoint, KnownServer, Settings};

use crate::support::{endpoint, refusal};

#[test]
fn an_address_is_read_as_people_type_it() {
    for typed in [
        "mcp.example.com/mcp",
        " <https://mcp.example.com/mcp>\n",
        "\u{feff}HTTPS://MCP.Example.com:443/a/../mcp#tool=a",
    ] {
        assert_eq!(endpoint(typed).as_str(), "https://mcp.example.com/mcp", "{typed}");
    }
    assert_eq!(endpoint("example.com:8443/mcp").host(), "example.com:8443");
}

#[test]
fn path_query_and_port_tell_endpoints_apart() {
    for other in ["example.com/mcp/", "example.com/MCP", "example.com/mcp?a=1", "example.com:444/mcp"] {
        assert!(endpoint(other) != endpoint("example.com/mcp"), "{other}");
    }
}

#[test]
fn an_unusable_address_is_refused_with_its_cause_and_without_its_secrets() {
    for (typed, cause) in [
        (" ", "empty"),
        ("http://example.com/?key=hunter2", "HTTPS"),
        ("ftp://example.com", "HTTPS"),
        ("https://me:hunter2@example.com", "password"),
        ("https://exa mple.com/?key=hunter2", "not a valid URL"),
    ] {
        let message = refusal(Endpoint::from_typed(typed, AddressPolicy::PublicHttps));
        assert!(message.contains(cause) && !message.contains("hunter2"), "{typed}: {message}");
    }
    assert!(Endpoint::from_typed("ftp://example.com", AddressPolicy::Insecure).is_err());
}

#[test]
fn private_hosts_are_refused_in_every_spelling_unless_insecure() {
    let hosts = "localhost LOCALHOST. a.localhost printer.local db.internal. intranet metadata.example.com \
        127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 １２７.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 172.31.255.255 \
        192.168.0.1 169.254.0.1 100.64.0.0 100.127.255.255 198.18.0.1 224.0.0.1 255.255.255.255 \
        [::] [::1] [::ffff:10.0.0.1] [64:ff9b::7f00:1] [fc00::1] [fd00::1] [fe80::1] [ff02::1]";
    for host in hosts.split_whitespace() {
        let message =
            refusal(Endpoint::from_typed(&format!("https://{host}/mcp"), AddressPolicy::PublicHttps));
        assert!(message.contains("private or local"), "{host}: {message}");
        assert!(
            Endpoint::from_typed(&format!("http://{host}/mcp"), AddressPolicy::Insecure).is_ok(),
            "{host}"
        );
    }
}

#[test]
fn the_neighbours_of_private_hosts_are_allowed() {
    let hosts = "localhost.example.com 10.example.com internal.example.com notlocal.example 11.0.0.1 \
        172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 198.20.0.0 223.255.255.255 \
        [2600::1] [::ffff:11.0.0.1] [64:ff9b::b00:1]";
    for host in hosts.split_whitespace() {
        assert!(
            Endpoint::from_typed(&format!("https://{host}/mcp"), AddressPolicy::PublicHttps).is_ok(),
            "{host}"
        );
    }
}

#[test]
fn masking_hides_every_value_of_a_query() {
    assert_eq!(endpoint("example.com/mcp").masked(), "https://example.com/mcp");
    assert_eq!(
        endpoint("example.com/mcp?key=a=b&bare&cGFkZGVk==&x=1").masked(),
        "https://example.com/mcp?key=***&***&***&x=***"
    );
}

#[test]
fn keys_in_a_path_or_query_are_told_from_names() {
    let keys = "0f8fad5b-d9cb-469f-a165-70867728950e sk_live_4eC39HqLyjWDarjt ZjQ5YTk3ZDItMmE0Yy00== \
        abcdefghijklmnopqrst QwErTyUiOpAsDfGhJk 12345678-12345678";
    for key in keys.split_whitespace() {
        let keyed = endpoint(&format!("example.com/s/{key}/mcp?team=a&k={key}&{key}"));
        assert_eq!(keyed.secrets(), [key]);
        assert_eq!(
            keyed.without_secrets().unwrap().as_str(),
            "https://example.com/s/***/mcp?team=a&k=***&***"
        );
        assert!(!keyed.masked().contains(key) && !keyed.redactor().redact(key).contains(key), "{key}");
    }
    for name in [
        "mcp_SharePointListsTools",
        "streamable-http-server-v2",
        "acme-production-123456",
        "a1,b2,c3,d4,e5,f6,g7",
    ] {
        assert!(endpoint(&format!("example.com/{name}?tools={name}")).without_secrets().is_none(), "{name}");
    }
    assert_eq!(endpoint("example.com/?apiKey=a%2Fb&team=a").secrets(), ["a%2Fb", "a/b"]);
}

#[test]
fn each_known_server_has_its_own_id_a_clean_address_and_a_source() {
    for server in KnownServer::all().unwrap() {
        assert_eq!(KnownServer::named(&server.id.to_uppercase()).unwrap().unwrap().url, server.url);
        assert_eq!(endpoint(&server.url).masked(), server.url);
        assert!(server.source.starts_with("https://"), "{}", server.id);
    }
}

#[test]
fn stored_text_that_is_no_url_cannot_be_reached() {
    assert!(serde_json::from_str::<Endpoint>(r#""no url""#).is_err());
}

#[test]
fn a_client_metadata_url_gets_a_missing_scheme_and_is_otherwise_kept_as_typed() {
    struct Only(&'static str);
    impl Variables for Only {
        fn get(&self, name: &str) -> Option<String> {
            (name == "MCP_CLIENT_METADATA_URL").then(|| self.0.into())
        }
    }
    for (typed, used) in [
        ("https://Example.com:443/c.json", "https://Example.com:443/c.json"),
        ("example.com/c.json", "https://example.com/c.json"),
        ("https-docs.example.com/c.json", "https://https-docs.example.com/c.json"),
    ] {
        assert_eq!(Settings::new(Rc::new(Only(typed))).client_metadata_url(), Ok(Some(used.into())));
    }
}
