//! A statement's verb, in each form that a pattern can ask for.

use crate::clause::Clause;
use crate::lexicon::Form;
use crate::verbs::Verb;
use crate::words::{BE, HAVE};

/// A statement's verb, in the forms that a pattern can ask for.
pub(super) struct Predicate {
    /// How many words it has.
    pub length: usize,
    pub is_past: bool,
    pub forms: Vec<(&'static str, String)>,
    /// Set unless it is an auxiliary.
    pub verb: Option<Verb>,
}

impl Predicate {
    pub fn of(clause: &Clause, is_plural: bool) -> Option<Self> {
        let [_, at] = clause.subject_and_verb?;
        let (word, next) = (&clause.words[at], clause.words.get(at + 1)?);
        let text = word.text.as_str();
        let is_plural = word.among(&["are", "were", "have"])
            || (is_plural && !word.among(&["is", "was", "has"]) && word.verb_odds(Form::ThirdPerson) == 0);
        let was = if is_plural { "were" } else { "was" };
        let is_perfect = word.among(HAVE) && next.verb_odds(Form::Participle) > 50;
        let verb = if is_perfect {
            Verb::of(&next.text)
        } else {
            Verb::of(text).filter(|_| !word.is_auxiliary() || word.among(HAVE))
        };
        let is_past = word.among(&["was", "were", "had"])
            || is_perfect
            || verb.is_some_and(|verb| verb.past == text && verb.base != text);
        let [base, past, participle, gerund] = match verb {
            Some(verb) => [verb.base, verb.past, verb.participle, verb.gerund],
            None if word.among(BE) || is_perfect => ["be", was, "been", "being"],
            None if word.among(&["can", "may"]) => ["be able to", "could", "", ""],
            None if word.among(&["must", "should"]) => ["have to", "had to", "", ""],
            None => ["", "", "", ""],
        };
        let does = if is_past {
            "did"
        } else if text == base {
            "do"
        } else {
            "does"
        };
        let forms = [
            ("BASE", base),
            ("PAST", past),
            ("PARTICIPLE", participle),
            ("GERUND", gerund),
            ("WAS", was),
            ("DOES", does),
            ("SAME", text),
        ];
        let forms = forms.map(|(name, form)| (name, form.to_owned())).into();
        let is_bare = word.after.is_empty() && !clause.words[at - 1].is_adverb() && !next.is("also");
        is_bare.then_some(Self { length: 1 + usize::from(is_perfect), is_past, forms, verb })
    }
}
