//! What every reader writes into: words with their places, in paragraphs, headings, lists and tables.

use truespan_core::span::Span;

use super::left_out::{self, LeftOut, Reason};
use super::raised;
use super::table::{self, Cell, Outcome, Row};
use super::unreadable::Unreadable;
use crate::language::is_foreign;
use crate::passage::{Block, BlockKind, Heading, Passage, Place, Run, Unit};

const PARAGRAPH: &str = "\n\n";
/// A list of items that are all shorter than this is read as one sentence.
const ITEM_BYTES: usize = 80;
const RAISED_BYTES: usize = 40;
/// In open groups, of which a table takes three.
const DEEPEST_TABLE: usize = 12;
/// The headings within a tab are this many levels further down, so that they lie under its label.
const TAB_LEVELS: u8 = 16;
/// What a cell or a line counts for against the limit on a document's size, even if it is empty.
const PART_BYTES: usize = 24;

/// What the words since an [`Flow::open`] turn out to be.
#[derive(Clone, Copy)]
pub(super) enum Group {
    Heading(u8),
    List,
    Item,
    Code,
    /// Whether an unmarked first row of words, over a body of words, is taken for its header.
    Table {
        has_header: bool,
    },
    Row,
    Cell(table::Shape),
    Raised,
    /// Raised text that links to a place, and so is a footnote's mark.
    Reference,
}

#[derive(Default)]
struct Open {
    start: usize,
    gap_before: &'static str,
    items: Vec<Span>,
    cells: Vec<Cell>,
    rows: Vec<Row>,
    has_table: bool,
}

pub(super) struct Flow {
    passage: Passage,
    /// What goes before the next word.
    gap: &'static str,
    /// The offset in the source at which the last run would go on.
    follows: Option<usize>,
    open: Vec<Open>,
    is_foreign: Option<bool>,
    /// A table's rows repeat its names, so a small file can give a large text.
    most_bytes: usize,
    refusal: Option<Unreadable>,
    /// A mark that was just left out. Before a fraction's bar, it was a numerator.
    mark: Option<(String, Run)>,
    /// Whether the next word is set apart from the last, if they would run into one.
    joins: Option<fn(char) -> bool>,
    open_tabs: usize,
    left_out: Vec<LeftOut>,
}

impl Flow {
    pub fn new(unit: Unit, most_bytes: usize) -> Self {
        let passage = Passage { unit, ..Passage::default() };
        Self {
            passage,
            gap: "",
            follows: None,
            open: Vec::new(),
            is_foreign: None,
            most_bytes,
            refusal: None,
            mark: None,
            joins: None,
            open_tabs: 0,
            left_out: Vec::new(),
        }
    }

    /// An empty one with the same limit, for a document within this one.
    pub fn inner(&self) -> Self {
        Self::new(Unit::Line, self.most_bytes)
    }

    pub fn finish(self) -> Result<(Passage, Vec<LeftOut>), Unreadable> {
        self.refusal.map_or(Ok((self.passage, self.left_out)), Err)
    }

    pub fn unit(&self) -> Unit {
        self.passage.unit
    }

    /// Whether there is room for so many more cells or lines, which take memory however short they are.
    pub fn admits(&mut self, parts: usize) -> bool {
        self.most_bytes = self.most_bytes.saturating_sub(parts.saturating_mul(PART_BYTES));
        if self.most_bytes == 0 || !table::fits(&self.passage, self.most_bytes) {
            self.refuse(Unreadable::TooLarge);
        }
        !self.is_refused()
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    pub fn leave_out(&mut self, reason: Reason, from: Place, text: &str) {
        left_out::add(&mut self.left_out, reason, from.line, text);
    }

    /// Nothing more is taken in.
    pub fn refuse(&mut self, why: Unreadable) {
        self.refusal.get_or_insert(why);
    }

    pub fn space(&mut self) {
        self.gap = if self.gap.is_empty() { " " } else { self.gap };
    }

    /// A space, if the characters on both sides of it are of a kind that `joins`: "12" and "40", but not "£" and "40".
    pub fn space_between(&mut self, joins: fn(char) -> bool) {
        self.joins.get_or_insert(joins);
    }

    pub fn paragraph(&mut self) {
        self.gap = PARAGRAPH;
    }

    /// Adds `text`, which stands at `from`. White space only parts its words.
    pub fn words(&mut self, text: &str, mut from: Place) {
        if self.is_refused() {
            return;
        }
        for piece in text.split_inclusive(char::is_whitespace) {
            let word = piece.trim_end();
            if word.contains(char::REPLACEMENT_CHARACTER) {
                self.leave_out(Reason::Characters, from, word);
                self.garbled(word, from);
            } else if !word.is_empty() {
                self.word(word, from);
            }
            if word.len() < piece.len() {
                self.space();
            }
            from = from.after(piece);
        }
    }

    /// One mark stands for any number of words that have nothing else.
    fn garbled(&mut self, word: &str, from: Place) {
        if word.contains(|c: char| c != char::REPLACEMENT_CHARACTER) {
            self.word(word, from);
        } else if self.gap == PARAGRAPH || !self.passage.text.ends_with(char::REPLACEMENT_CHARACTER) {
            self.word("\u{fffd}", from);
        }
    }

    /// A paragraph, or a group, that holds nothing but `text`.
    pub fn block(&mut self, text: &str, from: Place, group: Option<Group>) {
        self.paragraph();
        group.iter().for_each(|_| self.open());
        self.words(text, from);
        group.into_iter().for_each(|group| self.close(group));
        self.paragraph();
    }

    /// What follows, up to [`Self::end_tab`], lies under `label`.
    pub fn start_tab(&mut self, label: &str, from: Place) {
        self.open_tabs += 1;
        self.block(label, from, Some(Group::Heading(0)));
    }

    pub fn end_tab(&mut self) {
        self.leave_headings();
        self.open_tabs = self.open_tabs.saturating_sub(1);
    }

    fn level(&self, own: u8) -> u8 {
        TAB_LEVELS.saturating_mul(self.open_tabs.try_into().unwrap_or(u8::MAX)).saturating_add(own)
    }

    /// Adds what the source spells with `length` code points, as `&amp;`.
    pub fn entity(&mut self, text: &str, from: Place, length: usize) {
        let runs = self.passage.runs.len();
        self.follows = None;
        self.words(text, from);
        if let Some(run) = self.passage.runs[runs..].last_mut() {
            run.wider = length.saturating_sub(text.chars().count());
        }
        self.follows = None;
    }

    fn word(&mut self, word: &str, from: Place) {
        if self.refusal.is_some() || !table::fits(&self.passage, self.most_bytes) {
            return self.refuse(Unreadable::TooLarge);
        }
        if let Some((text, run)) =
            self.mark.take().filter(|_| self.gap.is_empty() && word.starts_with(raised::FRACTION_BARS))
        {
            self.push_run(&raised::raise(&text), run);
        }
        if self
            .joins
            .take()
            .is_some_and(|joins| self.passage.text.ends_with(joins) && word.starts_with(joins))
        {
            self.space();
        }
        let Passage { text, runs, .. } = &mut self.passage;
        let gap = std::mem::take(&mut self.gap);
        let gap = if text.is_empty() { "" } else { gap };
        let is_in_step = gap != PARAGRAPH && self.follows.is_some_and(|end| end + gap.len() == from.offset);
        text.push_str(gap);
        let span = Span::at(text.len(), word);
        text.push_str(word);
        match runs.last_mut() {
            Some(last) if is_in_step && last.from.line == from.line && last.span.range().len() < 2048 => {
                last.span.end = span.end;
            }
            _ => runs.push(Run { span, from, wider: 0, is_repeated: false }),
        }
        self.follows = Some(from.offset + word.chars().count());
    }

    /// What follows lies under none of the headings so far, or of those in the tab that is open.
    pub fn leave_headings(&mut self) {
        let level = self.level(0);
        self.passage.headings.push(Heading { span: Span::at(self.passage.text.len(), ""), level });
        self.paragraph();
    }

    /// Starts a group. [`Self::close`] says of which kind.
    pub fn open(&mut self) {
        self.open.push(Open { start: self.passage.text.len(), gap_before: self.gap, ..Open::default() });
    }

    pub fn close(&mut self, group: Group) {
        let Some(open) = self.open.pop().filter(|_| self.refusal.is_none()) else { return };
        let text = &self.passage.text;
        let span = Span::new(open.start.min(text.len()), text.len()).trimmed(text);
        let mut outermost = Open::default();
        let parent = self.open.last_mut().unwrap_or(&mut outermost);
        parent.has_table |= open.has_table || matches!(group, Group::Table { .. });
        match group {
            Group::Raised => return self.raised(&open, span, false),
            Group::Reference => return self.raised(&open, span, true),
            Group::Item => parent.items.push(span),
            Group::Code => self.passage.blocks.push(Block { span, kind: BlockKind::Code }),
            Group::Cell(shape) => {
                parent.cells.push(Cell { span, shape });
                self.admits(1);
            }
            Group::Row => parent.rows.push(open.cells),
            Group::Heading(level) => {
                let level = self.level(level);
                let is_outermost =
                    self.passage.headings.last().is_none_or(|last| last.span.end <= span.start);
                self.passage
                    .headings
                    .extend((is_outermost && !span.is_empty()).then_some(Heading { span, level }));
            }
            Group::List => self.list(&open),
            Group::Table { .. } if open.has_table && !self.is_table_of_tables(&open) => {}
            Group::Table { has_header } => {
                let is_foreign = *self.is_foreign.get_or_insert_with(|| is_foreign(&self.passage.text));
                let style = table::Style { has_header, is_foreign };
                let first = self.passage.runs_in(span).next();
                match table::rewrite(&mut self.passage, span, &open.rows, style, self.most_bytes) {
                    Outcome::Read => {}
                    Outcome::TooWide => {
                        first.into_iter().for_each(|run| self.leave_out(Reason::Table, run.from, ""))
                    }
                    Outcome::TooLarge => self.refuse(Unreadable::TooLarge),
                }
            }
        }
        (self.gap, self.follows) = (PARAGRAPH, None);
    }

    /// A table that holds another only lays out the page, unless it has a header. Each level writes all within it again.
    fn is_table_of_tables(&self, table: &Open) -> bool {
        let is_name = |cell: &Cell| cell.shape.is_header && !cell.span.is_empty();
        self.open.len() < DEEPEST_TABLE && table.rows.first().is_some_and(|row| row.iter().all(is_name))
    }

    fn raised(&mut self, open: &Open, span: Span, is_reference: bool) {
        let text = &self.passage.text;
        if span.is_empty() || text.len() - open.start > RAISED_BYTES || text[open.start..].contains('\n') {
            return;
        }
        let shown = raised::read(&text[..span.start], span.of(text)).filter(|_| !is_reference);
        if shown.as_deref() == Some(span.of(text)) {
            return;
        }
        self.follows = None;
        let tail = self.passage.split_off(if shown.is_some() { span.start } else { open.start });
        match (shown, tail.runs.first()) {
            (Some(shown), Some(&first)) => self.push_run(&shown, first),
            (_, first) => {
                first.into_iter().for_each(|first| self.leave_out(Reason::Mark, first.from, &tail.text));
                self.mark = first.map(|&first| (tail.text.trim().into(), first));
                self.gap = if self.gap.len() < open.gap_before.len() { open.gap_before } else { self.gap };
            }
        }
    }

    fn push_run(&mut self, text: &str, run: Run) {
        self.passage.runs.push(Run { span: Span::at(self.passage.text.len(), text), ..run });
        self.passage.text.push_str(text);
    }

    /// A model gives a list as its answer only if the list reads as a sentence.
    fn list(&mut self, open: &Open) {
        let (text, start) = (&self.passage.text, open.start);
        let items: Vec<Span> = open.items.iter().copied().filter(|item| !item.is_empty()).collect();
        let (Some(first), Some(last)) = (items.first(), items.last()) else { return };
        let is_short = |item: &Span| {
            item.range().len() <= ITEM_BYTES
                && !item.of(text).contains('\n')
                && !item.of(text).ends_with(['.', '!', '?', '。'])
        };
        let is_blank = |start: usize, end: usize| text[start..end].trim().is_empty();
        let has_only_items = is_blank(start, first.start)
            && is_blank(last.end, text.len())
            && items.windows(2).all(|pair| is_blank(pair[0].end, pair[1].start));
        let has_heading = self.passage.headings.last().is_some_and(|heading| heading.span.end > start);
        if open.has_table || has_heading || !items.iter().all(is_short) || !has_only_items {
            return;
        }
        let is_introduced = text[..start].ends_with([':', '：'])
            && self.passage.headings.last().is_none_or(|heading| heading.span.end < start);
        let inner = self.passage.blocks.iter().rev().take_while(|block| block.span.start >= start);
        let mut code: Vec<usize> =
            inner.filter(|block| block.kind == BlockKind::Code).map(|block| block.span.start).collect();
        code.sort_unstable();
        let tail = self.passage.split_off(start);
        let mut glue = if is_introduced { " " } else { &tail.text[..first.start - start] };
        for item in items {
            self.passage.text.push_str(glue);
            let span = Span::new(0, item.range().len()).shifted(self.passage.text.len());
            self.passage.append(&tail, Span::new(item.start - start, item.end - start), false);
            let is_code = code.binary_search(&item.start).is_ok();
            self.passage
                .blocks
                .push(Block { span, kind: if is_code { BlockKind::Code } else { BlockKind::Item } });
            glue = if self.passage.text.ends_with([',', ';']) { " " } else { ", " };
        }
        self.passage.text.push('.');
    }
}
