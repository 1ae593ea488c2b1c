//! Bytes read as choices that build a schema or a value, so that no mutation is lost on broken JSON.

use serde_json::{Value, json};

/// `@` marks text that must never become code.
const WORDS: [&str; 12] =
    ["a", "b", "x", "", "1", "^a", "a|b$", "__proto__", "é😀", "*/@", "\"@\\", "\n@\u{2028}@"];
const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];
const REFERENCES: [&str; 6] = ["#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/items", "#/anyOf/0"];
const NUMBERS: [f64; 6] = [0.1, 0.3, 1.0, 2.5, -0.0, 1e21];
const HOLD_A_SCHEMA: &str = "not if then else items contains propertyNames additionalProperties \
    unevaluatedProperties unevaluatedItems";
const HOLD_A_NUMBER: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength \
    minItems maxItems minContains maxContains minProperties maxProperties";
const HOLD_A_VALUE: &str = "const default examples format title description pattern uniqueItems nullable \
    deprecated dependentRequired x-mcp-header type required items $ref";
const DEEPEST: usize = 8;

pub struct Shapes<'a>(pub &'a [u8]);

impl Shapes<'_> {
    pub fn schema(&mut self, depth: usize) -> Value {
        match self.below(if depth < DEEPEST { 7 } else { 2 }) {
            allows @ (0 | 1) => json!(allows == 0),
            keywords => (1..keywords).map(|_| self.keyword(depth + 1)).collect(),
        }
    }

    pub fn object(&mut self, depth: usize) -> Value {
        self.some(|it| (it.word(), it.value(depth + 1)))
    }

    pub fn word(&mut self) -> &'static str {
        self.pick(&WORDS)
    }

    fn keyword(&mut self, depth: usize) -> (&'static str, Value) {
        match self.below(11) {
            0 => ("type", self.pick(&TYPES).into()),
            1 => ("type", self.some(|it| it.pick(&TYPES))),
            2 => ("required", self.some(Self::word)),
            3 => ("enum", self.some(|it| it.value(depth))),
            4 => ("$ref", self.pick(&REFERENCES).into()),
            5 => (self.one_of(HOLD_A_SCHEMA), self.schema(depth)),
            6 => (self.one_of(HOLD_A_NUMBER), self.number()),
            7 => (self.one_of(HOLD_A_VALUE), self.value(depth)),
            8 => (self.one_of("allOf anyOf oneOf prefixItems"), self.some(|it| it.schema(depth))),
            _ => (
                self.one_of("properties properties $defs patternProperties dependentSchemas"),
                self.some(|it| (it.word(), it.schema(depth))),
            ),
        }
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth < DEEPEST { 6 } else { 4 }) {
            0 => self.word().into(),
            1 => self.number(),
            2 => json!(self.below(2) == 0),
            3 => Value::Null,
            4 => self.some(|it| it.value(depth + 1)),
            _ => self.object(depth),
        }
    }

    fn number(&mut self) -> Value {
        if self.below(2) == 0 { self.below(4).into() } else { self.pick(&NUMBERS).into() }
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Value
    where
        Value: FromIterator<T>,
    {
        (0..self.below(4)).map(|_| make(self)).collect()
    }

    fn one_of(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split(' ')))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.split_off_first().map_or(0, |byte| usize::from(*byte) % bound)
    }
}
