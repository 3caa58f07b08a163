//! Finds a secret whose characters are escaped, as in JSON, a URL or HTML. Servers differ in which
//! characters they escape, so each character can be spelled in any of these ways.

/// A reply can be cut off within a secret. So many of its first characters are masked too.
const TELLING_CHARS: usize = 20;
/// JSON within JSON doubles each backslash. The bound keeps the search linear.
const MOST_BACKSLASHES: usize = 8;

/// How many bytes `secret` takes at the start of `text`, if it stands there.
pub(super) fn length_at_start(text: &str, secret: &str) -> Option<usize> {
    if text.starts_with(secret) {
        return Some(secret.len());
    }
    let mut rest = text;
    for (count, wanted) in secret.chars().enumerate() {
        match after_character(rest, wanted) {
            Some(after) => rest = after,
            None if count >= TELLING_CHARS => break,
            None => return None,
        }
    }
    Some(text.len() - rest.len())
}

fn after_character(text: &str, wanted: char) -> Option<&str> {
    let first = text.chars().next()?;
    let escaped = match first {
        '%' => after_percent_escape(text, wanted),
        '\\' => after_json_escape(text, wanted),
        '&' => after_html_escape(text, wanted),
        // A form writes a space as a plus, and a server that reads one turns a plus into a space.
        '+' | ' ' if wanted == '+' || wanted == ' ' => Some(&text[1..]),
        _ => None,
    };
    escaped.or_else(|| text.strip_prefix(wanted))
}

/// `%2F`, or `%252F` if it was encoded twice.
fn after_percent_escape(mut text: &str, wanted: char) -> Option<&str> {
    for byte in wanted.encode_utf8(&mut [0; 4]).bytes() {
        let digits = text.strip_prefix('%')?;
        let twice = digits.strip_prefix("25").and_then(|digits| after_hex(digits, 2, byte.into()));
        text = twice.or_else(|| after_hex(digits, 2, byte.into()))?;
    }
    Some(text)
}

/// `\/` or `\u002f`.
fn after_json_escape(mut text: &str, wanted: char) -> Option<&str> {
    if wanted == '\\' {
        return after_backslashes(text);
    } else if wanted.is_ascii_punctuation()
        && let Some(after) = after_backslashes(text)?.strip_prefix(wanted)
    {
        return Some(after);
    }
    for &mut unit in wanted.encode_utf16(&mut [0; 2]) {
        text = after_hex(after_backslashes(text)?.strip_prefix('u')?, 4, unit.into())?;
    }
    Some(text)
}

/// `&#47;`, `&#x2F;` or `&amp;`.
fn after_html_escape(text: &str, wanted: char) -> Option<&str> {
    let end = text.bytes().take("&#x10FFFF;".len()).position(|byte| byte == b';')?;
    let code = match &text[1..end] {
        "amp" => '&'.into(),
        "lt" => '<'.into(),
        "gt" => '>'.into(),
        "quot" => '"'.into(),
        name => match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        },
    };
    (code == u32::from(wanted)).then(|| &text[end + 1..])
}

fn after_backslashes(text: &str) -> Option<&str> {
    let count = text.bytes().take(MOST_BACKSLASHES).take_while(|&byte| byte == b'\\').count();
    (count > 0).then(|| &text[count..])
}

fn after_hex(text: &str, digits: usize, wanted: u32) -> Option<&str> {
    let (number, after) = text.split_at_checked(digits)?;
    (u32::from_str_radix(number, 16) == Ok(wanted)).then_some(after)
}
