//! What a page does not show, or shows struck out or raised. Folded `<details>` are a click away, and are read.

use std::collections::{HashMap, HashSet};

const NEVER_READ: [&str; 7] = ["template", "del", "s", "strike", "datalist", "rt", "rp"];

pub(super) type Attributes<'a, 'v> = &'a dyn Fn(&str) -> Option<&'v str>;

/// What CSS declarations decide about reading.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    /// The strength of the declaration that decides, and whether it shows the element.
    shows: Option<((bool, usize), bool)>,
    is_struck: bool,
    pub is_raised: bool,
}

/// What the page's own style sheets say with the selectors `.class`, `#id`, `tag.class` and `tag#id`.
#[derive(Default)]
pub(super) struct Styles {
    rules: HashMap<String, Look>,
    count: usize,
    /// The names that some other rule can show, as a tab that is chosen or a wide screen does.
    shown_at_times: HashSet<String>,
}

impl Look {
    fn of(declarations: &str, order: usize) -> Self {
        let mut look = Self::default();
        for (property, value) in
            declarations.to_ascii_lowercase().split(';').filter_map(|one| one.split_once(':'))
        {
            let (strength, value) =
                ((value.contains("!important"), order), value.split('!').next().unwrap_or("").trim());
            match property.trim() {
                "display" if look.shows.is_none_or(|(_, shows)| shows) => {
                    look.shows = Some((strength, value != "none"))
                }
                "visibility" if ["hidden", "collapse"].contains(&value) => {
                    look.shows = Some((strength, false))
                }
                "visibility" if value == "visible" => look.shows = look.shows.or(Some((strength, true))),
                "text-decoration" | "text-decoration-line" => {
                    look.is_struck |= value.contains("line-through")
                }
                "vertical-align" => look.is_raised |= value == "super",
                _ => {}
            }
        }
        look
    }

    fn and(self, other: Self) -> Self {
        Self {
            shows: self.shows.max(other.shows),
            is_struck: self.is_struck || other.is_struck,
            is_raised: self.is_raised || other.is_raised,
        }
    }

    pub fn hides(self, name: &str, attribute: Attributes<'_, '_>) -> bool {
        // A script shows a page that is hidden whole.
        !["html", "body"].contains(&name)
            && (NEVER_READ.contains(&name)
                || (name == "dialog" && attribute("open").is_none())
                || attribute("hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
                || self.is_struck
                || self.shows.is_some_and(|(_, shows)| !shows))
    }
}

impl Styles {
    pub fn look(&self, name: &str, attribute: Attributes<'_, '_>) -> Look {
        let mut look = attribute("style").map(|own| Look::of(own, usize::MAX)).unwrap_or_default();
        let classes = attribute("class").unwrap_or("").split_whitespace().map(|class| format!(".{class}"));
        for own in classes.chain(attribute("id").map(|id| format!("#{id}"))).take_while(|_| self.count > 0) {
            for rule in [self.rules.get(&own), self.rules.get(&format!("{name}{own}"))].into_iter().flatten()
            {
                look = look
                    .and(Look { shows: rule.shows.filter(|_| !self.shown_at_times.contains(&own)), ..*rule });
            }
        }
        look
    }

    pub fn add_sheet(&mut self, sheet: &str) {
        let mut depth = 0_usize;
        for rule in sheet.split('}') {
            let parts: Vec<&str> = rule.split('{').collect();
            (depth, self.count) = (depth + parts.len() - 1, self.count + 1);
            if let [.., selectors, declarations] = parts[..] {
                let look = Look::of(declarations, self.count);
                for selector in selectors.rsplit("*/").next().unwrap_or("").split(',').map(str::trim) {
                    // A rule within `@media` holds only at times.
                    if depth == 1
                        && names_in(selector).count() == 1
                        && !selector.contains([' ', ':', '>', '['])
                    {
                        self.rules
                            .entry(selector.into())
                            .and_modify(|own| *own = own.and(look))
                            .or_insert(look);
                    } else if look.shows.is_some_and(|(_, shows)| shows) {
                        self.shown_at_times.extend(names_in(selector));
                    }
                }
            }
            depth = depth.saturating_sub(1);
        }
    }
}

fn names_in(selector: &str) -> impl Iterator<Item = String> {
    selector.match_indices(['.', '#']).map(|(at, sign)| {
        let name = selector[at + 1..].split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next();
        format!("{sign}{}", name.unwrap_or(""))
    })
}
