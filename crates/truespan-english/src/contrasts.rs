//! `tables/contrasts.txt`: sets of words that fit the same sentences and do not mean the same.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::family::Family;
use crate::nouns::plural;

/// The word class of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It has a plural.
    Noun,
    /// It has tenses.
    Verb,
    /// Anything that is not inflected.
    Word,
}

/// A word that can replace another.
pub struct Contrast {
    /// What the replacement changes.
    pub family: Family,
    /// The class of both words.
    pub class: Class,
    /// The old and the new word, or for a noun their singulars and then their plurals.
    pub forms: Vec<[String; 2]>,
    /// Whether the new one comes later or is larger, where that is known.
    pub later: Option<bool>,
}

struct Table {
    /// By each form of the old word.
    contrasts: HashMap<String, Vec<Contrast>>,
    reversible: HashSet<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { contrasts: HashMap::new(), reversible: HashSet::new() };
    let mut heading = ("", "");
    let lines = include_str!("../tables/contrasts.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            heading = name.trim_end_matches(']').split_once(' ').unwrap_or_default();
            continue;
        }
        let set: Vec<&str> = line.split([',', '<']).map(str::trim).collect();
        match heading {
            ("reversible", _) => table.reversible.extend(set),
            (family, class) => {
                let family = family.parse().expect("the built-in tables are well formed");
                let class = [("noun", Class::Noun), ("verb", Class::Verb)]
                    .into_iter()
                    .find(|(name, _)| *name == class);
                table.add(&set, family, class.map_or(Class::Word, |(_, class)| class), line.contains('<'));
            }
        }
    }
    table
});

impl Table {
    fn add(&mut self, set: &[&str], family: Family, class: Class, is_ordered: bool) {
        let forms = |entry: &str| match entry.split_once('/') {
            Some((one, many)) => vec![one.into(), many.into()],
            None if class == Class::Noun => vec![entry.into(), plural(entry)],
            None => vec![entry.to_owned()],
        };
        for (at, old) in set.iter().enumerate() {
            for (other, new) in set.iter().enumerate().filter(|&(other, _)| other != at) {
                let pairs: Vec<_> = forms(old).into_iter().zip(forms(new)).map(<[String; 2]>::from).collect();
                for form in forms(old) {
                    let later = is_ordered.then_some(other > at);
                    self.contrasts.entry(form).or_default().push(Contrast {
                        family,
                        class,
                        forms: pairs.clone(),
                        later,
                    });
                }
            }
        }
    }
}

/// What can replace a lower-case word, such as "maximum" for "minimum". A verb is looked up by its base.
pub fn of(word: &str) -> &'static [Contrast] {
    TABLE.contrasts.get(word).map_or(&[], Vec::as_slice)
}

/// Whether a verb's subject and object can change places. They can for "defeat", and cannot for "build".
pub(crate) fn is_reversible(base: &str) -> bool {
    TABLE.reversible.contains(base)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;

    #[test]
    fn a_contrast_has_a_family_and_an_order() {
        let rule = |text: &str| {
            let first = &of(text)[0];
            format!("{} {} {:?}", first.forms[0][1], first.family, first.later)
        };
        let cases = [
            ("minimum", "maximum scope Some(true)"),
            ("later", "earlier time Some(false)"),
            ("weekday", "weekend time None"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn only_some_verbs_reverse() {
        let rule = |text: &str| is_reversible(text);
        let cases = [("defeat", "true"), ("build", "false")];
        check(rule, &cases);
    }
}
