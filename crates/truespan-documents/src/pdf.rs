//! A PDF's text, page by page.

mod size;

use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, Object, ObjectId, PlainTextOutput};
use truespan_core::panics::catching_panics;

use super::passage::Passage;
use truespan_core::text::counted;

/// Forms can draw forms. The extractor would follow a ring of them until the stack ends.
const DEEPEST_FORM: usize = 24;
const MOST_FORMS_A_PAGE: usize = 100_000;
const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

pub(super) enum Unreadable {
    TooLarge,
    Faulty(String),
}

/// The pages, and what is missing from them.
pub(super) fn read(bytes: &[u8], most_bytes: u64) -> Result<(Vec<Passage>, Option<String>), Unreadable> {
    let faulty = |why: &str| Unreadable::Faulty(why.into());
    let damaged = |cause: &dyn std::fmt::Display| {
        faulty(&format!("this is not a readable PDF file ({cause}); export it again"))
    };
    if !size::fits(bytes, most_bytes) {
        return Err(Unreadable::TooLarge);
    }
    let mut document = catching_panics(|| Document::load_mem(bytes))
        .ok_or_else(|| damaged(&"its structure is inconsistent"))?
        .map_err(|cause| damaged(&cause))?;
    if document.is_encrypted() {
        return Err(faulty("this PDF needs a password; save a copy without one"));
    }
    // Streams that were encrypted can be measured only now.
    let mut room = most_bytes;
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image") {
            // The extractor would parse its pixels as drawing commands.
            stream.set_plain_content(Vec::new());
        }
        room = room.checked_sub(size::inflated(&stream.content, room)).ok_or(Unreadable::TooLarge)?;
    }
    let (mut pages, mut failed, mut pictures) = (Vec::new(), Vec::new(), Vec::new());
    for (number, id) in document.get_pages() {
        match catching_panics(|| text_of(&document, number, id)).flatten() {
            Some((text, draws)) => {
                pictures.extend((draws && text.is_empty()).then_some(number));
                pages.push(Passage { page: Some(number as usize), ..Passage::plain(text) });
            }
            None => failed.push(number),
        }
    }
    let gap = |numbers: &[u32], fault: &str, remedy: &str| {
        Some(format!(
            "{} {fault}, such as page {}; {remedy}",
            counted(numbers.len(), "page"),
            numbers.first()?
        ))
    };
    let gaps = [
        gap(&failed, "cannot be read", "export it again, with its fonts embedded"),
        gap(&pictures, "had pictures and no text", "if it is a scan, run OCR on it first"),
    ];
    let gap = gaps.into_iter().flatten().reduce(|first, second| format!("{first}. Also, {second}"));
    match (pages.iter().any(|page| !page.text.is_empty()), pages.is_empty()) {
        (true, _) => Ok((pages, gap)),
        (_, true) => Err(faulty("no page of this PDF can be read; export it again, with its fonts embedded")),
        _ => Err(faulty("this PDF has no text; if it is a scan, run OCR on it first")),
    }
}

/// A page's text, and whether it draws an image or a form.
fn text_of(document: &Document, number: u32, id: ObjectId) -> Option<(String, bool)> {
    let mut budget = MOST_FORMS_A_PAGE;
    let (own, inherited) = document.get_page_resources(id).ok()?;
    if let Some(resources) = own.or_else(|| document.get_dictionary(*inherited.first()?).ok()) {
        follow_forms(document, &document.get_page_content(id).ok()?, resources, 0, &mut budget)?;
    }
    let mut text = String::new();
    pdf_extract::output_doc_page(document, &mut PlainTextOutput::new(&mut text), number).ok()?;
    Some((tidied(&text), budget < MOST_FORMS_A_PAGE))
}

/// `None` if the forms that `content` draws nest too deeply, or are too many.
fn follow_forms(
    document: &Document,
    content: &[u8],
    resources: &Dictionary,
    depth: usize,
    budget: &mut usize,
) -> Option<()> {
    let Ok(forms) = document.get_dict_in_dict(resources, b"XObject") else { return Some(()) };
    for operation in Content::decode(content).ok()?.operations.iter().filter(|step| step.operator == "Do") {
        *budget = budget.checked_sub(1).filter(|_| depth < DEEPEST_FORM)?;
        let name = operation.operands.first()?.as_name().ok()?;
        let form = forms.get_deref(name, document).ok()?.as_stream().ok()?;
        let resources = document.get_dict_in_dict(&form.dict, b"Resources").unwrap_or(resources);
        follow_forms(document, &form.get_plain_content().ok()?, resources, depth + 1, budget)?;
    }
    Some(())
}

/// Joins the printed lines of each paragraph. Widely spaced lines look like paragraphs, so one ends
/// only where the next starts with no small letter.
fn tidied(page: &str) -> String {
    let mut text = String::with_capacity(page.len());
    for block in page.split("\n\n") {
        for (at, word) in block.split_whitespace().enumerate() {
            let starts_paragraph = at == 0 && !word.starts_with(char::is_lowercase);
            text.push_str(if starts_paragraph { "\n\n" } else { " " });
            text.push_str(word);
        }
    }
    LIGATURES
        .iter()
        .fold(text.trim().into(), |text: String, &(joined, letters)| text.replace(joined, letters))
}
