//! What a browser knows of an element by its name alone.

pub(super) const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];

/// A browser takes every other element, known or not, as a part of its line.
pub(super) fn is_block(name: &str) -> bool {
    matches!(
        name,
        "address"
            | "article"
            | "aside"
            | "blockquote"
            | "body"
            | "caption"
            | "center"
            | "dd"
            | "details"
            | "dialog"
            | "dir"
            | "div"
            | "dl"
            | "dt"
            | "fieldset"
            | "figcaption"
            | "figure"
            | "footer"
            | "form"
            | "h1"
            | "h2"
            | "h3"
            | "h4"
            | "h5"
            | "h6"
            | "header"
            | "hgroup"
            | "hr"
            | "legend"
            | "li"
            | "main"
            | "menu"
            | "nav"
            | "ol"
            | "p"
            | "pre"
            | "section"
            | "summary"
            | "table"
            | "tbody"
            | "td"
            | "tfoot"
            | "th"
            | "thead"
            | "title"
            | "tr"
            | "ul"
    )
}

/// Whether it stands apart from the words beside it.
pub(super) fn is_box(name: &str) -> bool {
    matches!(name, "br" | "button" | "img" | "input" | "label" | "option" | "select" | "textarea" | "text")
}

pub(super) fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area"
            | "base"
            | "br"
            | "col"
            | "embed"
            | "hr"
            | "img"
            | "input"
            | "link"
            | "meta"
            | "param"
            | "source"
            | "track"
            | "wbr"
    )
}

/// Whether its content is not markup, and is not shown.
pub(super) fn is_raw(name: &str) -> bool {
    matches!(name, "script" | "style" | "noscript" | "iframe" | "noframes")
}

/// The open elements that its start ends, in turn: one of the first kinds that is open within one of the second.
pub(super) fn implied_ends(name: &str) -> &'static [[&'static [&'static str]; 2]] {
    const PARAGRAPH: [&[&str]; 2] = [&["p"], &["table"]];
    const CELL: [&[&str]; 2] = [&["td", "th", "caption"], &["table"]];
    const ROW: [&[&str]; 2] = [&["tr"], &["table"]];
    match name {
        "li" => &[PARAGRAPH, [&["li"], &["ul", "ol", "menu", "table"]]],
        "dt" | "dd" => &[PARAGRAPH, [&["dt", "dd"], &["dl", "table"]]],
        "option" => &[[&["option"], &["select", "table"]]],
        "td" | "th" => &[PARAGRAPH, CELL],
        "tr" => &[PARAGRAPH, CELL, ROW],
        "thead" | "tbody" | "tfoot" => &[PARAGRAPH, CELL, ROW, [&["thead", "tbody", "tfoot"], &["table"]]],
        "body" => &[[&["head"], &[]]],
        _ if is_block(name) => &[PARAGRAPH],
        _ => &[],
    }
}

pub(in crate::extract) fn needs_end_tag(name: &str) -> bool {
    !is_void(name) && !matches!(name, "p" | "li" | "dt" | "dd" | "option" | "td" | "th" | "tr")
}
