//! Just enough storage for an MCP client's session, and for a claim.

use std::cell::RefCell;

use mcp_shared::Result;
use mcp_shared::ports::{ActionTable, Millis, NewAction, Outcome, Row, Store, Summary};

use super::values::Bytes;

#[derive(Default)]
pub struct Storage(RefCell<Option<String>>);

impl Store<Bytes> for Storage {
    fn get(&self, _: &str) -> Result<Option<String>> {
        Ok(self.0.borrow().clone())
    }

    fn put(&self, _: &str, json: &str) -> Result<()> {
        self.0.replace(Some(json.into()));
        Ok(())
    }

    fn get_bytes(&self, _: &str) -> Result<Option<Bytes>> {
        unreachable!()
    }

    fn put_bytes(&self, _: &str, _: &Bytes) -> Result<()> {
        unreachable!()
    }

    fn delete(&self, _: &str) -> Result<()> {
        unreachable!()
    }
}

impl ActionTable for Storage {
    fn claim(&self, _: u64, _: Millis) -> Result<()> {
        Ok(())
    }

    fn summaries(&self) -> Result<Vec<Summary>> {
        unreachable!()
    }

    fn get(&self, _: u64) -> Result<Option<Row>> {
        unreachable!()
    }

    fn outlines(&self) -> Result<Vec<(u64, Row)>> {
        unreachable!()
    }

    fn set_rate_limited(&self, _: u64, _: usize) -> Result<()> {
        unreachable!()
    }

    fn insert(&self, _: &NewAction, _: Millis) -> Result<u64> {
        unreachable!()
    }

    fn forget_result(&self, _: u64) -> Result<()> {
        unreachable!()
    }

    fn confirm(&self, _: u64) -> Result<()> {
        unreachable!()
    }

    fn settle(&self, _: u64, _: &Outcome, _: u64, _: usize) -> Result<()> {
        unreachable!()
    }

    fn delete(&self, _: u64) -> Result<()> {
        unreachable!()
    }
}
