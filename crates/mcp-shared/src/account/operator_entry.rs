//! What the deployment's settings add to an account: headers, a client's secret, and sharing.
//!
//! An account on a listed server is an ordinary one. Its entry is looked up by the whole URL at each use, so
//! an entry also serves accounts that are older than it, and leaves no header or client secret behind when it
//! is removed.

use sha2::{Digest, Sha256};

use super::Account;
use super::records::{
    API_KEY, Auth, CLIENT, GENERATION, HEADERS, IMPERSONAL_UNTIL, NewConnection, Provenance, Server,
};
use super::state::State;
use crate::base::ports::Runtime;
use crate::base::{Result, fail, json};
use crate::config::preset::Preset;
use crate::net::credential::Credential;
use crate::net::oauth::Client;
use crate::policy::endpoint::Endpoint;

impl<R: Runtime> Account<R> {
    /// The account's `own` credential, under the entry's headers.
    pub(super) fn with_listed_headers(&self, endpoint: &Endpoint, own: Credential) -> Credential {
        match self.cx.servers.get(endpoint) {
            Some(entry) => own.under(&entry.headers),
            None => own,
        }
    }

    /// Tells one key of the deployment from the next, since that can change with no reconnect.
    pub(super) fn token_digest(&self, server: &Server, credential: &Credential) -> Option<String> {
        let deployments = match (server.provenance, server.auth) {
            (Provenance::Deployment, Auth::Token) => credential,
            _ => {
                Some(&self.cx.servers.get(&server.endpoint)?.headers).filter(|headers| !headers.is_empty())?
            }
        };
        Some(hex::encode(Sha256::digest(json::write(deployments))))
    }

    /// `client`, with the secret that the settings now have for it.
    pub(super) fn with_current_secret(&self, endpoint: &Endpoint, mut client: Client) -> Client {
        if let Some(configured) = self.cx.preset_of(endpoint).and_then(Preset::client)
            && client.is(configured)
        {
            client.client_secret.clone_from(&configured.secret);
        }
        client
    }

    /// Fails if the account signed in as a client that its server's entry no longer names.
    pub(super) fn check_listed_client(&self, server: &Server) -> Result<()> {
        let configured = self.cx.preset_of(&server.endpoint).and_then(Preset::client);
        if server.auth == Auth::OAuth
            && let Ok(Some(client)) = self.storage.read().get(CLIENT)
            && client.listed.is_some()
            && !configured.is_some_and(|configured| client.is(configured))
        {
            fail!("The OAuth client that this account signed in with is no longer in MCP_SERVERS.");
        }
        Ok(())
    }

    /// Whether all that the account has ever read is what any user of its server sees.
    pub(super) fn is_shared(&self, endpoint: &str) -> Result<bool> {
        let connection = self.connection_to(endpoint)?;
        let is_declared =
            self.cx.preset_of(&connection.server.endpoint).is_some_and(|preset| preset.is_shared);
        Ok(is_declared && self.was_never_personal()?)
    }

    /// Whether that will still hold once `next` is the live connection.
    pub(super) fn stays_impersonal(&self, next: &NewConnection) -> Result<bool> {
        let has_own = [&next.api_key, &next.headers].into_iter().flatten().any(|own| !own.is_empty());
        Ok(!is_personal(&next.server, has_own) && self.was_never_personal()?)
    }

    /// Another release may have reconnected the account and left no record. That counts as personal.
    fn was_never_personal(&self) -> Result<bool> {
        let records = self.storage.read();
        let generation = records.get(GENERATION)?.unwrap_or(0);
        let state = self.state()?;
        if matches!(state, State::Unconnected) {
            return Ok(generation == 0);
        }
        let has_own =
            [records.get(API_KEY)?, records.get(HEADERS)?].iter().flatten().any(|own| !own.is_empty());
        let is_vouched_for = generation <= 1 || records.get(IMPERSONAL_UNTIL)? == Some(generation);
        Ok(is_vouched_for && !is_personal(&state.connection()?.server, has_own))
    }
}

fn is_personal(server: &Server, has_own_key_or_headers: bool) -> bool {
    server.auth == Auth::OAuth || has_own_key_or_headers
}
