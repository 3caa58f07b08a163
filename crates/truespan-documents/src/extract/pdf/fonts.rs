//! What a glyph says, and how heavy its font is.

use std::collections::HashMap;

use hayro_interpret::font::{Glyph, OutlineGlyph};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object;
use hayro_interpret::kurbo::Shape;
use skrifa::{FontRef, MetadataProvider};
use unicode_normalization::UnicodeNormalization;

use crate::extract::symbols::SymbolFont;

/// A font's weight is the mean over so many of its letters and digits.
const WEIGHED: usize = 10;
/// More than any font has. A damaged table can claim billions.
const MOST_MAPPINGS: usize = 200_000;

#[derive(Default)]
pub(super) struct Fonts(HashMap<u128, Font>);

#[derive(Default)]
pub(super) struct Font {
    /// The characters that were weighed, each with the thickness of its strokes in thousandths of an em.
    strokes: Vec<(char, f64)>,
    /// The font's own table from glyphs to characters, once the PDF has failed to give one.
    characters: Option<HashMap<u32, char>>,
}

impl Fonts {
    pub fn of(&mut self, glyph: &Glyph<'_>) -> &mut Font {
        let key = if let Glyph::Outline(own) = glyph { own.identifier().font_key() } else { 0 };
        self.0.entry(key).or_default()
    }
}

impl Font {
    /// Fonts are named in too many ways to tell a bold one by that. 0 is unknown.
    pub fn weight(&self) -> f64 {
        self.strokes.iter().map(|own| own.1).sum::<f64>() / self.strokes.len().max(1) as f64
    }

    /// U+FFFD if it is not known.
    pub fn text(&mut self, glyph: &Glyph<'_>) -> String {
        let character = match (glyph.as_unicode(), glyph) {
            (Some(BfString::String(text)), _) => return text.chars().flat_map(spelled).collect(),
            (Some(BfString::Char(character)), _) => Some(character),
            (None, Glyph::Outline(own)) => self.by_its_own_table(own),
            // TeX's bitmap fonts name no characters, and keep letters and digits at their usual codes.
            (None, Glyph::Type3(own)) => char::from_u32(own.char_code()).filter(char::is_ascii_graphic),
        };
        let mut character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
        if let Glyph::Outline(own) = glyph {
            self.weigh(character, own);
            if ('\u{f020}'..='\u{f0ff}').contains(&character) {
                let font = own.font_data().and_then(|font| SymbolFont::named(&font.postscript_name?));
                character = font.map_or(character, |font| font.shown(character));
            }
            if character == char::REPLACEMENT_CHARACTER
                && own.outline().is_empty()
                && own.glyph_id().to_u32() != 0
            {
                character = ' ';
            }
        }
        if character.is_ascii_graphic() { character.into() } else { spelled(character).collect() }
    }

    /// A stroke's thickness is twice its area over its outline's length.
    fn weigh(&mut self, character: char, glyph: &OutlineGlyph) {
        if self.strokes.len() < WEIGHED
            && character.is_alphanumeric()
            && self.strokes.iter().all(|own| own.0 != character)
        {
            let outline = glyph.outline();
            self.strokes.push((character, 2.0 * outline.area().abs() / outline.perimeter(10.0).max(1.0)));
        }
    }

    fn by_its_own_table(&mut self, glyph: &OutlineGlyph) -> Option<char> {
        let table = || {
            let data = glyph.font_data()?.data;
            let mappings = FontRef::new((*data).as_ref()).ok()?.charmap().mappings().take(MOST_MAPPINGS);
            let mut table = HashMap::new();
            for (code, id) in mappings {
                table.entry(id.to_u32()).or_insert(char::from_u32(code)?);
            }
            Some(table)
        };
        self.characters
            .get_or_insert_with(|| table().unwrap_or_default())
            .get(&glyph.glyph_id().to_u32())
            .copied()
    }
}

/// Ligatures, the joined forms of Arabic letters and the italics of equations become plain letters.
pub(super) fn spelled(character: char) -> impl Iterator<Item = char> {
    let is_form = matches!(character, '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fd5}' | '\u{1d400}'..='\u{1d7ff}');
    let plain = match character {
        _ if is_form => None,
        _ if character.is_whitespace() => Some(' '),
        _ if character.is_control() => Some(char::REPLACEMENT_CHARACTER),
        _ => Some(character),
    };
    std::iter::once(character).filter(move |_| is_form).nfkc().chain(plain)
}

/// A string that is no part of a page's content, and so has no font.
pub(super) fn decoded(text: &object::String<'_>) -> String {
    let text = lopdf::Object::string_literal(text.as_bytes());
    lopdf::decode_text_string(&text).unwrap_or_else(|_| char::REPLACEMENT_CHARACTER.into())
}
