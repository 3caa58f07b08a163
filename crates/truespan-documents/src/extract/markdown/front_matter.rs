//! The settings at the top of a Markdown file. Of those, a site shows the title.

use crate::extract::source_lines::Line;

/// The number of its lines, and its title. The parser's own option would also take a rule and the prose
/// after it for settings, as in a deck of slides.
pub(super) fn find<'a>(lines: &[Line<'a>]) -> Option<(usize, Option<Line<'a>>)> {
    let (fence, rest) = lines.split_first().filter(|(first, _)| ["---", "+++"].contains(&first.text))?;
    let settings =
        &rest[..rest.iter().position(|line| line.indent == 0 && [fence.text, "..."].contains(&line.text))?];
    let sign = if fence.text == "---" { ':' } else { '=' };
    let key = |line: &Line<'a>| {
        Some(line.text.split_once(sign)?.0)
            .filter(|key| line.indent == 0 && key.split_whitespace().count() <= 3)
    };
    let is_setting = |line: &Line<'a>| {
        line.text.is_empty()
            || line.indent > 0
            || line.text.starts_with(['#', '-', '[', ']'])
            || key(line).is_some()
    };
    let has_key = settings.iter().any(|line| key(line).is_some() && !line.text.starts_with(['#', '-']));
    let is_front_matter = settings.is_empty() || (has_key && settings.iter().all(is_setting));
    if !is_front_matter {
        return None;
    }
    let position = settings
        .iter()
        .position(|line| key(line).is_some_and(|key| key.trim().eq_ignore_ascii_case("title")));
    let title = position.and_then(|at| {
        let value = settings[at].skip(key(&settings[at])?.len() + 1);
        let is_below = value.text.trim_matches(['>', '|', '-']).is_empty();
        let value = if is_below { *settings.get(at + 1).filter(|line| line.indent > 0)? } else { value };
        let is_quoted = ['"', '\''].iter().any(|&quote| {
            value.text.len() > 1 && value.text.starts_with(quote) && value.text.ends_with(quote)
        });
        Some(if is_quoted { value.part(1..value.text.len() - 1) } else { value })
    });
    Some((settings.len() + 2, title))
}
