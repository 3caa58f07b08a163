//! Cuts a document into passages that each fit about one window.

use truespan_core::sentences::sentences;
use truespan_core::span::Span;

use crate::passage::{Passage, Run, Unit};

pub(crate) const PASSAGE_BYTES: usize = 1500;
/// A passage does not end at a paragraph's end before this.
const LEAST_BYTES: usize = 500;

/// A section with less text than this stays with the next.
const LEAST_SECTION_BYTES: usize = 60;

/// A PDF's pages, or else the whole document.
pub(crate) fn into_pages(document: &Passage) -> Vec<Passage> {
    document.parts(&pages(document))
}

/// No passage lies in two sections, or on two pages but for a paragraph that runs on.
pub(crate) fn into_passages(document: &Passage) -> Vec<Passage> {
    let mut spans = Vec::new();
    for section in pages(document).into_iter().flat_map(|page| sections(document, page)) {
        spans.extend(passages(section.of(&document.text)).iter().map(|span| span.shifted(section.start)));
    }
    document.parts(&spans)
}

fn pages(document: &Passage) -> Vec<Span> {
    if document.unit != Unit::Page {
        return vec![document.whole()];
    }
    // A row or a paragraph that runs on from a page stays with that page.
    let (text, mut pages, mut start) = (&document.text, Vec::new(), 0);
    let own: Vec<&Run> = document.runs.iter().filter(|run| !run.is_repeated).collect();
    let turns = own.windows(2).filter(|pair| pair[0].from.line != pair[1].from.line);
    for last in turns.map(|pair| pair[0].span.end).chain([text.len()]) {
        if last > start {
            let end = text[last..].find('\n').map_or(text.len(), |length| last + length);
            pages.push(Span::new(start, end).trimmed(text));
            start = end;
        }
    }
    pages
}

fn sections(document: &Passage, page: Span) -> Vec<Span> {
    let first = document.headings.partition_point(|heading| heading.span.start < page.start);
    let (mut sections, mut start) = (Vec::new(), page.start);
    let (mut body_start, mut body_bytes) = (page.start, 0);
    for heading in document.headings[first..].iter().take_while(|heading| heading.span.start < page.end) {
        body_bytes += heading.span.start.saturating_sub(body_start);
        if body_bytes >= LEAST_SECTION_BYTES {
            sections.push(Span::new(start, heading.span.start));
            (start, body_bytes) = (heading.span.start, 0);
        }
        body_start = heading.span.end;
    }
    sections.push(Span::new(start, page.end));
    sections
}

/// Whole paragraphs where that can be. Where a paragraph is cut, both passages hold the sentence at the cut.
fn passages(text: &str) -> Vec<Span> {
    let pieces: Vec<Span> =
        sentences(text).into_iter().flat_map(|sentence| shortened(text, sentence)).collect();
    let (mut passages, mut first) = (Vec::new(), 0);
    while first < pieces.len() {
        let start = pieces[first].start;
        let fitting =
            first + pieces[first..].iter().take_while(|piece| piece.end - start <= PASSAGE_BYTES).count();
        // A heading has no full stop, and belongs with what follows it.
        let ends_paragraph = |&next: &usize| {
            let last = pieces[next - 1];
            last.end - start >= LEAST_BYTES
                && !last.of(text).ends_with(|c: char| c.is_alphanumeric() || c == ':' || c == '?')
                && text[last.end..pieces[next].start].matches('\n').count() > 1
        };
        let clean_end =
            if fitting == pieces.len() { Some(fitting) } else { (first + 1..=fitting).rfind(ends_paragraph) };
        passages.push(Span::new(start, pieces[clean_end.unwrap_or(fitting) - 1].end));
        first = clean_end.unwrap_or((fitting - 1).max(first + 1));
    }
    passages
}

/// A long sentence in parts, cut at a space where it has one.
fn shortened(text: &str, mut rest: Span) -> impl Iterator<Item = Span> + '_ {
    std::iter::from_fn(move || {
        let mut end = text.floor_char_boundary(rest.start + PASSAGE_BYTES / 3).min(rest.end);
        if end < rest.end {
            end = text[rest.start..end].rfind(char::is_whitespace).map_or(end, |space| rest.start + space);
        }
        let part = Span::new(rest.start, end).trimmed(text);
        rest.start = rest.end - text[end..rest.end].trim_start().len();
        (!part.is_empty()).then_some(part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_short_and_hold_every_word() {
        let units =
            ["Ships sail at noon. ", "word ", "图书馆", "A line.\n\n", "Heading\n\n", "🚀", "\r\n", "     "];
        for (first, second) in units.iter().flat_map(|first| units.map(|second| (first, second))) {
            let text = first.repeat(400) + &second.repeat(400) + first;
            let mut covered = 0;
            for span in passages(&text) {
                assert!(span.end - span.start <= PASSAGE_BYTES && !span.is_empty());
                assert_eq!(text[covered..span.start.max(covered)].trim(), "");
                covered = span.end;
            }
            assert_eq!(text[covered..].trim(), "");
        }
    }

    #[test]
    fn a_heading_stays_with_its_paragraph() {
        let paragraph = "The mill is old. ".repeat(50);
        let text = format!("{paragraph}\n\nOpening hours\n\n{paragraph}");
        let found: Vec<_> = passages(&text).iter().map(|span| span.of(&text)).collect();
        assert_eq!(found, [paragraph.trim(), format!("Opening hours\n\n{paragraph}").trim()]);
    }
}
