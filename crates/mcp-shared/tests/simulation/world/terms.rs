//! A grant, told apart from the code that enforces it.

use mcp_shared::Permission;

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub names_tools: bool,
    pub read_only: bool,
    pub asks_always: bool,
    pub limits_repo: bool,
    /// What the person says of [`PERMITTED_TOOL`].
    pub permission: Option<Permission>,
}

pub const GRANTED_REPO: &str = "site";
pub const PERMITTED_TOOL: &str = "gh_set";
const NAMED_TOOLS: [&str; 2] = ["gh_get", "gh_set"];

impl Terms {
    pub fn fragment(self, is_portal: bool) -> String {
        let keys = [
            is_portal.then(|| "server=gh".into()),
            self.names_tools.then(|| NAMED_TOOLS.map(|name| format!("tool={name}")).join("&")),
            self.read_only.then(|| "access=read".into()),
            self.asks_always.then(|| "ask=all".into()),
            self.limits_repo.then(|| format!("arg.repo={GRANTED_REPO}")),
        ];
        Vec::<String>::from_iter(keys.into_iter().flatten()).join("&")
    }

    /// What the picker would pass to `permit`.
    pub fn permit_request(self) -> Option<String> {
        let list = if self.permission? == Permission::Rule { "rules" } else { "reads" };
        Some(format!(r#"{{"{list}":["{PERMITTED_TOOL}"]}}"#))
    }

    pub fn covers(self, is_portal: bool, tool: &str) -> bool {
        (!is_portal || tool.starts_with("gh_")) && (!self.names_tools || NAMED_TOOLS.contains(&tool))
    }
}
