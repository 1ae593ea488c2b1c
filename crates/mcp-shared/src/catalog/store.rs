//! Keeping a binding's catalog in storage, and knowing when to list again.
//!
//! The index says where in the stored parts each definition is. A new listing replaces the
//! parts, so each method that reads them takes the [`Catalog`] that it is for, and fails if that is gone.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::index::{Entry, Index};
use super::indexing::{Indexed, Indexing, Permitting};
use super::{Catalog, Job, Rules};
use crate::base::ports::{Bytes, Millis, Runtime, Store};
use crate::base::{Result, fail, json, limits};
use crate::net::mcp::Listing;
use crate::policy::grant::Grant;
use crate::policy::permissions::Permissions;

/// Durable. Everything else here is a cache of the server's listing.
const HISTORY: &str = "claims";
const INDEX: &str = "listing:index";
/// Whether the index was made with the binding's permissions. Absent if it has none.
const HEEDED: &str = "listing:permitted";
const LISTED_AT: &str = "listing:at";

pub struct CatalogStore<R: Runtime> {
    pub(super) runtime: R,
    pub(super) store: Rc<dyn Store<R::Bytes>>,
    loaded: RefCell<Option<Rc<Catalog<R>>>>,
    fresh_until: Cell<Millis>,
    permitting: Permitting,
}

impl<R: Runtime> CatalogStore<R> {
    pub fn new(runtime: R, store: Rc<dyn Store<R::Bytes>>) -> Self {
        Self {
            runtime,
            store,
            loaded: RefCell::default(),
            fresh_until: Cell::default(),
            permitting: Permitting::default(),
        }
    }

    /// The permissions go into each index, and count only if `is_heeded`.
    pub fn with_permissions(self, permissions: Permissions, is_heeded: bool) -> Self {
        Self { permitting: Permitting { permissions, is_heeded }, ..self }
    }

    /// Whether a person has given any tool a permission.
    pub fn has_permissions(&self) -> bool {
        !self.permitting.permissions.is_empty()
    }

    /// The last catalog, however old.
    pub fn last(&self) -> Result<Option<Rc<Catalog<R>>>> {
        if self.loaded.borrow().is_none()
            && self.is_index_of_this_setting()?
            && let Some(bytes) = self.store.get_bytes(INDEX)?
            && let Some(index) = Index::open(&bytes)
        {
            let listed_at = self.store.get(LISTED_AT)?.and_then(|at| at.parse::<Millis>().ok());
            self.fresh_until.set(listed_at.map_or(0, |at| at + limits::CATALOG_FRESH));
            let catalog = Catalog::new(index.header);
            catalog.cache.put(INDEX, bytes.clone(), bytes.size());
            self.loaded.replace(Some(Rc::new(catalog)));
        }
        Ok(self.loaded.borrow().clone())
    }

    pub fn fresh(&self) -> Result<Option<Rc<Catalog<R>>>> {
        Ok(self.last()?.filter(|_| self.runtime.now() < self.fresh_until.get()))
    }

    /// Serves the last catalog for this much longer.
    pub fn keep_for(&self, duration: Millis) {
        self.fresh_until.set(self.runtime.now() + duration);
    }

    /// Lists again at the next use, even after a restart.
    pub fn lapse(&self) {
        // If this fails, the catalog still lapses in its own time.
        let _ = self.store.delete(LISTED_AT);
        self.fresh_until.set(0);
    }

    /// Gives the new catalog revision, if the listing has changed since an earlier one.
    pub fn adopt(&self, grant: &Grant, listing: Listing<R::Bytes>) -> Result<Option<String>> {
        let previous = self.last()?.map(|catalog| catalog.header);
        let Listing { pages, complete, modern, instructions } = listing;
        // A portal's instructions are about its own tools and all of its servers, not the one in the grant.
        let instructions = instructions.filter(|_| grant.choice().server.is_none());
        let previous_digest = previous.map(|header| header.digest);
        let history = self.store.get_bytes(HISTORY)?.unwrap_or_else(|| R::Bytes::copy_of(&[]));
        let job = Job::Index(Indexing {
            grant: grant.clone(),
            permitting: self.permitting.clone(),
            complete,
            modern,
            instructions,
            previous_digest,
        });
        let outputs = job.run(&self.runtime, &Vec::from_iter([history].into_iter().chain(pages)))?;

        let mut revision = None;
        if let Some(Indexed { history, index, parts }) = &Indexed::from_outputs(outputs) {
            let opened = Index::open(index).ok_or_else(json::unreadable)?;
            let catalog = Catalog::new(opened.header);
            // A write that fails midway must leave the stricter history, and no index into other parts.
            self.loaded.take();
            if previous.is_some() || self.has_permissions() {
                self.store.delete(INDEX)?;
            }
            self.store.put_bytes(HISTORY, history)?;
            self.forget_search()?;
            for (number, part) in parts.iter().enumerate() {
                self.put_row(&catalog, &part_key(number), part)?;
            }
            for unused in parts.len()..previous.map_or(0, |header| header.parts) {
                self.store.delete(&part_key(unused))?;
            }
            if self.has_permissions() {
                self.store.put(HEEDED, &json::write(&self.permitting.is_heeded))?;
            }
            self.put_row(&catalog, INDEX, index)?;
            revision = previous.map(|_| opened.revision());
            self.loaded.replace(Some(Rc::new(catalog)));
        }
        self.store.put(LISTED_AT, &self.runtime.now().to_string())?;
        self.keep_for(limits::CATALOG_FRESH);
        Ok(revision)
    }

    /// The names and hints of the catalog's tools.
    pub fn index(&self, catalog: &Catalog<R>) -> Result<Index<R::Bytes>> {
        Index::open(&self.row(catalog, INDEX)?).ok_or_else(json::unreadable)
    }

    /// A tool's description, and its rules.
    pub fn metadata(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<(Option<String>, Rules)> {
        let part = self.row(catalog, &part_key(entry.metadata.part))?;
        let text = |range: Range<usize>| (!range.is_empty()).then(|| part.slice(range).to_text());
        let [_, description, rules] = entry.metadata.ranges();
        Ok((text(description), Rules::read(text(rules).as_deref())?))
    }

    pub fn input_schema(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<R::Bytes> {
        let [schema, ..] = entry.schemas.ranges();
        Ok(self.row(catalog, &part_key(entry.schemas.part))?.slice(schema))
    }

    /// Runs a job that gives one text on the index and on the definitions of `needed`.
    pub fn read(&self, catalog: &Catalog<R>, job: &Job, needed: &[Entry]) -> Result<R::Bytes> {
        self.run(catalog, job, needed)?.pop().ok_or_else(json::unreadable)
    }

    pub(super) fn run(&self, catalog: &Catalog<R>, job: &Job, needed: &[Entry]) -> Result<Vec<R::Bytes>> {
        let mut inputs = vec![self.row(catalog, INDEX)?];
        let unneeded = R::Bytes::copy_of(&[]);
        for number in 0..catalog.header.parts {
            let is_needed =
                needed.iter().any(|entry| [entry.metadata.part, entry.schemas.part].contains(&number));
            inputs.push(if is_needed { self.row(catalog, &part_key(number))? } else { unneeded.clone() });
        }
        job.run(&self.runtime, &inputs)
    }

    /// An index holds the permissions, so it is of no use once they have been turned off or on.
    fn is_index_of_this_setting(&self) -> Result<bool> {
        Ok(!self.has_permissions()
            || self.store.get(HEEDED)? == Some(json::write(&self.permitting.is_heeded)))
    }

    /// One of the catalog's stored values.
    pub(super) fn row(&self, catalog: &Catalog<R>, key: &str) -> Result<R::Bytes> {
        if !self.loaded.borrow().as_deref().is_some_and(|loaded| std::ptr::eq(loaded, catalog)) {
            fail!("The server's tools have just changed. Try again.");
        }
        if let Some(bytes) = catalog.cache.get(key) {
            return Ok(bytes);
        }
        let bytes = self.store.get_bytes(key)?.ok_or_else(json::unreadable)?;
        catalog.cache.put(key, bytes.clone(), bytes.size());
        Ok(bytes)
    }

    pub(super) fn put_row(&self, catalog: &Catalog<R>, key: &str, bytes: &R::Bytes) -> Result<()> {
        self.store.put_bytes(key, bytes)?;
        catalog.cache.put(key, bytes.clone(), bytes.size());
        Ok(())
    }
}

fn part_key(number: usize) -> String {
    format!("listing:part:{number}")
}
