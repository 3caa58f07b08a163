//! The formatting that decides how text is read, whether it is set directly or by a style.

use std::collections::HashMap;

use crate::extract::symbols::SymbolFont;
use crate::extract::xml::Node;

/// Styles can be based on one another in a ring.
const LONGEST_CHAIN: usize = 16;
/// Word's own limit.
const LONGEST_ID: usize = 253;

/// What is unset follows the style beneath.
#[derive(Clone, Copy, Default)]
pub(super) struct Format {
    /// 1 is the title, and 0 is no heading.
    pub level: Option<u8>,
    pub is_item: Option<bool>,
    pub is_bold: Option<bool>,
    pub is_raised: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_struck: Option<bool>,
    pub is_white: Option<bool>,
    /// Whether a colour is behind it.
    pub is_shaded: Option<bool>,
    /// It is set to `None` by a font of ordinary letters.
    pub font: Option<Option<SymbolFont>>,
    /// Whether a table's style gives its first row a look of its own.
    marks_first_row: Option<bool>,
}

impl Format {
    /// Takes up what one element of a paragraph's or a run's properties says.
    fn set(&mut self, property: Node<'_>) {
        match property.name() {
            "outlineLvl" => {
                self.level = Some(
                    property.value().parse().ok().filter(|&level| level < 9).map_or(0, |level: u8| level + 2),
                )
            }
            "numId" => self.is_item = Some(property.is_on()),
            "b" => self.is_bold = Some(property.is_on()),
            "vertAlign" => self.is_raised = Some(property.value() == "superscript"),
            "vanish" => self.is_hidden = Some(property.is_on()),
            "strike" | "dstrike" => self.is_struck = Some(property.is_on() || self.is_struck == Some(true)),
            "rFonts" => {
                self.font = property.attribute("ascii").map(|name| SymbolFont::named(&name)).or(self.font)
            }
            "color" => self.is_white = Some(property.value().eq_ignore_ascii_case("FFFFFF")),
            "highlight" => self.is_shaded = self.is_shaded.or((property.value() != "none").then_some(true)),
            "shd" if property.attribute("fill").is_some_and(|fill| !["auto", "FFFFFF"].contains(&&*fill)) => {
                self.is_shaded = Some(true)
            }
            "numPr" => property.children().for_each(|own| self.set(own)),
            _ => {}
        }
    }

    pub fn over(self, base: Self) -> Self {
        Self {
            level: self.level.or(base.level),
            is_item: self.is_item.or(base.is_item),
            is_bold: self.is_bold.or(base.is_bold),
            is_raised: self.is_raised.or(base.is_raised),
            is_hidden: self.is_hidden.or(base.is_hidden),
            is_struck: self.is_struck.or(base.is_struck),
            is_white: self.is_white.or(base.is_white),
            is_shaded: self.is_shaded.or(base.is_shaded),
            font: self.font.or(base.font),
            marks_first_row: self.marks_first_row.or(base.marks_first_row),
        }
    }
}

/// By id, each with the id that it is based on.
pub(super) struct Styles(HashMap<String, (Format, String)>);

impl Styles {
    pub fn read(part: Node<'_>) -> Self {
        let style = |style: Node<'_>| {
            let level = style.at("name").and_then(|name| level_by_name(&name.value()));
            let is_first_row = |own: Node<'_>| own.attribute("type").is_some_and(|part| part == "firstRow");
            let marks_first_row = style.named("tblStylePr").any(is_first_row).then_some(true);
            let mut format = Format { level, marks_first_row, ..Format::default() };
            style
                .named("pPr")
                .chain(style.named("rPr"))
                .flat_map(Node::children)
                .for_each(|own| format.set(own));
            let base =
                style.at("basedOn").map(Node::value).unwrap_or_default().chars().take(LONGEST_ID).collect();
            Some((style.attribute("styleId")?.into(), (format, base)))
        };
        Self(part.named("style").filter_map(style).collect())
    }

    /// What a paragraph's or a run's `properties` say, over the style that they name in the element `style`.
    pub fn format(&self, properties: Option<Node<'_>>, style: &str) -> Format {
        let (mut own, mut base) = (Format::default(), Format::default());
        for property in properties.into_iter().flat_map(Node::children) {
            if property.name() == style { base = self.named(&property.value()) } else { own.set(property) }
        }
        own.over(base)
    }

    pub fn marks_first_row(&self, id: &str) -> bool {
        self.named(id).marks_first_row == Some(true)
    }

    fn named(&self, id: &str) -> Format {
        let chain = std::iter::successors(self.0.get(id), |(_, base)| self.0.get(base)).take(LONGEST_CHAIN);
        let format = chain.fold(Format::default(), |format, (base, _)| format.over(*base));
        Format { level: format.level.or(level_by_name(id)), ..format }
    }
}

/// Built-in styles have their English names in every language's Word.
fn level_by_name(name: &str) -> Option<u8> {
    match name.to_lowercase().as_str() {
        "title" => Some(1),
        name => name
            .strip_prefix("heading")?
            .trim()
            .parse()
            .ok()
            .filter(|&level| level < 10)
            .map(|level: u8| level + 1),
    }
}
