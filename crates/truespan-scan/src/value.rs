//! What a statement gives as its answer: an amount, a date or a name.

use truespan_core::span::Span;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    /// Its place in the statement, with any currency and unit.
    pub span: Span,
    /// The part that differs from one sibling to the next: the number, or the whole of a date or a name.
    pub core: Span,
    pub sort: Sort,
    /// The same for two values that are equal, as "2 hours" and "120 minutes" are.
    pub key: String,
    /// Its number, in the base unit of its sort.
    pub size: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Money,
    Percentage,
    Period,
    TimeOfDay,
    Date,
    /// "3rd".
    Ordinal,
    /// Any other number, with its unit or the things that it counts.
    Amount,
    /// A name, or a few words in a table's cell.
    Name,
}
