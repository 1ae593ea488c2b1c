//! What the user's browser is shown while connecting.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::json::Object;
use crate::base::{Error, Result, fail};

#[derive(Debug, Serialize, Deserialize)]
pub enum Page {
    /// The link is wrong, stale or spent.
    Expired,
    Form(Box<Form>),
    /// To the authorization server.
    Redirect(String),
    /// Without a handoff, the page closes itself.
    Done(Option<Handoff>),
    /// The host has kept an earlier account of the same URL and label, and dropped this one.
    AlreadyConnected(Option<Handoff>),
    Failed(Problem),
}

/// The connect form as it should be filled in. It holds no key or secret.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Form {
    /// The connect link, to which the form is posted.
    pub link: String,
    /// The key of the listed server that was chosen, which takes the place of `url`.
    pub server: Option<String>,
    pub url: String,
    pub api_key_header: String,
    pub client_id: String,
    pub scope: String,
    pub label: String,
    /// A reconnect keeps the endpoint and the label, and a key or secret that is left blank.
    pub is_reconnect: bool,
    /// Whether a key, a header or a secret is stored, or was typed and has to be typed again.
    pub had_secret: bool,
    pub redirect_uri: String,
    pub problem: Option<Problem>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Problem {
    pub step: Step,
    pub cause: String,
}

/// A field of the connect form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Field {
    Url,
    Key,
    KeyHeader,
    Headers,
    ClientId,
    ClientSecret,
    Scope,
    Label,
}

/// Where connecting stopped. The pages say what to try for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Settings,
    /// The deployment does not allow the server, or its entry is wrong.
    Unavailable,
    Input(Field),
    Greeting,
    /// The server refused a key or the deployment's token.
    Key,
    /// The server refused a request whose only credentials were extra headers.
    Headers,
    /// The deployment calls its portal public, and it is not.
    NeedsAuthentication,
    NeedsKey,
    NeedsClient,
    Discovery,
    Registration,
    /// The issuer does not allow our redirect URI.
    RedirectUri,
    Scope,
    /// The issuer refuses the resource indicator, and it may not be left out.
    Resource,
    Consent,
    Exchange,
    /// The first request with a new token.
    FirstUse,
    Saving,
    Other,
}

/// A newer host's proof that the browser which finished is the one that began.
#[derive(Debug, Serialize, Deserialize)]
pub struct Handoff {
    origin: String,
    ticket: String,
}

impl Step {
    pub fn failed(self, cause: impl ToString) -> Problem {
        Problem { step: self, cause: cause.to_string() }
    }
}

impl Field {
    pub fn wrong(self, cause: impl ToString) -> Problem {
        Step::Input(self).failed(cause)
    }
}

impl From<Error> for Problem {
    fn from(cause: Error) -> Self {
        Step::Other.failed(cause)
    }
}

impl Handoff {
    pub(super) fn read(json: &str) -> Result<Self> {
        let given = Object::parse(json).unwrap_or_default();
        let is_origin = |origin: &String| {
            Url::parse(origin).is_ok_and(|url| {
                url.scheme().starts_with("http") && url.origin().ascii_serialization() == *origin
            })
        };
        let (Some(origin), Some(ticket)) =
            (given.text("targetOrigin").filter(is_origin), given.text("ticket"))
        else {
            fail!("The host's answer does not name an origin and a ticket.");
        };
        Ok(Self { origin, ticket })
    }

    /// Where the same window must go next.
    pub fn url(&self) -> String {
        format!("{}/connect/handoff#{}", self.origin, crate::base::text::encode_component(&self.ticket))
    }
}
