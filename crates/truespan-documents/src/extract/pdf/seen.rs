//! Which glyphs a person sees: not those that are covered, of their background's colour, off the page or struck out.

use std::collections::HashMap;

use hayro_interpret::kurbo::Rect;

use super::Page;
use super::paint::{Glyph, Ink, Marks};
use crate::extract::left_out::Reason;

/// Areas are looked up in so many level bands of the page.
const BANDS: usize = 64;
/// The comparisons of a glyph with an area that one page may take.
const MOST_STEPS: usize = 200_000_000;
const PAPER: Ink = Ink::Solid([255; 3]);
/// Colours that differ by less in each of red, green and blue look the same.
const SAME_COLOUR: u8 = 10;
const LEAST_SIZE: f64 = 1.0;

/// `None` if the page has too many areas to tell, or if it has much text and none is seen, which is likelier a mistake.
pub(super) fn keep_seen(marks: &mut Marks, page: &mut Page) -> Option<()> {
    let band = |y: f64| ((y / marks.page.height() * BANDS as f64) as usize).min(BANDS - 1);
    let mut bands = vec![Vec::new(); BANDS];
    for (depth, (bounds, _)) in marks.areas.iter().enumerate() {
        bands[band(bounds.y0)..=band(bounds.y1)].iter_mut().for_each(|own| own.push(depth as u32));
    }
    // OCR leaves its text without ink, over or under the scan.
    let has_no_ink = marks.glyphs.iter().all(|glyph| glyph.ink == Ink::None);
    let (mut steps_left, mut is_seen) = (MOST_STEPS, Vec::new());
    for glyph in &marks.glyphs {
        let (centre, mut background, mut is_covered, mut has_picture) = (glyph.centre(), PAPER, false, false);
        steps_left = steps_left.checked_sub(bands[band(centre.y)].len())?;
        for &depth in &bands[band(centre.y)] {
            let (bounds, ink) = marks.areas[depth as usize];
            if !bounds.contains(centre) {
                continue;
            }
            has_picture |= ink == Ink::Unknown;
            if (depth as usize) < glyph.depth {
                background = ink;
            } else {
                is_covered |=
                    ink != Ink::Unknown && bounds.height().min(2.0 * bounds.width()) > 0.6 * glyph.size;
            }
        }
        let stands_out = match (glyph.ink, background) {
            (Ink::Solid(own), Ink::Solid(behind)) => {
                own.iter().zip(behind).any(|(own, behind)| own.abs_diff(behind) >= SAME_COLOUR)
            }
            (Ink::None, _) => has_no_ink || has_picture,
            _ => true,
        };
        is_seen.push(stands_out && !is_covered && glyph.size >= LEAST_SIZE);
    }
    // A word that a cell's edge cuts is kept whole, since a part of a number is another number.
    let mut start = 0;
    for word in marks
        .glyphs
        .chunk_by(|a, b| !a.is_space() && (b.origin - a.origin).hypot() < a.advance + 0.15 * a.size)
    {
        if word.iter().filter(|glyph| !glyph.is_space()).all(|glyph| glyph.is_clipped) && word[0].is_clipped {
            is_seen[start..start + word.len()].fill(false);
        }
        start += word.len();
    }
    let had_much = marks.glyphs.len() > 200;
    keep(&mut marks.glyphs, &is_seen, Reason::Hidden, page);
    drop_repeats(&mut marks.glyphs);
    (!had_much || !marks.glyphs.is_empty()).then_some(())
}

fn keep(glyphs: &mut Vec<Glyph>, is_kept: &[bool], reason: Reason, page: &mut Page) {
    let (mut text, mut end) = (String::new(), None);
    for (glyph, _) in glyphs.iter().zip(is_kept).filter(|(_, is_kept)| !**is_kept) {
        let is_apart = end.is_some_and(|end| glyph.origin.distance(end) > 0.15 * glyph.size);
        text.extend([if is_apart { " " } else { "" }, &glyph.text]);
        end = Some(glyph.origin + glyph.direction() * glyph.advance);
    }
    page.leave_out(reason, &text);
    let mut is_kept = is_kept.iter();
    glyphs.retain(|_| is_kept.next() == Some(&true));
}

/// Text is painted twice for a shadow, for an outline, or to look bold.
fn drop_repeats(glyphs: &mut Vec<Glyph>) {
    /// In points. A repeat lies in the same square as its first, or in one beside it.
    const SQUARE: f64 = 4.0;
    let mut firsts = HashMap::<(char, i32, i32), usize, foldhash::fast::RandomState>::default();
    let mut kept = Vec::<Glyph>::with_capacity(glyphs.len());
    firsts.reserve(glyphs.len());
    for glyph in glyphs.drain(..) {
        let (character, reach) = (
            glyph.text.chars().next().unwrap_or(' '),
            (0.4 * glyph.advance).min(0.12 * glyph.size).min(SQUARE),
        );
        let squares = |at: f64| ((at - reach) / SQUARE) as i32..=((at + reach) / SQUARE) as i32;
        let near =
            squares(glyph.origin.x).flat_map(|x| squares(glyph.origin.y).map(move |y| (character, x, y)));
        let is_same = |first: &usize| {
            kept[*first].text == glyph.text && kept[*first].origin.distance(glyph.origin) <= 1.5 * reach
        };
        match near.filter_map(|square| firsts.get(&square).copied()).find(is_same) {
            Some(first) => kept[first].weight = kept[first].weight.max(glyph.weight),
            None => {
                firsts.insert(
                    (character, (glyph.origin.x / SQUARE) as i32, (glyph.origin.y / SQUARE) as i32),
                    kept.len(),
                );
                kept.push(glyph);
            }
        }
    }
    *glyphs = kept;
}

/// The upright glyphs by the height of their baselines, to find those near a rule.
pub(super) struct ByHeight(Vec<(f64, usize)>);

impl ByHeight {
    pub fn of(glyphs: &[Glyph]) -> Self {
        let upright = glyphs.iter().enumerate().filter(|(_, glyph)| glyph.turn == 0);
        let mut all: Vec<_> = upright.map(|(at, glyph)| (glyph.origin.y, at)).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(all)
    }

    /// The positions of those whose baselines lie in a range. A page has far fewer there than the most that are given.
    pub fn between(&self, top: f64, bottom: f64) -> impl Iterator<Item = usize> + Clone {
        let first = self.0.partition_point(|own| own.0 < top);
        self.0[first..].iter().take_while(move |own| own.0 <= bottom).take(2000).map(|own| own.1)
    }
}

/// A rule strikes out the glyphs whose middles it crosses, if it ends with them. A chart's grid does not.
pub(super) fn drop_struck(glyphs: &mut Vec<Glyph>, page: &mut Page) {
    if page.rules.level.is_empty() {
        return;
    }
    let (by_height, mut is_kept) = (ByHeight::of(glyphs), vec![true; glyphs.len()]);
    let crosses = |rule: &Rect, glyph: &Glyph| {
        (0.15..0.5).contains(&((glyph.origin.y - rule.center().y) / glyph.size))
            && (rule.x0..rule.x1).contains(&glyph.centre().x)
    };
    for rule in &page.rules.level {
        let crossed = by_height.between(rule.y0, rule.y1 + 24.0).filter(|&at| crosses(rule, &glyphs[at]));
        if crossed.clone().map(|at| glyphs[at].advance).sum::<f64>() > 0.55 * rule.width() {
            crossed.for_each(|at| is_kept[at] = false);
        }
    }
    keep(glyphs, &is_kept, Reason::Struck, page);
}
