//! Keeping a binding's catalog in storage, and knowing when to list again.
//!
//! The index is in memory, and says where in the stored parts each definition is. A new listing replaces the
//! parts, so each method that reads them takes the [`Catalog`] that it is for, and fails if that is gone.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use super::index::{Entry, Index};
use super::indexing::{Indexed, Indexing};
use super::{Catalog, Job, Lookup, Rules};
use crate::base::ports::{Bytes, Millis, Runtime, Store};
use crate::base::{Result, fail, json, limits};
use crate::net::mcp::Listing;
use crate::policy::grant::Grant;

/// Durable. Everything else here is a cache of the server's listing.
const HISTORY: &str = "claims";
const INDEX: &str = "listing:index";
const LISTED_AT: &str = "listing:at";
const METHODS: &str = "listing:methods";
/// What a binding keeps in memory of the values that it last read or wrote.
const RECENT_BYTES: usize = 128 * 1024;

pub struct CatalogStore<R: Runtime> {
    runtime: R,
    store: Rc<dyn Store<R::Bytes>>,
    loaded: RefCell<Option<Rc<Catalog<R>>>>,
    fresh_until: Cell<Millis>,
    /// By key, the latest first.
    recent: RefCell<Vec<(String, R::Bytes)>>,
}

impl<R: Runtime> CatalogStore<R> {
    pub fn new(runtime: R, store: Rc<dyn Store<R::Bytes>>) -> Self {
        Self {
            runtime,
            store,
            loaded: RefCell::default(),
            fresh_until: Cell::default(),
            recent: RefCell::default(),
        }
    }

    /// The last catalog, however old.
    pub fn last(&self) -> Result<Option<Rc<Catalog<R>>>> {
        if self.loaded.borrow().is_none()
            && let Some(index) =
                self.store.get_bytes(INDEX)?.and_then(|bytes| Index::from_bytes(&bytes.to_vec()))
        {
            let listed_at = self.store.get(LISTED_AT)?.and_then(|at| at.parse::<Millis>().ok());
            self.fresh_until.set(listed_at.map_or(0, |at| at + limits::CATALOG_FRESH));
            self.loaded.replace(Some(Rc::new(Catalog::new(index))));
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
        let previous = self.last()?;
        let previous = previous.as_ref().map(|catalog| &catalog.index);
        let Listing { pages, complete, modern } = listing;
        let previous_digest = previous.map(|index| index.digest);
        let history = self.store.get_bytes(HISTORY)?.unwrap_or_else(|| R::Bytes::copy_of(&[]));
        let job = Job::Index(Indexing { grant: grant.clone(), complete, modern, previous_digest });
        let outputs = job.run(&self.runtime, &Vec::from_iter([history].into_iter().chain(pages)))?;

        let mut revision = None;
        if let Some(Indexed { history, index, methods, parts }) = &Indexed::from_outputs(outputs) {
            // A write that fails midway must leave the stricter history, and no index into other parts.
            self.loaded.take();
            self.recent.take();
            if previous.is_some() {
                self.store.delete(INDEX)?;
            }
            self.store.put_bytes(HISTORY, history)?;
            self.put(METHODS, methods)?;
            for (number, part) in parts.iter().enumerate() {
                self.put(&part_key(number), part)?;
            }
            for unused in parts.len()..previous.map_or(0, |index| index.parts) {
                self.store.delete(&part_key(unused))?;
            }
            self.put(INDEX, index)?;
            let index = Index::from_bytes(&index.to_vec()).ok_or_else(json::unreadable)?;
            revision = previous.map(|_| index.revision());
            self.loaded.replace(Some(Rc::new(Catalog::new(index))));
        }
        self.store.put(LISTED_AT, &self.runtime.now().to_string())?;
        self.keep_for(limits::CATALOG_FRESH);
        Ok(revision)
    }

    /// Pairs of a method's name and its tool's, as JSON. They outlast an index that cannot be read.
    pub fn methods(&self) -> Result<R::Bytes> {
        self.bytes(METHODS)
    }

    /// A tool's description, and its rules.
    pub fn metadata(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<(Option<String>, Rules)> {
        self.check_current(catalog)?;
        let part = self.bytes(&part_key(entry.metadata.part))?;
        let text = |range: Range<usize>| (!range.is_empty()).then(|| part.slice(range).to_text());
        let [_, description, rules] = entry.metadata.ranges();
        Ok((text(description), Rules::read(text(rules).as_deref())?))
    }

    pub fn input_schema(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<R::Bytes> {
        self.check_current(catalog)?;
        let [schema, ..] = entry.schemas.ranges();
        Ok(self.bytes(&part_key(entry.schemas.part))?.slice(schema))
    }

    /// Runs a job on the index and on the definitions of `needed`.
    pub fn read(&self, catalog: &Catalog<R>, job: &Job, needed: &[&Entry]) -> Result<R::Bytes> {
        self.check_current(catalog)?;
        let with_schemas = !matches!(job, Job::LookUp(_, Lookup::Search(_)));
        let mut numbers = BTreeSet::from_iter(needed.iter().map(|entry| entry.metadata.part));
        if with_schemas {
            numbers.extend(needed.iter().map(|entry| entry.schemas.part));
        }
        let unneeded = R::Bytes::copy_of(&[]);
        let mut inputs = vec![self.bytes(INDEX)?];
        for number in 0..numbers.last().map_or(0, |last| last + 1) {
            inputs.push(if numbers.contains(&number) {
                self.bytes(&part_key(number))?
            } else {
                unneeded.clone()
            });
        }
        job.text(&self.runtime, &inputs)
    }

    fn check_current(&self, catalog: &Catalog<R>) -> Result<()> {
        if !self.loaded.borrow().as_deref().is_some_and(|loaded| std::ptr::eq(loaded, catalog)) {
            fail!("The server's tools have just changed. Try again.");
        }
        Ok(())
    }

    fn bytes(&self, key: &str) -> Result<R::Bytes> {
        if let Some((_, bytes)) = self.recent.borrow().iter().find(|(kept, _)| kept == key) {
            return Ok(bytes.clone());
        }
        let bytes = self.store.get_bytes(key)?.ok_or_else(json::unreadable)?;
        self.remember(key, &bytes);
        Ok(bytes)
    }

    fn put(&self, key: &str, bytes: &R::Bytes) -> Result<()> {
        self.store.put_bytes(key, bytes).map(|()| self.remember(key, bytes))
    }

    fn remember(&self, key: &str, bytes: &R::Bytes) {
        let mut recent = self.recent.borrow_mut();
        recent.insert(0, (key.into(), bytes.clone()));
        let mut room = RECENT_BYTES;
        recent.retain(|(_, bytes)| {
            let fits = bytes.size() <= room;
            if fits {
                room -= bytes.size();
            }
            fits
        });
    }
}

fn part_key(number: usize) -> String {
    format!("listing:part:{number}")
}
