//! The forms of verbs.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::lexicon::unpack;

/// A verb other than "be".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verb {
    pub base: &'static str,
    pub third_person: &'static str,
    pub past: &'static str,
    pub participle: &'static str,
    pub gerund: &'static str,
}

/// By each of their forms, the commonest first.
static VERBS: LazyLock<HashMap<&str, Vec<Verb>>> = LazyLock::new(|| {
    let mut verbs: HashMap<_, Vec<_>> = HashMap::new();
    for (base, rest) in unpack(include_bytes!("../../tables/verbs.tsv.gz")).filter(|(base, _)| *base != "be")
    {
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

    pub fn forms(&self) -> [&'static str; 5] {
        [self.base, self.third_person, self.past, self.participle, self.gerund]
    }
}
