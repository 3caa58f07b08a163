//! Panels that a click shows, each with the label that opens it. A browser shows one panel, and the labels in
//! a row above it. Read so, the figure for Windows would stand under the label Linux, or be lost.

use std::collections::{HashMap, HashSet, VecDeque};

use scraper::node::Element;

use super::page::{Page, Start};
use super::styles::{Styles, Surroundings, is_hidden};

/// An element with more bytes of text and tags is no label.
const LABEL_SIZE: usize = 400;

/// Elements are known by the positions of their starts among the page's events.
#[derive(Default)]
pub(super) struct Tabs<'a> {
    pub labels: HashMap<usize, &'a Start>,
    /// The labels that are read with their panels, and the radio buttons behind them.
    pub moved: HashSet<usize>,
}

/// By ARIA's roles, or by the classes that MkDocs and Sphinx give.
fn has_role(element: &Element, role: &str, classes: [&str; 2]) -> bool {
    element.attr("role") == Some(role) || element.classes().any(|class| classes.contains(&class))
}

/// The id of what a button or a link shows.
fn controlled(element: &Element) -> Option<&str> {
    let linked = || {
        ["data-bs-target", "data-target", "href"]
            .iter()
            .find_map(|name| element.attr(name)?.strip_prefix('#'))
    };
    element
        .attr("aria-controls")
        .or_else(linked)
        .or(element.attr("data-tab"))
        .or(element.attr("onclick").and_then(|call| call.split(['\'', '"']).nth(1)))
}

impl<'a> Tabs<'a> {
    pub fn of(page: &'a Page, styles: &mut Styles) -> Self {
        let (mut tabs, all) = (Self::default(), 0..page.events.len());
        let (mut controls, mut by_id) = (HashMap::new(), HashMap::new());
        let is_label = |start: &Start| {
            let text = page.text_in(start);
            text.len() + start.end - start.position <= LABEL_SIZE && !text.trim().is_empty()
        };
        for (start, element) in page.starts(all.clone()).filter(|own| !own.1.value().attrs.is_empty()) {
            by_id.extend(element.value().id().map(|id| (id, (start, element))));
            if let Some(id) = controlled(element.value()).filter(|_| is_label(start)) {
                controls.entry(id).or_insert(start);
            }
        }
        // Without roles, the panels are what has a control, where one of them is hidden.
        let targets = || controls.keys().filter_map(|id| by_id.get(id)).map(|&(_, element)| element);
        let hidden = targets()
            .filter(|&own| is_hidden(own, styles.look(own, Surroundings { depth: 64, neighbours: 64 })));
        let folded: HashSet<_> =
            hidden.filter_map(|own| Some((own.parent()?.id(), own.value().name()))).collect();

        // The labels that await their panels, for each set of tabs that is open.
        let (mut waiting, mut follows_label) = (Vec::<VecDeque<&Start>>::new(), false);
        for (start, element) in page.starts(all) {
            let (own, parent) = (element.value(), element.parent());
            let is_in_row = || {
                parent
                    .and_then(|parent| parent.value().as_element())
                    .is_some_and(|row| has_role(row, "", ["tabbed-labels"; 2]))
            };
            let control = own.id().and_then(|id| controls.get(id)).copied();
            let label = if has_role(own, "tab", ["sd-tab-label", "tab-label"])
                || (own.name() == "label" && is_in_row())
            {
                if !std::mem::replace(&mut follows_label, true) {
                    waiting.push(VecDeque::new());
                }
                waiting
                    .last_mut()
                    .into_iter()
                    .filter(|_| is_label(start))
                    .for_each(|row| row.push_back(start));
                None
            } else if has_role(own, "tabpanel", ["sd-tab-content", "tabbed-block"]) {
                follows_label = false;
                while waiting.pop_if(|row| row.is_empty()).is_some() {}
                let named = own.attr("aria-labelledby").and_then(|id| by_id.get(id)).map(|&(start, _)| start);
                let next = waiting.last_mut().and_then(VecDeque::pop_front);
                named.filter(|&start| is_label(start)).or(control).or(next)
            } else {
                control.filter(|_| parent.is_some_and(|parent| folded.contains(&(parent.id(), own.name()))))
            };
            if let Some(label) = label.filter(|label| !(start.position..start.end).contains(&label.position))
            {
                tabs.labels.insert(start.position, label);
                let button = page.element(label).and_then(|label| by_id.get(label.value().attr("for")?));
                tabs.moved
                    .extend(button.map(|(button, _)| button.position).into_iter().chain([label.position]));
            }
        }
        tabs
    }
}
