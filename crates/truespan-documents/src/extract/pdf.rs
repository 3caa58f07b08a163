//! A PDF's text, page by page, in reading order.

mod lines;
mod prose;
mod size;
mod work;

use std::collections::{BTreeMap, HashSet};

use lopdf::{Document, LoadOptions};
use pdf_inspector::TextItem;
use truespan_core::panics::catching_panics;
use truespan_core::text::counted;

use self::lines::Line;
use self::work::{Survey, Work};
use super::flow::Flow;
use super::unreadable::Unreadable;

/// The library takes pages in batches of about this many strings, which bounds its memory.
const BATCH_STRINGS: u64 = 300_000;
/// It parses the file anew for each batch. One that fails is halved, this often in all.
const MOST_RETRIES: usize = 24;

/// The text, and what is missing from it.
pub(super) fn read(
    bytes: &[u8],
    mut flow: Flow,
    most_bytes: u64,
) -> Result<(Flow, Option<String>), Unreadable> {
    let survey = survey(bytes, most_bytes)?;
    let heavy: Vec<u32> = survey.iter().filter(|(_, work)| work.is_none()).map(|(&page, _)| page).collect();
    let survey: BTreeMap<u32, Work> =
        survey.into_iter().filter_map(|(page, work)| Some((page, work?))).collect();
    let (mut pages, mut failed) = text_of(bytes, &survey);
    let is_bare = |pages: &BTreeMap<_, _>, page: &u32| survey[page].strings > 0 && !pages.contains_key(page);
    let bare: Vec<u32> =
        survey.keys().copied().filter(|page| is_bare(&pages, page) && !failed.contains(page)).collect();
    pages.extend(recognised_text_of(bytes, &bare));
    let is_picture = |page: &u32| survey[page].has_picture && !pages.contains_key(page);
    let pictures: Vec<u32> =
        survey.keys().copied().filter(|page| is_picture(page) && !failed.contains(page)).collect();
    failed.extend(
        bare.iter().filter(|&page| is_bare(&pages, page) && survey[page].strings > 2 && !is_picture(page)),
    );

    let gap = |numbers: &[u32], fault: &str, remedy: &str| {
        Some(format!(
            "{} {fault}, such as page {}; {remedy}",
            counted(numbers.len(), "page"),
            numbers.iter().min()?
        ))
    };
    let gaps = [
        gap(&heavy, "had too many drawing commands to be read", "print it to a new PDF, or save it as text"),
        gap(&failed, "cannot be read", "export it again, with its fonts embedded"),
        gap(&pictures, "had pictures and no text", "if it is a scan, run OCR on it first"),
    ];
    let gap = gaps.into_iter().flatten().reduce(|first, second| format!("{first}. Also, {second}"));
    if pages.is_empty() {
        let why = gap.filter(|_| !heavy.is_empty() || !failed.is_empty());
        return Err(Unreadable::Faulty(
            why.unwrap_or("this PDF has no text; if it is a scan, run OCR on it first".into()),
        ));
    }
    prose::write(&pages, &mut flow);
    Ok((flow, gap))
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

/// The lines of each page that has any, and the pages that failed.
fn text_of(bytes: &[u8], survey: &BTreeMap<u32, Work>) -> (BTreeMap<u32, Vec<Line>>, Vec<u32>) {
    let (mut batches, mut strings) = (vec![Vec::new()], 0);
    for (&page, work) in survey {
        if strings > BATCH_STRINGS {
            batches.push(Vec::new());
            strings = 0;
        }
        strings += work.strings;
        batches.last_mut().into_iter().for_each(|batch| batch.push(page));
    }
    let (mut pages, mut failed, mut retries) = (BTreeMap::new(), Vec::new(), 0);
    while let Some(mut batch) = batches.pop().filter(|batch| !batch.is_empty()) {
        let read = || {
            let wanted: HashSet<u32> = batch.iter().copied().collect();
            let items =
                pdf_inspector::extractor::extract_text_with_positions_mem_pages(bytes, Some(&wanted)).ok()?;
            let mut by_page = BTreeMap::<u32, Vec<TextItem>>::new();
            items.into_iter().for_each(|item| by_page.entry(item.page).or_default().push(item));
            Some(by_page.into_iter().map(|(page, items)| (page, lines::of_items(items))).collect::<Vec<_>>())
        };
        match catching_panics(read).flatten() {
            Some(read) => pages.extend(read.into_iter().filter(|(_, lines)| !lines.is_empty())),
            None if batch.len() > 1 && retries < MOST_RETRIES => {
                retries += 1;
                batches.extend([batch.split_off(batch.len() / 2), batch]);
            }
            None => failed.extend(batch),
        }
    }
    (pages, failed)
}

/// OCR leaves its text invisible, over the scan. Only the library's reader of regions gives that.
fn recognised_text_of(bytes: &[u8], pages: &[u32]) -> Vec<(u32, Vec<Line>)> {
    if pages.is_empty() {
        return Vec::new();
    }
    let whole_pages: Vec<_> =
        pages.iter().map(|page| (page - 1, vec![[0.0, 0.0, 14_400.0, 14_400.0]])).collect();
    let read =
        catching_panics(|| pdf_inspector::extract_text_in_regions_mem(bytes, &whole_pages).ok()).flatten();
    let lines = |page: pdf_inspector::PageRegionResult| {
        let text = page.regions.into_iter().find(|region| !region.needs_ocr)?.text;
        Some((page.page + 1, lines::of_text(&text))).filter(|(_, lines)| !lines.is_empty())
    };
    read.into_iter().flatten().filter_map(lines).collect()
}
