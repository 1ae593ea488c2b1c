//! No page of tools fails a job, and what a grant shows of it is within the grant.

use mcp_shared::ports::Bytes as _;
use mcp_shared::{Grant, ServerTrust, Tool, classify_tool, run_job};
use serde_json::{Value, json};

use crate::support::texts;
use crate::support::values::Bytes;
use crate::types::assert_contained;

const GRANTS: [&str; 4] = ["", "server=a", "access=read", "arg.repo=site"];
/// Cloudflare's limit. Local workerd allows more.
const STORAGE_ROW_BYTES: usize = 2_000_000;

pub fn check(input: &[u8]) {
    let [page] = texts(input);
    let grant = GRANTS[input.len() % GRANTS.len()];
    let indexed = rows(grant, "", &page);
    let [history, index, parts @ ..] = &indexed[..] else { panic!("no index") };
    let tools = summaries(grant, &indexed);
    assert_eq!(summaries(grant, &rows(grant, history.as_str(), &page)), tools, "listed again");
    for tool in tools {
        assert!(Grant::parse(grant).unwrap().covers(tool["name"].as_str().unwrap()), "{tool}");
        let method = tool["method"].as_str().unwrap_or_default();
        assert!(method.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{method}");
    }

    let stored = [std::slice::from_ref(index), parts].concat();
    let reader = json!({ "grant": grant, "type_name": "S" });
    assert_contained(run(&json!({ "Types": [reader, []] }), &stored)[0].as_str());
    for lookup in [json!("All"), json!({ "Name": "a_b" }), json!({ "Names": ["a", "aB"] })] {
        assert!(
            mcp_shared::json::items(run(&json!({ "LookUp": [reader, lookup] }), &stored)[0].as_str())
                .is_some()
        );
    }
    let scope = if grant.starts_with("server=") { grant } else { "" };
    let offering = json!({ "scope": scope, "complete": true, "modern": true, "vetted": false });
    let previewing =
        json!({ "Preview": { "offering": offering, "grant": grant, "query": "a", "version": "" } });
    let preview: Value = run(&previewing, &[Bytes::copy_of(page.as_bytes())])[0].as_str().parse().unwrap();
    let offered = preview["listing"]["tools"].as_array().unwrap();
    assert_eq!(offered.len(), preview["verdicts"].as_array().unwrap().len());
    for tool in mcp_shared::json::items(&page).into_iter().flatten().filter_map(Tool::parse) {
        assert!(!classify_tool(tool.hints, ServerTrust::Byo).is_auto_approvable(), "{}", tool.name);
    }
}

/// What a binding stores of a page.
fn rows(grant: &str, history: &str, page: &str) -> Vec<Bytes> {
    let indexing = json!({ "Index": { "grant": grant, "complete": true, "modern": true } });
    let rows = run(&indexing, &[history, page].map(|text| Bytes::copy_of(text.as_bytes())));
    rows.iter().for_each(|row| assert!(row.size() < STORAGE_ROW_BYTES, "a row of {} bytes", row.size()));
    rows
}

/// Every granted tool, from the rows of the search index. The shards come first, and are not JSON.
fn summaries(grant: &str, indexed: &[Bytes]) -> Vec<Value> {
    let rows = run(&json!({ "SearchIndex": { "grant": grant, "type_name": "S" } }), &indexed[1..]);
    rows.iter().for_each(|row| assert!(row.size() < STORAGE_ROW_BYTES, "a row of {} bytes", row.size()));
    let texts = rows.iter().map(Bytes::to_text).filter(|text| text.starts_with(r#"{"name":"#));
    texts.flat_map(|text| Vec::from_iter(text.lines().map(|line| line.parse().unwrap()))).collect()
}

#[track_caller]
fn run(job: &Value, inputs: &[Bytes]) -> Vec<Bytes> {
    run_job(&job.to_string(), inputs).expect("the job failed")
}

#[test]
fn the_largest_header_annotations_fit_in_a_row() {
    for (parent, is_listed) in [("a".repeat(1000), true), ("\u{1}".repeat(1000), false)] {
        let header = |n| json!({ "type": "string", "x-mcp-header": format!("{n:01950}") });
        let annotated = Value::from_iter((0..256).map(|n| (n.to_string(), header(n))));
        let input = json!({ "properties": { parent: { "properties": annotated } } });
        let output = json!({ "title": "a".repeat(mcp_shared::limits::KEPT_SCHEMA_BYTES - 20) });
        let page = json!([{ "name": "a", "inputSchema": input, "outputSchema": output }]);
        assert_eq!(summaries("", &rows("", "", &page.to_string())).len(), usize::from(is_listed));
    }
}

#[test]
fn the_most_names_fit_in_a_row() {
    let page = Value::from_iter((0..5000).map(|n| json!({ "name": format!("a{n:0207}") })));
    assert!((3000..5000).contains(&summaries("", &rows("", "", &page.to_string())).len()));
}
