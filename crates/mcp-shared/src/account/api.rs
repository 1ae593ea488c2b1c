//! The questions that an account answers, each tied to the type of its answer.
//!
//! A question crosses RPC as JSON text in an [`Envelope`], and its answer comes back as a `Result`. So
//! whatever the call itself throws means that the account gave no answer. During a deploy, objects of two
//! releases talk to each other for minutes. The envelope names the version of this API, and an account
//! throws on any other, before it has done anything.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Account, CacheMode, Fields, Page, Server};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::{Error, Result, json};
use crate::net::mcp::{AuthFailure, Handover, Lease};
use crate::net::oauth::Return;
use crate::policy::permissions::Permissions;
use crate::policy::portal::NestedServers;

/// Rename the variant whenever a question or an answer changes its meaning.
#[derive(Serialize, Deserialize)]
pub(super) enum Envelope<T> {
    V2(T),
}

pub(super) trait Question: Into<AnyQuestion> {
    type Answer: Serialize + DeserializeOwned;
    const REPEAT: Repeat;
}

/// Whether a question may be asked again when it is not known to have arrived.
#[derive(PartialEq, Eq)]
pub(super) enum Repeat {
    Safe,
    Never,
}

/// Makes a struct for each question, and an enum of them all.
macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* } -> $answer:ty, $repeat:expr;)*) => {
        #[derive(Serialize, Deserialize)]
        pub(super) enum AnyQuestion {
            $($name(Box<$name>),)*
        }

        $(
            $(#[$doc])*
            #[derive(Serialize, Deserialize)]
            pub(super) struct $name {
                $(pub $field: $kind,)*
            }

            impl Question for $name {
                type Answer = $answer;
                const REPEAT: Repeat = $repeat;
            }

            impl From<$name> for AnyQuestion {
                fn from(question: $name) -> Self {
                    Self::$name(Box::new(question))
                }
            }
        )*
    };
}

// An `endpoint` is the URL that the caller expects the account to be connected to, as it is stored.
questions! {
    GetLease { endpoint: String } -> Lease, Repeat::Safe;
    /// Fails if the account is disconnected. An expired one can still be reconnected, so it passes.
    CheckConnected { endpoint: String } -> (), Repeat::Safe;
    /// Succeeds if a new lease is worth trying.
    Recover { endpoint: String, failure: AuthFailure } -> (), Repeat::Safe;
    /// A call has worked on a lease of an expired account.
    ReportSuccess { endpoint: String, generation: u64, tool: String } -> (), Repeat::Safe;
    /// A portal wants its user to sign in upstream again. True if the host now offers Reconnect for that.
    DemandSignIn { endpoint: String, generation: u64, tool: String } -> bool, Repeat::Safe;
    /// The user wants to replace the account's credentials.
    OfferReconnect {} -> (), Repeat::Safe;
    GetServer {} -> Server, Repeat::Safe;
    /// The same, for a binding that is about to be made.
    PrepareBind { resource_url: String } -> Server, Repeat::Safe;
    /// Gives the key. The URL is canonical, here and below.
    IssuePermit { resource_url: String, permissions: Permissions } -> Secret, Repeat::Safe;
    RedeemPermit { resource_url: String, key: Secret } -> Option<Permissions>, Repeat::Never;
    ListPortalServers { endpoint: String } -> PortalServers, Repeat::Safe;
    ListNestedServers { endpoint: String } -> NestedServers, Repeat::Safe;
    /// Whether others who have an account on the same server may see what this one has read.
    IsShared { endpoint: String } -> bool, Repeat::Safe;
    /// A visit to the connect link, with the form if it was posted.
    OpenLink { nonce: Secret, posted: Option<Fields> } -> Page, Repeat::Never;
    /// The browser is back from the authorization server. `link` is the nonce of the connect link that it
    /// remembers.
    FinishSignIn { nonce: Secret, answer: Return, link: Option<Secret> } -> Page, Repeat::Never;
    /// Gives a new connect link, which ends any earlier one.
    Reconnect {} -> String, Repeat::Never;
    CommitReconnect { stage_id: Secret } -> (), Repeat::Never;
    Revoke {} -> (), Repeat::Safe;
}

/// Asked apart from the others, since its answer comes with pages of bytes. It is safe to repeat.
#[derive(Serialize, Deserialize)]
pub(super) struct ListTools {
    /// `None` lists whichever server the account is connected to.
    pub endpoint: Option<String>,
    pub cache_mode: CacheMode,
}

/// The answer to [`ListTools`], but for the pages.
#[derive(Serialize, Deserialize)]
pub(super) struct Listed {
    pub complete: bool,
    pub modern: bool,
    pub instructions: Option<String>,
    /// The account's session, for a caller that has consumed the listing.
    pub handover: Option<Handover>,
}

/// The result of `portal_list_servers`.
#[derive(Serialize, Deserialize)]
pub(crate) struct PortalServers {
    /// The JSON text of its `structuredContent`.
    pub structured: Option<String>,
    pub text: String,
}

impl<R: Runtime> Account<R> {
    /// Answers an [`super::AccountClient`]. It fails only if the question is of another release.
    pub async fn answer(self: &Rc<Self>, question: &str) -> Result<String> {
        Ok(match read_question(question)? {
            AnyQuestion::GetLease(asked) => reply::<GetLease>(self.lease(&asked.endpoint).await),
            AnyQuestion::CheckConnected(asked) => {
                reply::<CheckConnected>(self.connection_to(&asked.endpoint).map(drop))
            }
            AnyQuestion::Recover(asked) => {
                reply::<Recover>(self.recover(&asked.endpoint, asked.failure).await)
            }
            AnyQuestion::ReportSuccess(asked) => reply::<ReportSuccess>(
                self.note_success(&asked.endpoint, asked.generation, &asked.tool).await,
            ),
            AnyQuestion::DemandSignIn(asked) => reply::<DemandSignIn>(
                self.demand_sign_in(&asked.endpoint, asked.generation, asked.tool).await,
            ),
            AnyQuestion::OfferReconnect(_) => reply::<OfferReconnect>(self.offer_reconnect().await),
            AnyQuestion::GetServer(_) => reply::<GetServer>(self.checked_server().await),
            AnyQuestion::PrepareBind(asked) => {
                reply::<PrepareBind>(self.prepare_bind(&asked.resource_url).await)
            }
            AnyQuestion::IssuePermit(asked) => {
                reply::<IssuePermit>(self.issue_permit(&asked.resource_url, asked.permissions))
            }
            AnyQuestion::RedeemPermit(asked) => {
                reply::<RedeemPermit>(self.redeem_permit(&asked.resource_url, &asked.key))
            }
            AnyQuestion::ListPortalServers(asked) => {
                reply::<ListPortalServers>(self.list_portal_servers(&asked.endpoint).await)
            }
            AnyQuestion::ListNestedServers(asked) => {
                reply::<ListNestedServers>(self.nested_servers(&asked.endpoint).await)
            }
            AnyQuestion::IsShared(asked) => reply::<IsShared>(self.is_shared(&asked.endpoint)),
            AnyQuestion::OpenLink(asked) => {
                reply::<OpenLink>(self.open_link(asked.nonce, asked.posted).await)
            }
            AnyQuestion::FinishSignIn(asked) => {
                reply::<FinishSignIn>(self.finish_sign_in(asked.nonce, asked.answer, asked.link).await)
            }
            AnyQuestion::Reconnect(_) => reply::<Reconnect>(self.reconnect()),
            AnyQuestion::CommitReconnect(asked) => reply::<CommitReconnect>(self.commit(&asked.stage_id)),
            AnyQuestion::Revoke(_) => reply::<Revoke>(self.revoke().await),
        })
    }

    /// Answers [`ListTools`] with a [`Listed`], and the pages.
    pub async fn list(self: &Rc<Self>, question: &str) -> Result<(String, Vec<R::Bytes>)> {
        let (answer, pages) = match self.list_tools(read_question(question)?).await {
            Ok((listed, pages)) => (Ok(listed), pages),
            Err(error) => (Err(error), Vec::new()),
        };
        Ok((json::write(&answer), pages))
    }
}

fn read_question<T: DeserializeOwned>(question: &str) -> Result<T> {
    let Envelope::V2(question) = json::read(question)
        .map_err(|_| Error::new("The gatekeeper is being updated. The request was not sent; try again."))?;
    Ok(question)
}

fn reply<Q: Question>(answer: Result<Q::Answer>) -> String {
    json::write(&answer)
}
