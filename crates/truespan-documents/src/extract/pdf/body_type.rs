//! The type of a document's body, against which headings and headers stand out.

use std::collections::BTreeMap;

use super::Page;
use super::pieces::Piece;

/// A heading's type is this much larger than the body's, or its strokes this much thicker.
const LARGER: f64 = 1.15;
const BOLDER: f64 = 1.25;

/// The type that most of a document is set in.
#[derive(Clone, Copy)]
pub(super) struct BodyType {
    pub size: f64,
    pub weight: f64,
}

impl BodyType {
    pub fn of(pages: &[Page]) -> Self {
        let commonest = |measure: fn(&Piece) -> f64| {
            let mut bytes = BTreeMap::<u32, usize>::new();
            for piece in pages.iter().flat_map(|page| &page.pieces) {
                *bytes.entry((2.0 * measure(piece)).round() as u32).or_default() += piece.text.len();
            }
            bytes.into_iter().max_by_key(|&(_, bytes)| bytes).map_or(0.0, |(own, _)| f64::from(own) / 2.0)
        };
        Self { size: commonest(|piece| piece.size), weight: commonest(|piece| piece.weight) }
    }

    pub fn is_larger(self, piece: &Piece) -> bool {
        piece.size > LARGER * self.size
    }

    pub fn is_bold(self, piece: &Piece) -> bool {
        self.weight > 0.0 && piece.weight > BOLDER * self.weight
    }
}
