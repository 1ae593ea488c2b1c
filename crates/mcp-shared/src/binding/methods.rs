//! From a typed method to its tool.
//!
//! A session answers to any method's name, and asks here which tool is meant. So a method that is missing gets
//! the reason: the grant, a setting, a sign-in or a slip.

use std::rc::Rc;

use super::Binding;
use super::admission::{Refusal, check_name};
use crate::base::ports::Runtime;
use crate::base::text::quoted;
use crate::base::{Error, Result};

impl<R: Runtime> Binding<R> {
    /// A call in a batch may name a method, since the types of a large catalog show no wire names.
    pub(super) async fn wire_name(self: &Rc<Self>, name: String) -> Result<String> {
        // The call's own check says why there is no catalog.
        let Ok(catalog) = self.catalog().await else { return Ok(name) };
        let entry = self.catalog.index(&catalog)?.known_as(&name);
        Ok(entry.map_or(name, |entry| entry.name().into()))
    }

    /// The wire name to call for `method`. It grants nothing, since that call is checked like any other.
    pub(super) async fn tool_of(self: &Rc<Self>, method: &str) -> Result<String, Refusal> {
        check_name(method)?;
        let catalog = self.catalog().await.map_err(Refusal::unlisted)?;
        let index = self.catalog.index(&catalog)?;
        if let Some(entry) = index.known_as(method) {
            return Ok(entry.name().into());
        }
        if let Some(entry) = index.excluded_with_method(method) {
            // The reason gives the wire name, which is the server's word.
            let plain = Error::new(format!("The tool of the method {} is not granted.", quoted(method)));
            return Err(Refusal { plain, revealing: self.check_grant_status(&entry).err() });
        }
        let is_meant = |name: &String| mcp_schema::method_name(name) == method;
        if self.grant.choice().tools.as_ref().is_some_and(|named| !named.iter().any(is_meant)) {
            // The call will say that the grant does not name it.
            return Ok(method.into());
        }
        Err(self.not_listed(&catalog, method))
    }
}
