//! How a search orders tools, seen through the picker's preview.
#![cfg(test)]

#[expect(dead_code, reason = "Only the bytes are needed here.")]
#[path = "simulation/world/values.rs"]
mod values;

use mcp_shared::ports::Bytes as _;
use mcp_shared::run_job;
use serde_json::{Value, json};
use values::Bytes;

/// The names of the matches, best first.
fn search(tools: &Value, query: &str) -> Vec<String> {
    let offering = json!({ "scope": "", "complete": true, "modern": true, "vetted": false });
    let job = json!({ "Preview": { "offering": offering, "grant": "", "query": query, "version": "" } });
    let rows = run_job(&job.to_string(), &[Bytes::copy_of(tools.to_string().as_bytes())]).unwrap();
    let preview: Value = rows[0].to_text().parse().unwrap();
    let name = |position: &Value| &preview["listing"]["tools"][position.as_u64().unwrap() as usize]["name"];
    preview["matches"].as_array().unwrap().iter().map(|at| name(at).as_str().unwrap().into()).collect()
}

fn named(names: &[&str]) -> Value {
    names.iter().map(|name| json!({ "name": name })).collect()
}

#[test]
fn a_camel_case_word_counts_for_more_whole_than_in_parts() {
    let tools = named(&["bird_feeder", "box_feeder", "birdbox_feeder"]);
    assert_eq!(search(&tools, "BirdBox")[0], "birdbox_feeder");
    assert_eq!(search(&named(&["other", "birdbox"]), "bird box"), ["birdbox"]);
}

#[test]
fn a_name_that_the_query_covers_beats_a_longer_one_that_says_the_words_more_often() {
    let tools = json!([
        { "name": "water_plant_rack_sensor_array", "description": "Water plant by plant, and water well." },
        { "name": "water_plant" },
    ]);
    assert_eq!(search(&tools, "please water a plant")[0], "water_plant");
}

#[test]
fn a_question_or_a_verb_chooses_among_the_tools_for_a_noun() {
    let tools = json!([
        { "name": "purge_hives" },
        { "name": "start_hives" },
        { "name": "rename_hives" },
        { "name": "hives_census", "annotations": { "readOnlyHint": true } },
    ]);
    for (query, first) in [
        ("Do we have new hives?", "hives_census"),
        ("cancel a hive", "purge_hives"),
        ("make a hive", "start_hives"),
        ("modify a hive", "rename_hives"),
    ] {
        assert_eq!(search(&tools, query)[0], first, "{query}");
    }
}

#[test]
fn the_first_sentence_counts_for_more_than_the_rest() {
    let tools = json!([
        { "name": "a1", "description": "Weighs wax. Never honey." },
        { "name": "a2", "description": "Weighs honey. Never wax." },
    ]);
    assert_eq!(search(&tools, "honey"), ["a2", "a1"]);
}

#[test]
fn the_start_of_an_arguments_description_is_searched() {
    let description = format!("A breed, such as Buckfast. {} Carniolan", "é".repeat(100));
    let schema = json!({ "properties": { "kind": { "description": description } } });
    let tools = json!([{ "name": "other" }, { "name": "queen", "inputSchema": schema }]);
    assert_eq!(search(&tools, "buckfast"), ["queen"]);
    assert!(search(&tools, "carniolan").is_empty());
}

#[test]
fn everyday_words_phrases_and_abbreviations_find_the_words_of_tools() {
    let tools = named(&["hive_manager", "hive_logout", "hive_pull_request", "hive_boss"]);
    assert_eq!(search(&tools, "supervisors"), ["hive_manager"]);
    assert_eq!(search(&tools, "sign out"), ["hive_logout"]);
    assert_eq!(search(&tools, "PRs"), ["hive_pull_request"]);
    assert_eq!(search(&tools, "boss"), ["hive_boss", "hive_manager"]);
    assert_eq!(search(&tools, "manager"), ["hive_manager"]);
}
