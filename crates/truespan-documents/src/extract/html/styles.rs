//! The cascade: which of a page's own rules match an element, and which of them wins.

use std::collections::HashMap;

use scraper::ElementRef;
use scraper::selector::{Parser, Simple};
use selectors::matching::{self, MatchingContext, SelectorCaches};
use selectors::parser::{Component, ParseRelative, Selector, SelectorList};

use super::css::{self, Display, Look, Looks};
use super::page::Page;

/// The steps that matching may take: so many in any page, and so many more for each of its tags and texts.
const STEPS: [usize; 2] = [20_000_000, 100];
/// Matching takes a call for each part of a selector.
const LONGEST_SELECTOR: usize = 256;

const LONGEST_ADDED: usize = 80;

struct Rule {
    selector: Selector<Simple>,
    looks: Looks,
    order: usize,
    reach: Reach,
}

/// The other elements that matching a selector can visit.
#[derive(Clone, Copy)]
enum Reach {
    Ancestors,
    Siblings,
    All,
}

/// What bounds the cost of matching an element.
#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings {
    pub depth: usize,
    /// The tags and texts within its parent.
    pub neighbours: usize,
}

#[derive(Default)]
pub(super) struct Styles {
    /// By an id, a class or the tag that an element must have to match: `#main`, `.old`, `p` or nothing.
    rules: HashMap<String, Vec<Rule>>,
    caches: SelectorCaches,
    /// `None` once they are used up.
    pub steps_left: Option<usize>,
    /// Whether the page links to a style sheet, which is not read.
    pub is_incomplete: bool,
    /// A script can fade in what is transparent, and a picture can lie behind what is white.
    pub has_script: bool,
    pub has_backdrop: bool,
    /// What [`Look::added`] numbers.
    pub texts: Vec<String>,
}

impl Styles {
    pub fn of(page: &Page) -> Self {
        let mut styles =
            Self { steps_left: Some(STEPS[0] + STEPS[1] * page.events.len()), ..Self::default() };
        let mut order = 0;
        for (start, element) in page.starts(0..page.events.len()) {
            let element = element.value();
            match element.name() {
                "script" => styles.has_script = true,
                "img" | "video" | "svg" | "canvas" => styles.has_backdrop = true,
                _ if element.attr("bgcolor").or(element.attr("background")).is_some() => {
                    styles.has_backdrop = true
                }
                "link" => styles.is_incomplete |= element.attr("rel") == Some("stylesheet"),
                "style" if element.attr("media").is_none_or(css::is_for_the_screen) => {
                    css::rules(page.text_in(start), &mut |selectors, looks, content| {
                        order += 1;
                        styles.add(selectors, looks, order);
                        content.into_iter().for_each(|text| styles.add_text(selectors, looks, text, order));
                    })
                }
                _ => {}
            }
        }
        styles
    }

    /// A minus, a unit or a cross can stand in a style sheet alone. An icon font's private characters say nothing.
    fn add_text(&mut self, selectors: &str, looks: Looks, text: &str, order: usize) {
        let look = looks[1].over(looks[0]);
        let is_shown = look.display != Some(Display::None)
            && look.is_visible != Some(false)
            && text.len() <= LONGEST_ADDED;
        self.texts
            .push(text.chars().filter(|own| is_shown && !('\u{e000}'..='\u{f8ff}').contains(own)).collect());
        for (side, name) in [":before", ":after"].into_iter().enumerate() {
            let mut look = Look::default();
            look.added[side] = Some(self.texts.len() - 1);
            for selector in selectors.split(',').filter_map(|own| own.trim().strip_suffix(name)) {
                self.add(selector.trim_end_matches(':'), [look, Look::default()], order);
            }
        }
    }

    fn add(&mut self, selectors: &str, looks: Looks, order: usize) {
        // What a click would show is read, as a tab that a radio button opens is.
        let shows = looks[1].over(looks[0]).display.is_some_and(|display| display != Display::None);
        let [checked, target] = if shows { [":is(*)"; 2] } else { ["[checked]", ":not(*)"] };
        let selectors = selectors.replace(":checked", checked).replace(":target", target);
        let mut parser = cssparser::Parser::new(&selectors);
        // One that needs a pointer, or styles a pseudo-element, does not parse. The others in its list still hold.
        let lists = parser.parse_comma_separated_ignoring_errors(|one| {
            let start = one.position();
            let list = SelectorList::parse(&Parser, one, ParseRelative::No)?;
            Ok((list, one.slice_from(start)))
        });
        for (list, text) in lists {
            let reach = match () {
                _ if text.contains(":has(") => Reach::All,
                _ if text.contains('~') || text.contains(":nth") || text.contains("-of-type") => {
                    Reach::Siblings
                }
                _ => Reach::Ancestors,
            };
            for selector in list.slice().iter().filter(|own| own.len() <= LONGEST_SELECTOR) {
                let key = |component: &Component<Simple>| match component {
                    Component::ID(id) => Some((2, format!("#{}", id.0))),
                    Component::Class(class) => Some((1, format!(".{}", class.0))),
                    Component::LocalName(name) => Some((0, name.lower_name.0.to_string())),
                    _ => None,
                };
                let (_, key) = selector.iter().filter_map(key).max().unwrap_or_default();
                self.rules.entry(key).or_default().push(Rule {
                    selector: selector.clone(),
                    looks,
                    order,
                    reach,
                });
            }
        }
    }

    pub fn look(&mut self, element: ElementRef<'_>, around: Surroundings) -> Look {
        let own = element.value();
        let mut matched = Vec::new();
        if !self.rules.is_empty() && self.steps_left.is_some() {
            let mut context = MatchingContext::new(
                matching::MatchingMode::Normal,
                None,
                &mut self.caches,
                matching::QuirksMode::NoQuirks,
                matching::NeedsSelectorFlags::No,
                matching::MatchingForInvalidation::No,
            );
            let keys =
                own.classes().map(|class| format!(".{class}")).chain(own.id().map(|id| format!("#{id}")));
            let keys = keys.chain([own.name().into(), String::new()]);
            for rule in keys.filter_map(|key| self.rules.get(&key)).flatten() {
                let steps = match rule.reach {
                    Reach::Ancestors => around.depth,
                    Reach::Siblings => around.depth + around.neighbours / 8,
                    Reach::All => around.depth + around.neighbours,
                };
                self.steps_left = self.steps_left.and_then(|left| left.checked_sub(1 + steps / 4));
                if self.steps_left.is_none() {
                    break;
                } else if matching::matches_selector(&rule.selector, 0, None, &element, &mut context) {
                    matched.push(rule);
                }
            }
            matched.sort_by_key(|rule| (rule.selector.specificity(), rule.order));
        }
        let inline = own.attr("style").map(css::declarations);
        let strongest = |priority: usize| {
            let all = matched.iter().map(|rule| rule.looks).chain(inline);
            all.fold(Look::default(), |weaker, looks| looks[priority].over(weaker))
        };
        strongest(1).over(strongest(0))
    }
}

/// Whether an element takes no room. A script shows a page that is hidden whole, and folded `<details>` are a click away.
pub(super) fn is_hidden(element: ElementRef<'_>, look: Look) -> bool {
    let own = element.value();
    let by_default = match own.name() {
        "html" | "body" => return false,
        "template" | "datalist" | "rt" | "rp" => return true,
        // Confluence's macros show their titles, and not their other settings.
        "ac:parameter" => own.attr("ac:name") != Some("title"),
        "dialog" => own.attr("open").is_none(),
        _ => own.attr("hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found")),
    };
    look.is_off_screen == Some(true) || look.display.map_or(by_default, |display| display == Display::None)
}
