//! Keeping a binding's catalog in storage, and knowing when to list again.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::index::{Entry, Facts, Index, Indexing};
use super::{Catalog, Job};
use crate::grant::Grant;
use crate::mcp::Listing;
use crate::ports::{Bytes, Json, Millis, Runtime, Store};
use crate::{Result, json, limits};

/// Durable. Everything else here is a cache of the server's listing.
const HISTORY: &str = "claims";
const INDEX: &str = "listing:index";
const LISTED_AT: &str = "listing:at";
const METHODS: &str = "listing:methods";

pub struct CatalogStore<R: Runtime> {
    runtime: R,
    store: Box<dyn Store<R::Bytes>>,
    loaded: RefCell<Option<Rc<Catalog<R>>>>,
    fresh_until: Cell<Millis>,
}

impl<R: Runtime> CatalogStore<R> {
    pub fn new(runtime: R, store: Box<dyn Store<R::Bytes>>) -> Self {
        Self { runtime, store, loaded: RefCell::default(), fresh_until: Cell::default() }
    }

    /// The last catalog, however old. Its definitions can be read only until the next await.
    pub fn last(&self) -> Result<Option<Rc<Catalog<R>>>> {
        if self.loaded.borrow().is_none()
            && let Some(index) = self.store.get_bytes(INDEX)?.and_then(|bytes| read::<Index>(&bytes).ok())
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

    /// Serves the last catalog for this much longer. Zero lists again at the next use, even after a restart.
    pub fn keep_for(&self, duration: Millis) {
        if duration == 0 {
            // If this fails, the catalog still lapses in its own time.
            let _ = self.store.delete(LISTED_AT);
        }
        self.fresh_until.set(self.runtime.now() + duration);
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
        if let [history, index, methods, parts @ ..] = outputs.as_slice() {
            // A write that fails midway must leave the stricter history, and no index into other parts.
            self.loaded.take();
            if previous.is_some() {
                self.store.delete(INDEX)?;
            }
            self.store.put_bytes(HISTORY, history)?;
            self.store.put_bytes(METHODS, methods)?;
            parts
                .iter()
                .zip(0..)
                .try_for_each(|(part, number)| self.store.put_bytes(&part_key(number), part))?;
            (parts.len()..previous.map_or(0, |index| index.parts))
                .try_for_each(|it| self.store.delete(&part_key(it)))?;
            self.store.put_bytes(INDEX, index)?;
            let index: Index = read(index)?;
            revision = previous.map(|_| index.revision.clone());
            self.loaded.replace(Some(Rc::new(Catalog::new(index))));
        }
        self.store.put(LISTED_AT, &self.runtime.now().to_string())?;
        self.keep_for(limits::CATALOG_FRESH);
        Ok(revision)
    }

    /// Pairs of a method's name and its tool's.
    pub fn methods(&self) -> Result<R::Json> {
        R::decode(&self.bytes(METHODS)?).parse().ok_or_else(json::unreadable)
    }

    pub fn facts(&self, entry: &Entry) -> Result<Facts> {
        let [facts, ..] = entry.ranges();
        read(&self.bytes(&part_key(entry.part()))?.slice(facts))
    }

    pub fn input_schema(&self, entry: &Entry) -> Result<R::Bytes> {
        let [_, schema, _] = entry.ranges();
        Ok(self.bytes(&part_key(entry.part()))?.slice(schema))
    }

    /// Runs a job on the index and on the definitions of `needed`.
    pub fn read<'a>(&self, job: &Job, needed: impl Iterator<Item = &'a Entry>) -> Result<R::Json> {
        let needed = BTreeSet::from_iter(needed.map(Entry::part));
        let mut inputs = vec![self.bytes(INDEX)?];
        let unneeded = R::Bytes::copy_of(&[]);
        for number in 0..needed.last().map_or(0, |last| last + 1) {
            inputs.push(if needed.contains(&number) {
                self.bytes(&part_key(number))?
            } else {
                unneeded.clone()
            });
        }
        job.text(&self.runtime, &inputs)
    }

    fn bytes(&self, key: &str) -> Result<R::Bytes> {
        self.store.get_bytes(key)?.ok_or_else(json::unreadable)
    }
}

fn part_key(number: usize) -> String {
    format!("listing:part:{number}")
}

fn read<T: serde::de::DeserializeOwned>(bytes: &impl Bytes) -> Result<T> {
    json::read(&String::from_utf8(bytes.to_vec()).unwrap_or_default())
}
