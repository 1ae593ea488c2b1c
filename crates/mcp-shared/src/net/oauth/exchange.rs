//! The HTTP requests of one OAuth step, such as discovery or a refresh. Each reply is read whole.

use url::Url;

use crate::base::deadline::before;
use crate::base::json::Object;
use crate::base::limits;
use crate::base::ports::{Millis, Response, Runtime};
use crate::base::secrets::Redactor;
use crate::net::body::{self, BodyError};
use crate::net::http::{self, Http, HttpError, Outbound};

/// The requests of one step, which share a deadline.
pub(super) struct Exchange<'a, R: Runtime> {
    http: &'a Http<R>,
    pub redactor: Redactor,
    deadline: Millis,
}

pub(super) struct Document {
    pub status: u16,
    pub body: String,
}

impl<'a, R: Runtime> Exchange<'a, R> {
    pub fn new(http: &'a Http<R>, redactor: Redactor) -> Self {
        Self { http, redactor, deadline: http.runtime.now() + limits::STEP }
    }

    pub async fn get(&self, url: &Url) -> Result<Document, HttpError> {
        self.send("GET", url, Vec::new(), None).await
    }

    pub async fn send(
        &self,
        method: &'static str,
        url: &Url,
        headers: Vec<(&str, &str)>,
        body: Option<(&'static str, &str)>,
    ) -> Result<Document, HttpError> {
        let failed =
            |problem: &str| HttpError::Failed(format!("{} {problem}.", url.host_str().unwrap_or_default()));
        let timed_out = || failed(&format!("did not answer within {} s", limits::STEP / 1000));
        if self.http.runtime.now() >= self.deadline {
            return Err(timed_out());
        }
        let exchange = async {
            let write = || body.map(|(_, text)| text.to_owned()).unwrap_or_default();
            let body = body.map(|(media_type, _)| (media_type, &write as &dyn Fn() -> String));
            let mut response = self
                .http
                .send(Outbound { method, url, accept: "application/json", headers, body })
                .await?
                .response;
            match body::read_text(&self.http.memory, &mut response, limits::DOCUMENT_BYTES).await {
                Ok(body) => Ok(Document { status: response.status(), body }),
                Err(BodyError::TooLarge) => {
                    Err(failed(&format!("sent more than {}", limits::size(limits::DOCUMENT_BYTES))))
                }
                Err(_) => Err(failed("broke off its reply")),
            }
        };
        before(&self.http.runtime, || self.deadline, exchange).await.unwrap_or_else(|| Err(timed_out()))
    }
}

impl Document {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the same request may well work later.
    pub fn is_passing_fault(&self) -> bool {
        http::is_passing_fault(self.status)
    }

    /// The status and the server's words.
    pub fn describe(&self, redactor: &Redactor) -> String {
        let words = match Object::parse(&self.body) {
            Some(body) => http::error_words(&body.object("error").unwrap_or(body)).unwrap_or_default(),
            None if http::is_html(&self.body) => "a web page".into(),
            None if self.is_success() => "not JSON".into(),
            None => self.body.clone(),
        };
        match redactor.quote(&words).as_str() {
            "" => format!("HTTP {}", self.status),
            words => format!("HTTP {}, \"{words}\"", self.status),
        }
    }
}
