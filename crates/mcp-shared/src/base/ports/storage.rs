//! An object's key-value storage.

use crate::base::Result;

/// The most bytes that we put under one key. Cloudflare allows 2 MB.
pub const ROW_BYTES: usize = 1024 * 1024;

/// An object's key-value storage. Writes are durable before any later request or reply leaves.
pub trait Store<B> {
    /// The value as JSON text.
    fn get(&self, key: &str) -> Result<Option<String>>;
    fn put(&self, key: &str, json: &str) -> Result<()>;
    fn get_bytes(&self, key: &str) -> Result<Option<B>>;
    fn put_bytes(&self, key: &str, bytes: &B) -> Result<()>;
    fn delete(&self, key: &str) -> Result<()>;
}
