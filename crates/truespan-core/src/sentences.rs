//! Sentence boundaries: Unicode's rules, mended for abbreviations and wrapped lines.

use unicode_segmentation::UnicodeSegmentation;

use crate::span::Span;

const ABBREVIATIONS: &[&str] = &[
    "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Ft", "Gen", "Col", "Lt", "Sgt", "Capt", "Gov", "Sen",
    "Rep", "Rev", "No", "Fig", "Vol", "vs", "v", "c", "ca", "cf", "al", "approx", "Jan", "Feb", "Aug",
    "Sept", "Oct", "Nov", "Dec",
];

/// Past this many marks and spaces after a full stop, a sentence has ended. Unicode's rules look
/// ahead from each of them, which takes quadratic time.
const LONGEST_ENDING: usize = 32;
/// No abbreviation is longer.
const ABBREVIATION_BYTES: usize = 64;

/// The sentences of `text`, in order, without the white space between them.
pub fn sentences(text: &str) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    let pieces = parts(text).into_iter().flat_map(|part| {
        part.of(text)
            .split_sentence_bound_indices()
            .map(move |(start, piece)| Span::at(part.start + start, piece))
    });
    for piece in pieces {
        let span = piece.trimmed(text);
        match found.last_mut() {
            _ if span.is_empty() => {}
            Some(last) if continues(text, *last, span) => last.end = span.end,
            _ => found.push(span),
        }
    }
    found
}

/// The positions in `sentences` of those that `span` touches.
pub fn touched(sentences: &[Span], span: Span) -> std::ops::Range<usize> {
    let first = sentences.partition_point(|sentence| sentence.end <= span.start);
    first..sentences.partition_point(|sentence| sentence.start < span.end).max(first)
}

/// `span` widened to the whole of the sentences that it touches.
pub fn widened(sentences: &[Span], span: Span) -> Span {
    sentences[touched(sentences, span)]
        .iter()
        .fold(span, |all, next| Span::new(all.start.min(next.start), all.end.max(next.end)))
}

/// `text`, cut after each ending that is too long.
fn parts(text: &str) -> Vec<Span> {
    let (mut parts, mut start, mut ending) = (Vec::new(), 0, None);
    for (at, c) in text.char_indices() {
        ending = match c {
            '.' | '\u{2024}' | '\u{fe52}' | '\u{ff0e}' => Some(0),
            _ if c.is_alphanumeric() => None,
            _ => ending.map(|length| length + 1),
        };
        if ending.take_if(|length| *length > LONGEST_ENDING).is_some() {
            parts.push(Span::new(std::mem::replace(&mut start, at), at));
        }
    }
    parts.push(Span::new(start, text.len()));
    parts
}

fn continues(text: &str, before: Span, after: Span) -> bool {
    let line_breaks = text[before.end..after.start].matches('\n').count();
    let Some(stem) = before.of(text).strip_suffix('.') else {
        return line_breaks == 1 && after.of(text).starts_with(char::is_lowercase);
    };
    let stem = &stem[stem.ceil_char_boundary(stem.len().saturating_sub(ABBREVIATION_BYTES))..];
    let word = stem.rsplit(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or("");
    let is_initial = word.len() == 1 && word.starts_with(|c: char| c.is_ascii_uppercase());
    let is_dotted = word.contains('.')
        && word.split('.').all(|part| part.len() == 1 && part.starts_with(char::is_alphabetic));
    line_breaks < 2 && (is_initial || is_dotted || ABBREVIATIONS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_where_a_reader_would() {
        let cases: &[(&str, &[&str])] = &[
            ("One. Two!  Three?", &["One.", "Two!", "Three?"]),
            (
                "Dr. J. Oak left the U.S. Navy. It cost 3.5 m.",
                &["Dr. J. Oak left the U.S. Navy.", "It cost 3.5 m."],
            ),
            ("A line that\nwraps.\n\nTitle\nBody.", &["A line that\nwraps.", "Title", "Body."]),
            ("图书馆在三楼。食堂在一楼。", &["图书馆在三楼。", "食堂在一楼。"]),
            (" \n ", &[]),
        ];
        for (text, expected) in cases {
            let found: Vec<_> = sentences(text).iter().map(|span| span.of(text)).collect();
            assert_eq!(&found, expected);
        }
    }
}
