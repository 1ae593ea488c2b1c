//! One HTTP request and its response.

pub struct Request<'a> {
    pub method: &'static str,
    pub url: &'a str,
    pub headers: &'a [(&'a str, &'a str)],
    pub body: Option<String>,
}

pub trait Response {
    type Json;
    type Bytes;

    fn status(&self) -> u16;
    fn header(&self, name: &str) -> Option<String>;
    /// Each `Set-Cookie` header by itself. They may hold commas, so they cannot be read joined.
    fn set_cookie_headers(&self) -> Vec<String> {
        Vec::from_iter(self.header("set-cookie"))
    }
    /// The length of the body, if HTTP's framing holds the body to it.
    fn length(&self) -> Option<usize>;
    /// The whole body as a string value. It has no limit, so it is only for a body whose length is known.
    fn text(&mut self) -> impl Future<Output = Result<Self::Json, BrokenBody>>;
    /// The next `least` to `most` bytes of the body. Fewer come only at its end, and then `None`.
    fn read(
        &mut self,
        least: usize,
        most: usize,
    ) -> impl Future<Output = Result<Option<Self::Bytes>, BrokenBody>>;
}

/// The connection was lost before the body ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BrokenBody;
