use mcp_schema::{method_names, nearest, pascal_case};

#[test]
fn methods_are_camel_case() {
    let methods = method_names(&["list_issues", "__proto__", "API-get-user", "github.searchCode", "é_x"]);
    assert_eq!(
        methods,
        ["listIssues", "proto", "aPIGetUser", "githubSearchCode", "x"].map(|name| Some(name.into()))
    );
}

#[test]
fn unusable_and_contested_names_get_no_method() {
    let methods = method_names(&["foo-bar", "foo.bar", "2fa", "--", "then", "call_tool", "Map"]);
    assert!(methods.iter().all(Option::is_none), "{methods:?}");
}

#[test]
fn pascal_case_starts_with_a_letter() {
    assert_eq!(["portal-github", "3d_view", "日本"].map(pascal_case), ["PortalGithub", "T3dView", "T"]);
}

#[test]
fn nearest_forgives_case_typos_and_prefixes() {
    let tools = ["list_issues", "list_issue_types", "github_create_issue", "get_me"];
    assert_eq!(nearest("listIssues", tools), Some("list_issues"));
    assert_eq!(nearest("lsit_issue", tools), Some("list_issues"));
    assert_eq!(nearest("createIssue", tools), Some("github_create_issue"));
    assert_eq!(nearest("delete_repository", tools), None);
    assert_eq!(nearest("id", ["to"]), None);
}

#[test]
fn nearest_finds_a_respelling_after_its_edit_budget_is_spent() {
    let names: Vec<String> = (0..5000).map(|number| format!("{}_{number:04}", "a".repeat(507))).collect();
    let respelled = names[4999].to_uppercase().replace('_', "-");
    assert_eq!(nearest(&respelled, names.iter().map(String::as_str)), Some(&*names[4999]));
}
