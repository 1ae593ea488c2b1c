//! Who may open a workspace that uses this binding.
//!
//! MCP cannot tell whether one person may see what another's account has read. So a visitor is admitted only
//! with the binding's own account, or with one of theirs on a server that the operator has declared the same
//! for everyone. Nothing is stored: the host asks at every open.

use super::Binding;
use crate::account::AccountClient;
use crate::base::ports::Runtime;
use crate::base::{Error, Result, fail, text};
use crate::config::audit::Event;
use crate::policy::prompt::LABEL_CHARS;

/// Stands for all that a binding has read. To a host, no subresource at all would mean that anyone may see it.
pub const WHOLE_BINDING: &str = "binding";

/// The account that a visitor's verifier shows.
pub struct Visitor<B> {
    pub account_id: String,
    pub account: AccountClient<B>,
}

impl<R: Runtime> Binding<R> {
    pub async fn admit_observer(&self, visitor: Visitor<R::Bytes>) -> Result<()> {
        let began = self.cx.runtime.now();
        let (admitted, ground) = match self.cx.subject.account_id.as_ref() == Some(&visitor.account_id) {
            true => (Ok(()), "own-account"),
            false => (self.check_shared_with(&visitor).await, "shared"),
        };
        let event = match admitted {
            Ok(()) => Event::new("observer.admitted", self.endpoint(), ground),
            Err(_) => Event::new("observer.refused", self.endpoint(), "refused"),
        };
        event.observer(&visitor.account_id).log(&self.cx, began);
        admitted
    }

    async fn check_shared_with(&self, visitor: &Visitor<R::Bytes>) -> Result<()> {
        let label = text::line(&self.identity.label, LABEL_CHARS);
        self.cx.check_allowed(self.endpoint())?;
        if !self.account.is_shared().await? {
            fail!(
                "This workspace uses {label} with its owner's account, so only the owner can open it. Share it \
                 as a Blueprint instead, so that each person connects their own account."
            );
        }
        if visitor.account.server().await?.endpoint != *self.endpoint() {
            return Err(Error::new(format!(
                "This workspace uses {label}, and that account is for another server. Choose or connect your \
                 account for {label}."
            )));
        }
        Ok(())
    }
}
