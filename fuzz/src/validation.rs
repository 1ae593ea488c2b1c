//! What `jsonschema` accepts by the whole schema is never refused, and agrees with the arguments we report.

use mcp_schema::{Scalar, header_parameters, top_level_arguments, validate};
use serde_json::Value;

use crate::support::shapes::Shapes;

pub fn check(input: &[u8]) {
    let mut shapes = Shapes(input);
    let (arguments, schema) = (shapes.object(0), shapes.schema(0));
    let text = schema.to_string();
    for parameter in header_parameters(&text).unwrap_or_default() {
        let annotated = parameter.path.iter().fold(&schema, |parent, name| &parent["properties"][name]);
        assert_eq!(annotated["x-mcp-header"], parameter.header);
        assert!(parameter.header.bytes().all(|byte| byte.is_ascii_graphic() && byte != b':'));
    }
    let (declared, verdict) = (top_level_arguments(&text), validate(&text, &arguments.to_string()));
    assert!(verdict.as_ref().err().is_none_or(|refusal| refusal.to_string().len() < 8192));

    if !jsonschema::validator_for(&schema).is_ok_and(|oracle| oracle.is_valid(&arguments)) {
        return;
    }
    assert_eq!(verdict, Ok(()), "{arguments} for {schema}");
    for argument in declared {
        let fits = |value: &Value| value.is_null() || argument.scalar.is_none_or(|it| is_a(it, value));
        assert!(arguments.get(&argument.name).map_or(!argument.required, fits), "{arguments} for {schema}");
    }
}

fn is_a(scalar: Scalar, value: &Value) -> bool {
    match scalar {
        Scalar::String => value.is_string(),
        Scalar::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Scalar::Number => value.is_number(),
        Scalar::Boolean => value.is_boolean(),
    }
}
