//! Reading the body of a response, within a limit and within the isolate's memory.
//!
//! A [`BodyReader`] takes the body piece by piece and counts it. Pieces are large while the budget has room,
//! since each read costs time, and small when it has not.

use std::rc::Rc;

use crate::base::memory::{Memory, Room, SMALL_BYTES, Spool, Use};
use crate::base::ports::{BrokenBody, Bytes, Json, Millis, Response, Runtime};
use crate::base::{Error, json, limits};

const FIRST_READ_BYTES: usize = 8 * 1024;
const SHORT_EVENT_BYTES: usize = 2 * 1024;
const LARGEST_READ_BYTES: usize = 1024 * 1024;
/// A read that returns as soon as anything comes seldom brings more than this.
const LARGEST_EAGER_READ_BYTES: usize = 256 * 1024;
/// A smaller reply is never slowed.
const MODEST_BYTES: usize = 256 * 1024;
/// About how long the commit of one piece takes: this much, and more for its bytes.
const SPILL_COST: Millis = 4;
const SPILLED_BYTES_PER_MS: usize = 128 * 1024;

#[derive(Debug, PartialEq, Eq)]
pub enum BodyError {
    TooLarge,
    /// It came in more pieces than any honest body does.
    TooFragmented,
    Broken,
    /// There was nowhere to keep it.
    Storage(Error),
}

pub struct BodyReader<'a, R: Runtime> {
    memory: &'a Rc<Memory<R>>,
    limit: usize,
    bytes_read: usize,
    last_read_bytes: usize,
    reads: usize,
    is_paced: bool,
}

impl<'a, R: Runtime> BodyReader<'a, R> {
    /// Everything that is read through it counts towards `limit`, even from several responses.
    pub fn new(memory: &'a Rc<Memory<R>>, limit: usize) -> Self {
        Self { memory, limit, bytes_read: 0, last_read_bytes: 0, reads: 0, is_paced: false }
    }

    /// Lets it be slowed while memory is short. That suits only a body with a long deadline.
    pub fn paced(self, is_paced: bool) -> Self {
        Self { is_paced, ..self }
    }

    pub fn bytes_read(&self) -> usize {
        self.bytes_read
    }

    /// The next bytes, as soon as there are any. `pending` is how many the caller has already gathered.
    pub async fn next(
        &mut self,
        response: &mut R::Response,
        pending: usize,
    ) -> Result<Option<R::Bytes>, BodyError> {
        // Most events are short. One that is not may be very long, and each read costs time.
        let wanted = if pending < SHORT_EVENT_BYTES { FIRST_READ_BYTES } else { LARGEST_EAGER_READ_BYTES };
        self.read(response, wanted, false).await
    }

    /// Adds the rest of the body to `spool`.
    pub async fn read_to_end(
        &mut self,
        response: &mut R::Response,
        spool: &mut Spool<R>,
    ) -> Result<(), BodyError> {
        let length = response.length();
        if length.is_some_and(|length| length > self.limit) {
            return Err(BodyError::TooLarge);
        }
        loop {
            let expected = length.map_or(3 * spool.size(), |length| length.saturating_sub(spool.size()));
            // A modest first read leaves room for the many replies that may begin at once.
            let most = if spool.size() < MODEST_BYTES { MODEST_BYTES } else { LARGEST_READ_BYTES };
            let wanted = expected.clamp(FIRST_READ_BYTES, most);
            let Some(bytes) = self.read(response, wanted, true).await? else { return Ok(()) };
            spool.push(bytes).map_err(BodyError::Storage)?;
        }
    }

    /// Lets the platform read and decode the body in one step, if it is known to have at most `most` bytes and
    /// there is room for it. That spares two copies.
    pub async fn read_at_once(
        &mut self,
        response: &mut R::Response,
        most: usize,
    ) -> Result<Option<(R::Json, Room)>, BodyError> {
        let Some(length) = response.length().filter(|length| *length <= most.min(self.limit)) else {
            return Ok(None);
        };
        let Some(room) = self.memory.spare_room(length) else { return Ok(None) };
        self.bytes_read += length;
        Ok(Some((response.text().await?, room)))
    }

    async fn read(
        &mut self,
        response: &mut R::Response,
        wanted: usize,
        until_full: bool,
    ) -> Result<Option<R::Bytes>, BodyError> {
        if self.is_paced && self.bytes_read >= MODEST_BYTES && self.memory.is_spilling() {
            self.memory.keep_pace(SPILL_COST + (self.last_read_bytes / SPILLED_BYTES_PER_MS) as Millis).await;
        }
        let charge = if wanted > SMALL_BYTES { self.memory.spare(Use::Reading, wanted) } else { None };
        let most = if charge.is_some() { wanted } else { wanted.min(SMALL_BYTES) };
        let Some(bytes) = response.read(if until_full { most } else { 1 }, most).await? else {
            return Ok(None);
        };
        self.bytes_read += bytes.size();
        self.last_read_bytes = bytes.size();
        self.reads += 1;
        if self.bytes_read > self.limit {
            return Err(BodyError::TooLarge);
        }
        if self.reads > limits::BODY_PIECES {
            return Err(BodyError::TooFragmented);
        }
        Ok(Some(bytes))
    }
}

/// The whole of a body that is no payload, such as an OAuth document or a form.
pub async fn read_text<R: Runtime>(
    memory: &Rc<Memory<R>>,
    response: &mut R::Response,
    limit: usize,
) -> Result<String, BodyError> {
    let mut spool = Spool::new(memory);
    BodyReader::new(memory, limit).read_to_end(response, &mut spool).await?;
    let bytes = R::Bytes::join(spool.load().map_err(BodyError::Storage)?);
    Ok(json::text_of_body(&bytes.to_vec()))
}

/// The start of a refusal's body, which is all that a message can use.
pub async fn read_start<T: Response<Json: Json, Bytes: Bytes>>(response: &mut T) -> String {
    let start = response.read(SMALL_BYTES, SMALL_BYTES).await.ok().flatten();
    start.map(|start| json::text_of_body(&start.to_vec())).unwrap_or_default()
}

impl From<BrokenBody> for BodyError {
    fn from(_: BrokenBody) -> Self {
        Self::Broken
    }
}
