//! JSON Schema to TypeScript, and argument validation, for MCP tools.
//!
//! Schemas arrive as untrusted JSON text, so every function bounds its recursion and its work. Doubt always
//! resolves the same way: a type may be wider than its schema, and validation refuses only what the schema
//! clearly forbids.
//!
//! ```
//! use mcp_schema::{Session, Tool, method_names, session_types, validate};
//!
//! let schema = r#"{"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}"#;
//! let methods = method_names(&["create_issue"]);
//! let tools = [Tool {
//!     name: "create_issue",
//!     method: methods[0].as_deref(),
//!     description: Some("Opens an issue."),
//!     needs_approval: true,
//!     input_schema: Some(schema),
//!     output_schema: None,
//!     limits: Vec::new(),
//! }];
//!
//! let types = session_types(&Session { type_name: "Tracker", tools: &tools, ..Session::default() });
//! assert!(types.contains("createIssue(args: CreateIssueArgs): Promise<McpCallResult>;"));
//!
//! let refusal = validate(schema, r#"{"titel": "Crash on start"}"#).unwrap_err();
//! assert_eq!(refusal.to_string(), r#"args.title: is required (found "titel": did you mean "title"?)"#);
//! ```

mod arguments;
mod characters;
mod document;
mod headers;
mod json;
mod kinds;
mod names;
mod nearest;
mod spelling;
mod typescript;
mod validation;

pub use arguments::{Argument, Scalar, top_level_arguments};
pub use characters::{invisible_ranges, is_invisible, is_printable_ascii, push_escaped};
pub use headers::{HeaderParameter, InvalidHeaderAnnotation, MAX_HEADER_PARAMETERS, header_parameters};
pub use names::{method_name, method_names, pascal_case};
pub use nearest::{fold, is_alike, nearest};
pub use spelling::{Slip, find_slip};
pub use typescript::{
    BASE_TYPES, Limit, MAX_DECLARED_TOOLS, MAX_INSTRUCTION_BYTES, MAX_TYPES_BYTES, Session, Synopsis, Tool,
    session_types, tool_declaration,
};
pub use validation::{InvalidArguments, validate, validate_argument};
