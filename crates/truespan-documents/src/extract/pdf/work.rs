//! What reading each page would cost. The library that paints a page has no limits of its own, and a few
//! bytes can draw a form millions of times, so this is checked first.

use std::collections::{BTreeMap, HashMap};

use lopdf::{Dictionary, Document, Object, ObjectId, Stream};

/// Commands and their operands.
const MOST_TOKENS: u64 = 1_500_000;
const MOST_COMMANDS: u64 = 900_000;
const MOST_STRINGS: u64 = 60_000;
const MOST_FORMS: u64 = 9_000;
const DEEPEST_FORM: usize = 5;
const MOST_PAGE_BYTES: usize = 60 << 20;
/// What one more page costs, in bytes of content.
const PAGE_BYTES: u64 = 4096;

/// That of a page or a form, with each form that it draws counted each time.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    bytes: u64,
    tokens: u64,
    commands: u64,
    forms: u64,
    /// The commands that show text.
    pub strings: u64,
    pub has_picture: bool,
}

pub(super) struct Survey<'a> {
    document: &'a Document,
    forms: HashMap<ObjectId, Option<Work>>,
    bytes_left: Option<u64>,
}

impl<'a> Survey<'a> {
    pub fn new(document: &'a Document, most_bytes: u64) -> Self {
        Self { document, forms: HashMap::new(), bytes_left: Some(most_bytes) }
    }

    /// `None` if the file as a whole is too large. A page that is too heavy has no work.
    pub fn pages(mut self) -> Option<BTreeMap<u32, Option<Work>>> {
        // Streams that were encrypted can be measured only now.
        let is_picture = |stream: &&Stream| subtype(stream) == b"Image";
        let streams = self.document.objects.values().filter_map(|object| object.as_stream().ok());
        let mut room = self.bytes_left?;
        for stream in streams.filter(|stream| self.document.was_encrypted() && !is_picture(stream)) {
            room = room.checked_sub(super::size::inflated(&stream.content, room))?;
        }
        let mut pages = BTreeMap::new();
        for (number, id) in self.document.get_pages() {
            let (own, inherited) = self.document.get_page_resources(id).unwrap_or_default();
            let inherited = inherited.iter().filter_map(|&id| self.document.get_dictionary(id).ok());
            let resources: Vec<&Dictionary> = own.into_iter().chain(inherited).collect();
            let content = self.document.get_page_content_with_limit(id, MOST_PAGE_BYTES).ok();
            let work = self.measure(content, &resources, 0);
            self.spend(PAGE_BYTES + work.map_or(0, |work| work.bytes) / 2);
            self.bytes_left?;
            pages.insert(number, work);
        }
        Some(pages)
    }

    fn spend(&mut self, bytes: u64) {
        self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(bytes));
    }

    fn measure(
        &mut self,
        content: Option<Vec<u8>>,
        resources: &[&'a Dictionary],
        depth: usize,
    ) -> Option<Work> {
        self.spend(content.as_ref().map_or(MOST_PAGE_BYTES, Vec::len) as u64 / 2);
        let content = content.filter(|_| self.bytes_left.is_some())?;
        let (mut work, mut operand) = (Work { bytes: content.len() as u64, ..Work::default() }, &b""[..]);
        for piece in content.split_inclusive(|byte| byte.is_ascii_whitespace() || b"\0/[]()<>".contains(byte))
        {
            let token = piece.trim_suffix(b"/").trim_ascii_end();
            let word = token.split(|byte| b"\0[]()<>".contains(byte)).next().unwrap_or_default();
            work.tokens += u64::from(!word.is_empty() || piece.ends_with(b"/") || token.len() > word.len());
            work.commands += u64::from(word.last().is_some_and(u8::is_ascii_alphabetic));
            match word {
                b"" => continue,
                b"Tj" | b"TJ" | b"'" | b"\"" => work.strings += 1,
                b"BI" => work.has_picture = true,
                b"Do" => work.add(self.drawn(operand, resources, depth)?),
                _ => {}
            }
            operand = word;
            if work.tokens > MOST_TOKENS || work.forms > MOST_FORMS {
                return None;
            }
        }
        (work.tokens <= MOST_TOKENS && work.commands <= MOST_COMMANDS && work.strings <= MOST_STRINGS)
            .then_some(work)
    }

    fn drawn(&mut self, name: &[u8], resources: &[&'a Dictionary], depth: usize) -> Option<Work> {
        let document = self.document;
        let find = |resources: &&Dictionary| {
            document.get_dict_in_dict(resources, b"XObject").ok()?.get(name).ok()?.as_reference().ok()
        };
        let Some((id, stream)) = resources
            .iter()
            .find_map(find)
            .and_then(|id| Some((id, document.get_object(id).ok()?.as_stream().ok()?)))
        else {
            return Some(Work::default());
        };
        if subtype(stream) == b"Image" {
            return Some(Work { has_picture: true, ..Work::default() });
        } else if depth == DEEPEST_FORM {
            return None;
        } else if !self.forms.contains_key(&id) {
            let own = document.get_dict_in_dict(&stream.dict, b"Resources").ok();
            let resources: Vec<&Dictionary> = own.into_iter().chain(resources.iter().copied()).collect();
            let work = self.measure(
                stream.get_plain_content_with_limit(MOST_PAGE_BYTES).ok(),
                &resources,
                depth + 1,
            );
            self.forms.insert(id, work);
        }
        self.forms[&id].map(|work| Work { forms: work.forms + 1, ..work })
    }
}

impl Work {
    fn add(&mut self, form: Self) {
        self.bytes += form.bytes;
        self.tokens += form.tokens;
        self.commands += form.commands;
        self.forms += form.forms;
        self.strings += form.strings;
        self.has_picture |= form.has_picture;
    }
}

fn subtype(stream: &Stream) -> &[u8] {
    stream.dict.get(b"Subtype").and_then(Object::as_name).unwrap_or_default()
}
