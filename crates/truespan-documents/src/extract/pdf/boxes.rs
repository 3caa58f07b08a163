//! The boxes and radio buttons of a form that has been printed, which are then only drawn.

use hayro_interpret::kurbo::Rect;

use super::annotations::Field;
use super::paint::{Ink, Marks};
use crate::extract::symbols::tick;

/// In points. A bullet is smaller.
const LEAST_SIDE: f64 = 6.5;
/// A box is filled in if each of its red, green and blue is under this.
const DARK: u8 = 80;
/// Each sign is compared with every other mark. A page that would take more steps is a drawing.
const MOST_STEPS: usize = 5_000_000;

/// An outline before a word is a box, and is ticked if it is filled in or a smaller sign lies in it. So is any other outline, or filled shape
/// with a sign in it, that is as large as one of those. Without one, it can be an icon or a chart's point.
pub(super) fn drawn(marks: &Marks) -> Vec<Field> {
    let signs =
        if marks.signs.len() * (marks.signs.len() + marks.glyphs.len() + marks.areas.len()) > MOST_STEPS {
            &[]
        } else {
            &marks.signs[..]
        };
    let is_square =
        |own: Rect| own.width() > LEAST_SIDE && (own.width() - own.height()).abs() < 0.15 * own.width();
    let has_label = |own: Rect| {
        let beside =
            own.with_origin((own.x1, own.y0)).with_size((2.0 * own.width(), own.height())).inflate(0.0, 2.0);
        marks.glyphs.iter().any(|glyph| beside.contains(glyph.centre()) && !glyph.is_space())
    };
    let sides: Vec<f64> = signs
        .iter()
        .filter(|&&(own, is_outline)| is_outline && is_square(own) && has_label(own))
        .map(|own| own.0.width())
        .collect();
    let mut boxes = Vec::<(Rect, bool)>::new();
    for &(own, is_outline) in signs
        .iter()
        .filter(|(own, _)| is_square(*own) && sides.iter().any(|side| (side - own.width()).abs() < 1.5))
    {
        let is_dark = |&(area, ink): &(Rect, Ink)| {
            matches!(ink, Ink::Solid(colour) if colour.iter().all(|&part| part < DARK))
                && own.inflate(1.0, 1.0).contains_rect(area)
        };
        let is_ticked =
            signs.iter().any(|(inner, _)| own.contains(inner.center()) && inner.area() < 0.7 * own.area())
                || (is_outline && marks.areas.iter().any(is_dark));
        // A cross that is typed into a box is read as it is.
        let has_text = || marks.glyphs.iter().any(|glyph| own.contains(glyph.centre()) && !glyph.is_space());
        if (is_outline || is_ticked)
            && boxes.iter().all(|(other, _)| !other.contains(own.center()))
            && !has_text()
        {
            boxes.push((own, is_ticked));
        }
    }
    let field = |(bounds, is_ticked)| Field {
        bounds,
        name: String::new(),
        value: tick(is_ticked).into(),
        is_box: true,
    };
    boxes.into_iter().map(field).collect()
}
