//! Server addresses.
//!
//! An [`Endpoint`] keeps the text that was first stored, from which names derive, beside the parsed URL, by which
//! endpoints are compared. Its path or query may hold a key, so people and the host get only masked forms.

use std::cell::OnceCell;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::{ParseError, Position, Url};

use crate::base::secrets::Redactor;
use crate::base::trimming::{is_wrapping, unquoted};
use crate::base::{Error, Result, fail, limits, text};
use crate::policy::address_policy::AddressPolicy;
use crate::policy::url_secrets::{Concealed, MASK, conceal};

/// The URL of an MCP server, without a fragment. Its path or query may hold a key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    /// As first stored. Tags and type names derive from it, so it is never serialised again.
    text: String,
    url: Url,
    /// Each call needs them, and they take a while to find.
    secrets: OnceCell<Vec<String>>,
}

impl Endpoint {
    /// Reads an address as a person types it.
    pub fn from_typed(typed: &str, address_policy: AddressPolicy) -> Result<Self> {
        let mut url = typed_url(typed)?;
        url.set_fragment(None);
        address_policy.check(&url)?;
        Ok(Self { text: url.to_string(), url, secrets: OnceCell::new() })
    }

    /// The whole URL, with any key in it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The parsed URL, with any key in it.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Whether `url` names this endpoint, whatever its fragment.
    pub fn is(&self, url: &Url) -> bool {
        self.url()[..Position::AfterQuery] == url[..Position::AfterQuery]
    }

    /// The host, with its port if it has one.
    pub fn host(&self) -> &str {
        &self.url()[Position::BeforeHost..Position::AfterPort]
    }

    /// The URL for people to read, with its secrets and all values of its query hidden.
    pub fn masked(&self) -> String {
        masked(self.url())
    }

    /// The credentials in the path and query, both as they are sent and as a server decodes them.
    pub fn secrets(&self) -> &[String] {
        self.secrets.get_or_init(|| {
            let decoded = |sent: &str| percent_decode_str(sent).decode_utf8_lossy().into_owned();
            let mut secrets = Vec::new();
            for sent in self.concealed().secrets {
                secrets.extend([sent.to_owned(), decoded(sent), decoded(&sent.replace('+', " "))]);
            }
            secrets.dedup();
            secrets
        })
    }

    /// The same address with only its secrets masked, or `None` if it has none. It names the endpoint, and
    /// cannot reach it.
    pub fn without_secrets(&self) -> Option<Self> {
        let Concealed { text, secrets } = self.concealed();
        if secrets.is_empty() {
            return None;
        }
        Self::try_from(format!("{}{text}", &self.url[..Position::BeforePath])).ok()
    }

    /// What tells this endpoint from every other. With a `public` spelling, it holds no secret.
    pub fn unique_name(&self, public: Option<&Self>) -> String {
        const DIGITS: usize = 12;
        let Some(public) = public else { return self.text.clone() };
        let digest = hex::encode(Sha256::digest(&self.text));
        format!("{} [{}]", public.text, text::prefix(&digest, DIGITS))
    }

    /// Knows the secrets, and all values in the query. A short one, such as `on`, is hidden only beside its name.
    pub fn redactor(&self) -> Redactor {
        const SHORTEST_KEY: usize = 8;
        let mut redactor = Redactor::default();
        for secret in self.secrets().iter().filter(|secret| secret.len() >= SHORTEST_KEY) {
            redactor.add(secret);
        }
        let as_sent = self.url().query().unwrap_or_default().split('&');
        for (pair, (name, value)) in as_sent.filter(|pair| !pair.is_empty()).zip(self.url().query_pairs()) {
            let (sent, value) = pair.split_once('=').map_or((pair, name), |(_, sent)| (sent, value));
            if value.len() >= SHORTEST_KEY {
                redactor.add(&value);
                redactor.add(sent);
            } else if pair.contains('=') {
                redactor.add(pair);
            }
        }
        redactor
    }

    /// A short name for the server, from the first label of its host that says something.
    pub fn server_id(&self) -> String {
        const GENERIC: [&str; 5] = ["mcp", "api", "www", "server", "app"];
        let mut labels =
            self.url().host_str().unwrap_or_default().split('.').filter(|label| !label.is_empty());
        let label = labels.clone().find(|label| !GENERIC.contains(label)).or_else(|| labels.next());
        let id =
            text::replace_runs(label.unwrap_or_default(), '-', |c| c.is_ascii_alphanumeric() || c == '-');
        match id.trim_matches('-') {
            "" => "server".into(),
            id => id.into(),
        }
    }

    fn concealed(&self) -> Concealed<'_> {
        conceal(&self.url[Position::BeforePath..Position::AfterQuery])
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        self.is(other.url())
    }
}

impl TryFrom<String> for Endpoint {
    type Error = url::ParseError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self { url: Url::parse(&text)?, text, secrets: OnceCell::new() })
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.text
    }
}

/// Parses a URL that may have spaces or quotation marks around it, or no scheme.
pub fn typed_url(typed: &str) -> Result<Url> {
    // An apostrophe may be part of a URL, so only a pair of them is taken off.
    let typed = unquoted(typed).trim_matches(|c| matches!(c, '<' | '>') || c != '\'' && is_wrapping(c));
    let typed = unquoted(typed);
    if typed.is_empty() {
        fail!("The address is empty. Enter a URL such as https://mcp.example.com/mcp.");
    }
    if typed.len() > limits::FIELD_BYTES {
        fail!("The address is longer than {}.", limits::size(limits::FIELD_BYTES));
    }
    let has_scheme = typed.split_once(':').is_some_and(|(scheme, rest)| {
        let is_web = scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http");
        is_web || rest.starts_with("//") && !scheme.contains(['/', '?'])
    });
    let parsed = if has_scheme { Url::parse(typed) } else { Url::parse(&format!("https://{typed}")) };
    parsed.map_err(|cause| {
        let why = match cause {
            ParseError::EmptyHost => "it has no host name",
            ParseError::InvalidPort => "what follows the colon after the host must be a port, up to 65535",
            ParseError::InvalidIpv4Address | ParseError::InvalidIpv6Address => "its IP address is malformed",
            _ => "its host name has a character that is not allowed there",
        };
        Error::new(format!("The address is not a valid URL: {why}."))
    })
}

/// A URL for people to read, with the secrets of its path and all values of its query hidden.
pub fn masked(url: &Url) -> String {
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let mut shown = format!("{}://{host}{}", url.scheme(), conceal(url.path()).text);
    for (index, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
        shown.push(if index == 0 { '?' } else { '&' });
        // A bare key may end in Base64's padding.
        if let Some((name, _)) = pair.trim_end_matches('=').split_once('=') {
            shown.push_str(name);
            shown.push('=');
        }
        shown.push_str(MASK);
    }
    text::clip(&shown, 300).into_owned()
}
