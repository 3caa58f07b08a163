//! Markdown as it is rendered. Its parts are read as the HTML elements that they become.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::flow::Flow;
use super::html::Markup;
use crate::passage::Place;

pub(super) fn read(source: &str, flow: Flow) -> Flow {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (markup, body) = (Markup::new(flow), without_front_matter(source));
    let (mut at, mut place) = (0, Place::START);
    let mut place_of = |own: &str| {
        let start = (own.as_ptr().addr() - source.as_ptr().addr()).max(at);
        (at, place) = (start, place.after(&source[at..start]));
        place
    };
    let mut is_in_head = false;
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        let own = &body[range];
        match event {
            Event::Text(text) => {
                markup.page().text(&text, place_of(own), (*text != *own).then(|| own.chars().count()))
            }
            Event::Code(_) => {
                markup.page().text(own.trim_matches('`'), place_of(own.trim_matches('`')), None)
            }
            // In prose, these are mentioned and never closed.
            Event::InlineHtml(_)
                if ["<script>", "<style>", "<iframe>", "<noscript>", "<template>"].contains(&own) =>
            {
                markup.page().text(own, place_of(own), None)
            }
            Event::TaskListMarker(_) => {
                markup.page().text(if own.contains(' ') { "☐" } else { "☑" }, place_of(own), Some(own.len()));
                markup.page().start("br");
            }
            Event::Html(_) | Event::InlineHtml(_) => markup.feed(own, place_of(own)),
            Event::SoftBreak | Event::HardBreak => markup.page().start("br"),
            Event::Rule => markup.page().start("hr"),
            Event::Start(tag) => {
                is_in_head |= tag == Tag::TableHead;
                // A line that starts with a year and a full stop is rendered as a list, with that number.
                if let Tag::List(Some(100..)) = tag {
                    let number = own.split_whitespace().next().unwrap_or(own);
                    markup.page().start("hr");
                    markup.page().text(number, place_of(number), None);
                }
                element(tag.to_end(), is_in_head).into_iter().for_each(|name| markup.page().start(name));
            }
            Event::End(tag) => {
                is_in_head &= tag != TagEnd::TableHead;
                element(tag, is_in_head).into_iter().for_each(|name| markup.page().end(name));
            }
            _ => {}
        }
    }
    markup.finish()
}

fn element(tag: TagEnd, is_in_head: bool) -> Option<&'static str> {
    Some(match tag {
        TagEnd::Paragraph | TagEnd::CodeBlock => "p",
        TagEnd::Heading(level) => ["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1],
        TagEnd::List(_) => "ul",
        TagEnd::Item => "li",
        TagEnd::Table => "table",
        TagEnd::TableHead | TagEnd::TableRow => "tr",
        TagEnd::TableCell if is_in_head => "th",
        TagEnd::TableCell => "td",
        TagEnd::Strikethrough => "del",
        _ => return None,
    })
}

/// The parser's own option would also drop whatever stands between two rules further down.
fn without_front_matter(source: &str) -> &str {
    let mut lines = source.split_inclusive('\n');
    let Some(fence) = lines.next().filter(|line| ["---", "+++"].contains(&line.trim_end())) else {
        return source;
    };
    let is_setting = |line: &str| {
        line.starts_with('#') || line.split_once([':', '=']).is_some_and(|(key, _)| !key.trim().contains(' '))
    };
    if !lines.clone().next().is_some_and(is_setting) {
        return source;
    }
    let end = lines.find(|line| [fence.trim_end(), "..."].contains(&line.trim_end()));
    end.map_or(source, |end| &source[end.as_ptr().addr() - source.as_ptr().addr() + end.len()..])
}
