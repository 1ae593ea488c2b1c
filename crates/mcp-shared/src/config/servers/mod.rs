//! The operator's servers: `MCP_SERVERS`, and `MCP_SERVERS_ONLY`, which makes it an allow-list.
//!
//! `entry` reads each item into a [`Preset`], `variables` fills in its secrets, and `pattern` names it to the
//! host. Mistakes fail closed. A wrong entry stops its own server, a list that cannot be read stops every
//! server, and a wrong `MCP_SERVERS_ONLY` counts as true.

mod entry;
mod pattern;
mod variables;

use serde_json::Value;

use super::connector::Resource;
use super::preset::Preset;
use super::settings::Settings;
use crate::base::trimming::is_wrapping;
use crate::base::{Error, Result, fail, text};
use crate::policy::endpoint::Endpoint;
use entry::Entry;

#[derive(Default)]
pub struct ServerList {
    listed: Vec<Preset>,
    wrong: Vec<WrongEntry>,
    /// Why the list as a whole cannot be read.
    unreadable: Option<Error>,
    /// The problem of an entry that has headers and no usable address. It may be meant for any unlisted server.
    unplaced: Option<Error>,
    is_allow_list: bool,
}

struct WrongEntry {
    /// `None` if the address is what is wrong.
    endpoint: Option<Endpoint>,
    problem: Error,
}

impl ServerList {
    pub fn read(settings: &Settings) -> Self {
        let mut list = Self { is_allow_list: settings.has_allow_list() != Ok(false), ..Self::default() };
        match settings.parsed("MCP_SERVERS", items) {
            Ok(items) => {
                for (position, item) in (1..).zip(items.unwrap_or_default()) {
                    list.add(position, &item, settings);
                }
            }
            Err(problem) => list.unreadable = Some(problem),
        }
        list
    }

    pub fn is_allow_list(&self) -> bool {
        self.is_allow_list
    }

    /// The servers that can be used, in the operator's order.
    pub fn listed(&self) -> &[Preset] {
        &self.listed
    }

    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.unreadable.iter().chain(self.wrong.iter().map(|entry| &entry.problem))
    }

    /// The entry of exactly this URL.
    pub fn get(&self, endpoint: &Endpoint) -> Option<&Preset> {
        self.listed.iter().find(|preset| preset.endpoint == *endpoint)
    }

    /// Fails if the settings do not let this endpoint be used.
    pub fn check(&self, endpoint: &Endpoint) -> Result<()> {
        let unplaced = self.unplaced.as_ref().filter(|_| self.get(endpoint).is_none());
        if let Some(problem) = self.unreadable.as_ref().or(self.problem_of(endpoint)).or(unplaced) {
            return Err(problem.clone());
        }
        if self.is_allow_list && self.get(endpoint).is_none() {
            fail!(
                "This deployment allows only the servers that it lists, and {} is not among them. An \
                 administrator can add it to MCP_SERVERS.",
                endpoint.masked()
            );
        }
        Ok(())
    }

    /// A kind of resource for each server.
    pub fn resources(&self) -> Vec<(&Endpoint, Resource)> {
        let mut resources = Vec::from_iter(self.listed.iter().zip(pattern::of_each(&self.listed)).map(
            |(preset, url_pattern)| {
                let about = preset.description.clone();
                let about = about.unwrap_or_else(|| format!("The tools of {}.", preset.endpoint.host()));
                (&preset.endpoint, Resource::narrowable(url_pattern, &preset.name, &about))
            },
        ));
        // The host takes the first pattern that fits, and one without a query fits any query.
        resources.sort_by_cached_key(|(endpoint, _)| usize::from(endpoint.url().query().is_none()));
        resources
    }

    fn problem_of(&self, endpoint: &Endpoint) -> Option<&Error> {
        self.wrong.iter().find(|entry| entry.endpoint.as_ref() == Some(endpoint)).map(|entry| &entry.problem)
    }

    fn add(&mut self, position: usize, item: &Value, settings: &Settings) {
        let entry = Entry::new(item, settings);
        let endpoint = entry.as_ref().ok().and_then(|entry| entry.endpoint().ok());
        let is_repeated = endpoint
            .as_ref()
            .is_some_and(|endpoint| self.get(endpoint).is_some() || self.problem_of(endpoint).is_some());
        let preset = match is_repeated {
            true => Err(Error::new("An earlier entry has the same url.")),
            false => entry.and_then(|entry| entry.preset()),
        };
        match preset {
            Ok(preset) => self.listed.push(preset),
            Err(cause) => {
                // Nothing tells which of two entries for one server was meant.
                self.listed.retain(|preset| Some(&preset.endpoint) != endpoint.as_ref());
                let problem = Error::new(format!("Entry {position} of MCP_SERVERS is not usable. {cause}"));
                // The field for headers may be misspelt or misplaced too.
                if endpoint.is_none() && text::mentions(&item.to_string(), "\"header") {
                    self.unplaced = Some(Error::new(format!(
                        "{problem} Its headers may be meant for this server, so nothing is sent without them."
                    )));
                }
                self.wrong.push(WrongEntry { endpoint, problem });
            }
        }
    }
}

/// A JSON list, one JSON object, or ids and URLs between commas, semicolons or spaces.
fn items(typed: &str) -> Result<Vec<Value>> {
    if !typed.contains(['[', '{']) {
        return Ok(typed.split_whitespace().flat_map(items_in_word).collect());
    }
    match serde_json::from_str(typed) {
        Ok(Value::Array(items)) => Ok(items),
        Ok(item) => Ok(vec![item]),
        // The parser's own message could quote a secret.
        Err(error) => fail!(
            "It is not valid JSON at line {}, column {}. Look for a stray comma, or quotation marks that are \
             not plain double ones.",
            error.line(),
            error.column()
        ),
    }
}

/// A query may have commas and semicolons of its own, so only another URL ends one.
fn items_in_word(word: &str) -> Vec<Value> {
    const SEPARATORS: [char; 2] = [',', ';'];
    let mut items = Vec::<String>::new();
    for piece in word.split_inclusive(SEPARATORS) {
        let start = piece.trim_start_matches(is_wrapping);
        let is_url = start.starts_with("https://") || start.starts_with("http://");
        match items.last_mut() {
            Some(url) if url.contains('?') && !is_url => url.push_str(piece),
            _ => items.push(piece.into()),
        }
    }
    let items = items.iter().map(|item| item.trim_end_matches(SEPARATORS));
    items.filter(|item| !item.is_empty()).map(Value::from).collect()
}
