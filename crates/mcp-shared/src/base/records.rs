//! Typed records in an object's key-value storage. A [`Key`] ties a stored name to the type of its value.

use std::marker::PhantomData;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ports::Store;
use super::{Result, json};

pub struct Key<T>(&'static str, PhantomData<T>);

pub struct Records<B>(Rc<dyn Store<B>>);

impl<T> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl<B> Records<B> {
    pub fn new(store: Rc<dyn Store<B>>) -> Self {
        Self(store)
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>> {
        self.0.get(key.0)?.map(|text| json::read(&text)).transpose()
    }

    pub fn is_set(&self, key: Key<bool>) -> Result<bool> {
        Ok(self.get(key)? == Some(true))
    }

    pub fn put<T: Serialize>(&self, key: Key<T>, value: &T) -> Result<()> {
        self.0.put(key.0, &json::write(value))
    }

    pub fn put_if_some<T: Serialize>(&self, key: Key<T>, value: Option<&T>) -> Result<()> {
        value.map_or(Ok(()), |value| self.put(key, value))
    }

    pub fn delete<T>(&self, key: Key<T>) -> Result<()> {
        self.0.delete(key.0)
    }
}
