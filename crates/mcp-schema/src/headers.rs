//! Arguments that a server also wants as `Mcp-Param-*` headers.
//!
//! The rules are those of MCP 2026-07-28, Streamable HTTP, "Custom Headers from Tool Parameters". The whole
//! schema is walked, since an annotation anywhere but on a chain of `properties` makes the tool invalid.

use ahash::AHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::Json;
use crate::kinds::Kinds;

const KEYWORD: &str = "x-mcp-header";
/// As JSON. Each parameter is stored with a copy of its path, so a long one could multiply a schema's size.
const MAX_PATH_BYTES: usize = 1024;
/// The most header parameters that a tool may have.
pub const MAX_HEADER_PARAMETERS: usize = 256;

/// An argument annotated with `x-mcp-header`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeaderParameter {
    /// The property names that lead from the arguments to the value.
    pub path: Vec<String>,
    /// What follows `Mcp-Param-`.
    pub header: String,
}

/// Why the protocol has a client drop this tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidHeaderAnnotation {
    #[error("an x-mcp-header name is not an HTTP token")]
    NotAToken,
    #[error("an x-mcp-header name is used twice")]
    Repeated,
    #[error("x-mcp-header is on a property that is not a string, integer or boolean")]
    WrongType,
    #[error("x-mcp-header is on a schema that is not reached through `properties` alone")]
    Misplaced,
    #[error("the x-mcp-header annotations are too many or too deep to follow")]
    TooLarge,
}

/// The annotated arguments, in schema order.
pub fn header_parameters(input_schema: &str) -> Result<Vec<HeaderParameter>, InvalidHeaderAnnotation> {
    if !input_schema.contains(KEYWORD) {
        return Ok(Vec::new());
    }
    let root = Json::parse(input_schema).ok_or(InvalidHeaderAnnotation::TooLarge)?;
    let mut found = Vec::new();
    collect(&root, Some(&mut Vec::new()), &mut found)?;
    let mut names = AHashSet::new();
    if found.iter().all(|parameter| names.insert(parameter.header.to_ascii_lowercase())) {
        Ok(found)
    } else {
        Err(InvalidHeaderAnnotation::Repeated)
    }
}

/// `path` is `None` once the walk has left the chain of `properties`.
fn collect<'j>(
    schema: &'j Json,
    mut path: Option<&mut Vec<&'j str>>,
    found: &mut Vec<HeaderParameter>,
) -> Result<(), InvalidHeaderAnnotation> {
    for branch in schema.items() {
        collect(branch, None, found)?;
    }
    for (keyword, value) in schema.entries() {
        match (&**keyword, path.as_deref_mut()) {
            (KEYWORD, _) if found.len() == MAX_HEADER_PARAMETERS => {
                return Err(InvalidHeaderAnnotation::TooLarge);
            }
            (KEYWORD, Some(path)) if !path.is_empty() => found.push(parameter(schema, path)?),
            (KEYWORD, _) => return Err(InvalidHeaderAnnotation::Misplaced),
            ("properties", Some(path)) => {
                for (name, property) in value.entries() {
                    path.push(name);
                    collect(property, Some(path), found)?;
                    path.pop();
                }
            }
            // The keys of these are names, not keywords.
            (
                "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs"
                | "definitions",
                _,
            ) => value.entries().try_for_each(|(_, inner)| collect(inner, None, found))?,
            // These hold data, not schemas.
            ("const" | "enum" | "default" | "examples" | "example" | "dependentRequired", _) => {}
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

fn parameter(schema: &Json, path: &[&str]) -> Result<HeaderParameter, InvalidHeaderAnnotation> {
    let header =
        schema.text(KEYWORD).filter(|name| is_token(name)).ok_or(InvalidHeaderAnnotation::NotAToken)?;
    if !matches!(
        Kinds::declared(schema).without(Kinds::NULL),
        Kinds::STRING | Kinds::INTEGER | Kinds::BOOLEAN
    ) {
        return Err(InvalidHeaderAnnotation::WrongType);
    }
    if Value::from(path).to_string().len() > MAX_PATH_BYTES {
        return Err(InvalidHeaderAnnotation::TooLarge);
    }
    Ok(HeaderParameter {
        path: path.iter().map(|&name| name.to_owned()).collect(),
        header: header.to_owned(),
    })
}

/// A `token` of RFC 9110, section 5.6.2.
fn is_token(name: &str) -> bool {
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
