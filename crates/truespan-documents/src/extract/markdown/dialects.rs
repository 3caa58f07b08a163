//! What MkDocs, Docusaurus, MDX and Sphinx add to Markdown, taken out line by line. Their boxes and tabs hold
//! ordinary Markdown, often indented, which the parser would take for code. A `.md` file can be in any of them,
//! so a parser of one dialect would not do.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::directives::Directive;
use crate::extract::html::Event;
use crate::extract::left_out::Reason;
use crate::extract::source_lines::Line;
use crate::passage::Place;

/// A component's start tag can run over so many lines.
const MOST_TAG_LINES: usize = 60;
/// More boxes than this within one another are read as text.
const DEEPEST: usize = 32;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// `!!! note "Title"` and `=== "Label"`, which hold what is indented below them.
static INDENTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(!!!|\?\?\?\+?|===[!+]*) *([\w -]*?) *(?:"(.*)")?$"#));
/// `:::tip[Title]`, `/// tab | Label` and `:::{note} Title`, which hold all up to the same fence.
static FENCED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(:{3,}|/{3,}) *\{?\.?([\w:-]+)\}?|(`{3,})\{([\w:-]+)\}) *[|\[]? *(.*?)\]?$")
});
static COMPONENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^<([A-Z][A-Z]*[a-z][\w.]*)(?:[\s/>]|$)"));
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\b(label|title|value|name|path|default|description)=\{?(?:"([^"]*)"|'([^']*)')"#)
});
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:import (?:(\w+) from |[\w*{} ,]+ from )?['"][^'"]+?(\.mdx?)?['"];?$|import \{$|export (?:const|default|function) )"#,
    )
});
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:-+8<-+|\{%-? *include|\{\{[<%] *include)"));
/// `{#id}` after a heading.
static ANCHOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s\{:? ?[#.][^{}]*\}$"));

/// Markdown that the parser knows.
#[derive(Default)]
pub(super) struct Plain {
    pub text: String,
    /// For each line: the byte at which its words start in the text, and their place in the source.
    pub starts: Vec<(usize, Place)>,
    /// What the text no longer says, by the byte before which it stood.
    pub events: Vec<(usize, Event)>,
}

/// A box or a tab that is open.
struct Container {
    /// The line that ends it. One that has none ends with its indentation.
    end: Option<String>,
    indent: usize,
    /// How much further its content is indented.
    shift: Option<usize>,
    is_tab: bool,
}

#[derive(Default)]
struct Converter<'a> {
    plain: Plain,
    open: Vec<Container>,
    /// That of the code block that is open.
    fence: Option<&'a str>,
    /// The components that stand for another Markdown file.
    partials: HashSet<&'a str>,
    /// Those that are closed somewhere. `<YourName>` is text.
    closed: HashSet<&'a str>,
}

pub(super) fn plain(mut lines: &[Line<'_>]) -> Plain {
    let ends = lines.iter().flat_map(|line| line.text.split("</").skip(1));
    let closed = ends.filter_map(|rest| Some(rest.split_once('>')?.0)).collect();
    let mut converter = Converter { closed, ..Converter::default() };
    while !lines.is_empty() {
        lines = &lines[converter.take(lines)..];
    }
    converter.close_from(0);
    converter.plain
}

impl<'a> Converter<'a> {
    /// Takes in the first of `lines`, and any that belong to it. Gives their number.
    fn take(&mut self, lines: &[Line<'a>]) -> usize {
        let line = lines[0];
        if line.text.is_empty() {
            self.plain.text.push('\n');
            return 1;
        }
        if let Some(left) = self.open.iter().position(|own| own.end.is_none() && line.indent <= own.indent) {
            self.close_from(left);
            self.fence = None;
        }
        if let Some(own) = self.open.last_mut() {
            own.shift.get_or_insert(line.indent.saturating_sub(own.indent));
        }
        if let Some(fence) = self.fence {
            let ends = line.text.starts_with(fence) && line.text.trim_start_matches(['`', '~']).is_empty();
            self.fence = self.fence.filter(|_| !ends);
            self.push(line);
        } else if let Some(ended) = self.open.iter().rposition(|own| own.end.as_deref() == Some(line.text)) {
            self.close_from(ended);
        } else if let Some(taken) = self.markup(lines) {
            return taken;
        } else {
            self.prose(line);
        }
        1
    }

    /// A line of ordinary Markdown, which can end with the end of a component.
    fn prose(&mut self, line: Line<'a>) {
        let marks = line.text.len() - line.text.trim_start_matches(['`', '~']).len();
        self.fence = (marks >= 3 && !line.text[marks..].contains('`')).then_some(&line.text[..marks]);
        let end = self.open.last().and_then(|own| own.end.as_deref()).filter(|end| end.starts_with('<'));
        if let Some(before) = end.and_then(|end| line.text.strip_suffix(end)) {
            self.push(line.part(0..before.len()));
            return self.close_from(self.open.len() - 1);
        }
        let anchor = line.text.starts_with('#').then(|| ANCHOR.find(line.text)).flatten();
        self.push(line.part(0..anchor.map_or(line.text.len(), |anchor| anchor.start())));
    }

    /// The number of lines that a dialect's own markup takes, if the first starts any.
    fn markup(&mut self, lines: &[Line<'a>]) -> Option<usize> {
        let (line, text) = (lines[0], lines[0].text);
        let part = |found: Option<regex::Match<'_>>| {
            found.map(|own| line.part(own.range())).filter(|own| !own.text.is_empty())
        };
        let until = |is_last: &dyn Fn(&Line<'_>) -> bool| {
            lines.iter().position(is_last).map_or(lines.len(), |last| last + 1)
        };
        let starts_block = self.plain.text.is_empty() || self.plain.text.ends_with("\n\n");
        match text.as_bytes()[0] {
            _ if self.open.len() == DEEPEST => None,
            b'!' | b'?' | b'=' => {
                let found =
                    INDENTED.captures(text).filter(|own| !own[2].is_empty() || own.get(3).is_some())?;
                self.start(line, None, part(found.get(3)), found[1].starts_with('='));
                Some(1)
            }
            b':' | b'/' | b'`' => {
                let found = FENCED.captures(text)?;
                let (fence, name) =
                    (found.get(1).or(found.get(3))?.as_str(), found.get(2).or(found.get(4))?.as_str());
                let options = lines[1..]
                    .iter()
                    .take_while(|own| own.text.starts_with(':') && !own.text.starts_with("::"))
                    .count();
                match Directive::named(name) {
                    Directive::Code if fence.starts_with('`') => return None,
                    Directive::Included => {
                        return Some(
                            self.leave_out(Reason::Included, &lines[..until(&|own| own.text == fence)]),
                        );
                    }
                    Directive::Setting => {
                        return Some(
                            self.leave_out(Reason::Comment, &lines[..until(&|own| own.text == fence)]),
                        );
                    }
                    Directive::Table => drop(self.leave_out(Reason::Table, &lines[..1])),
                    _ => {}
                }
                let title = part(found.get(5)).filter(|_| Directive::named(name) != Directive::Container);
                self.start(line, Some(fence.into()), title, Directive::named(name) == Directive::Tab);
                Some(1 + options)
            }
            b'<' => self.component(lines),
            b'i' | b'e' if starts_block && line.indent == 0 && SCRIPT.is_match(text) => {
                let script = &lines[..until(&|own| own.text.is_empty())];
                let imports = script.iter().filter_map(|own| SCRIPT.captures(own.text));
                self.partials
                    .extend(imports.filter_map(|own| own.get(2).and(own.get(1))).map(|name| name.as_str()));
                Some(self.leave_out(Reason::Comment, script))
            }
            b'{' if text.starts_with("{/*") => {
                Some(self.leave_out(Reason::Comment, &lines[..until(&|own| own.text.contains("*/}"))]))
            }
            b'{' | b'-' if INCLUDE.is_match(text) => Some(self.leave_out(Reason::Included, &lines[..1])),
            _ => None,
        }
    }

    /// A component of MDX that starts its line, as `<TabItem label="Linux">`.
    fn component(&mut self, lines: &[Line<'a>]) -> Option<usize> {
        let name = COMPONENT.captures(lines[0].text)?.get(1)?.as_str();
        let (last, length) = tag_end(lines)?;
        let (rest, end) = (lines[last].skip(length), format!("</{name}>"));
        let is_empty = lines[last].text[..length].ends_with("/>");
        let is_within_a_line =
            !rest.text.is_empty() && (is_empty || (rest.text.contains(&end) && !rest.text.ends_with(&end)));
        if is_within_a_line || !(is_empty || self.closed.contains(name)) {
            return None;
        }
        let is_tab = name.ends_with("Tab") || name.ends_with("TabItem") || name == "Accordion";
        let attributes = lines[..=last].iter().flat_map(|line| {
            LABEL
                .captures_iter(line.text)
                .filter_map(move |own| Some((own.get(1)?, line, own.get(2).or(own.get(3))?)))
        });
        // A default is nothing without its name.
        let (mut shown, mut values) = (Vec::new(), Vec::new());
        for (key, line, value) in attributes {
            let own = line.part(if key.as_str() == "default" {
                key.start()..value.end() + 1
            } else {
                value.range()
            });
            if key.as_str() == "value" { &mut values } else { &mut shown }.push(own);
        }
        shown.extend(values.into_iter().take(usize::from(is_tab && shown.is_empty())));
        if self.partials.contains(name) {
            self.leave_out(Reason::Included, &lines[..1]);
        }
        self.start(lines[0], Some(end), shown.first().copied(), is_tab);
        for line in shown.iter().skip(1) {
            self.push(Line { indent: lines[0].indent, ..*line });
            self.plain.text.push('\n');
        }
        if is_empty {
            self.close_from(self.open.len() - 1);
        } else if !rest.text.is_empty() {
            self.prose(Line { indent: lines[0].indent, ..rest });
        }
        Some(last + 1)
    }

    fn start(&mut self, line: Line<'_>, end: Option<String>, title: Option<Line<'_>>, is_tab: bool) {
        self.plain.text.push('\n');
        match title {
            Some(label) if is_tab => self.event(Event::Tab(label.text.into(), label.from)),
            Some(title) => self.push(Line { indent: line.indent, ..title }),
            None => {}
        }
        self.plain.text.push('\n');
        self.open.push(Container {
            end,
            indent: line.indent,
            shift: None,
            is_tab: is_tab && title.is_some(),
        });
    }

    fn close_from(&mut self, position: usize) {
        for container in self.open.split_off(position) {
            self.plain.text.push('\n');
            container.is_tab.then(|| self.event(Event::EndTab));
        }
    }

    fn leave_out(&mut self, reason: Reason, lines: &[Line<'_>]) -> usize {
        let text: Vec<&str> = lines.iter().map(|line| line.text).collect();
        self.event(Event::LeftOut(reason, text.join(" "), lines[0].from));
        self.plain.text.push_str("\n\n");
        lines.len()
    }

    fn event(&mut self, event: Event) {
        self.plain.events.push((self.plain.text.len(), event));
    }

    fn push(&mut self, line: Line<'_>) {
        let shift: usize = self.open.iter().filter_map(|own| own.shift).sum();
        let Plain { text, starts, .. } = &mut self.plain;
        text.extend(std::iter::repeat_n(' ', line.indent.saturating_sub(shift)));
        starts.push((text.len(), line.from));
        // MDX's comment within a line becomes HTML's, of the same length.
        if self.fence.is_none() && line.text.contains("*/}") && !line.text.contains('`') {
            text.extend([&line.text.replace("{/* ", "<!--").replace("*/}", "-->"), "\n"]);
        } else {
            text.extend([line.text, "\n"]);
        }
    }
}

/// The line and the byte after the `>` of a tag, whose attributes can hold JavaScript in braces.
fn tag_end(lines: &[Line<'_>]) -> Option<(usize, usize)> {
    let (mut depth, mut quote) = (0, None);
    for (number, line) in lines.iter().enumerate().take(MOST_TAG_LINES) {
        for (at, byte) in line.text.bytes().enumerate() {
            match (byte, quote) {
                (_, Some(open)) => quote = quote.filter(|_| byte != open),
                (b'"' | b'\'', _) if depth == 0 => quote = Some(byte),
                (b'{', _) => depth += 1,
                (b'}', _) => depth -= 1,
                (b'>', _) if depth == 0 => return Some((number, at + 1)),
                _ => {}
            }
        }
    }
    None
}
