//! The zip archive that holds an Office file's parts, and the relationships by which they name one another.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::extract::unreadable::Unreadable;
use crate::extract::xml::{Node, Xml};

/// What opening a part counts for, however small it is. A part can be named any number of times.
const PART_BYTES: u64 = 1024;

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    bytes_left: u64,
    /// The program that writes such files.
    program: &'static str,
}

/// One part, with the names and the types of those that it refers to.
pub(super) struct Part {
    pub xml: Xml,
    related: HashMap<String, [String; 2]>,
}

impl<'a> Package<'a> {
    /// Also gives the main part, whose outermost element must be `root`.
    pub fn open(
        bytes: &'a [u8],
        most_bytes: u64,
        program: &'static str,
        root: &str,
    ) -> Result<(Self, Part), Unreadable> {
        if bytes.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) {
            let why =
                format!("this {program} file needs a password, or is in an old format; save a plain copy");
            return Err(Unreadable::Faulty(why));
        }
        let archive =
            ZipArchive::new(Cursor::new(bytes)).map_err(|cause| Unreadable::damaged(program, cause))?;
        let mut package = Self { archive, bytes_left: most_bytes, program };
        // Word on the web calls its main part `document2.xml`.
        let whole = package.part("")?;
        let main = package.part(whole.of_type("officeDocument").unwrap_or("word/document.xml"))?;
        if main.xml.root().name() != root {
            return Err(package.damaged(format!("it holds no {root}")));
        }
        Ok((package, main))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Unreadable {
        Unreadable::damaged(self.program, cause)
    }

    /// A part that is not there is empty.
    pub fn part(&mut self, name: &str) -> Result<Part, Unreadable> {
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let mut related = HashMap::new();
        for own in self.xml(&format!("{folder}_rels/{file}.rels"))?.root().children() {
            let [id, target, kind] =
                ["Id", "Target", "Type"].map(|name| own.attribute(name).unwrap_or_default());
            related
                .insert(id.into(), [resolved(folder, &target), kind.rsplit('/').next().unwrap_or("").into()]);
        }
        Ok(Part { xml: self.xml(name)?, related })
    }

    pub fn xml(&mut self, name: &str) -> Result<Xml, Unreadable> {
        let text = String::from_utf8(self.bytes(name)?)
            .map_err(|_| self.damaged(format!("{name} is not in UTF-8")))?;
        Xml::parse(text).map_err(|cause| self.damaged(cause))
    }

    /// What the part really unpacks to is counted, since the size that it states can be wrong.
    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>, Unreadable> {
        let (mut bytes, program) = (Vec::new(), self.program);
        if let Some(index) = self.archive.index_for_name(name) {
            let part = self.archive.by_index(index).map_err(|cause| Unreadable::damaged(program, cause))?;
            if part.size() > self.bytes_left {
                return Err(Unreadable::TooLarge);
            }
            let read = part.take(self.bytes_left.saturating_add(1)).read_to_end(&mut bytes);
            read.map_err(|cause| Unreadable::damaged(program, cause))?;
        }
        self.bytes_left =
            self.bytes_left.checked_sub(PART_BYTES + bytes.len() as u64).ok_or(Unreadable::TooLarge)?;
        Ok(bytes)
    }
}

impl Part {
    /// The name of the part that an attribute of `node` refers to.
    pub fn target(&self, node: Node<'_>, attribute: &str) -> Option<&str> {
        self.related.get(&*node.reference(attribute)?).map(|[name, _]| &**name)
    }

    /// The name of the part of one type, such as `styles`.
    pub fn of_type(&self, wanted: &str) -> Option<&str> {
        self.related.values().filter(|[_, kind]| kind == wanted).map(|[name, _]| &**name).min()
    }
}

fn resolved(folder: &str, target: &str) -> String {
    let mut path = Vec::new();
    for step in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}
