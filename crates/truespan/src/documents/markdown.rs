//! Markdown's prose, without its markup.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::passage::{Mark, Passage};

pub(super) fn read(source: String) -> Passage {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (mut passage, mut in_source, mut gap) = (Passage::plain(String::new()), Mark::START, "");
    // Blocks of HTML can hold prose too. `in_tag` outlasts a line of one.
    let mut in_tag = false;
    for (event, range) in Parser::new_ext(&source, options).into_offset_iter() {
        let own = &source[range.clone()];
        let runs = match event {
            Event::Text(_) => vec![own],
            Event::Code(_) => vec![own.trim_matches('`')],
            Event::Html(_) => outside_tags(own, &mut in_tag),
            other => {
                gap = separator(&other).filter(|wider| wider.len() >= gap.len()).unwrap_or(gap);
                continue;
            }
        };
        for run in runs {
            let at = run.as_ptr().addr() - source.as_ptr().addr();
            if !run.is_empty() && at >= in_source.at {
                let gap = std::mem::take(&mut gap);
                passage.text.push_str(if passage.text.is_empty() { "" } else { gap });
                in_source = in_source.advanced(&source, at);
                passage.marks.push(Mark { at: passage.text.len(), ..in_source });
                passage.text.push_str(run);
            }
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

fn outside_tags<'a>(html: &'a str, in_tag: &mut bool) -> Vec<&'a str> {
    let visible = |part: &'a str| {
        let was_in_tag = *in_tag;
        *in_tag = part.ends_with('<') || (was_in_tag && !part.ends_with('>'));
        (!was_in_tag).then(|| part.trim_end_matches('<'))
    };
    html.split_inclusive(['<', '>']).filter_map(visible).collect()
}
