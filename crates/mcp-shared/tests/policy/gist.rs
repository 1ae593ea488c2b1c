//! Comparing the structure of prompts. The fuzz target for prompts includes this file too.

use pulldown_cmark::Event;

/// The arguments decide how many spans the first line has, and how many lines of long text are quoted.
pub fn without_gist(outline: &[Event]) -> String {
    let name =
        |event: &Event| if let Event::Text(text) = event { text.to_string() } else { format!("<{event:?}>") };
    let (quote, line) = ("<Start(BlockQuote(None))>", "<Start(Paragraph)><End(Paragraph)>");
    let mut outline = String::from_iter(outline.iter().map(name));
    while outline.contains(&line.repeat(2)) {
        outline = outline.replace(&line.repeat(2), line);
    }
    let long_text =
        format!("<Start(Paragraph)>The text of  is:<End(Paragraph)>{quote}{line}<End(BlockQuote(None))>");
    let (lead, rest) = outline.split_once("<End(Paragraph)>").unwrap();
    let lead = ["no arguments", ", ", "and ", " more"]
        .iter()
        .fold(lead.to_owned(), |lead, ours| lead.replace(ours, ""));
    lead.replace(|c: char| c.is_ascii_digit(), "") + &rest.replace(&long_text, "")
}
