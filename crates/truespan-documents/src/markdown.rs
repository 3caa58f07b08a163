//! Markdown's prose, without its markup.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::passage::{Mark, Passage};

pub(super) fn read(source: String) -> Passage {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (mut passage, mut in_source, mut gap) = (Passage::plain(String::new()), Mark::START, "");
    for (event, range) in Parser::new_ext(&source, options).into_offset_iter() {
        let own = &source[range];
        gap = separator(&event).filter(|wider| wider.len() >= gap.len()).unwrap_or(gap);
        let plain = |run| (run, Passage::plain(String::from(run)));
        let (run, shown) = match event {
            Event::Text(_) => plain(own),
            Event::Code(_) => plain(own.trim_matches('`')),
            Event::Start(Tag::HtmlBlock) => (own, super::html::read(own)),
            _ => continue,
        };
        let at = run.as_ptr().addr() - source.as_ptr().addr();
        if !shown.text.is_empty() && at >= in_source.at {
            let gap = std::mem::take(&mut gap);
            passage.text.push_str(if passage.text.is_empty() { "" } else { gap });
            in_source = in_source.advanced(&source, at);
            passage.marks.extend(shown.marks.iter().map(|mark| Mark {
                at: passage.text.len() + mark.at,
                offset: in_source.offset + mark.offset,
                line: in_source.line + mark.line - 1,
                ..*mark
            }));
            passage.text.push_str(&shown.text);
        }
    }
    passage.marks.drain(..usize::from(passage.marks.len() > 1));
    passage.markup = Some(source);
    passage
}

fn separator(event: &Event<'_>) -> Option<&'static str> {
    match event {
        Event::SoftBreak | Event::HardBreak => Some(" "),
        Event::InlineHtml(tag) if tag.starts_with("<br") => Some(" "),
        Event::End(TagEnd::TableCell) => Some(", "),
        Event::Start(
            Tag::Paragraph
            | Tag::Heading { .. }
            | Tag::Item
            | Tag::CodeBlock(_)
            | Tag::HtmlBlock
            | Tag::TableHead
            | Tag::TableRow,
        ) => Some("\n\n"),
        _ => None,
    }
}
