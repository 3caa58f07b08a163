//! Fonts that show other characters than their codes name: in Symbol, the "m" of "50 mg" is µ.

/// Symbol's characters from the code 0x20 on, and from 0xA0 on. The pieces of tall brackets are unknown.
const SYMBOL: [&str; 2] = [
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑�����������⟩∫",
];
/// The boxes, ticks, arrows and bullets of the picture fonts: for each, its codes and its character.
const WINGDINGS: [(&[u8], char); 12] = [
    (&[0x6f, 0x70, 0x71, 0x72, 0xa8], '☐'),
    (&[0x78, 0xfd], '☒'),
    (&[0xfe], '☑'),
    (&[0xfb], '✗'),
    (&[0xfc], '✓'),
    (&[0x6c, 0x6e, 0x75, 0x76, 0x77, 0x9f, 0xa7, 0xd8], '•'),
    (&[0x6d, 0xa1], '○'),
    (&[0xe0, 0xe8], '→'),
    (&[0xdf, 0xe7], '←'),
    (&[0x28, 0x29], '☎'),
    (&[0x2a], '✉'),
    (&[0x4a], '☺'),
];
const WINGDINGS_2: [(&[u8], char); 5] =
    [(&[0x2a, 0xa3], '☐'), (&[0x51, 0x53, 0x54], '☒'), (&[0x52], '☑'), (&[0x4f], '✗'), (&[0x50], '✓')];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolFont {
    Symbol,
    Pictures(&'static [(&'static [u8], char)]),
}

impl SymbolFont {
    /// By the name that Word or a PDF has for it.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.rsplit('+').next()?.to_ascii_lowercase().replace([' ', '-'], "");
        Some(match name.trim_end_matches("regular").trim_end_matches("mt") {
            "symbol" => Self::Symbol,
            "wingdings" => Self::Pictures(&WINGDINGS),
            "wingdings2" => Self::Pictures(&WINGDINGS_2),
            "wingdings3" | "webdings" => Self::Pictures(&[]),
            _ => return None,
        })
    }

    /// What it shows for a character. Its codes are stored as they are, or from U+F000 on.
    pub fn shown(self, character: char) -> char {
        let code = match u32::from(character) {
            code @ (0x21..=0xff | 0xf021..=0xf0ff) => code as u8,
            0xf020 => return ' ',
            _ => return character,
        };
        let found = match self {
            Self::Symbol if code < 0xa0 => SYMBOL[0].chars().nth(usize::from(code - 0x20)),
            Self::Symbol => SYMBOL[1].chars().nth(usize::from(code - 0xa0)),
            Self::Pictures(known) => {
                known.iter().find(|(codes, _)| codes.contains(&code)).map(|&(_, own)| own)
            }
        };
        found.unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}

/// How a form's box is read.
pub(super) fn tick(is_ticked: bool) -> &'static str {
    if is_ticked { "☑" } else { "☐" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbol_has_each_character_at_its_code() {
        let shown: String = "Wmz\u{f06d}\u{b0}\u{a3}\u{b4}\u{d6}\u{e5}\u{f2}"
            .chars()
            .map(|c| SymbolFont::Symbol.shown(c))
            .collect();
        assert_eq!(shown, "Ωµζµ°≤×√∑∫");
    }
}
