//! Markdown as it is rendered. Its parts are read as the HTML elements that they become.

mod dialects;
mod front_matter;

use std::collections::HashMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use self::dialects::Plain;
use super::flow::{Flow, Group};
use super::html::{self, Markup, needs_end_tag};
use super::left_out::Reason;
use super::source_lines::{self, Line};
use super::symbols::tick;
use crate::passage::Place;

pub(super) fn read(source: &str, mut flow: Flow) -> Flow {
    let lines = source_lines::lines(source, &mut flow);
    let (settings, body) = lines.split_at(write_title(&lines, &mut flow));
    settings
        .iter()
        .for_each(|line| flow.leave_out(Reason::Comment, Place::START, line.text.trim_matches(['-', '+'])));
    let Plain { text: body, starts, events } = dialects::plain(body);
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (markup, mut events, end_tags) = (Markup::new(), events.into_iter().peekable(), end_tags(&body));
    // The last place that was counted, so that a long line is counted once.
    let (mut at, mut place) = (0, Place::START);
    let mut place_of = |own: &str| {
        let start = own.as_ptr().addr() - body.as_ptr().addr();
        let words = start + own.len() - own.trim_start_matches(' ').len();
        let line = starts[starts.partition_point(|line| line.0 <= words).saturating_sub(1)];
        if !(line.0 + 1..=start).contains(&at) {
            (at, place) = line;
        }
        if start < at {
            return Place { offset: place.offset.saturating_sub(at - start), ..place };
        }
        (at, place) = (start, place.after(&body[at..start]));
        place
    };
    let (mut is_in_head, mut cells_end) = (false, 0);
    for (event, range) in Parser::new_ext(&body, options).into_offset_iter() {
        while let Some((_, own)) =
            events.next_if(|own| own.0 <= range.start && !matches!(event, Event::End(_)))
        {
            markup.page().events.push(own);
        }
        let own = &body[range.clone()];
        match event {
            // Each line of a block of code has a place of its own.
            Event::Text(text) if *text == *own => {
                own.split_inclusive('\n').for_each(|line| markup.page().text(line, place_of(line), None))
            }
            Event::Text(text) => markup.page().text(&text, place_of(own), Some(own.chars().count())),
            Event::Code(_) => {
                markup.page().text(own.trim_matches('`'), place_of(own.trim_matches('`')), None)
            }
            // In prose, a tag that is not closed is only mentioned, as in "List<T>" or "the <dialog> element".
            Event::InlineHtml(_) if is_left_open(own, range.end, &end_tags) => {
                markup.page().text(own, place_of(own), None)
            }
            Event::TaskListMarker(_) => {
                markup.page().text(tick(!own.contains(' ')), place_of(own), Some(own.len()));
                markup.page().start("br");
            }
            Event::Html(_) | Event::InlineHtml(_) => markup.feed(own, place_of(own)),
            Event::SoftBreak | Event::HardBreak => markup.page().start("br"),
            // "2*3*4" is a product, though it is rendered with a 3 in italics.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if body[..range.start].ends_with(char::is_numeric)
                    && own[1..].starts_with(char::is_numeric) =>
            {
                let star = if matches!(event, Event::Start(_)) { &own[..1] } else { &own[own.len() - 1..] };
                markup.page().text(star, place_of(star), None)
            }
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
                // The parser drops the cells that a row has too many, as where a bar stands in code.
                match tag {
                    TagEnd::TableCell => cells_end = range.end,
                    TagEnd::TableRow
                        if body[cells_end.min(range.end)..range.end].contains(char::is_alphanumeric) =>
                    {
                        let from = place_of(own);
                        markup.page().events.push(html::Event::LeftOut(Reason::Table, own.into(), from));
                    }
                    _ => {}
                }
                is_in_head &= tag != TagEnd::TableHead;
                element(tag, is_in_head).into_iter().for_each(|name| markup.page().end(name));
            }
            _ => {}
        }
    }
    markup.page().events.extend(events.map(|(_, own)| own));
    markup.write(flow)
}

/// Gives the number of lines that the front matter takes. Its title heads the page, unless the first heading says the same.
fn write_title(lines: &[Line<'_>], flow: &mut Flow) -> usize {
    let (length, title) = front_matter::find(lines).unwrap_or_default();
    let heading = lines[length..].iter().find_map(|line| line.text.strip_prefix("# "));
    if let Some(title) = title.filter(|title| heading != Some(title.text)) {
        flow.block(title.text, title.from, Some(Group::Heading(0)));
    }
    length
}

fn tag_name(rest: &str) -> String {
    rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-:".contains(c))
        .next()
        .unwrap_or("")
        .to_ascii_lowercase()
}

/// Where the end tags of each name stand. The blank lines are under the empty name.
fn end_tags(body: &str) -> HashMap<String, Vec<usize>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    body.match_indices("</").for_each(|(at, _)| found.entry(tag_name(&body[at + 2..])).or_default().push(at));
    found.insert(String::new(), body.match_indices("\n\n").map(|(at, _)| at).collect());
    found
}

/// Whether `tag` starts an element that its paragraph does not end.
fn is_left_open(tag: &str, end: usize, end_tags: &HashMap<String, Vec<usize>>) -> bool {
    let next =
        |name: &str| end_tags.get(name).and_then(|all| all.get(all.partition_point(|&at| at < end)).copied());
    let name = tag_name(&tag[1..]);
    // One with attributes is meant as markup.
    let is_bare = !name.is_empty() && !tag.ends_with("/>") && !tag.contains('=');
    is_bare && needs_end_tag(&name) && next(&name).is_none_or(|own| next("").is_some_and(|blank| blank < own))
}

fn element(tag: TagEnd, is_in_head: bool) -> Option<&'static str> {
    Some(match tag {
        TagEnd::Paragraph => "p",
        TagEnd::CodeBlock => "pre",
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
