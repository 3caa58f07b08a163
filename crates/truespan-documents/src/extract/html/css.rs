//! What CSS says about reading: the declarations that hide, strike, raise or part text, and the rules that hold
//! on a desktop's screen.

use std::sync::LazyLock;

use cssparser::{ParseError, Parser, Token};
use regex::Regex;

/// In pixels.
const SCREEN_WIDTH: f32 = 1280.0;
const EM: f32 = 16.0;
const WHITE: [&str; 3] = ["white", "#fff", "#ffffff"];
/// A narrower margin does not look like a space.
const LEAST_SPACE: f32 = 3.0;
/// A nested rule repeats the selector around it, so nesting could make one of any length.
const LONGEST_SELECTOR: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Display {
    None,
    Inline,
    Block,
    /// Flex and grid set each child apart.
    Boxes {
        is_inline: bool,
    },
}

/// What is unset follows a weaker rule.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Look {
    pub display: Option<Display>,
    pub is_visible: Option<bool>,
    pub is_struck: Option<bool>,
    pub is_raised: Option<bool>,
    /// Whether a margin, a width or a float sets it apart from the words beside it.
    pub is_apart: Option<bool>,
    /// Whether it is set at the top of its line, and whether its type has a size of its own. With both, it is raised.
    pub is_at_the_top: Option<bool>,
    pub is_sized: Option<bool>,
    pub is_off_screen: Option<bool>,
    pub is_transparent: Option<bool>,
    pub is_white: Option<bool>,
    pub has_background: Option<bool>,
    /// The numbers of the texts that `::before` and `::after` add.
    pub added: [Option<usize>; 2],
}

/// The ordinary declarations of a rule, and its `!important` ones.
pub(super) type Looks = [Look; 2];
/// Takes a rule's selectors, its looks, and the text of its `content`.
type Each<'a> = &'a mut dyn FnMut(&str, Looks, Option<&str>);

impl Look {
    pub fn over(self, base: Self) -> Self {
        Self {
            display: self.display.or(base.display),
            is_visible: self.is_visible.or(base.is_visible),
            is_struck: self.is_struck.or(base.is_struck),
            is_raised: self.is_raised.or(base.is_raised),
            is_apart: self.is_apart.or(base.is_apart),
            is_at_the_top: self.is_at_the_top.or(base.is_at_the_top),
            is_sized: self.is_sized.or(base.is_sized),
            is_off_screen: self.is_off_screen.or(base.is_off_screen),
            is_transparent: self.is_transparent.or(base.is_transparent),
            is_white: self.is_white.or(base.is_white),
            has_background: self.has_background.or(base.has_background),
            added: [0, 1].map(|side| self.added[side].or(base.added[side])),
        }
    }

    fn set(&mut self, property: &str, value: &str) {
        let is_wide =
            || value.split_whitespace().any(|length| pixels(length).is_some_and(|own| own >= LEAST_SPACE));
        match property {
            "display" => {
                self.display = Some(match value {
                    "none" => Display::None,
                    "flex" | "grid" | "table-row" => Display::Boxes { is_inline: false },
                    "inline-flex" | "inline-grid" => Display::Boxes { is_inline: true },
                    "block" | "list-item" | "table" | "flow-root" => Display::Block,
                    _ => Display::Inline,
                });
                self.is_apart = self.is_apart.or((value == "table-cell").then_some(true));
            }
            "visibility" if value != "inherit" => {
                self.is_visible = Some(!["hidden", "collapse"].contains(&value))
            }
            "text-decoration" | "text-decoration-line" => {
                self.is_struck = Some(value.contains("line-through"))
            }
            "vertical-align" => {
                (self.is_raised, self.is_at_the_top) = (Some(value == "super"), Some(value.ends_with("top")))
            }
            "font-size" => self.is_sized = Some(true),
            "left" | "top" | "text-indent" => {
                self.is_off_screen = Some(pixels(value).is_some_and(|own| own < -SCREEN_WIDTH))
            }
            "opacity" => self.is_transparent = Some(value.parse() == Ok(0.0)),
            "color" => self.is_white = Some(WHITE.contains(&value)),
            _ if property.starts_with("background") && !WHITE.contains(&value) => {
                self.has_background = Some(true)
            }
            "float" | "position" if ["left", "right", "absolute", "fixed"].contains(&value) => {
                self.is_apart = Some(true)
            }
            "margin" | "margin-left" | "margin-right" | "margin-inline" | "padding-left"
            | "padding-right" | "width" | "min-width"
                if is_wide() =>
            {
                self.is_apart = Some(true)
            }
            _ => {}
        }
    }
}

fn pixels(length: &str) -> Option<f32> {
    let (number, unit) = length.split_at(length.find(|c: char| c.is_ascii_alphabetic() || c == '%')?);
    Some(number.parse::<f32>().ok()? * if unit.ends_with("em") { EM } else { 1.0 })
}

/// Those of a `style` attribute.
pub(super) fn declarations(style: &str) -> Looks {
    block(&mut Parser::new(style), None, &mut |_, _, _| {}).0
}

/// Gives `each` the selectors and the looks of every rule that bears on reading.
pub(super) fn rules(sheet: &str, each: Each<'_>) {
    block(&mut Parser::new(sheet), None, each);
}

/// The block's own declarations. `outer` is the selector of the rule that it is in.
fn block(parser: &mut Parser<'_>, outer: Option<&str>, each: Each<'_>) -> (Looks, Option<String>) {
    let (mut looks, mut content) = (Looks::default(), None);
    while !parser.is_exhausted() {
        parser.skip_whitespace();
        let (start, mut end) = (parser.position(), parser.position());
        let has_block = loop {
            let token = parser.next();
            match token {
                Ok(Token::CurlyBracketBlock) => break true,
                Ok(Token::Semicolon) | Err(_) => break false,
                Ok(_) => {
                    // This takes the parser past the content of any brackets.
                    parser.skip_whitespace();
                    end = parser.position();
                }
            }
        };
        let head = parser.slice(start..end).trim_start_matches("<!--").trim();
        if has_block {
            rule(parser, head, outer, each);
        } else if let Some(value) =
            head.strip_prefix("content").and_then(|rest| rest.trim_start().strip_prefix(':'))
        {
            content =
                Some(Parser::new(value).expect_string().map(|text| text.to_string()).unwrap_or_default());
        } else if let Some((property, value)) = head.to_ascii_lowercase().split_once(':') {
            let (value, priority) =
                value.split("/*").next().map_or(("", ""), |own| own.split_once('!').unwrap_or((own, "")));
            looks[usize::from(priority.contains("important"))].set(property.trim(), value.trim());
        }
    }
    (looks, content)
}

fn rule(parser: &mut Parser<'_>, head: &str, outer: Option<&str>, each: Each<'_>) {
    let selector = match (head.strip_prefix('@'), outer) {
        (Some(rule), _) if !holds(&rule.to_ascii_lowercase()) => return,
        (Some(_), outer) => outer.map(String::from),
        (None, None) => Some(head.into()),
        (None, Some(outer)) if (1 + head.matches('&').count()) * outer.len() > LONGEST_SELECTOR => return,
        (None, Some(outer)) if head.contains('&') => Some(head.replace('&', &format!(":is({outer})"))),
        (None, Some(outer)) => Some(format!(":is({outer}) {head}")),
    };
    let _: Result<(), ParseError<()>> = parser.parse_nested_block(|inner| {
        let (looks, content) = block(inner, selector.as_deref(), each);
        selector
            .iter()
            .filter(|_| looks != Looks::default() || content.is_some())
            .for_each(|selector| each(selector, looks, content.as_deref()));
        Ok(())
    });
}

/// Whether the rules within an at-rule apply.
fn holds(rule: &str) -> bool {
    match rule.strip_prefix("media") {
        Some(queries) => is_for_the_screen(queries),
        None => rule.starts_with("layer") || (rule.starts_with("supports") && !rule.contains(" not")),
    }
}

pub(super) fn is_for_the_screen(queries: &str) -> bool {
    static WIDTH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(min-|max-)?(?:device-)?width\s*(:|[<>]=?)\s*(\S+)$").expect("the pattern is valid")
    });
    let is_met = |condition: &str| {
        let condition = condition.trim_matches(|c: char| c.is_whitespace() || "()".contains(c));
        let Some(found) = WIDTH.captures(condition) else {
            return ["", "all", "screen"].contains(&condition) || condition.ends_with("landscape");
        };
        let is_least = found.get(1).is_some_and(|own| own.as_str() == "min-") || found[2].starts_with('>');
        pixels(&found[3])
            .is_some_and(|width| if is_least { SCREEN_WIDTH >= width } else { SCREEN_WIDTH <= width })
    };
    queries.split(',').map(str::trim).any(|query| {
        let rest = query.trim_start_matches("only ").trim_start_matches("not ");
        rest.split(" and").all(is_met) != query.starts_with("not ")
    })
}
