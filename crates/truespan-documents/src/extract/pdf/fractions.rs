//! Equations. A fraction is joined into one glyph, or 2½ would be read as 212. Any larger layout is only named.

use super::Page;
use super::paint::Glyph;
use super::seen::ByHeight;
use crate::extract::equation;
use crate::extract::left_out::Reason;

/// The signs that have limits above and below them, or a bar over what follows.
const LARGE_SIGNS: [char; 5] = ['∑', '∫', '∏', '√', '∮'];
/// No line of text lies further from a bar, in points.
const REACH: f64 = 24.0;

pub(super) fn join(glyphs: &mut Vec<Glyph>, page: &mut Page) {
    if let Some(sign) = glyphs.iter().find(|glyph| glyph.text.starts_with(LARGE_SIGNS)) {
        page.leave_out(Reason::Equation, &sign.text);
    }
    let mut bars: Vec<_> = page.rules.level.iter().filter(|bar| bar.width() < 200.0).collect();
    if bars.is_empty() {
        return;
    }
    // Inner fractions first.
    bars.sort_by(|a, b| a.width().total_cmp(&b.width()));
    let by_height = ByHeight::of(glyphs);
    for bar in bars {
        let y = bar.center().y;
        let near = by_height.between(y - REACH, y + REACH).filter(|&at| !glyphs[at].text.trim().is_empty());
        let drop_of = |at: usize| (glyphs[at].origin.y - y) / glyphs[at].size;
        let side = |drops: std::ops::Range<f64>| {
            let is_over_bar = |at: usize| (bar.x0..bar.x1).contains(&glyphs[at].centre().x);
            let mut own: Vec<usize> =
                near.clone().filter(|&at| is_over_bar(at) && drops.contains(&drop_of(at))).collect();
            own.sort_by(|&a, &b| glyphs[a].origin.x.total_cmp(&glyphs[b].origin.x));
            let (first, last) = (&glyphs[*own.first()?], &glyphs[*own.last()?]);
            let margins =
                [first.origin.x - bar.x0, bar.x1 - last.origin.x - last.advance].map(|own| own / first.size);
            ((margins[0] - margins[1]).abs() < 0.3).then_some((own, margins[0]))
        };
        // The bar stands at the height of a minus in the line. A sum's underline has no line there.
        let is_beside = |&at: &usize| {
            let gap = (bar.x0 - glyphs[at].origin.x - glyphs[at].advance).max(glyphs[at].origin.x - bar.x1);
            (0.15..0.45).contains(&drop_of(at)) && (-0.1..0.8).contains(&(gap / glyphs[at].size))
        };
        let Some(line) = near.clone().find(is_beside) else { continue };
        let Some(((above, upper_margin), (below, lower_margin))) = side(-1.1..-0.05).zip(side(0.5..1.4))
        else {
            continue;
        };
        if upper_margin.min(lower_margin) > 0.35 {
            continue;
        }
        let mut taken = |own: &[usize]| {
            let baseline = glyphs[own[0]].origin.y;
            let text = |&at: &usize| {
                let (text, is_raised) =
                    (std::mem::take(&mut glyphs[at].text), glyphs[at].origin.y < baseline - 1.0);
                if is_raised { crate::extract::raised::raise(&text) } else { text }
            };
            own.iter().map(text).collect::<String>()
        };
        let text = equation::fraction(&taken(&above), &taken(&below));
        let origin = (bar.x0, glyphs[line].origin.y).into();
        glyphs[above[0]] = Glyph { text, origin, advance: bar.width(), ..glyphs[line].clone() };
    }
    glyphs.retain(|glyph| !glyph.text.is_empty());
}
