//! Each MCP server's authorization server.

use super::World;
use super::deployment::{Login, endpoint_at};
use super::network::{Reply, Sent};
use super::secrets::{Family, NO_FAMILY, Purpose};
use super::server::SAID;

pub const ISSUER_PREFIX: &str = "auth.";

impl World {
    pub fn serve_oauth(&self, host: &'static str, sent: &Sent) -> Reply {
        let issuer = format!("https://{ISSUER_PREFIX}{host}");
        let body = match sent.path.as_str() {
            _ if self.setup.auth != Login::OAuth => return Reply::new(404, String::new()),
            "/.well-known/oauth-protected-resource/mcp" => {
                format!(r#"{{"resource":"{}","authorization_servers":["{issuer}"]}}"#, endpoint_at(host))
            }
            "/.well-known/oauth-authorization-server" if sent.host != host => format!(
                r#"{{"issuer":"{issuer}","authorization_endpoint":"{issuer}/authorize",
                "token_endpoint":"{issuer}/token","registration_endpoint":"{issuer}/register",
                "revocation_endpoint":"{issuer}/revoke","code_challenge_methods_supported":["S256"]}}"#
            ),
            "/register" => format!(
                r#"{{"client_id":"c","client_secret":"{}","token_endpoint_auth_method":"client_secret_post"}}"#,
                self.secrets.issue(Purpose::ClientSecret, host, NO_FAMILY)
            ),
            "/token" => return self.exchange(host, sent),
            "/revoke" => {
                let token = sent.secret(Purpose::RefreshToken).or(sent.secret(Purpose::AccessToken));
                self.secrets.revoke(|it| token.is_some_and(|token| token.family == it.family));
                String::new()
            }
            _ => return Reply::new(404, String::new()),
        };
        Reply::new(200, body)
    }

    /// A spent code or refresh token is taken for a theft, and ends the whole sign-in.
    fn exchange(&self, host: &'static str, sent: &Sent) -> Reply {
        let Some(grant) = sent.secret(Purpose::Code).or(sent.secret(Purpose::RefreshToken)) else {
            return Reply::new(405, String::new());
        };
        let of_grant = |family: Family| family == grant.family;
        if grant.is_revoked {
            self.secrets.revoke(|it| of_grant(it.family));
            let body = format!(r#"{{"error":"invalid_grant","error_description":"{SAID} {}"}}"#, sent.echo);
            return Reply::new(400, body);
        }
        let issue = |purpose| self.secrets.issue(purpose, host, grant.family);
        let mut members = Vec::new();
        if self.setup.rotates || grant.purpose == Purpose::Code {
            self.secrets.revoke(|it| of_grant(it.family) && it.purpose != Purpose::Session);
            members.push(format!(r#""refresh_token":"{}""#, issue(Purpose::RefreshToken)));
        }
        members.push(format!(r#""token_type":"Bearer","access_token":"{}""#, issue(Purpose::AccessToken)));
        if self.setup.states_lifetime {
            members.push(format!(r#""expires_in":{}"#, self.setup.token_lifetime / 1000));
        }
        Reply::new(200, format!("{{{}}}", members.join(",")))
    }
}
