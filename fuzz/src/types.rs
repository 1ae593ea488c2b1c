//! The types of any schema are bounded and balanced, and its prose stays in comments and strings.

use mcp_schema::{MAX_TYPES_BYTES, Session, Tool, session_types, tool_declaration};

use crate::support::shapes::Shapes;

pub fn check(input: &[u8]) {
    let mut shapes = Shapes(input);
    let [input, output] = [(); 2].map(|()| shapes.schema(0).to_string());
    let tool = |method, input_schema, output_schema| Tool {
        name: method,
        method: Some(method),
        input_schema: Some(input_schema),
        output_schema: Some(output_schema),
        ..Tool::default()
    };
    let first = Tool { name: shapes.word(), description: Some(shapes.word()), ..tool("a", &input, &output) };
    let tools = [first, tool("b", &output, &input)];
    assert_contained(&session_types(&Session { type_name: "S", tools: &tools, ..Session::default() }));
    assert_contained(&tool_declaration("S", &tools[0], 256 * 1024));
}

pub fn assert_contained(types: &str) {
    assert!(types.len() <= MAX_TYPES_BYTES);
    let is_line_end = |c| matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}');
    let mut closers = Vec::new();
    let mut rest = types.chars();
    while let Some(character) = rest.next() {
        match character {
            '/' if rest.as_str().starts_with('/') => _ = rest.find(|c| is_line_end(*c)),
            '/' => rest = rest.as_str().strip_prefix('*').unwrap().split_once("*/").unwrap().1.chars(),
            '"' => loop {
                match rest.next().unwrap() {
                    '"' => break,
                    '\\' => _ = rest.next(),
                    inside => assert!(!matches!(inside, '\n' | '\r'), "{types}"),
                }
            },
            '{' => closers.push('}'),
            '[' => closers.push(']'),
            '(' => closers.push(')'),
            '}' | ']' | ')' => assert_eq!(closers.pop(), Some(character), "{types}"),
            code => assert!(
                code.is_ascii_alphanumeric() || " \t\n_$<>|&?:;,.=+-".contains(code),
                "{code:?}: {types}"
            ),
        }
    }
    assert!(closers.is_empty(), "{types}");
}
