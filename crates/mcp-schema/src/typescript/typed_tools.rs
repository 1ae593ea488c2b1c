//! The tools to declare, with their types in one graph. Only one schema is held parsed at a time.

use ahash::{AHashMap, AHashSet};

use super::comment::Comment;
use super::graph::{CommentId, Graph, Id, Node};
use super::lower::lower;
use super::text::comment_line;
use super::{MAX_DECLARED_TOOLS, Tool, limited_arguments};
use crate::document::Document;
use crate::kinds::Kinds;
use crate::names::pascal_case;

/// Work is counted in members, branches and literals. Once the catalog's share is spent, each remaining
/// schema still gets enough for its top level.
const SCHEMA_WORK: usize = 10_000;
const CATALOG_WORK: usize = 150_000;
const MIN_SCHEMA_WORK: usize = 300;

pub struct TypedTools<'a> {
    pub graph: Graph<'a>,
    pub tools: Vec<TypedTool<'a>>,
}

pub struct TypedTool<'a> {
    pub tool: &'a Tool<'a>,
    pub comment: Option<CommentId>,
    pub arguments: Id,
    pub may_omit_arguments: bool,
    /// The `Foo` of `FooArgs`, if the tool declares any arguments.
    pub arguments_name: Option<String>,
    pub output: Option<Id>,
}

impl<'a> TypedTools<'a> {
    pub fn new(tools: &'a [Tool<'a>], comment_chars: usize) -> Self {
        let mut graph = Graph::default();
        let mut work_left = CATALOG_WORK;
        let mut type_of = |graph: &mut Graph<'a>, schema: Option<&'a str>, kinds| {
            let work = work_left.clamp(MIN_SCHEMA_WORK, SCHEMA_WORK);
            let document = Document::parse(schema?, work)?;
            let id = lower(graph, &document, kinds, comment_chars);
            work_left = work_left.saturating_sub(work - document.work_left());
            Some(id).filter(|&id| !matches!(graph.node(id), Node::Any(Kinds::NONE | Kinds::ALL)))
        };
        let typed = |tool: &'a Tool<'a>| {
            let arguments = type_of(&mut graph, tool.input_schema, Kinds::OBJECT);
            let arguments = arguments.unwrap_or_else(|| graph.any(Kinds::OBJECT));
            let arguments = limited_arguments::apply(&mut graph, arguments, &tool.limits);
            let description = comment_line(tool.description.unwrap_or_default(), comment_chars);
            TypedTool {
                tool,
                comment: graph.add_comment(Comment { description, facts: String::new() }),
                arguments,
                may_omit_arguments: accepts_empty_object(&graph, arguments, &mut 64),
                arguments_name: declares_arguments(graph.node(arguments)).then(|| pascal_case(tool.name)),
                output: type_of(&mut graph, tool.output_schema, Kinds::ALL),
            }
        };
        let mut tools: Vec<TypedTool> = tools.iter().take(MAX_DECLARED_TOOLS).map(typed).collect();
        number_clashing_names(&mut tools);
        Self { graph, tools }
    }
}

fn declares_arguments(node: &Node) -> bool {
    match node {
        Node::Any(_) => false,
        Node::Object { members, .. } => !members.is_empty(),
        _ => true,
    }
}

fn accepts_empty_object(graph: &Graph, id: Id, steps_left: &mut usize) -> bool {
    let Some(left) = steps_left.checked_sub(1) else { return true };
    *steps_left = left;
    let mut accepts = |id: Id| accepts_empty_object(graph, id, steps_left);
    match graph.node(id) {
        Node::Object { members, .. } => members.iter().all(|member| !member.required),
        Node::Union(parts) => parts.iter().copied().any(accepts),
        Node::Intersection(parts) => parts.iter().copied().all(accepts),
        _ => graph.alias_target(id).is_none_or(&mut accepts),
    }
}

/// Numbers follow the order of wire names, so that a reordered listing gives the same names.
fn number_clashing_names(tools: &mut [TypedTool]) {
    let mut uses = AHashMap::<String, usize>::with_capacity(tools.len());
    for name in tools.iter().filter_map(|typed| typed.arguments_name.clone()) {
        *uses.entry(name).or_default() += 1;
    }
    if uses.values().all(|count| *count == 1) {
        return;
    }
    let mut taken: AHashSet<String> = uses.keys().cloned().collect();
    let mut clashing: Vec<(&str, &mut String)> = tools
        .iter_mut()
        .filter_map(|typed| Some((typed.tool.name, typed.arguments_name.as_mut()?)))
        .filter(|(_, name)| uses.get(*name) != Some(&1))
        .collect();
    clashing.sort_unstable();
    for (_, name) in clashing {
        let numbered = (1..).map(|number| format!("{name}{number}")).find(|name| taken.insert(name.clone()));
        *name = numbered.unwrap_or_default();
    }
}
