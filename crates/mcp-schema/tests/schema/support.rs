use std::path::Path;
use std::process::Command;
use std::{env, fs, iter};

use mcp_schema::{MAX_DECLARED_TOOLS, MAX_TYPES_BYTES, Session, Tool, method_names, session_types};

pub fn tool<'a>(name: &'a str, input_schema: &'a str) -> Tool<'a> {
    Tool { name, input_schema: Some(input_schema), ..Tool::default() }
}

/// The types of a session named `S`, after giving each tool its method.
pub fn types(tools: &[Tool]) -> String {
    let names: Vec<&str> = tools.iter().map(|tool| tool.name).collect();
    let methods = method_names(&names);
    let declared = tools.iter().zip(&methods).take(MAX_DECLARED_TOOLS);
    let tools: Vec<Tool> =
        declared.map(|(tool, method)| Tool { method: method.as_deref(), ..tool.clone() }).collect();
    let text = session_types(&Session {
        type_name: "S",
        notes: &[],
        instructions: None,
        tools: &tools,
        further: &names[tools.len()..],
    });
    assert!(text.len() <= MAX_TYPES_BYTES, "{} bytes", text.len());
    text
}

/// `types` with code that uses a session `s`. Each line of `refused` must be a type error.
pub fn gadget(types: &str, accepted: &[&str], refused: &[&str]) -> String {
    let accepted = accepted.iter().map(|line| format!("{line};\n"));
    let refused = refused.iter().map(|line| format!("// @ts-expect-error\n{line};\n"));
    format!("{types}\ndeclare const s: S;\n{}", accepted.chain(refused).collect::<String>())
}

/// Checks `modules` in one run of `tsc --strict`. They stay in the target directory, under `name`.
pub fn assert_compiles(name: &str, modules: &[String]) {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("typescript").join(name);
    fs::create_dir_all(&directory).unwrap();
    let files: Vec<String> = (0..modules.len()).map(|number| format!("{number}.ts")).collect();
    for (file, module) in files.iter().zip(modules) {
        fs::write(directory.join(file), module).unwrap();
    }
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../node_modules/.bin");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let output = Command::new(tools.join("tsc"))
        .args(["--ignoreConfig", "--strict", "--noEmit", "--lib", "es2022", "--target", "es2022"])
        .args(&files)
        .env("PATH", env::join_paths(iter::once(tools.clone()).chain(env::split_paths(&inherited))).unwrap())
        .current_dir(&directory)
        .output()
        .expect("tsc is missing: run `npm ci` in the workspace root");
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "in {}:\n{report:.4000}", directory.display());
}

/// An object schema with `count` properties, as JSON.
pub fn object_of(count: usize, property: impl Fn(usize) -> (String, serde_json::Value)) -> serde_json::Value {
    serde_json::json!({ "type": "object", "properties": (0..count).map(property).collect::<serde_json::Value>() })
}
