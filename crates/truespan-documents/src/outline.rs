//! A document as its statements: sentences, items of lists and cells of tables, each with its place and headings.

use std::path::PathBuf;

use truespan_core::sentences::sentences;
use truespan_core::span::Span;
use truespan_model::Citation;

use crate::passage::{BlockKind, Heading, Passage, Unit, enter};

/// A wrapped line is longer than this. A shorter one that the next does not continue was ended on purpose.
const SHORT_LINE_BYTES: usize = 48;

/// One document's statements. Blocks of code are left out.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Its path within the folder that was given.
    pub source: String,
    /// Its file.
    pub path: PathBuf,
    /// The headings that stand above all of it, the outermost first.
    pub title: Vec<String>,
    /// For each section, its headings under the title.
    pub sections: Vec<Vec<String>>,
    /// In reading order.
    pub statements: Vec<Statement>,
    unit: Unit,
    /// See [`crate::vectors::file_tag`].
    pub(crate) tag: u64,
}

/// A sentence, a short item of a list, or a sentence of a table's cell.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// Its words, with single spaces.
    pub text: String,
    /// Its position in [`Outline::sections`].
    pub section: usize,
    /// The number of its paragraph in the document.
    pub paragraph: usize,
    /// Set if it stands in a table.
    pub cell: Option<Box<Cell>>,
    /// Its line, page or paragraph.
    number: Option<usize>,
}

/// A place in a table.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// The table's number in the document.
    pub table: usize,
    /// What heads its row.
    pub row: String,
    /// Its column's name, if it has one.
    pub column: String,
    /// How many filled cells its row has, with the one that heads it.
    pub width: usize,
}

impl Outline {
    pub(crate) fn of(document: &Passage) -> Self {
        let outline = Self { unit: document.unit, sections: vec![Vec::new()], ..Self::default() };
        let mut reader = Reader { document, outline, paragraph: 0, read_to: 0 };
        let headings = document.headings.iter().map(|heading| (heading.span, Part::Heading(*heading)));
        let blocks = document.blocks.iter().map(|block| (block.span, Part::Block(&block.kind)));
        let mut parts: Vec<_> = headings.chain(blocks).collect();
        parts.sort_by_key(|(span, _)| span.start);
        let (mut done, mut above, mut table) = (0, Vec::new(), 0);
        for (span, part) in parts.into_iter().filter(|(span, _)| span.end <= document.text.len()) {
            let statements = reader.outline.statements.len();
            reader.prose(Span::new(done, span.start.max(done)), None);
            let is_same_table = reader.outline.statements.len() == statements
                && matches!(part, Part::Block(BlockKind::Row { .. }));
            table += usize::from(!is_same_table);
            match part {
                Part::Heading(heading) => {
                    enter(&mut above, heading);
                    reader
                        .outline
                        .sections
                        .push(above.iter().map(|own| spaced(document.short_heading(own))).collect());
                }
                Part::Block(_) if span.start < done => {}
                Part::Block(BlockKind::Item) => reader.prose(span, None),
                Part::Block(BlockKind::Row { group, cells }) => reader.row(table, *group, cells),
                Part::Block(BlockKind::Code | BlockKind::Header) => {}
            }
            done = done.max(span.end);
        }
        reader.prose(Span::new(done, document.text.len()), None);
        reader.outline.with_title()
    }

    /// Moves the heading that all statements are under into the title, with any below it that repeat it. A page's
    /// menu and footer are under none.
    fn with_title(mut self) -> Self {
        let mut used = self
            .statements
            .iter()
            .map(|statement| &self.sections[statement.section])
            .filter(|own| !own.is_empty());
        let mut title = used.next().cloned().unwrap_or_default();
        for headings in used {
            title.truncate(title.iter().zip(headings).take_while(|(a, b)| a == b).count());
        }
        let repeats = |outer: &String, inner: &String| outer.contains(inner) || inner.contains(outer);
        title.truncate(1 + title.windows(2).take_while(|pair| repeats(&pair[0], &pair[1])).count());
        for headings in &mut self.sections {
            headings.drain(..title.len().min(headings.len()));
        }
        Self { title, ..self }
    }

    /// Where one of its statements stands.
    pub fn citation(&self, statement: &Statement) -> Citation {
        let [line, page, paragraph] = self.unit.numbered(statement.number);
        let mut headings = [&self.title[..], &self.sections[statement.section]].concat();
        headings.dedup();
        let heading = (!headings.is_empty()).then(|| headings.join(" > "));
        Citation { source: Some(self.source.clone()), line, page, paragraph, heading }
    }
}

enum Part<'a> {
    Heading(Heading),
    Block(&'a BlockKind),
}

struct Reader<'a> {
    document: &'a Passage,
    outline: Outline,
    paragraph: usize,
    /// The end of the last statement.
    read_to: usize,
}

impl Reader<'_> {
    fn row(&mut self, table: usize, group: Span, cells: &[[Span; 2]]) {
        let (text, [name, label]) = (&self.document.text, cells[0]);
        let row = spaced(&[group, name, label].map(|span| span.of(text)).join(" "));
        for [name, value] in &cells[1..] {
            let cell = Cell { table, row: row.clone(), column: spaced(name.of(text)), width: cells.len() };
            self.prose(*value, Some(&cell));
        }
    }

    fn prose(&mut self, span: Span, cell: Option<&Cell>) {
        let text = &self.document.text;
        for sentence in sentences(span.of(text)) {
            for piece in self.lines(sentence.shifted(span.start)) {
                if !piece.of(text).contains(char::is_alphanumeric) {
                    continue;
                }
                self.paragraph +=
                    usize::from(text[self.read_to.min(piece.start)..piece.start].contains('\n'));
                self.read_to = piece.end;
                self.outline.statements.push(Statement {
                    text: spaced(piece.of(text)),
                    section: self.outline.sections.len() - 1,
                    paragraph: self.paragraph,
                    cell: cell.cloned().map(Box::new),
                    number: self.document.locate(piece).map(|(_, number)| number),
                });
            }
        }
    }

    /// `sentence`, cut after each short line of its file. "Type: integer" and "Default: 30" have no full stop between them.
    fn lines(&self, sentence: Span) -> Vec<Span> {
        let (text, mut pieces) = (&self.document.text, Vec::new());
        let (mut start, mut line_start, mut line) = (sentence.start, sentence.start, None);
        let line_at =
            |byte: usize| self.document.runs_in(Span::new(byte, text.len())).next().map(|run| run.from.line);
        let mut is_whole_line =
            self.read_to == 0 || line_at(text.floor_char_boundary(self.read_to - 1)) != line_at(start);
        for run in self.document.runs_in(sentence).filter(|_| self.document.unit == Unit::Line) {
            if line.replace(run.from.line).is_some_and(|before| before != run.from.line) {
                let is_short = is_whole_line && run.span.start - line_start < SHORT_LINE_BYTES;
                if is_short && run.span.of(text).starts_with(char::is_uppercase) {
                    pieces.push(Span::new(std::mem::replace(&mut start, run.span.start), run.span.start));
                }
                (line_start, is_whole_line) = (run.span.start, true);
            }
        }
        pieces.push(Span::new(start, sentence.end));
        pieces
    }
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
