//! Raised text. A footnote's mark is no part of the word before it, and an exponent is.

const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
pub(super) const FRACTION_BARS: [char; 2] = ['/', '⁄'];
/// The letters that are raised to end an ordinal, and not as a mark.
const ORDINALS: [&str; 3] = ["e", "o", "º"];

/// What is read for the raised `text` after `before`, character for character. `None` is a footnote's mark.
pub(super) fn read(before: &str, text: &str) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(16))..];
    let word = near.rsplit(char::is_whitespace).next().unwrap_or("");
    let letters = word.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    let number = word.rsplit(|c: char| !c.is_ascii_digit() && !".,$€£".contains(c)).next().unwrap_or("");
    // A variable, a unit, one digit or 10.
    let takes_a_power = (1..=2).contains(&letters.chars().count())
        || number == "10"
        || (number.len() == 1 && is_digits(number));
    let is_cents = number.starts_with(['$', '€', '£'])
        && number.ends_with(|c: char| c.is_ascii_digit())
        && text.len() == 2;
    let unsigned = text.trim_start_matches(['-', '−', '–', '+']);
    let is_number = unsigned.splitn(2, '.').all(is_digits);
    let is_letter = text.len() == 1 && text.starts_with(char::is_lowercase) && !ORDINALS.contains(&text);
    if (is_number && (unsigned != text || takes_a_power || is_cents || word.is_empty()))
        || (is_letter && takes_a_power)
    {
        return Some(raise(text));
    }
    let is_bracketed = text.starts_with('[') && text.ends_with(']');
    let is_mark =
        text.chars().all(|c| c.is_ascii_digit() || "*†‡§,.–- ()".contains(c)) && !unsigned.is_empty();
    (!is_bracketed && !is_mark && (!is_letter || word.is_empty())).then(|| text.into())
}

pub(super) fn raise(text: &str) -> String {
    let one = |character: char| match character {
        '-' | '−' | '–' => '⁻',
        '+' => '⁺',
        '.' => '˙',
        'n' => 'ⁿ',
        'k' => 'ᵏ',
        'x' => 'ˣ',
        _ => character.to_digit(10).map_or(character, |digit| DIGITS[digit as usize]),
    };
    text.chars().map(one).collect()
}

/// `text` without the footnote marks that stand in it as raised digits.
pub(super) fn without_marks(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(DIGITS) {
        let after = rest[start..].trim_start_matches(DIGITS);
        let lower =
            |raised| DIGITS.iter().zip('0'..).find(|(digit, _)| **digit == raised).map(|(_, plain)| plain);
        let digits: String = rest[start..rest.len() - after.len()].chars().filter_map(lower).collect();
        kept.push_str(&rest[..start]);
        if kept.ends_with(['⁻', '⁺', '˙']) || after.starts_with(FRACTION_BARS) {
            kept.push_str(&raise(&digits));
        } else {
            kept.extend(read(&kept, &digits));
        }
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_go_and_powers_stay() {
        for (before, raised, shown) in [
            ("opened in 1874", "1", None),
            ("the harbour.", "12, 13", None),
            ("the harbour", "[note 2]", None),
            ("45 euros", "*", None),
            ("3 × 10", "6", Some("⁶")),
            ("40 m", "2", Some("²")),
            ("12 km", "2", Some("²")),
            ("per mol", "-1", Some("⁻¹")),
            ("5 × 10", "–2.5", Some("⁻²˙⁵")),
            ("in 1874", "a", None),
            ("$19", "99", Some("⁹⁹")),
            ("the 21", "st", Some("st")),
            ("Na", "+", Some("+")),
        ] {
            assert_eq!(read(before, raised).as_deref(), shown, "{before}");
        }
        assert_eq!(without_marks("A fee¹² for 9 m² in 1874³."), "A fee for 9 m² in 1874.");
    }
}
