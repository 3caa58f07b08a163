//! Sphinx's directives, which reStructuredText writes as `.. note::` and Markdown as `:::{note}`.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    /// Its argument is its label.
    Tab,
    Code,
    /// A table that is written as a list or as CSV.
    Table,
    /// Its text comes from another file, or from a program's source.
    Included,
    /// It is not shown, or is not text.
    Setting,
    /// Its content is shown, and its argument is not.
    Container,
    Prose,
}

impl Directive {
    pub fn named(name: &str) -> Self {
        match name {
            "tab" | "group-tab" | "code-tab" | "tab-item" | "dropdown" => Self::Tab,
            "code" | "code-block" | "code-cell" | "sourcecode" | "parsed-literal" | "math" | "eval-rst" => {
                Self::Code
            }
            "list-table" | "csv-table" => Self::Table,
            "include" | "literalinclude" => Self::Included,
            _ if name.starts_with("auto") => Self::Included,
            "toctree" | "index" | "meta" | "image" | "raw" | "highlight" | "contents" | "role" | "todo"
            | "currentmodule" | "module" | "tabularcolumns" | "testsetup" | "testcleanup" => Self::Setting,
            "only" | "container" | "figure" | "grid" | "rst-class" | "class" => Self::Container,
            _ => Self::Prose,
        }
    }
}
