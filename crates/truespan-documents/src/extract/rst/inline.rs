//! The markup within a paragraph of reStructuredText.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::flow::{Flow, Group};
use crate::extract::left_out::Reason;
use crate::extract::source_lines::Line;

/// Each kind of markup, with the text that it shows.
const MARKUP: &str = r"(?xs)
    ``(?<literal>.+?)``
    | (?::(?<role>[\w:+.-]+):)? `[~!]?(?<text>[^`]+?) (?:\s+<[^`<>]+>)? `_{0,2}
    | \B\*{1,2}(?<stressed>[^*\s](?:[^*]*[^*\s])?)\*{1,2}\B
    | \|(?<name>[\w-]+)\|_{0,2}
    | \s\[[\#*\w-]+\]_
    | \b(?<link>[[:alnum:]]+)_{1,2}(?-u:\b)
    | \\(?<escaped>\S)? \x20?";

/// The text that `|name|` stands for, by that name.
pub(super) type Substitutions<'a> = HashMap<&'a str, &'a str>;

pub(super) fn substitutions<'a>(lines: &[Line<'a>]) -> Substitutions<'a> {
    let definition = |line: &Line<'a>| {
        let (name, directive) = line.text.strip_prefix(".. |")?.split_once('|')?;
        // One that stands for a picture has no text.
        let text =
            directive.trim().strip_prefix("replace::").or(directive.contains("image::").then_some(""))?;
        Some((name, text.trim().trim_matches(['*', '`'])))
    };
    lines.iter().filter_map(definition).collect()
}

pub(super) fn write(lines: &[Line<'_>], substitutions: &Substitutions<'_>, flow: &mut Flow) {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(MARKUP).expect("the pattern is valid"));
    let text = lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
    let mut writer = Writer { lines, text: &text, done: 0, from: lines[0].from, flow };
    for found in PATTERN.captures_iter(&text) {
        let whole = found.get_match().range();
        writer.advance(whole.start, true);
        let shown =
            ["literal", "text", "stressed", "link", "escaped"].iter().find_map(|name| found.name(name));
        let role = found.name("role").map_or("", |role| role.as_str());
        if let Some(name) = found.name("name") {
            match substitutions.get(name.as_str()) {
                Some(text) => writer.flow.entity(text, writer.from, whole.len()),
                None => {
                    writer.flow.leave_out(Reason::Included, writer.from, &text[whole.clone()]);
                    writer.advance(whole.end, true);
                }
            }
        } else if let Some(shown) = shown.filter(|_| ["del", "strike"].contains(&role)) {
            writer.flow.leave_out(Reason::Struck, writer.from, shown.as_str());
        } else if let Some(shown) = shown {
            let is_raised = role.starts_with("sup");
            writer.advance(shown.start(), false);
            is_raised.then(|| writer.flow.open());
            writer.advance(if found.name("escaped").is_some() { whole.end } else { shown.end() }, true);
            is_raised.then(|| writer.flow.close(Group::Raised));
        }
        writer.advance(whole.end, false);
    }
    writer.advance(text.len(), true);
}

/// Goes through the lines of a paragraph as one text, and keeps the place in the source.
struct Writer<'a> {
    lines: &'a [Line<'a>],
    text: &'a str,
    done: usize,
    from: crate::passage::Place,
    flow: &'a mut Flow,
}

impl Writer<'_> {
    fn advance(&mut self, end: usize, is_shown: bool) {
        for piece in self.text[self.done..end].split_inclusive('\n') {
            is_shown.then(|| self.flow.words(piece, self.from));
            self.lines = &self.lines[usize::from(piece.ends_with('\n'))..];
            self.from = if piece.ends_with('\n') { self.lines[0].from } else { self.from.after(piece) };
        }
        self.done = end;
    }
}
