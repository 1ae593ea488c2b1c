//! What the gatekeeper needs from the platform: a clock, randomness, HTTP, storage and the host.

use std::ops::Range;

use futures_util::future::LocalBoxFuture;

use crate::base::Result;

/// Milliseconds: a duration, or a time since the Unix epoch.
pub type Millis = u64;

pub trait Runtime: Clone + 'static {
    type Json: Json;
    type Bytes: Bytes;
    type Response: Response<Json = Self::Json>;

    fn now(&self) -> Millis;
    fn random(&self) -> [u8; 32];
    fn sleep(&self, duration: Millis) -> impl Future<Output = ()>;
    /// Runs work that no caller waits for. It is lost if the object stops.
    fn spawn(&self, work: LocalBoxFuture<'static, ()>);
    /// Writes one JSON object to the log.
    fn log(&self, event: &str);

    /// Sends one request and follows no redirect. Dropping the future or the response cancels it.
    fn fetch(&self, request: &Request) -> impl Future<Output = Result<Self::Response, String>>;

    /// Runs [`crate::run_job`] where a crash or a large allocation harms nothing else.
    fn isolate(&self, job: &str, inputs: &[Self::Bytes]) -> Option<Vec<Self::Bytes>>;

    /// A value as JSON text in UTF-8.
    fn encode(value: &Self::Json) -> Option<Self::Bytes> {
        Some(Self::Bytes::copy_of(value.stringify()?.as_bytes()))
    }

    /// UTF-8 as a string value.
    fn decode(text: Self::Bytes) -> impl Future<Output = Self::Json> {
        std::future::ready(Self::Json::string(&text.to_text()))
    }
}

/// A JSON value in the platform's own memory, so that large results are never copied or converted.
pub trait Json: Clone + 'static {
    fn string(text: &str) -> Self;
    fn object(members: &[(Field, &Self)]) -> Self;
    fn array(items: &[Self]) -> Self;
    /// String values joined by line feeds.
    fn join_lines(lines: &[Self]) -> Self;

    /// Reads JSON text.
    fn read(text: &str) -> Option<Self> {
        Self::string(text).parse()
    }

    /// Reads this string value as JSON text.
    fn parse(&self) -> Option<Self>;
    /// `None` when the value nests too deeply to be written.
    fn stringify(&self) -> Option<String>;

    /// `None` when this is no object, or the member is absent.
    fn get(&self, field: Field) -> Option<Self>;
    fn items(&self) -> Option<Vec<Self>>;
    /// The number of items, if this is an array.
    fn length(&self) -> Option<usize>;
    fn kind(&self) -> Kind;
    fn as_number(&self) -> Option<f64>;
    fn as_string(&self) -> Option<String>;

    /// Like [`Json::get`], but `null` counts as absent.
    fn given(&self, field: Field) -> Option<Self> {
        self.get(field).filter(|value| value.kind() != Kind::Null)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

macro_rules! fields {
    ($($variant:ident = $name:literal,)*) => {
        /// The members that are read from, or written to, a [`Json`] value.
        #[derive(Clone, Copy, Debug)]
        pub enum Field { $($variant,)* }

        impl Field {
            /// The name of each variant, in order.
            pub const NAMES: &[&str] = &[$($name,)*];
        }
    };
}

fields! {
    Content = "content",
    Description = "description",
    Error = "error",
    Id = "id",
    InputRequests = "inputRequests",
    IsError = "isError",
    Method = "method",
    NextCursor = "nextCursor",
    RequestState = "requestState",
    Result = "result",
    ResultType = "resultType",
    Status = "status",
    StructuredContent = "structuredContent",
    Text = "text",
    Title = "title",
    Tools = "tools",
    Type = "type",
}

/// Bytes in the platform's own memory.
pub trait Bytes: Clone + 'static {
    fn copy_of(bytes: &[u8]) -> Self;
    fn size(&self) -> usize;
    fn slice(&self, range: Range<usize>) -> Self;
    fn to_vec(&self) -> Vec<u8>;

    /// For UTF-8 that we encoded ourselves.
    fn to_text(&self) -> String {
        String::from_utf8(self.to_vec()).unwrap_or_default()
    }
}

pub struct Request<'a> {
    pub method: &'static str,
    pub url: &'a str,
    pub headers: &'a [(&'a str, &'a str)],
    pub body: Option<&'a str>,
}

pub trait Response {
    type Json;

    fn status(&self) -> u16;
    fn header(&self, name: &str) -> Option<String>;
    /// The whole body as a string value, unless it is over `limit` bytes once decompressed.
    fn text(&mut self, limit: usize) -> impl Future<Output = Result<Self::Json, BodyError>>;
    /// The next bytes of the body, at most `limit`, as soon as they hold a line end or the body ends.
    fn lines(&mut self, limit: usize) -> impl Future<Output = Result<Option<Vec<u8>>, BodyError>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyError {
    TooLarge,
    Broken,
}

/// The Worker's variables and secrets.
pub trait Variables {
    fn get(&self, name: &str) -> Option<String>;
}

/// An object's key-value storage. Writes are durable before any later request or reply leaves.
pub trait Store<B> {
    /// The value as JSON text.
    fn get(&self, key: &str) -> Result<Option<String>>;
    fn put(&self, key: &str, json: &str) -> Result<()>;
    fn get_bytes(&self, key: &str) -> Result<Option<B>>;
    fn put_bytes(&self, key: &str, bytes: &B) -> Result<()>;
    fn delete(&self, key: &str) -> Result<()>;
}

/// The host's approval queue, as one session holds it.
pub trait Queue<J> {
    fn authorize_observation(&self, description: J) -> impl Future<Output = Result<()>>;
    fn submit_action(&self, id: u64, description: J) -> impl Future<Output = Result<()>>;
}

/// The way to one account object. It carries texts to [`crate::Account`] and back unchanged.
pub trait AccountLink<B> {
    /// Calls [`crate::Account::answer`].
    fn ask(&self, question: &str) -> LocalBoxFuture<'static, Result<String>>;
    /// Calls [`crate::Account::list`].
    fn list(&self, question: &str) -> LocalBoxFuture<'static, Result<(String, Vec<B>)>>;
}

/// An account object's alarm and lifetime, and the host's connect callback that it stores.
pub trait AccountHost {
    fn set_alarm(&self, at: Option<Millis>) -> LocalBoxFuture<'static, Result<()>>;
    /// Deletes all storage, the callback included.
    fn erase(&self) -> LocalBoxFuture<'static, Result<()>>;
    /// Calls the host. Gives what it returned as JSON text, if anything.
    fn call_back(&self, call: Callback) -> LocalBoxFuture<'static, Result<Option<String>>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callback {
    Complete { expires_at: Option<Millis> },
    ReconnectComplete { stage_id: String, expires_at: Option<Millis> },
    CredentialsRestored { expires_at: Option<Millis> },
    CredentialsExpired,
}
