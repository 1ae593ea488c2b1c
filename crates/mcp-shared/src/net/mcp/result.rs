//! The result of a `tools/call`, and what a Gadget gets of it.
//!
//! A result may be large, so it stays a value of the platform. Only its outline is read here.

use crate::base::ports::{Field, Json, Kind};

pub struct ToolResult<J> {
    /// The server's `result`, untouched.
    pub value: J,
    /// The size of the reply that it came in.
    pub reply_bytes: usize,
}

impl<J: Json> ToolResult<J> {
    /// The `ok` result that a Gadget gets. What the server sent is handed on, not copied.
    pub fn for_gadget(&self) -> J {
        let (blocks, content) = self.content();
        let texts: Vec<J> = blocks.iter().filter_map(text_of).collect();
        let (status, text) = (J::string("ok"), J::join_lines(&texts));
        let structured = self.value.get(Field::StructuredContent);
        let is_error = self.error_flag();

        let mut members = vec![(Field::Status, &status), (Field::Content, &content), (Field::Text, &text)];
        if let Some(structured) = &structured {
            members.push((Field::StructuredContent, structured));
        }
        if let Some(is_error) = &is_error {
            members.push((Field::IsError, is_error));
        }
        J::object(&members)
    }

    /// The text of all text blocks.
    pub fn text(&self) -> String {
        self.for_gadget().get(Field::Text).and_then(|text| text.as_string()).unwrap_or_default()
    }

    /// The `uri` of each `resource_link` block.
    pub fn links(&self) -> impl Iterator<Item = J> {
        let (blocks, _) = self.content();
        blocks.into_iter().filter_map(|block| {
            block.string_member(Field::Uri).filter(|_| is_of_type(&block, "resource_link"))
        })
    }

    pub fn is_error(&self) -> bool {
        self.error_flag().and_then(|flag| flag.stringify()).is_some_and(|flag| flag == "true")
    }

    /// The blocks, one by one and as an array. Some servers send a lone block, or bare text.
    fn content(&self) -> (Vec<J>, J) {
        let content = self.value.given(Field::Content);
        if let Some(listed) = content.as_ref().and_then(|content| Some((content.items()?, content.clone()))) {
            return listed;
        }
        let blocks = Vec::from_iter(content.and_then(|lone| match lone.kind() {
            Kind::String => Some(J::object(&[(Field::Type, &J::string("text")), (Field::Text, &lone)])),
            Kind::Object => Some(lone),
            _ => None,
        }));
        let array = J::array(&blocks);
        (blocks, array)
    }

    /// A boolean, even if the server wrote it in quotation marks.
    fn error_flag(&self) -> Option<J> {
        let flag = self.value.get(Field::IsError)?;
        let flag = if flag.kind() == Kind::String { flag.parse()? } else { flag };
        (flag.kind() == Kind::Boolean).then_some(flag)
    }
}

fn text_of<J: Json>(block: &J) -> Option<J> {
    block.string_member(Field::Text).filter(|_| is_of_type(block, "text"))
}

fn is_of_type(block: &impl Json, kind: &str) -> bool {
    block.get(Field::Type).and_then(|given| given.as_string()).is_some_and(|given| given == kind)
}
