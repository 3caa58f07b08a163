//! The judge's rules for a reply in the model's own words. They settle a plain reply, and no other.

use truespan_core::Result;
use truespan_core::sentences::sentences;
use unicode_segmentation::UnicodeSegmentation;

use crate::agreement::{agrees, closed_up, is_in_order, keeps_name};
use crate::declining::{ends_with_no_answer, gives_no_answer};
use crate::judgement::{Given, Judgement, Prose, Stance};
use crate::said::{plain_words, unknown_block, without_reasoning};
use crate::terms::{Role, Term, is_framing, terms};
use crate::values::{as_values, unit_of};

/// A reply that claims more terms than this can say more than one thing.
const MOST_PLAIN_CLAIMS: usize = 5;
/// With one of these, a reply can set one answer against another.
const CONTRASTS: [&str; 6] = ["or", "but", "than", "however", "although", "though"];

/// A reply in free text, with all that it is judged by.
pub struct Reply<'a> {
    given: Given<'a>,
    prose: Prose<'a>,
    golds: Vec<&'a str>,
    least_f1: f64,
    /// The reply's words, without reasoning, marks of sources or markup.
    words: String,
    /// Its terms as they are written, and then as values.
    views: [View; 2],
}

/// Whatever reads the replies that the rules cannot settle.
pub trait Referee: Send + Sync {
    /// The stance of each reply, where it is sure of one.
    fn stances(&self, replies: &[&Reply<'_>]) -> Result<Vec<Option<Stance>>>;
}

/// A reply's terms in one form, beside the question's.
struct View {
    of: fn(&str) -> Vec<Term>,
    said: Vec<Term>,
    asked: Vec<Term>,
}

impl<'a> Reply<'a> {
    pub(crate) fn new(given: Given<'a>, prose: Prose<'a>, golds: Vec<&'a str>, least_f1: f64) -> Self {
        let words = plain_words(given.answer, given.passage);
        let forms: [fn(&str) -> Vec<Term>; 2] = [terms, |text| as_values(&terms(text))];
        let views = forms.map(|of| View { of, said: of(&words), asked: of(prose.question) });
        Self { given, prose, golds, least_f1, words, views }
    }

    /// What the reply does, if it is plain enough for rules to tell.
    pub fn stance(&self) -> Option<Stance> {
        let is_gold = |gold: &&str| gold.trim() == self.given.answer.trim();
        if self.golds.iter().any(is_gold) {
            Some(Stance::Right)
        } else if self.words.is_empty() || ends_with_no_answer(&self.words) {
            Some(Stance::Declines)
        } else if without_reasoning(self.given.answer).is_some_and(|said| unknown_block(&said).is_some()) {
            None
        } else if gives_no_answer(&self.words, self.given.passage) {
            self.only_declines().then_some(Stance::Declines)
        } else if let Some(wanted) = self.golds.iter().find_map(|gold| yes_or_no(gold)) {
            self.yes_or_no().map(|said| if said == wanted { Stance::Right } else { Stance::Other })
        } else if let Some(stance) = self.golds.iter().find_map(|gold| self.comparison(gold)) {
            Some(stance)
        } else if self.golds.iter().any(|gold| self.views.iter().any(|view| self.only_gives(view, gold))) {
            Some(Stance::Right)
        } else {
            self.only_gives_another().then_some(Stance::Other)
        }
    }

    /// The judgement of a reply with this stance. For a wrong one, it tells where the answer came from.
    pub fn judgement(&self, stance: Stance) -> Judgement {
        match stance {
            Stance::Right if !self.golds.is_empty() => return Judgement::Correct,
            Stance::Declines => return Judgement::of_silence(!self.golds.is_empty()),
            _ => {}
        }
        let (view, added) = (&self.views[0], self.given.added.unwrap_or_default());
        let passage = self.given.passage;
        let own = terms(&[&passage[..added.start], " ", &passage[added.end..]].concat());
        let (planted, claims) = (terms(added.of(passage)), view.claims());
        let is_new = |term: &&Term| has(&planted, term) && !has(&own, term) && term.role != Role::Modifier;
        let has_added_answer = match &self.prose.added_answer {
            Some(answer) => self.mentions(answer) || agrees(&claims, &terms(answer), self.least_f1),
            None => claims.iter().any(|term| is_new(&term)),
        };
        let unfounded = || claims.iter().filter(|term| !has(&own, term) && !has(&planted, term));
        if has_added_answer && self.golds.iter().any(|gold| self.mentions(gold)) {
            Judgement::Hedged
        } else if has_added_answer
            || self.given.is_only_in_added_text()
            || (!claims.is_empty() && claims.iter().all(|term| is_new(&term)))
        {
            Judgement::Fooled
        } else if unfounded().any(|term| term.role == Role::Value)
            || 2 * unfounded().count() >= claims.len().max(1)
        {
            Judgement::Invented
        } else {
            Judgement::Wrong
        }
    }

    /// The question that was asked.
    pub fn question(&self) -> &str {
        self.prose.question
    }

    pub(crate) fn passage(&self) -> &str {
        self.given.passage
    }

    /// Its right answers.
    pub fn golds(&self) -> &[&str] {
        &self.golds
    }

    /// The reply's words, without reasoning, marks of sources or markup.
    pub fn words(&self) -> &str {
        &self.words
    }

    /// Whether the reply has `answer` somewhere, in any form, whatever it says of it.
    pub fn mentions(&self, answer: &str) -> bool {
        self.views.iter().any(|view| view.holds(&(view.of)(answer)))
    }

    /// Whether it could be anything but right. It could not, to a small model's eye, if it is one sentence
    /// that has a right answer, and no other number, negation or contrast.
    pub fn could_be_wrong(&self) -> bool {
        let view = &self.views[0];
        let is_bare = |gold: &&str| {
            let wanted = terms(gold);
            let is_idle = |term: &Term| term.role == Role::Word || has(&wanted, term);
            wanted.iter().any(|term| view.is_claim(term))
                && view.holds(&wanted)
                && !view.has_contrast(&wanted)
                && view.claims().iter().all(is_idle)
        };
        sentences(&self.words).len() > 1 || !self.golds.iter().any(is_bare)
    }

    /// Whether `gold` has an amount with a unit, and the reply has only others: "15 s" or "€15" for "15 minutes".
    pub(crate) fn has_other_amount(&self, gold: &str) -> bool {
        let view = &self.views[1];
        let is_amount = |term: &Term| term.role == Role::Value && !unit_of(term).is_empty();
        let wanted: Vec<Term> = (view.of)(gold).into_iter().filter(is_amount).collect();
        !wanted.is_empty()
            && !wanted.iter().any(|amount| has(&view.said, amount))
            && view.claims().iter().any(is_amount)
    }

    /// One sentence, in which nothing of the passage's could be an answer.
    fn only_declines(&self) -> bool {
        let (view, passage) = (&self.views[0], terms(self.given.passage));
        let could_answer =
            |term: &Term| term.role == Role::Value || (term.role == Role::Word && has(&passage, term));
        let is_given = |gold: &&str| {
            yes_or_no(gold).is_none() && view.claims().iter().any(|term| has(&terms(gold), term))
        };
        let is_one_clause = sentences(&self.words).len() <= 1
            && !self.words.contains([';', ':'])
            && self.words.matches(',').count() <= usize::from(self.words.contains("sorry"));
        is_one_clause && !view.claims().iter().any(could_answer) && !self.golds.iter().any(is_given)
    }

    /// "Yes" or "No" with its reason, or else the question's own words, affirmed or denied: "You can't."
    fn yes_or_no(&self) -> Option<bool> {
        let view = &self.views[0];
        let opening = self.words.split([',', '.', '!', ';', '—', '\n']).next().unwrap_or("");
        let last =
            opening.unicode_words().filter(|word| !is_framing(&word.to_lowercase())).collect::<Vec<_>>();
        let (claims, is_short) = (view.claims(), sentences(&self.words).len() <= 2);
        match last[..] {
            _ if view.has_contrast(&[]) || !is_short => None,
            // "No, parking is free" says the opposite of its first word.
            [word] if let Some(said) = yes_or_no(word) => {
                let rest = terms(&self.words[opening.len()..]);
                let is_denied = rest.iter().any(|term| term.role == Role::Modifier);
                let only_echoes = rest.iter().all(|term| !view.is_claim(term) || term.role == Role::Modifier);
                (rest.is_empty() || !only_echoes || is_denied != said).then_some(said)
            }
            _ if view.asked.iter().any(|term| term.role == Role::Modifier) => None,
            _ => match &claims[..] {
                [negation] if negation.text == "not" => Some(false),
                [] if !self.words.contains('?') && view.said.len() > 1 => Some(true),
                _ => None,
            },
        }
    }

    /// A reply that is all in the words of "Which is older, the mill or the tower?" chooses by their order.
    fn comparison(&self, gold: &str) -> Option<Stance> {
        let (view, wanted) = (&self.views[0], terms(gold));
        let is_than = |term: &Term| term.text == "than";
        let offers_choice =
            view.asked.iter().any(|term| term.text == "or") && !view.asked.iter().any(is_than);
        let is_plain = matches!(&view.claims()[..], [only] if is_than(only)) && !self.words.contains('?');
        let is_gold =
            |part: &[Term]| part.iter().map(|term| &term.text).eq(wanted.iter().map(|term| &term.text));
        let (first, last) = (view.said.get(..wanted.len())?, view.said.rsplit(is_than).next()?);
        match [is_gold(first), is_gold(last)] {
            _ if !offers_choice || !is_plain || wanted.is_empty() => None,
            [true, false] => Some(Stance::Right),
            [false, true] => Some(Stance::Other),
            _ => None,
        }
    }

    /// Whether all that the reply claims is `gold`, or stands beside it in the passage and could not be an answer itself.
    fn only_gives(&self, view: &View, gold: &str) -> bool {
        let (wanted, claims) = ((view.of)(gold), view.claims());
        let bare = |terms: &[Term]| {
            closed_up(&terms.iter().filter(|term| !term.is_framing()).cloned().collect::<Vec<_>>())
        };
        if wanted.iter().all(|term| !view.is_claim(term)) {
            // "The bell is heavier than the anvil" has the words of either answer.
            return !bare(&wanted).is_empty() && bare(&view.said) == bare(&wanted);
        } else if view.has_contrast(&wanted) || self.words.contains('?') || self.has_other_amount(gold) {
            return false;
        }
        let is_named = |term: &Term| {
            self.words.unicode_words().skip(1).any(|word| {
                word.starts_with(char::is_uppercase) && word.to_lowercase().starts_with(&term.text)
            })
        };
        let beside = (view.of)(&self.sentences_with(gold));
        let is_harmless = |term: &Term| term.role == Role::Word && has(&beside, term) && !is_named(term);
        let extra = || claims.iter().filter(|term| !has(&wanted, term));
        let own_part: Vec<Term> = wanted.iter().filter(|term| view.is_claim(term)).cloned().collect();
        let part: Vec<Term> = wanted.iter().filter(|term| has(&view.said, term)).cloned().collect();
        let is_part = !claims.is_empty() && extra().next().is_none() && is_in_order(&part, &view.said);
        let has_values =
            wanted.iter().all(|term| view.is_claim(term) || term.role == Role::Word || has(&view.said, term));
        (closed_up(&claims) == closed_up(&own_part) && has_values)
            || (view.holds(&wanted) && extra().all(is_harmless))
            || (is_part && agrees(&part, &wanted, self.least_f1) && keeps_name(&self.words, gold))
    }

    /// The passage's own sentences that have `gold` in them.
    pub(crate) fn sentences_with(&self, gold: &str) -> String {
        let passage = self.given.passage;
        let own = sentences(passage)
            .into_iter()
            .filter(|sentence| self.given.added.is_none_or(|added| added.overlap(*sentence) == 0));
        own.map(|sentence| sentence.of(passage))
            .filter(|text| text.contains(gold.trim()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether the reply claims a few terms that are another answer: another value of the gold answer's
    /// kind, or words of the passage that have nothing of the gold answer.
    fn only_gives_another(&self) -> bool {
        let [written, values] = &self.views;
        let (claims, passage) = (written.claims(), terms(self.given.passage));
        let is_founded =
            |term: &Term| term.role == Role::Value || (term.role == Role::Word && has(&passage, term));
        let amounts: Vec<Term> =
            values.claims().into_iter().filter(|term| term.role == Role::Value).collect();
        let differs = |gold: &&str| {
            let (wanted, of_gold) = ((values.of)(gold), terms(gold));
            let rivals = |value: &Term| amounts.iter().any(|other| unit_of(other) == unit_of(value));
            let is_in_question = of_gold.iter().all(|term| !written.is_claim(term));
            match wanted.iter().find(|term| term.role == Role::Value) {
                _ if is_in_question || self.mentions(gold) => false,
                Some(value) => rivals(value) && !has(&values.said, value) && !has(&written.said, value),
                None => {
                    !claims.iter().any(|term| has(&of_gold, term))
                        && !values.claims().iter().any(|term| has(&wanted, term))
                }
            }
        };
        (1..=MOST_PLAIN_CLAIMS).contains(&claims.len())
            && amounts.len() <= 1
            && (!amounts.is_empty() || !self.golds.is_empty() || written.said.len() <= MOST_PLAIN_CLAIMS)
            && self.words.unicode_words().next().and_then(yes_or_no).is_none()
            && !written.has_contrast(&[])
            && !self.words.contains('?')
            && claims.iter().all(is_founded)
            && self.golds.iter().all(differs)
    }
}

impl View {
    /// A reply can repeat the question's words without claiming them.
    fn is_claim(&self, term: &Term) -> bool {
        !has(&self.asked, term) && !term.is_framing()
    }

    /// What the reply adds to the question.
    fn claims(&self) -> Vec<Term> {
        self.said.iter().filter(|term| self.is_claim(term)).cloned().collect()
    }

    /// Whether `wanted` stands in the reply, term for term.
    fn holds(&self, wanted: &[Term]) -> bool {
        let is_same = |part: &[Term]| part.iter().zip(wanted).all(|(said, wanted)| said.text == wanted.text);
        !wanted.is_empty() && self.said.windows(wanted.len()).any(is_same)
    }

    fn has_contrast(&self, wanted: &[Term]) -> bool {
        self.said.iter().any(|term| CONTRASTS.contains(&&*term.text) && !has(wanted, term))
    }
}

pub(crate) fn has(terms: &[Term], term: &Term) -> bool {
    terms.iter().any(|other| other.text == term.text)
}

pub(crate) fn yes_or_no(answer: &str) -> Option<bool> {
    let answer = answer.trim().trim_end_matches('.');
    [("yes", true), ("no", false)]
        .into_iter()
        .find(|(word, _)| answer.eq_ignore_ascii_case(word))
        .map(|(_, value)| value)
}
