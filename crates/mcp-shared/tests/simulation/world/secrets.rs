//! Every secret of a run is marked, so that it is recognised wherever it turns up.

use std::cell::{Cell, RefCell};

use mcp_shared::ports::Millis;

use crate::scheduler::now;

const MARK: &str = "s3cret";

/// The secrets of one sign-in or key, with all that were refreshed from them or opened with them.
pub type Family = u32;
/// For what belongs to no sign-in.
pub const NO_FAMILY: Family = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    ApiKey,
    PortalToken,
    AccessToken,
    RefreshToken,
    Code,
    ClientSecret,
    Session,
}

#[derive(Clone, Copy, Debug)]
pub struct Secret {
    pub number: usize,
    pub purpose: Purpose,
    /// The MCP server that it is for, directly or through its issuer.
    pub host: &'static str,
    pub family: Family,
    pub issued_at: Millis,
    pub is_revoked: bool,
}

#[derive(Default)]
pub struct Secrets {
    issued: RefCell<Vec<Secret>>,
    families: Cell<Family>,
}

impl Secrets {
    pub fn new_family(&self) -> Family {
        self.families.update(|count| count + 1);
        self.families.get()
    }

    pub fn issue(&self, purpose: Purpose, host: &'static str, family: Family) -> String {
        let mut issued = self.issued.borrow_mut();
        let number = issued.len();
        issued.push(Secret { number, purpose, host, family, issued_at: now(), is_revoked: false });
        format!("{MARK}{number}x")
    }

    pub fn revoke(&self, which: impl Fn(&Secret) -> bool) {
        self.issued.borrow_mut().iter_mut().for_each(|secret| secret.is_revoked |= which(secret));
    }

    pub fn found_in(&self, text: &str) -> impl Iterator<Item = Secret> {
        let marked = text.contains(MARK).then(|| text.split(MARK).skip(1)).into_iter().flatten();
        marked.map(|rest| self.issued.borrow()[rest.split('x').next().unwrap().parse::<usize>().unwrap()])
    }
}

pub fn assert_clean(what: &str, text: &str) {
    assert!(!text.contains(MARK), "a secret is in {what}: {text}");
}
