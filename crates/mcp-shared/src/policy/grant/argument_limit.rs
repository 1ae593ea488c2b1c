//! `arg.NAME=VALUE`: limits on what a call's top-level arguments may say.
//!
//! In a grant, a limit's values are text. [`Limited::new`] gives them the type that one tool declares, or says
//! why that tool cannot be in the grant. [`Limited::apply`] then checks each call, and fills in a lone value.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use mcp_schema::{Argument, Scalar, is_alike};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Grant;
use crate::base::text::{self, quoted};
use crate::base::{Result, fail, json, limits};
use crate::policy::arguments::Arguments;

/// The largest integer that survives a trip through JavaScript.
const SAFE_INTEGER: u64 = (1 << 53) - 1;

/// The values that one argument may have, as the resource URL spells them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArgumentLimit {
    pub argument: String,
    pub values: Vec<String>,
}

/// A grant's limits as they apply to one tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limited {
    /// Each limited argument, with its values in the type that the tool declares.
    values: Vec<(String, Vec<Value>)>,
    /// The names of all the tool's arguments, sorted.
    declared: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    optional: Vec<String>,
}

/// A limit that a tool cannot be held to.
#[derive(Clone, Debug, Serialize)]
pub struct Misfit {
    /// Among the grant's limits.
    #[serde(skip)]
    pub position: usize,
    argument: String,
    #[serde(flatten)]
    problem: Problem,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "problem", rename_all = "camelCase")]
enum Problem {
    /// The tool declares no such argument of one scalar type.
    Missing,
    /// The argument is optional, and the grant does not name the tool.
    Optional,
    WrongType {
        value: String,
        scalar: Scalar,
    },
    /// The number would change on its way through JavaScript.
    TooLarge {
        value: String,
    },
}

impl ArgumentLimit {
    /// One limit for each name, with names and values sorted.
    pub(super) fn canonical(given: Vec<Self>) -> Result<Vec<Self>> {
        let mut merged = BTreeMap::<String, BTreeSet<String>>::new();
        for Self { argument, values } in given {
            let unusable =
                |text: &String| text.trim().is_empty() || text.chars().count() > limits::LIMIT_CHARS;
            if unusable(&argument) || values.is_empty() || values.iter().any(unusable) {
                fail!(
                    "The limit on {} needs a name and a value, each of 1 to {} characters.",
                    quoted(&argument),
                    limits::LIMIT_CHARS
                );
            }
            // The second limit would let through a spelling that the first refuses.
            if let Some(other) = merged.keys().find(|other| **other != argument && is_alike(other, &argument))
            {
                fail!(
                    "A grant cannot limit both {} and {}: a server may read them as one argument.",
                    quoted(other),
                    quoted(&argument)
                );
            }
            let allowed = merged.entry(argument).or_default();
            allowed.extend(values);
            if allowed.len() > limits::LIMIT_VALUES || merged.len() > limits::LIMITED_ARGUMENTS {
                fail!(
                    "A grant can limit at most {} arguments, to {} values each.",
                    limits::LIMITED_ARGUMENTS,
                    limits::LIMIT_VALUES
                );
            }
        }
        Ok(merged
            .into_iter()
            .map(|(argument, values)| Self { argument, values: Vec::from_iter(values) })
            .collect())
    }
}

impl fmt::Display for ArgumentLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_word = self.argument.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = if is_word { self.argument.clone() } else { text::literal(&self.argument) };
        write!(f, "{name} = {}", either(&self.values))
    }
}

impl Limited {
    /// Fails with the first limit that the tool cannot be held to.
    ///
    /// A server may ignore an optional argument, so such a tool must be named in the grant. That is reported
    /// last, so that it is reported only if naming the tool would help.
    pub fn new(grant: &Grant, tool: &str, declared: Vec<Argument>) -> Result<Self, Misfit> {
        let mut values = Vec::new();
        let mut optional = Vec::new();
        let mut needs_naming = None;
        for (position, limit) in grant.choice().limits.iter().enumerate() {
            let misfit = |problem| Misfit { position, argument: limit.argument.clone(), problem };
            let argument = declared.iter().find(|argument| argument.name == limit.argument);
            let Some(&Argument { scalar: Some(scalar), required, .. }) = argument else {
                return Err(misfit(Problem::Missing));
            };
            let typed = |value: &String| typed_value(value, scalar).ok_or_else(|| why_untyped(value, scalar));
            let allowed = limit.values.iter().map(typed).collect::<Result<_, _>>().map_err(misfit)?;
            values.push((limit.argument.clone(), allowed));
            if !required {
                optional.push(limit.argument.clone());
                needs_naming.get_or_insert_with(|| misfit(Problem::Optional));
            }
        }
        if let Some(misfit) = needs_naming
            && !grant.names(tool)
        {
            return Err(misfit);
        }
        let mut declared: Vec<String> = declared.into_iter().map(|argument| argument.name).collect();
        declared.sort();
        Ok(Self { values, declared, optional })
    }

    /// The limited arguments that the tool does not require.
    pub fn optional(&self) -> &[String] {
        &self.optional
    }

    /// Each limited argument, with the values that it may have.
    pub fn values(&self) -> &[(String, Vec<Value>)] {
        &self.values
    }

    /// The arguments with lone values filled in, unless a limit refuses them.
    pub fn apply(&self, mut arguments: Arguments) -> Result<Arguments> {
        let given = arguments.object();
        for (key, value) in given.members() {
            self.check_member(key, value)?;
        }
        let is_omitted = |(name, _): &&(String, _)| given.members().all(|(key, _)| key != name);
        let omitted: Vec<_> = self.values.iter().filter(is_omitted).collect();
        for (name, allowed) in omitted.into_iter().rev() {
            let [lone] = allowed.as_slice() else { return refuse(name, allowed) };
            arguments.fill(name, &json::write(lone));
        }
        Ok(arguments)
    }

    fn check_member(&self, key: &str, value: &str) -> Result<()> {
        if let Some((name, allowed)) = self.values.iter().find(|(name, _)| name == key) {
            return if allowed.iter().any(|one| is_same(one, value)) {
                Ok(())
            } else {
                refuse(name, allowed)
            };
        }
        // Some servers read `Repo` as `repo`, even if their schema declares both.
        if let Some((name, _)) = self.values.iter().find(|(name, _)| is_alike(name, key)) {
            fail!(
                "The grant limits the argument {}, and refuses the spelling {}.",
                quoted(name),
                quoted(key)
            );
        }
        if self.declared.binary_search_by(|name| name.as_str().cmp(key)).is_err() {
            fail!(
                "The grant limits this tool's arguments, so the undeclared argument {} is refused.",
                quoted(key)
            );
        }
        Ok(())
    }
}

fn refuse<T>(name: &str, allowed: &[Value]) -> Result<T> {
    fail!("The grant limits the argument {} to {}.", quoted(name), either(allowed))
}

fn either(values: &[impl Serialize]) -> String {
    Vec::from_iter(values.iter().map(text::literal)).join(" or ")
}

fn typed_value(text: &str, scalar: Scalar) -> Option<Value> {
    match scalar {
        Scalar::String => Some(text.into()),
        Scalar::Boolean => text.parse::<bool>().ok().map(Value::from),
        Scalar::Integer => {
            let exact = |integer: &i64| integer.to_string() == text && integer.unsigned_abs() <= SAFE_INTEGER;
            text.parse().ok().filter(exact).map(Value::from)
        }
        Scalar::Number => typed_value(text, Scalar::Integer).or_else(|| {
            let number = serde_json::from_str::<f64>(text).ok()?;
            (text.trim() == text && number.abs() <= SAFE_INTEGER as f64).then(|| number.into())
        }),
    }
}

fn why_untyped(value: &str, scalar: Scalar) -> Problem {
    let is_huge = value.parse::<f64>().is_ok_and(|number| number.abs() > SAFE_INTEGER as f64);
    match scalar {
        Scalar::Integer | Scalar::Number if is_huge => Problem::TooLarge { value: value.into() },
        _ => Problem::WrongType { value: value.into(), scalar },
    }
}

fn is_same(allowed: &Value, given: &str) -> bool {
    match allowed {
        Value::String(allowed) => serde_json::from_str::<String>(given).is_ok_and(|given| given == *allowed),
        Value::Number(allowed) => serde_json::from_str::<f64>(given).ok() == allowed.as_f64(),
        _ => given == json::write(allowed),
    }
}
