//! Sending a request on what the account gives, and when it may be sent again.

use serde::{Deserialize, Serialize};

use super::{Cause, Channel, Failure, Protocol, Revision};
use crate::base::{Result, fail};
use crate::config::context::Context;
use crate::net::credential::Credential;
use crate::policy::endpoint::Endpoint;

pub(crate) const RECONNECTED: &str = "The account was reconnected meanwhile. Try again.";

/// What an account gives for one request.
#[derive(Clone, Debug)]
pub struct Lease {
    /// Changes when the account is connected anew.
    pub generation: u64,
    pub credential: Credential,
    pub protocol: Protocol,
    pub request_id: u32,
}

/// A refusal that the account may be able to mend.
#[derive(Serialize, Deserialize)]
pub struct Trouble {
    pub generation: u64,
    pub credential: Credential,
    pub protocol: Option<Protocol>,
    pub cause: Cause,
    /// Whether the account has already tried to mend this.
    pub is_repeat: bool,
}

/// An account, from near or far.
pub trait Leases {
    fn lease(&self) -> impl Future<Output = Result<Lease>>;
    /// Succeeds if a new lease is worth trying. The error says what a person must do.
    fn recover(&self, trouble: Trouble) -> impl Future<Output = Result<()>>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    /// Sent again only when it provably did not run.
    Write,
}

impl Lease {
    /// One value a line. Every call carries a lease between two objects, and this costs less than JSON.
    pub(crate) fn to_lines(&self) -> Result<String> {
        let Protocol { revision, session } = &self.protocol;
        let (generation, request_id) = (self.generation.to_string(), self.request_id.to_string());
        let mut lines =
            vec![&generation, &request_id, revision.name(), session.as_deref().unwrap_or_default()];
        self.credential.headers().for_each(|(name, value)| lines.extend([name, value]));
        if lines.iter().any(|line| line.as_bytes().contains(&b'\n')) {
            fail!("The account's credentials cannot be sent in a header. Reconnect the account.");
        }
        Ok(lines.join("\n"))
    }

    pub(crate) fn from_lines(text: &str) -> Option<Self> {
        let mut lines = text.split('\n');
        let (generation, request_id) = (lines.next()?.parse().ok()?, lines.next()?.parse().ok()?);
        let revision = Revision::named(lines.next()?)?;
        let session = lines.next().filter(|session| !session.is_empty()).map(String::from);
        let credential = Credential::from_headers(std::iter::from_fn(|| lines.next().zip(lines.next())));
        Some(Self { generation, credential, protocol: Protocol { revision, session }, request_id })
    }

    pub(super) fn channel<'a, R>(&'a self, cx: &'a Context<R>, endpoint: &'a Endpoint) -> Channel<'a, R> {
        Channel { cx, endpoint, credential: &self.credential, protocol: &self.protocol }
    }

    /// Another lease for the same piece of work, which must not pass into a newer connection.
    pub(super) async fn renew(generation: u64, account: &impl Leases) -> Result<Self, Failure> {
        match account.lease().await.map_err(Failure::not_sent)? {
            lease if lease.generation == generation => Ok(lease),
            _ => Err(Failure::new(Cause::NotSent, RECONNECTED)),
        }
    }

    /// Sends, and tries again once each for a mended credential, a mended session and an interrupted read.
    pub(super) async fn spend<T>(
        mut self,
        account: &impl Leases,
        purpose: Purpose,
        send: impl AsyncFn(&Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut mended = Mended::default();
        loop {
            match send(&self).await {
                Err(failure) if failure.cause.concerns_account() => {
                    self = self.mend(account, purpose, failure, &mut mended).await?;
                }
                Err(failure) if failure.cause == Cause::Interrupted && purpose == Purpose::Read => {
                    if std::mem::replace(&mut mended.stream, true) {
                        return Err(failure);
                    }
                    self = Self::renew(self.generation, account).await?;
                }
                outcome => return outcome,
            }
        }
    }

    async fn mend(
        self,
        account: &impl Leases,
        purpose: Purpose,
        failure: Failure,
        mended: &mut Mended,
    ) -> Result<Self, Failure> {
        let Self { generation, credential, protocol, .. } = self;
        let tried =
            if failure.cause.is_about_credential() { &mut mended.credential } else { &mut mended.session };
        let is_repeat = std::mem::replace(tried, true);
        let cause = failure.cause.clone();
        let trouble = Trouble { generation, credential, protocol: Some(protocol), cause, is_repeat };
        if let Err(advice) = account.recover(trouble).await {
            return Err(failure.with_advice(advice));
        }
        if is_repeat || purpose == Purpose::Write && !failure.cause.proves_not_run() {
            return Err(failure);
        }
        Self::renew(generation, account).await
    }
}

#[derive(Default)]
struct Mended {
    credential: bool,
    session: bool,
    stream: bool,
}
