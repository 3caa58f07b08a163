//! reStructuredText as Sphinx renders it.

mod inline;
mod tables;

use self::inline::Substitutions;
use super::directives::Directive;
use super::flow::{Flow, Group};
use super::left_out::Reason;
use super::source_lines::{self, Line};

/// What is nested deeper is read as plain lines.
const DEEPEST: usize = 32;

struct Reader<'a> {
    flow: Flow,
    substitutions: Substitutions<'a>,
    /// How headings are underlined, and whether also overlined. The order of first use gives their levels.
    adornments: Vec<(char, bool)>,
    depth: usize,
}

pub(super) fn read(source: &str, mut flow: Flow) -> Flow {
    let lines = source_lines::lines(source, &mut flow);
    let mut reader =
        Reader { flow, substitutions: inline::substitutions(&lines), adornments: Vec::new(), depth: 0 };
    reader.blocks(&lines);
    reader.flow
}

/// The character that a line repeats, as under a heading.
fn adornment(line: &Line<'_>) -> Option<char> {
    let first = line.text.chars().next().filter(char::is_ascii_punctuation)?;
    (line.text.len() > 2 && line.text.chars().all(|own| own == first)).then_some(first)
}

/// The number of lines that the first takes, with all that are indented below it.
fn extent(lines: &[Line<'_>]) -> usize {
    1 + lines[1..].iter().take_while(|line| line.text.is_empty() || line.indent > lines[0].indent).count()
}

/// The length of the bullet or the number that starts an item.
fn marker(line: &Line<'_>) -> Option<usize> {
    let word = line.text.split(' ').next()?;
    let is_numbered =
        word.strip_suffix(['.', ')']).is_some_and(|own| own == "#" || own.parse::<u8>().is_ok());
    (["*", "-", "+", "•"].contains(&word) || is_numbered).then_some(word.len())
}

/// The items of the list that starts `lines`, each without its marker, and the number of lines that they take.
fn items<'a>(lines: &[Line<'a>]) -> (Vec<Vec<Line<'a>>>, usize) {
    let (mut items, mut taken) = (Vec::new(), lines.iter().take_while(|line| line.text.is_empty()).count());
    while let Some(length) = lines.get(taken).and_then(marker) {
        let own = &lines[taken..][..extent(&lines[taken..])];
        items.push([&[own[0].skip(length)], &own[1..]].concat());
        taken += own.len();
    }
    (items, taken)
}

impl<'a> Reader<'a> {
    fn blocks(&mut self, mut lines: &[Line<'a>]) {
        if self.depth == DEEPEST {
            return self.code(lines);
        }
        self.depth += 1;
        while !lines.is_empty() {
            lines = &lines[self.block(lines)..];
        }
        self.depth -= 1;
    }

    /// Writes the block that starts `lines`, and gives the number of them that it takes.
    fn block(&mut self, lines: &[Line<'a>]) -> usize {
        let (first, under) = (lines[0], |at: usize| lines.get(at).and_then(adornment));
        match (under(0), under(1)) {
            _ if first.text.is_empty() => 1,
            _ if first.text == ".." || first.text.starts_with(".. ") => self.explicit(lines),
            (Some(over), None) if under(2) == Some(over) && !lines[1].text.is_empty() => {
                self.heading(lines[1], (over, true))
            }
            (Some(_), _) => 1,
            (None, Some(character)) => self.heading(first, (character, false)),
            _ if marker(&first).is_some() => {
                let (items, taken) = items(lines);
                self.group(Group::List, |reader| {
                    items.iter().for_each(|item| reader.group(Group::Item, |reader| reader.blocks(item)))
                });
                taken
            }
            _ => match tables::drawn(lines) {
                Some((taken, rows)) => {
                    self.table(rows, &lines[..taken]);
                    taken
                }
                None => self.paragraph(lines),
            },
        }
    }

    fn group(&mut self, group: Group, write: impl FnOnce(&mut Self)) {
        self.flow.paragraph();
        self.flow.open();
        write(self);
        self.flow.close(group);
    }

    fn heading(&mut self, title: Line<'_>, adornment: (char, bool)) -> usize {
        let level = self.adornments.iter().position(|&own| own == adornment).unwrap_or(self.adornments.len());
        if level == self.adornments.len() {
            self.adornments.push(adornment);
        }
        self.group(Group::Heading(1 + level as u8), |reader| reader.inline(&[title]));
        2 + usize::from(adornment.1)
    }

    fn inline(&mut self, lines: &[Line<'_>]) {
        inline::write(lines, &self.substitutions, &mut self.flow);
    }

    fn paragraph(&mut self, lines: &[Line<'a>]) -> usize {
        let is_field = |line: &Line<'_>| {
            line.text
                .strip_prefix(':')
                .and_then(|rest| rest.split_once(':'))
                .is_some_and(|(_, value)| value.is_empty() || value.starts_with(' '))
        };
        let goes_on =
            |line: &&Line<'_>| !line.text.is_empty() && line.indent == lines[0].indent && !is_field(line);
        let mut own = lines[..1 + lines[1..].iter().take_while(goes_on).count()].to_vec();
        let (last, before_code) = (own.len() - 1, own[own.len() - 1].text.strip_suffix("::"));
        if let Some(before) = before_code {
            // "Run this::" is shown with one colon, and "Run this ::" with none.
            own[last] = own[last].part(0..before.len() + usize::from(before.ends_with(|c| c != ' ')));
        }
        own[0] = own[0].skip(usize::from(is_field(&own[0]) || own[0].text.starts_with("| ")));
        self.flow.paragraph();
        self.inline(&own);
        let code = if before_code.is_some() { &lines[last + 1..last + extent(&lines[last..])] } else { &[] };
        self.code(code);
        own.len() + code.len()
    }

    fn code(&mut self, lines: &[Line<'_>]) {
        self.flow.paragraph();
        self.flow.open();
        for line in lines {
            self.flow.words(line.text, line.from);
            self.flow.space();
        }
        self.flow.close(Group::Code);
    }

    fn leave_out(&mut self, reason: Reason, lines: &[Line<'_>]) {
        lines.iter().for_each(|line| self.flow.leave_out(reason, lines[0].from, line.text));
    }

    /// A directive, a footnote or a comment.
    fn explicit(&mut self, lines: &[Line<'a>]) -> usize {
        let is_empty_comment = lines[0].text == ".." && lines.get(1).is_none_or(|line| line.text.is_empty());
        let own = &lines[..if is_empty_comment { 1 } else { extent(lines) }];
        let head = own[0].skip("..".len());
        let name =
            head.text.split_once("::").map(|(name, _)| name).filter(|name| !name.trim().contains([' ', '|']));
        match (name, head.text.strip_prefix('[').and_then(|rest| rest.find(']'))) {
            (_, Some(label)) => self.blocks(&[&[head.skip(label + "[]".len())], &own[1..]].concat()),
            (Some(name), _) => self.directive(name.trim(), head.skip(name.len() + "::".len()), own),
            _ => self.leave_out(Reason::Comment, own),
        }
        own.len()
    }

    fn directive(&mut self, name: &str, argument: Line<'a>, whole: &[Line<'a>]) {
        let has_options =
            whole.get(1).is_some_and(|line| line.text.starts_with(':') && !line.text.contains(":`"));
        let (options, content) = whole[1..]
            .split_at(whole[1..].iter().take_while(|line| has_options && !line.text.is_empty()).count());
        match Directive::named(name) {
            Directive::Tab => {
                self.flow.start_tab(argument.text, argument.from);
                if name == "code-tab" {
                    self.code(content)
                } else {
                    self.blocks(content)
                }
                self.flow.end_tab();
            }
            Directive::Code => self.code(content),
            Directive::Table if !options.iter().any(|own| own.text.starts_with(":file:")) => {
                self.blocks(&[argument]);
                self.table(
                    if name == "csv-table" {
                        tables::of_csv(options, content)
                    } else {
                        tables::of_list(options, content)
                    },
                    content,
                );
            }
            Directive::Included | Directive::Table => self.leave_out(Reason::Included, &whole[..1]),
            Directive::Setting => self.leave_out(Reason::Comment, whole),
            Directive::Container
                if name == "only"
                    && argument.text.starts_with("latex")
                    && !argument.text.contains("html") =>
            {
                self.leave_out(Reason::Hidden, content)
            }
            Directive::Container => self.blocks(content),
            Directive::Prose => {
                // "deprecated 2.0" says what the number is.
                let is_version = name == "deprecated" || name.starts_with("version");
                self.flow.paragraph();
                if is_version {
                    self.flow.words(name, whole[0].skip("..".len()).from);
                    self.flow.space();
                    self.inline(&[argument]);
                    return self.blocks(content);
                }
                // A setting's type and default are given as options.
                let is_shown = |own: &&Line<'_>| {
                    [":type:", ":default:", ":value:"].iter().any(|name| own.text.starts_with(name))
                };
                let content: Vec<Line<'a>> =
                    options.iter().filter(is_shown).chain(content).copied().collect();
                let indent = content.first().map_or(0, |line| line.indent);
                self.blocks(&[&[Line { indent, ..argument }], &content[..]].concat());
            }
        }
    }

    /// `source` is read as plain lines if it gave no rows.
    fn table(&mut self, rows: Option<Vec<tables::Row<'a>>>, source: &[Line<'a>]) {
        let Some(rows) = rows else {
            self.leave_out(Reason::Table, &source[..source.len().min(1)]);
            return self.code(source);
        };
        self.group(Group::Table { has_header: true }, |reader| {
            for row in &rows {
                reader.group(Group::Row, |reader| {
                    row.iter().for_each(|(lines, shape)| {
                        reader.group(Group::Cell(*shape), |reader| reader.cell(lines))
                    })
                });
            }
        });
    }

    /// A cell that holds only "-" or "5." is no list.
    fn cell(&mut self, lines: &[Line<'a>]) {
        let filled: Vec<Line<'a>> = lines.iter().copied().filter(|line| !line.text.is_empty()).collect();
        if filled.len() == 1 && !filled[0].text.starts_with("..") {
            self.inline(&filled)
        } else {
            self.blocks(lines)
        }
    }
}
