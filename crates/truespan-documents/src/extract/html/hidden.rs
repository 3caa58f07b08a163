//! What a page does not show, or shows struck out. Folded `<details>` are a click away, and are read.

use std::collections::HashSet;

const NEVER_READ: [&str; 7] = ["template", "del", "s", "strike", "datalist", "rt", "rp"];

/// What the page's own style sheets say of single classes and ids, as `.name` and `#name`.
#[derive(Default)]
pub(super) struct Hidden {
    hidden: HashSet<String>,
    /// Those that some other rule can show, as a tab that is chosen or a wide screen does.
    shown: HashSet<String>,
}

impl Hidden {
    pub fn hides<'a>(&self, name: &str, attribute: &dyn Fn(&str) -> Option<&'a str>) -> bool {
        let classes = attribute("class").unwrap_or("").split_whitespace().map(|class| format!(".{class}"));
        let is_by_rule = || {
            let own: Vec<String> = classes.chain(attribute("id").map(|id| format!("#{id}"))).collect();
            own.iter().any(|own| self.hidden.contains(own)) && !own.iter().any(|own| self.shown.contains(own))
        };
        // A script shows a page that is hidden whole.
        !["html", "body"].contains(&name)
            && (NEVER_READ.contains(&name)
                || (name == "dialog" && attribute("open").is_none())
                || attribute("hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
                || attribute("style").and_then(shows) == Some(false)
                || (!self.hidden.is_empty() && is_by_rule()))
    }

    pub fn add_sheet(&mut self, sheet: &str) {
        let mut depth = 0_usize;
        for rule in sheet.split('}') {
            let parts: Vec<&str> = rule.split('{').collect();
            depth += parts.len() - 1;
            if let [.., selectors, declarations] = parts[..] {
                let selectors = selectors.rsplit("*/").next().unwrap_or("").split(',').map(str::trim);
                match shows(declarations) {
                    // A rule within `@media` holds only at times.
                    Some(false) if depth == 1 => self.hidden.extend(selectors.map(String::from)),
                    Some(true) => self.shown.extend(selectors.flat_map(names_in)),
                    _ => {}
                }
            }
            depth = depth.saturating_sub(1);
        }
    }
}

/// What CSS declarations decide about being read, if anything.
fn shows(declarations: &str) -> Option<bool> {
    let mut verdicts = Vec::new();
    for (property, value) in
        declarations.to_ascii_lowercase().split(';').filter_map(|one| one.split_once(':'))
    {
        let value = value.trim().trim_end_matches("!important").trim_end();
        match property.trim() {
            "display" => verdicts.push(value != "none"),
            "visibility" => verdicts.push(value == "visible"),
            "text-decoration" | "text-decoration-line" if value.contains("line-through") => {
                verdicts.push(false)
            }
            _ => {}
        }
    }
    verdicts.into_iter().min()
}

fn names_in(selector: &str) -> impl Iterator<Item = String> {
    selector.match_indices(['.', '#']).map(|(at, sign)| {
        let name = selector[at + 1..].split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next();
        format!("{sign}{}", name.unwrap_or(""))
    })
}
