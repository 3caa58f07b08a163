//! What is laid over a page: a form's fields, typed notes, and marks that strike text out (ISO 32000, section 12.5).

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object};
use hayro_interpret::hayro_syntax::page;
use hayro_interpret::kurbo::{Affine, Point, Rect};

use super::Page;
use super::fonts::decoded;
use super::paint::{self, Marks};
use super::pieces::{Piece, is_right_to_left};
use crate::extract::symbols::tick;

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
/// Fields can be one another's parents in a ring.
const DEEPEST_FIELD: usize = 16;
/// Each looks for its label among all the text of its page. Any further ones are read under their own names.
const MOST_PLACED: usize = 1000;

/// A field, or a typed note.
pub(super) struct Field {
    pub bounds: Rect,
    pub name: String,
    pub value: String,
    pub is_box: bool,
}

fn text_of(value: Object<'_>) -> Option<String> {
    Some(decoded(&value.into_string()?).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Adds the rules that strike text out, and gives the text.
pub(super) fn apply(page: &page::Page<'_>, marks: &mut Marks) -> Vec<Field> {
    let (mut fields, transform) = (Vec::new(), paint::transform(page));
    for own in page.raw().get::<Array<'_>>(b"Annots").iter().flat_map(Array::filter_iter::<Dict<'_>>) {
        let numbers = |key: &[u8]| own.get::<Vec<f32>>(key).unwrap_or_default();
        let around = |numbers: &[f32]| {
            let mut points =
                numbers.as_chunks().0.iter().map(|&[x, y]| transform * Point::new(x.into(), y.into()));
            let first = points.next()?;
            Some(points.fold(Rect::from_points(first, first), |all, point| all.union_pt(point)))
                .filter(Rect::is_finite)
        };
        let is_shown =
            |bounds: &Rect| own.get::<u32>(b"F").unwrap_or(0) & HIDDEN == 0 && bounds.overlaps(marks.page);
        let Some(bounds) = around(&numbers(b"Rect")).filter(is_shown) else { continue };
        match own.get::<Name<'_>>(b"Subtype").as_ref().map_or("", Name::as_str) {
            "Widget" => fields.extend(field(&own, bounds)),
            "FreeText" => {
                let value = own.get(b"Contents").and_then(text_of).unwrap_or_default();
                fields.push(Field { bounds, name: String::new(), value, is_box: false });
            }
            "StrikeOut" | "Redact" => {
                let lines: Vec<Rect> = numbers(b"QuadPoints")
                    .as_chunks::<8>()
                    .0
                    .iter()
                    .filter_map(|quad| around(quad))
                    .collect();
                for line in if lines.is_empty() { vec![bounds] } else { lines } {
                    let y = line.y0 + 0.52 * line.height();
                    marks.rules.push(Rect::new(line.x0, y - 0.1, line.x1, y + 0.1));
                }
            }
            _ => {}
        }
    }
    fields.retain(|field| !field.value.is_empty());
    fields
}

fn field<'a>(widget: &Dict<'a>, bounds: Rect) -> Option<Field> {
    let family = || {
        std::iter::successors(Some(widget.clone()), |own| own.get::<Dict<'a>>(b"Parent")).take(DEEPEST_FIELD)
    };
    let inherited = |key: &[u8]| family().find_map(|own| own.get::<Object<'a>>(key));
    let flags = family().find_map(|own| own.get::<u32>(b"Ff")).unwrap_or(0);
    let name = inherited(b"TU").or(inherited(b"T")).and_then(text_of).unwrap_or_default();
    let kind = inherited(b"FT")?.into_name().filter(|_| flags & (PASSWORD | PUSH_BUTTON) == 0)?;
    let value = match (kind.as_str(), inherited(b"V")) {
        // Each button of a group has a state of its own.
        ("Btn", value) => {
            let state = widget.get::<Name<'_>>(b"AS").or(value.and_then(Object::into_name));
            tick(state.is_some_and(|state| state.as_str() != "Off")).into()
        }
        // A choice is stored by a code, and shown by a label.
        ("Ch", Some(value)) => {
            let options = inherited(b"Opt").and_then(Object::into_array);
            let label = |code: String| {
                let pairs = options.iter().flat_map(Array::filter_iter::<Array<'_>>);
                let mut pairs =
                    pairs.map(|pair| pair.iter::<Object<'_>>().filter_map(text_of).collect::<Vec<_>>());
                pairs.find(|pair| pair.first() == Some(&code)).and_then(|mut pair| pair.pop()).unwrap_or(code)
            };
            let codes = value
                .clone()
                .into_array()
                .map_or(vec![value], |all| all.iter::<Object<'_>>().take(MOST_PLACED).collect());
            codes.into_iter().filter_map(text_of).map(label).collect::<Vec<_>>().join(", ")
        }
        (_, value) => text_of(value?)?,
    };
    Some(Field { bounds, name, value, is_box: kind.as_str() == "Btn" })
}

/// Puts each field beside its label. `turn` is how the page has been turned.
pub(super) fn place(mut fields: Vec<Field>, turn: Affine, page: &mut Page) {
    fields.iter_mut().for_each(|field| field.bounds = turn.transform_rect_bbox(field.bounds));
    fields.sort_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0));
    for (number, Field { bounds, name, value, is_box }) in fields.into_iter().enumerate() {
        let pieces = &mut page.pieces;
        let size = bounds.height().clamp(6.0, 10.0);
        let right = bounds.x1.min(bounds.x0 + 0.5 * size * value.chars().count() as f64);
        let y = bounds.y1.min(bounds.y0 + 2.0 * size) - 0.3 * size;
        let mut own =
            Piece { text: value, left: bounds.x0, right, y, size, page: page.number, ..Piece::default() };
        // The position of the nearest piece, and its distance in ems.
        let nearest = |distance: &dyn Fn(&Piece) -> Option<f64>| {
            let all = pieces.iter().enumerate().take(if number < MOST_PLACED { usize::MAX } else { 0 });
            all.filter_map(|(at, piece)| Some((at, distance(piece)? / piece.size)))
                .min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let is_level = |piece: &Piece| (bounds.y0..bounds.y1 + 2.0).contains(&(piece.y - 0.2 * piece.size));
        let before =
            nearest(&|piece| (is_level(piece) && piece.left < bounds.x0).then_some(bounds.x0 - piece.right));
        let after =
            nearest(&|piece| (is_level(piece) && piece.left >= bounds.x0).then_some(piece.left - bounds.x1));
        let above = nearest(&|piece| {
            (piece.y < bounds.y0 + 3.0 && piece.overlaps(bounds.x0, bounds.x1)).then_some(bounds.y0 - piece.y)
        });
        let is_close = |found: &(usize, f64)| found.1 < 1.5;
        let is_asked = before.is_some_and(|(at, _)| pieces[at].text.ends_with([':', '?']));
        // A box stays on its own side of the words beside it.
        let follows = is_asked || (is_box && before.is_some_and(|own| is_close(&own)));
        let leads = before.filter(|&(at, _)| is_right_to_left(&pieces[at].text)).or(after).filter(is_close);
        match (before, after) {
            _ if is_box && let Some((at, _)) = leads => {
                let label = &mut pieces[at];
                (label.text, label.left) =
                    (format!("{} {}", own.text, label.text), label.left.min(bounds.x0));
            }
            (Some((at, _)), _) if follows => pieces[at].text += &format!(" {}", own.text),
            (Some((at, _)), _) => {
                pieces.insert(at + 1, Piece { y: pieces[at].y, size: pieces[at].size, ..own })
            }
            _ if let Some((at, _)) = above.filter(is_close) => {
                let colon = if pieces[at].text.ends_with([':', '?', '.']) { "" } else { ":" };
                pieces[at].text += &format!("{colon} {}", own.text);
            }
            (None, Some((at, _))) => {
                pieces.insert(at, Piece { y: pieces[at].y, size: pieces[at].size, ..own })
            }
            (None, None) => {
                own.text = if name.is_empty() { own.text } else { format!("{name}: {}", own.text) };
                pieces.push(own);
            }
        }
    }
}
