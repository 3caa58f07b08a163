//! The formatting that decides how text is read, whether it is set directly or by a style.

use std::collections::HashMap;

use super::xml::{self, Element, Event};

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
}

impl Format {
    /// Takes up what one element of a paragraph's or a run's properties says.
    pub fn set(&mut self, property: &Element<'_>) {
        match property.name {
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
        }
    }
}

/// By id, each with the id that it is based on.
pub(super) struct Styles(HashMap<String, (Format, String)>);

impl Styles {
    pub fn read(part: &str) -> xml::Result<Self> {
        let (mut styles, mut open) = (HashMap::new(), None::<(String, (Format, String))>);
        xml::walk(part, |event| match (event, &mut open) {
            (Event::Start(element), _) if element.name == "style" => {
                open = element.attribute("styleId").map(|id| (id, Default::default()))
            }
            (Event::End("style"), _) => styles.extend(open.take()),
            (Event::Start(element), Some((_, (format, base)))) => match element.name {
                "basedOn" => *base = element.value().chars().take(LONGEST_ID).collect(),
                "name" => format.level = level_by_name(&element.value()),
                _ => format.set(element),
            },
            _ => {}
        })?;
        Ok(Self(styles))
    }

    pub fn format(&self, id: &str) -> Format {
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
