//! One HTTP request and its response.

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
