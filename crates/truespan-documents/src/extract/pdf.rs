//! A PDF's text, page by page, as it is printed. A PDF holds only marks and their places, so each step infers a
//! little more: which glyphs are seen, the pieces of text that they make, the rows of those, and tables and prose.
//! Lengths are in points, from the top left corner.

mod annotations;
mod body_type;
mod boxes;
mod fonts;
mod fractions;
mod grids;
mod margins;
mod paint;
mod pieces;
mod prose;
mod rows;
mod seen;
mod size;
mod tables;
mod work;

use std::collections::BTreeMap;

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{self, Pdf};
use lopdf::{Document, LoadOptions};
use truespan_core::panics::catching_panics;

use self::fonts::Fonts;
use self::grids::Rules;
use self::pieces::Piece;
use self::work::{Survey, Work};
use super::flow::Flow;
use super::left_out::{self, LeftOut, Reason};
use super::pen::Pen;
use super::unreadable::Unreadable;
use crate::passage::{Place, Unit};

/// Each piece of text counts for this much more than its bytes against the limit on a document's size.
const PIECE_BYTES: usize = 32;

/// What is seen of one page, turned so that most of its text is upright.
#[derive(Default)]
struct Page {
    number: usize,
    height: f64,
    /// In the order in which they are painted, which is mostly that of reading.
    pieces: Vec<Piece>,
    rules: Rules,
    left_out: Vec<LeftOut>,
}

impl Page {
    fn leave_out(&mut self, reason: Reason, text: &str) {
        left_out::add(&mut self.left_out, reason, self.number, text);
    }
}

pub(super) fn read(bytes: &[u8], flow: Flow, most_bytes: u64) -> Result<Flow, Unreadable> {
    let survey = survey(bytes, most_bytes)?;
    let inconsistent = || Unreadable::damaged("PDF", "its structure is inconsistent");
    let pdf = catching_panics(|| Pdf::new(bytes.to_vec()).ok()).flatten().ok_or_else(inconsistent)?;
    let (cache, mut fonts, mut pages, mut size) = (InterpreterCache::new(), Fonts::default(), Vec::new(), 0);
    for (number, work) in survey.into_values().enumerate() {
        let mut page = Page { number: number + 1, ..Page::default() };
        let read = |work| {
            catching_panics(|| read_page(pdf.pages().get(number)?, work, &cache, &mut fonts, &mut page))
        };
        match work.map(read) {
            Some(Some(Some(()))) => {}
            Some(_) => page.leave_out(Reason::FailedPage, ""),
            None => page.leave_out(Reason::HeavyPage, ""),
        }
        size += page.pieces.iter().map(|piece| PIECE_BYTES + piece.text.len()).sum::<usize>() as u64;
        if size > most_bytes {
            return Err(Unreadable::TooLarge);
        }
        pages.push(page);
    }
    if pages.iter().all(|page| page.pieces.is_empty()) {
        let mut left_out: Vec<LeftOut> = pages.into_iter().flat_map(|page| page.left_out).collect();
        left_out.retain(|own| own.reason != Reason::ScannedPage);
        let why = left_out::warning(&left_out, Unit::Page);
        return Err(Unreadable::Faulty(
            why.unwrap_or("this PDF has no text; if it is a scan, run OCR on it first".into()),
        ));
    }
    let body = body_type::BodyType::of(&pages);
    margins::set_aside(&mut pages, body);
    let (mut pen, mut all) = (Pen::new(flow), Vec::new());
    for page in pages {
        for LeftOut { reason, line, text } in &page.left_out {
            pen.flow.leave_out(*reason, Place { offset: 0, line: *line }, text);
        }
        all.extend(rows::of_page(page.pieces, &page.rules));
    }
    Ok(prose::write(all, body, pen))
}

/// `None` if it has text that cannot be had.
fn read_page<'a>(
    source: &hayro_syntax::page::Page<'a>,
    work: Work,
    cache: &InterpreterCache<'a>,
    fonts: &mut Fonts,
    page: &mut Page,
) -> Option<()> {
    let mut marks = paint::marks(source, cache, fonts);
    let was_blank = marks.glyphs.is_empty();
    let mut fields = annotations::apply(source, &mut marks);
    seen::keep_seen(&mut marks, page)?;
    let mut drawn = boxes::drawn(&marks);
    drawn.retain(|own| fields.iter().all(|field| !field.bounds.overlaps(own.bounds)));
    fields.extend(drawn);
    let turn = pieces::turn_upright(&mut marks);
    (page.height, page.rules) = (marks.page.height(), Rules::of(&marks.rules));
    seen::drop_struck(&mut marks.glyphs, page);
    fractions::join(&mut marks.glyphs, page);
    page.pieces = pieces::of_glyphs(marks.glyphs, page);
    annotations::place(fields, turn, page);
    if page.pieces.is_empty() && work.has_picture {
        page.leave_out(Reason::ScannedPage, "");
    }
    (!was_blank || work.has_picture || work.strings <= 2).then_some(())
}

/// What each page would cost, or `None` for one that costs too much.
fn survey(bytes: &[u8], most_bytes: u64) -> Result<BTreeMap<u32, Option<Work>>, Unreadable> {
    if !size::fits(bytes, most_bytes) {
        return Err(Unreadable::TooLarge);
    }
    let options = LoadOptions { max_decompressed_size: most_bytes.try_into().ok(), ..LoadOptions::default() };
    let document = catching_panics(|| Document::load_mem_with_options(bytes, options))
        .ok_or_else(|| Unreadable::damaged("PDF", "its structure is inconsistent"))?
        .map_err(|cause| Unreadable::damaged("PDF", cause))?;
    if document.is_encrypted() {
        return Err(Unreadable::Faulty("this PDF needs a password; save a copy without one".into()));
    }
    Survey::new(&document, most_bytes).pages().ok_or(Unreadable::TooLarge)
}
