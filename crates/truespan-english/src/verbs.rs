//! The forms of verbs.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::lexicon::unpack;

/// A verb other than "be".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verb {
    /// "Take".
    pub base: &'static str,
    /// "Takes".
    pub third_person: &'static str,
    /// "Took".
    pub past: &'static str,
    /// "Taken".
    pub participle: &'static str,
    /// "Taking".
    pub gerund: &'static str,
}

/// By each of their forms, the commonest first.
static VERBS: LazyLock<HashMap<&str, Vec<Verb>>> = LazyLock::new(|| {
    let mut verbs: HashMap<_, Vec<_>> = HashMap::new();
    for (base, rest) in unpack(include_bytes!("../tables/verbs.tsv.gz")).filter(|(base, _)| *base != "be") {
        let mut forms = rest.split('\t');
        let [third_person, past, participle, gerund] = [(); 4].map(|()| forms.next().unwrap_or(base));
        let verb = Verb { base, third_person, past, participle, gerund };
        for form in verb.forms() {
            verbs.entry(form).or_default().push(verb);
        }
    }
    verbs
});

impl Verb {
    /// The commonest verb that has this form: "find" for "found".
    pub fn of(form: &str) -> Option<Self> {
        VERBS.get(form)?.first().copied()
    }

    /// The verb whose base this is: "found" for "found".
    pub fn named(base: &str) -> Option<Self> {
        VERBS.get(base)?.iter().copied().find(|verb| verb.base == base)
    }

    /// Its forms, in the order of the fields.
    pub fn forms(&self) -> [&'static str; 5] {
        [self.base, self.third_person, self.past, self.participle, self.gerund]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash};

    #[test]
    fn a_form_leads_to_its_commonest_verb() {
        let rule = |text: &str| or_dash(Verb::of(text).map(|verb| verb.forms().join(" ")));
        let cases = [
            ("took", "take takes took taken taking"),
            ("found", "find finds found found finding"),
            ("be", "-"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_base_leads_to_its_own_verb() {
        let rule = |text: &str| or_dash(Verb::named(text).map(|verb| verb.past));
        let cases = [("found", "founded"), ("took", "-")];
        check(rule, &cases);
    }
}
