//! A grant, told apart from the code that enforces it.

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub names_tools: bool,
    pub read_only: bool,
    pub asks_always: bool,
    pub limits_repo: bool,
}

pub const GRANTED_REPO: &str = "site";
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

    pub fn covers(self, is_portal: bool, tool: &str) -> bool {
        (!is_portal || tool.starts_with("gh_")) && (!self.names_tools || NAMED_TOOLS.contains(&tool))
    }
}
