//! No page of tools fails a job, and what a grant shows of it is within the grant.

use mcp_shared::ports::Bytes as _;
use mcp_shared::{Grant, run_job};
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
    let [history, index, methods, parts @ ..] = &indexed[..] else { panic!("no index") };
    assert_eq!(rows(grant, history.as_str(), &page)[2].as_str(), methods.as_str(), "listed again");
    for (method, tool) in serde_json::from_str::<Vec<(String, String)>>(methods.as_str()).unwrap() {
        assert!(Grant::parse(grant).unwrap().covers(&tool), "{tool}");
        assert!(method.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c)), "{method}");
    }

    let stored = [std::slice::from_ref(index), parts].concat();
    let reader = json!({ "grant": grant, "type_name": "S" });
    assert_contained(run(&json!({ "Types": [reader, []] }), &stored)[0].as_str());
    for lookup in [json!("All"), json!({ "Name": "a_b" }), json!({ "Search": "a" })] {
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
    assert!(offered.iter().all(|tool| tool["autoApprovable"] == false));
    assert_eq!(offered.len(), preview["verdicts"].as_array().unwrap().len());
}

/// What a binding stores of a page.
fn rows(grant: &str, history: &str, page: &str) -> Vec<Bytes> {
    let indexing = json!({ "Index": { "grant": grant, "complete": true, "modern": true } });
    let rows = run(&indexing, &[history, page].map(|text| Bytes::copy_of(text.as_bytes())));
    rows.iter().for_each(|row| assert!(row.size() < STORAGE_ROW_BYTES, "a row of {} bytes", row.size()));
    rows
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
        assert_eq!(rows("", "", &page.to_string())[2].as_str() != "[]", is_listed);
    }
}

#[test]
fn the_most_names_fit_in_a_row_beside_their_methods() {
    let page = Value::from_iter((0..5000).map(|n| json!({ "name": format!("a{n:0207}") })));
    let methods = &rows("", "", &page.to_string())[2];
    assert!((3000..5000).contains(&mcp_shared::json::items(methods.as_str()).unwrap().len()));
}
