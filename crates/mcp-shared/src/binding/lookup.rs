//! `listTools`: what a Gadget can learn of the tools in its grant.

use std::rc::Rc;

use super::Binding;
use super::admission::check_name;
use crate::base::json::Object;
use crate::base::ports::{Json, LargeIntegers, Queue, Runtime};
use crate::base::{Result, fail, json, limits, text};
use crate::catalog::{Job, Lookup, Query};
use crate::policy::prompt::code;

/// The argument of `listTools`.
pub struct ListOptions(Request);

enum Request {
    Lookup(Lookup),
    Search(Query),
}

impl<R: Runtime> Binding<R> {
    /// The answer holds the server's words, so it is returned only as an observation. So is a failure.
    pub async fn list_tools(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        ListOptions(request): ListOptions,
    ) -> Result<R::Json> {
        let _slot = self.take_slot(0)?;
        let found = match &request {
            Request::Lookup(lookup) => self.look_up(lookup).await,
            Request::Search(query) => self.search(query).await,
        };
        let count = found.as_ref().ok().and_then(Json::length).unwrap_or(0);
        let (subject, what) = match &request {
            Request::Lookup(Lookup::All) => ("list tools", "List the tools".into()),
            Request::Lookup(Lookup::Name(name)) => ("find tool", format!("Look up the tool {}", code(name))),
            Request::Lookup(Lookup::Names(names)) => {
                let names = Vec::from_iter(names.iter().map(|name| code(name)));
                ("find tools", format!("Look up the tools {}", names.join(", ")))
            }
            Request::Search(query) => (
                "search tools",
                format!("Search for {}, finding {},", code(query.as_str()), text::count(count, "tool")),
            ),
        };
        self.observe(queue, subject, &what).await?;
        found
    }

    async fn look_up(self: &Rc<Self>, lookup: &Lookup) -> Result<R::Json> {
        let catalog = self.catalog().await?;
        let needed = lookup.entries(&self.catalog.index(&catalog)?);
        let job = Job::LookUp(self.scope(), lookup.clone());
        let found = R::decode(self.catalog.read(&catalog, &job, &needed)?).await;
        found.parse_exactly(LargeIntegers::AsStrings).ok_or_else(json::unreadable)
    }

    async fn search(self: &Rc<Self>, query: &Query) -> Result<R::Json> {
        let catalog = self.catalog().await?;
        R::Json::read(&self.catalog.search(&catalog, self.scope(), query)?).ok_or_else(json::unreadable)
    }
}

impl ListOptions {
    /// Reads the options as JSON text, or none at all.
    pub fn parse(options: Option<&str>) -> Result<Self> {
        let Some(options) = options else { return Ok(Self(Request::Lookup(Lookup::All))) };
        let given = Object::parse(options).unwrap_or_default();
        Ok(Self(match (given.raw("name"), given.raw("names"), given.raw("search")) {
            (Some(name), None, None) => Request::Lookup(Lookup::Name(read_name(name)?)),
            (None, Some(names), None) => Request::Lookup(Lookup::Names(read_names(names)?)),
            (None, None, Some(query)) => Request::Search(Query::new(&json::text(query).unwrap_or_default())?),
            _ => fail!(
                "listTools takes no options, or exactly one of {{ name }}, {{ names }} and {{ search }}."
            ),
        }))
    }
}

fn read_name(name: &str) -> Result<String> {
    let name = json::text(name).unwrap_or_default();
    check_name(&name).map(|()| name)
}

fn read_names(names: &str) -> Result<Vec<String>> {
    match json::items(names) {
        Some(names) if names.len() <= limits::LOOKUP_NAMES => names.into_iter().map(read_name).collect(),
        _ => fail!("listTools({{ names }}) takes an array of at most {} names.", limits::LOOKUP_NAMES),
    }
}
