//! A Word file as it is shown with its tracked changes accepted.

mod body;
mod runs;
mod styles;

use std::collections::BTreeMap;

use self::body::Body;
use self::styles::Styles;
use super::package::{Package, Part};
use crate::extract::flow::Flow;
use crate::extract::left_out::Reason;
use crate::extract::pen::Pen;
use crate::extract::unreadable::Unreadable;
use crate::extract::xml::Node;

pub(in crate::extract) fn read(bytes: &[u8], flow: Flow, most_bytes: u64) -> Result<Flow, Unreadable> {
    let (mut package, main) = Package::open(bytes, most_bytes, "Word", "document")?;
    let styles = Styles::read(package.xml("word/styles.xml")?.root());
    let has_even_pages =
        package.xml("word/settings.xml")?.root().at("evenAndOddHeaders").is_some_and(Node::is_on);
    let mut pen = Pen::new(flow);
    Body::write(&main, &styles, &mut package, &mut pen)?;
    pen.flow.leave_headings();
    let notes = ["word/footnotes.xml", "word/endnotes.xml"].map(|name| (name, true));
    for (name, is_shown) in notes.into_iter().chain(margins(&main, has_even_pages)) {
        let part = package.part(name)?;
        if is_shown {
            Body::write(&part, &styles, &mut package, &mut pen)?;
        } else {
            pen.leave_out(Reason::Hidden, &part.xml.root().texts("t"));
        }
    }
    pen.leave_out(Reason::Comment, &package.xml("word/comments.xml")?.root().texts("t"));
    Ok(pen.flow)
}

/// The headers and then the footers, each with whether any page has it. Word keeps those of a first
/// or an even page after they are switched off, and a section takes over those of the one before.
fn margins(main: &Part, has_even_pages: bool) -> impl Iterator<Item = (&str, bool)> {
    let (mut current, mut all) = (BTreeMap::new(), BTreeMap::new());
    for section in main.xml.root().all("sectPr") {
        for own in section.children().filter(|own| own.name().ends_with("Reference")) {
            let pages = ["first", "even"]
                .into_iter()
                .find(|&pages| own.attribute("type").is_some_and(|own| own == pages));
            current
                .extend(main.target(own, "id").map(|name| ((own.name() == "footerReference", pages), name)));
        }
        for (&(is_footer, pages), &name) in &current {
            *all.entry((is_footer, name)).or_insert(false) |= match pages {
                Some("first") => section.at("titlePg").is_some_and(Node::is_on),
                Some(_) => has_even_pages,
                None => true,
            };
        }
    }
    all.into_iter().map(|((_, name), is_shown)| (name, is_shown))
}
