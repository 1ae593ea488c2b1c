//! `listTools`: what a Gadget can learn of the tools in its grant.

use std::rc::Rc;

use super::Binding;
use super::admission::check_name;
use crate::base::json::Object;
use crate::base::ports::{Json, Queue, Runtime};
use crate::base::{Result, fail, json, limits, text};
use crate::catalog::{Job, Lookup, Query};
use crate::policy::prompt::code;

/// The argument of `listTools`.
pub struct ListOptions(Lookup);

impl<R: Runtime> Binding<R> {
    pub async fn list_tools(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        options: ListOptions,
    ) -> Result<R::Json> {
        let _slot = self.in_flight.admit(0)?;
        self.cx.check_serves(self.endpoint())?;
        let ListOptions(lookup) = options;
        let found = self.look_up(&lookup).await;
        let count = found.as_ref().ok().and_then(Json::length).unwrap_or(0);
        let (subject, what) = match &lookup {
            Lookup::All => ("list tools", "List the tools".into()),
            Lookup::Name(name) => ("find tool", format!("Look up the tool {}", code(name))),
            Lookup::Search(query) => (
                "search tools",
                format!("Search for {}, finding {},", code(query.as_str()), text::count(count, "tool")),
            ),
        };
        self.observe(queue, subject, &what).await?;
        found
    }

    async fn look_up(self: &Rc<Self>, lookup: &Lookup) -> Result<R::Json> {
        if matches!(lookup, Lookup::Name(name) if !self.grant.covers(name)) {
            return Ok(R::Json::array(&[]));
        }
        let catalog = self.catalog().await?;
        let needed = match lookup {
            Lookup::All => Vec::from_iter(catalog.granted().take(limits::DESCRIBED_TOOLS)),
            Lookup::Name(name) => Vec::from_iter(catalog.granted().find(|entry| entry.name() == name)),
            Lookup::Search(_) => Vec::from_iter(catalog.granted()),
        };
        let job = Job::LookUp(self.scope(), lookup.clone());
        json::value::<R>(self.catalog.read(&catalog, &job, &needed)?).await
    }
}

impl ListOptions {
    /// Reads the options as JSON text, or none at all.
    pub fn parse(options: Option<&str>) -> Result<Self> {
        let Some(options) = options else { return Ok(Self(Lookup::All)) };
        let given = Object::parse(options).unwrap_or_default();
        match (given.raw("name").map(json::text), given.raw("search").map(json::text)) {
            (Some(name), None) => {
                let name = name.unwrap_or_default();
                check_name(&name).map(|()| Self(Lookup::Name(name)))
            }
            (None, Some(query)) => Ok(Self(Lookup::Search(Query::new(&query.unwrap_or_default())?))),
            _ => fail!("listTools takes no options, or exactly one of {{ name }} and {{ search }}."),
        }
    }
}
