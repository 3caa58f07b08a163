//! Writes a document that has no text of its own to count in, as a PDF or a Word file has none. The offsets
//! count in what is written.

use super::flow::{Flow, Group};
use super::left_out::Reason;
use super::table::Shape;
use crate::passage::{Place, Unit};

pub(super) struct Pen {
    pub flow: Flow,
    pub place: Place,
}

/// A paragraph's text, in its plain and its raised parts.
#[derive(Default)]
pub(super) struct Text(Vec<(String, bool)>);

impl Text {
    pub fn push(&mut self, text: &str, is_raised: bool) {
        match self.0.last_mut() {
            Some((last, was_raised)) if *was_raised == is_raised => last.push_str(text),
            _ => self.0.push((text.into(), is_raised)),
        }
    }

    pub fn ends_with(&self, is_wanted: fn(char) -> bool) -> bool {
        self.0.last().is_some_and(|(text, _)| text.ends_with(is_wanted))
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|(text, _)| &**text).collect()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(vec![(text.into(), false)])
    }
}

impl Pen {
    pub fn new(flow: Flow) -> Self {
        Self { flow, place: Place::START }
    }

    /// The offsets start again on each page.
    pub fn turn_to(&mut self, page: usize) {
        self.place = Place { offset: 0, line: page };
    }

    pub fn leave_out(&mut self, reason: Reason, text: &str) {
        self.flow.leave_out(reason, self.place, text);
    }

    pub fn words(&mut self, text: &str) {
        self.flow.words(&text.replace('\n', " "), self.place);
        self.place.offset += text.chars().count();
    }

    pub fn paragraph(&mut self, text: &Text, group: Option<Group>) {
        self.flow.paragraph();
        group.iter().for_each(|_| self.flow.open());
        for (text, is_raised) in &text.0 {
            is_raised.then(|| self.flow.open());
            self.words(text);
            is_raised.then(|| self.flow.close(Group::Raised));
        }
        group.into_iter().for_each(|group| self.flow.close(group));
        self.end_paragraph();
    }

    /// A line feed follows a paragraph that is numbered, and a blank line any other.
    pub fn end_paragraph(&mut self) {
        self.flow.paragraph();
        match self.flow.unit() {
            Unit::Paragraph => self.place = self.place.after("\n"),
            Unit::Line | Unit::Page => self.place.offset += "\n\n".len(),
        }
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = (&'a str, Shape)>) {
        self.flow.open();
        for (text, shape) in cells {
            self.paragraph(&text.into(), Some(Group::Cell(shape)));
        }
        self.flow.close(Group::Row);
    }
}
