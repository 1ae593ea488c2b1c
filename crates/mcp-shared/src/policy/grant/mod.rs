//! What a binding may do, and its spelling in the fragment of a resource URL.
//!
//! A [`Choice`] is what a person or a URL asked for, and a [`Grant`] is a choice that has been checked. Each key
//! only takes away: `server=` and `tool=` by a tool's name ([`Grant::covers`]), `access=` by its hints
//! ([`Grant::allows_hints`]), `arg.NAME=` by its schema and a call's arguments ([`Limited`]), and `ask=` by
//! making every call wait ([`Grant::classify`]).
//!
//! A new key needs a field in `Choice`, an arm in [`Grant::parse`], a pair in [`Grant::fragment`], a place in
//! [`Grant::is_narrowed`] and a sentence in [`Grant::conditions`].

mod argument_limit;

use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

pub use argument_limit::{ArgumentLimit, Limited, Misfit};

use crate::base::text::quoted;
use crate::base::{Error, Result, fail, limits};
use crate::policy::endpoint::{Endpoint, typed_url};
use crate::policy::permissions::PERMIT;
use crate::policy::portal;
use crate::policy::trust::{Classification, Hints, Mode, ServerTrust, classify_tool};

/// Stands beside any key that the reference does not know, and makes the reference grant nothing.
const NARROWED: &str = "narrowed";

/// A grant as the picker edits it. It has passed no check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Choice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// `None` is every tool, now and later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    pub read_only: bool,
    pub ask_all: bool,
    pub limits: Vec<ArgumentLimit>,
}

/// A checked grant in its canonical form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Grant(Choice);

impl Grant {
    /// Checks the counts and sizes, and puts names and values in their canonical order.
    pub fn new(mut choice: Choice) -> Result<Self> {
        choice.server = choice.server.map(|server| server.trim().to_owned());
        if let Some(tools) = &mut choice.tools {
            if tools.len() > limits::NAMED_TOOLS {
                fail!("A grant can name at most {} tools.", limits::NAMED_TOOLS);
            }
            *tools =
                tools.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect();
        }
        if !choice.limits.is_empty() {
            choice.limits = ArgumentLimit::canonical(choice.limits)?;
        }
        let mut grant = Self(choice);
        // A plain grant keeps its order, because the name of its session type derives from its URL.
        if grant.is_narrowed()
            && let Some(tools) = &mut grant.0.tools
        {
            tools.sort();
            tools.dedup();
        }
        Ok(grant)
    }

    /// Reads the fragment of a resource URL, and refuses what it does not know.
    pub fn parse(fragment: &str) -> Result<Self> {
        let mut choice = Choice::default();
        let mut markers = Vec::new();
        for (key, value) in form_urlencoded::parse(fragment.as_bytes()) {
            let only = |known: &str| match value.trim().eq_ignore_ascii_case(known) {
                true => Ok(true),
                false => Err(Error::new(format!(
                    "The grant has the unknown value {} for {}. The only value is \"{known}\".",
                    quoted(&value),
                    key.trim()
                ))),
            };
            let (kind, argument) =
                key.split_once('.').map_or((&*key, None), |(kind, name)| (kind, Some(name)));
            match (kind.trim().to_ascii_lowercase().as_str(), argument) {
                ("server", None) => _ = choice.server.get_or_insert_with(|| value.to_string()),
                ("tool", None) => choice.tools.get_or_insert_default().push(value.to_string()),
                ("tools", None) => markers.push(value == NARROWED),
                ("access", None) => choice.read_only = only("read")?,
                ("ask", None) => choice.ask_all = only("all")?,
                // This is no part of the grant, so the canonical URL never has it.
                (PERMIT, None) => {}
                ("arg", Some(argument)) => {
                    choice
                        .limits
                        .push(ArgumentLimit { argument: argument.into(), values: vec![value.to_string()] });
                }
                _ => fail!(
                    "The grant has the unknown key {}. The keys are server, tool, access, ask and arg.NAME.",
                    quoted(&key)
                ),
            }
        }
        let mut grant = Self::new(choice)?;
        // Any other use of `tools=` grants nothing, as it does in the reference.
        if markers.iter().any(|is_ours| !is_ours || !grant.is_narrowed()) {
            grant.0.tools = Some(Vec::new());
        }
        Ok(grant)
    }

    /// `None` if the URL is not of this endpoint.
    pub(crate) fn of_url(endpoint: &Endpoint, resource_url: &str) -> Result<Option<Self>> {
        let is_ours = |url: &Url| endpoint.is(url);
        let resolved = endpoint.url().join(resource_url).ok().filter(is_ours);
        let url = resolved.or_else(|| typed_url(resource_url).ok().filter(is_ours));
        url.map(|url| Self::parse(url.fragment().unwrap_or_default())).transpose()
    }

    /// The spelling that [`Self::parse`] reads back. It is empty for a grant of everything.
    pub fn fragment(&self) -> String {
        let Choice { server, tools, read_only, ask_all, limits } = &self.0;
        let mut pairs = form_urlencoded::Serializer::new(String::new());
        if let Some(server) = server {
            pairs.append_pair("server", server);
        }
        if self.is_narrowed() {
            pairs.append_pair("tools", NARROWED);
        }
        for tool in tools.iter().flatten() {
            pairs.append_pair("tool", tool);
        }
        // With no `tool=` at all, the fragment would grant every tool.
        if tools.as_ref().is_some_and(Vec::is_empty) {
            pairs.append_pair("tool", "");
        }
        if *read_only {
            pairs.append_pair("access", "read");
        }
        if *ask_all {
            pairs.append_pair("ask", "all");
        }
        for ArgumentLimit { argument, values } in limits {
            pairs.extend_pairs(values.iter().map(|value| (format!("arg.{argument}"), value)));
        }
        pairs.finish()
    }

    /// The endpoint's URL with this grant as its fragment.
    pub fn resource_url(&self, endpoint: &Endpoint) -> String {
        match self.fragment().as_str() {
            "" => endpoint.as_str().to_owned(),
            fragment => format!("{}#{fragment}", endpoint.as_str()),
        }
    }

    /// What was chosen, in its canonical form.
    pub fn choice(&self) -> &Choice {
        &self.0
    }

    /// Whether it uses a key that the reference does not know, and so needs `tools=narrowed`. `tool=` is not one.
    pub fn is_narrowed(&self) -> bool {
        self.0.read_only || self.0.ask_all || !self.0.limits.is_empty()
    }

    /// Whether `server=` and `tool=` let a name through. It needs no listing.
    pub fn covers(&self, name: &str) -> bool {
        let on_server =
            |server: &String| !portal::is_own_tool(name) && portal::server_of(name) == Some(server);
        self.0.server.as_ref().is_none_or(on_server) && (self.0.tools.is_none() || self.names(name))
    }

    /// Whether `tool=` names this tool.
    pub fn names(&self, name: &str) -> bool {
        self.0.tools.iter().flatten().any(|tool| tool == name)
    }

    /// Whether `access=` lets a tool with these hints through.
    pub fn allows_hints(&self, hints: Hints) -> bool {
        !self.0.read_only || classify_tool(hints, ServerTrust::Byo).mode() == Mode::Read
    }

    /// The same conditions, on this one tool.
    pub(crate) fn naming_only(&self, tool: &str) -> Self {
        Self(Choice { tools: Some(vec![tool.into()]), ..self.0.clone() })
    }

    /// The verdict on a tool with these hints, after `ask=all` has had its say.
    pub fn classify(&self, hints: Hints, trust: ServerTrust) -> Classification {
        let verdict = classify_tool(hints, trust);
        if self.0.ask_all { verdict.always_asking() } else { verdict }
    }

    /// What narrows the grant beyond its tools, a sentence each.
    pub fn conditions(&self) -> Vec<String> {
        let mut conditions = Vec::new();
        if self.0.read_only {
            conditions.push("Read-only tools only.".to_owned());
        }
        if self.0.ask_all {
            conditions.push("Asks before every call.".to_owned());
        }
        conditions.extend(self.0.limits.iter().map(|limit| format!("Always sends {limit}.")));
        conditions
    }
}

impl TryFrom<String> for Grant {
    type Error = Error;

    fn try_from(fragment: String) -> Result<Self> {
        Self::parse(&fragment)
    }
}

impl From<Grant> for String {
    fn from(grant: Grant) -> Self {
        grant.fragment()
    }
}
