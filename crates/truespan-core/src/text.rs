//! Text as messages show it.

/// `text` on one line, with what a terminal would obey spelled out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\r' => {}
            '\n' | '\t' => safe.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            _ if c.is_control() => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}

/// "1 question", "2 questions".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The start of `text`, quoted, for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// Whether `c` is of a script that puts no spaces between words: Chinese, Japanese or Thai.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e01}'..='\u{e4e}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}')
}

/// Whether two names of a column are equal but for case, spaces and separators.
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> + '_ {
        name.chars()
            .filter(|&c| !c.is_whitespace() && !"_-.\u{feff}".contains(c))
            .flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// `text` as one word of a POSIX shell, whatever it holds.
pub fn shell_word(text: &str) -> String {
    let text = printable(text);
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,%:@".contains(c));
    if is_plain { text } else { shlex::try_quote(&text).unwrap_or_default().into_owned() }
}
