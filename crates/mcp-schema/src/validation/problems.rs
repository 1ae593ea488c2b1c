//! Words for validation errors, so that a caller can fix its call in one try.
//!
//! Each of the first few errors becomes its path and what was expected there, with a suggestion if a key looks
//! mistyped.

use std::cell::Cell;
use std::fmt::Write;

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use serde_json::Value;

use super::excerpt::Excerpt;
use crate::document::unescape_step;
use crate::names::is_identifier;
use crate::nearest::nearest;

const MAX_PROBLEMS: usize = 5;
const MAX_SUGGESTIONS: usize = 16;
const MAX_LISTED: usize = 12;
const MAX_VALUE_CHARS: usize = 60;
const MAX_PROBLEM_CHARS: usize = 360;

pub fn describe(excerpt: &Excerpt, arguments: &Value, errors: &[ValidationError]) -> String {
    let mut problems =
        Problems { excerpt, arguments, suggestions_left: &Cell::new(MAX_SUGGESTIONS), found: Vec::new() };
    errors.iter().for_each(|error| problems.add(error));
    problems.found.join("; ")
}

struct Problems<'p> {
    excerpt: &'p Excerpt<'p>,
    arguments: &'p Value,
    /// Each search for a near name is bounded, and so must their number be.
    suggestions_left: &'p Cell<usize>,
    found: Vec<String>,
}

impl Problems<'_> {
    fn add(&mut self, error: &ValidationError) {
        if self.found.len() >= MAX_PROBLEMS {
            return;
        }
        let value: &Value = error.instance();
        let declared = || self.excerpt.declared_beside(error.schema_path().as_str());
        match error.kind() {
            Kind::AnyOf { context } => self.add_union(error, context),
            Kind::Required { property: Value::String(name) } => {
                let is_stray = |key: &&str| declared().is_none_or(|declared| declared.get(key).is_none());
                let keys = value.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
                let hint = self.nearest(name, keys.filter(is_stray)).map(|stray| {
                    format!(" (found {}: did you mean {}?)", show(&stray.into()), show(&name.as_str().into()))
                });
                self.push(error, Some(name), &format!("is required{}", hint.unwrap_or_default()));
            }
            Kind::AdditionalProperties { unexpected } => {
                let declared = declared();
                let names =
                    || declared.iter().flat_map(|declared| declared.entries()).map(|(name, _)| &**name);
                for key in unexpected.iter().take(MAX_PROBLEMS) {
                    let hint = match self.nearest(key, names()) {
                        Some(name) => format!(" (did you mean {}?)", show(&name.into())),
                        None if names().next().is_none() => String::new(),
                        None => format!(" (expected {})", list(names().map(|name| show(&name.into())))),
                    };
                    self.push(error, Some(key), &format!("is not allowed{hint}"));
                }
            }
            Kind::FalseSchema => self.push(error, None, "is not allowed"),
            _ => {
                self.push(error, None, &format!("expected {}, got {}", self.expectation(error), show(value)))
            }
        }
    }

    /// Reports the branch that the caller most likely meant, or else what the branches have in common.
    fn add_union(&mut self, union: &ValidationError, branches: &[Vec<ValidationError>]) {
        let path = union.instance_path().as_str();
        let is_mismatch = |error: &&ValidationError| {
            error.instance_path().as_str() == path
                && matches!(error.kind(), Kind::Type { .. } | Kind::Enum { .. } | Kind::FalseSchema)
        };
        let has_wrong_tag = |errors: &[ValidationError]| {
            errors.iter().any(|error| matches!(error.kind(), Kind::Enum { options } if options.as_array().is_some_and(|tags| tags.len() == 1)))
        };
        let rank = |errors: &[ValidationError]| (has_wrong_tag(errors), errors.len());
        let plausible = || branches.iter().filter(|errors| !errors.iter().any(|error| is_mismatch(&error)));
        let Some(best) = plausible().map(|errors| rank(errors)).min() else {
            let mismatches = branches.iter().filter_map(|errors| errors.iter().rfind(is_mismatch));
            let expected = list(mismatches.take(4 * MAX_LISTED).map(|error| self.expectation(error)));
            return self.push(union, None, &format!("expected {expected}, got {}", show(union.instance())));
        };
        let closest: Vec<_> = plausible().filter(|errors| rank(errors) == best).take(MAX_PROBLEMS).collect();
        if let [only] = *closest {
            return only.iter().for_each(|error| self.add(error));
        }
        let mut alternatives = Problems { found: Vec::new(), ..*self };
        closest.iter().filter_map(|errors| errors.first()).for_each(|error| alternatives.add(error));
        match alternatives.found.as_slice() {
            [only] => self.found.push(only.clone()),
            several => self.push(union, None, &format!("fits none of its forms ({})", several.join(", or "))),
        }
    }

    fn push(&mut self, error: &ValidationError, key: Option<&str>, message: &str) {
        let path = cut(&self.path(error.instance_path().as_str(), key), MAX_PROBLEM_CHARS / 2);
        let problem = cut(&format!("{path}: {message}"), MAX_PROBLEM_CHARS);
        if self.found.len() < MAX_PROBLEMS && !self.found.contains(&problem) {
            self.found.push(problem);
        }
    }

    /// A JSON pointer as the caller would write it: `args.labels[2].name`.
    fn path(&self, pointer: &str, last: Option<&str>) -> String {
        let mut path = "args".to_owned();
        let mut parent = Some(self.arguments);
        let steps = pointer.split('/').skip(1).map(unescape_step);
        for step in steps.chain(last.map(str::to_owned)) {
            let index = step.parse::<usize>().ok().filter(|_| parent.is_some_and(Value::is_array));
            let _ = match index {
                Some(index) => write!(path, "[{index}]"),
                None if is_identifier(&step) => write!(path, ".{step}"),
                None => write!(path, "[{}]", show(&step.as_str().into())),
            };
            parent =
                parent.and_then(|parent| index.map_or_else(|| parent.get(&step), |index| parent.get(index)));
        }
        path
    }

    fn nearest<'n>(&self, name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<&'n str> {
        self.suggestions_left.set(self.suggestions_left.get().checked_sub(1)?);
        nearest(name, candidates)
    }

    fn expectation(&self, error: &ValidationError) -> String {
        match error.kind() {
            Kind::Type { kind: TypeKind::Single(kind) } => kind.to_string(),
            Kind::Type { kind: TypeKind::Multiple(kinds) } => list(kinds.iter().map(|kind| kind.to_string())),
            Kind::Enum { options } => {
                let options = options.as_array().map_or(&[][..], Vec::as_slice);
                // The likeliest value comes first, where a long list cannot lose it.
                let near = error
                    .instance()
                    .as_str()
                    .and_then(|text| self.nearest(text, options.iter().filter_map(Value::as_str)));
                list(near.map(Value::from).iter().chain(options).map(show))
            }
            Kind::Minimum { limit } => format!("at least {limit}"),
            Kind::Maximum { limit } => format!("at most {limit}"),
            Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
            Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
            Kind::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
            Kind::MinLength { limit } => format!("a length of at least {limit}"),
            Kind::MaxLength { limit } => format!("a length of at most {limit}"),
            Kind::MinItems { limit } | Kind::MinProperties { limit } => format!("a size of at least {limit}"),
            Kind::MaxItems { limit } | Kind::MaxProperties { limit } => format!("a size of at most {limit}"),
            Kind::AdditionalItems { limit } => format!("a size of at most {limit}"),
            Kind::UniqueItems => "no repeated items".to_owned(),
            Kind::Pattern { pattern } => format!("a match for /{}/", cut(pattern, 2 * MAX_VALUE_CHARS)),
            Kind::FalseSchema => "nothing".to_owned(),
            _ => format!("a value that passes the schema's `{}`", error.kind().keyword()),
        }
    }
}

fn list(options: impl Iterator<Item = String>) -> String {
    let mut listed = Vec::new();
    for option in options {
        if listed.len() == MAX_LISTED {
            listed.push("...".to_owned());
            break;
        }
        if !listed.contains(&option) {
            listed.push(option);
        }
    }
    listed.join(" or ")
}

fn show(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("an array of {}", items.len()),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) => Value::from(cut(text, MAX_VALUE_CHARS)).to_string(),
        scalar => scalar.to_string(),
    }
}

fn cut(text: &str, max_chars: usize) -> String {
    let mark = if text.chars().nth(max_chars).is_some() { "..." } else { "" };
    format!("{text:.max_chars$}{mark}")
}
