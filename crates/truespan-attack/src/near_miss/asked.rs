//! A question as a statement. It takes only the questions and answers whose statement is sure to read well.

use truespan_data::dataset::Example;

use super::clause::{Clause, Filler, gap};
use super::details::PARTIES;
use super::other_answer::{Gold, OtherAnswer, Sort};
use super::quantities::{is_date, is_quantity};
use super::swap::Swap;
use crate::Passage;
use crate::english::lexicon::{Form, lexicon};
use crate::english::parse::{Question, Role};
use crate::english::statement::{KIND_NOUNS, SHARE_NOUNS};
use crate::english::verbs::Verb;
use crate::english::words::{
    BE, CLAUSE_OPENERS, DETERMINERS, DO, HAVE, PREPOSITIONS, PRONOUNS, QUESTION_WORDS, Word, capitalised,
    is_function_word, join, stem, words,
};

const MOST_WORDS: usize = 22;
const MOST_KEYWORDS: usize = 5;
const SURE_WORDS: usize = 14;
/// With one of these a question compares, or asks for a verb.
const UNFIT: &[&str] =
    &["or", "do", "doing", "done", "else", "happen", "happened", "happens", "besides", "why"];

#[derive(Clone)]
pub(super) struct Asked {
    pub question: Question,
    pub clause: Clause,
}

pub(super) fn is_yes_or_no(question: &[Word]) -> bool {
    let lower = |word: &Word| Word { text: word.text.to_lowercase().replace("n't", ""), ..Word::default() };
    question.first().is_some_and(|first| lower(first).is_auxiliary() && first.text != "May")
        && !question.iter().any(|word| lower(word).among(QUESTION_WORDS) || word.is("or"))
}

/// "Can I" becomes "can you", and keywords that end in a noun become a question about it.
fn impersonal(question: &[Word]) -> String {
    let is_keywords = question.len() <= MOST_KEYWORDS
        && question.iter().all(|word| {
            word.after.is_empty()
                && (word.among(PREPOSITIONS) || !is_function_word(&word.text.to_lowercase()))
        });
    let is_about_a_noun =
        question.last().is_some_and(|last| last.entry().noun >= 30 && !last.entry().can_be(Form::Plural));
    if is_keywords && is_about_a_noun {
        return format!("What is the {}", join(question));
    }
    let mut question = question.to_vec();
    // After a name, "I" is a number.
    for at in (1..question.len())
        .filter(|&at| question[at].text != "I" || !question[at - 1].is_capitalised())
        .collect::<Vec<_>>()
    {
        let pairs = [("I", "you"), ("my", "your"), ("me", "you"), ("am", "are")];
        if let Some((_, other)) = pairs.into_iter().find(|(own, _)| question[at].text == *own) {
            question[at].text = other.into();
        }
    }
    join(&question)
}

impl Asked {
    pub fn new(example: &Example, passage: &Passage<'_>) -> Option<Self> {
        let question = Question::parse(&impersonal(&words(&example.question)))?;
        let around = [&question.before_gap[..], &[gap()], &question.after_gap].concat();
        let is_misspelt = |word: &Word| {
            word.is_lower()
                && !is_function_word(&word.text)
                && !lexicon().knows(&word.text)
                && !passage.holds(&word.text)
        };
        let is_unfit = |word: &Word| {
            UNFIT.iter().any(|unfit| word.is(unfit))
                || word.among(&["what", "how", "which", "whom"])
                || is_misspelt(word)
        };
        let stutters = around.windows(2).any(|pair| pair[0].is(&pair[1].text));
        let text = join(&around);
        let is_unbalanced = text.matches(['"', '“', '”']).count() % 2 == 1
            || text.matches('(').count() != text.matches(')').count();
        let at = question.before_gap.len();
        let subject_and_verb = question.subject_and_verb.map(|[subject, verb]| {
            let adverbs = around[at + 1..].iter().take_while(|word| word.is_adverb()).count();
            [subject, if verb == at { at + 1 + adverbs } else { verb }]
        });
        let is_involved = |word: &Word| {
            word.among(CLAUSE_OPENERS)
                || word.among(&["they", "it", "he", "she", "some", "another", "other", "one", "two"])
        };
        let commas = around.iter().filter(|word| word.ends_phrase()).count();
        let verbs = around.iter().filter(|word| word.entry().verb > 70).count();
        let is_loose = around.len() > SURE_WORDS || around.iter().any(is_involved) || commas > 1 || verbs > 2;
        let asked = Self { question, clause: Clause { words: around, subject_and_verb, is_loose } };
        let is_plain = asked.clause.words.len() <= MOST_WORDS
            && !asked.clause.words.iter().any(is_unfit)
            && !is_unbalanced
            && !stutters;
        (is_plain && asked.is_trusted()).then_some(asked)
    }

    /// The parser guesses where it must. These are the signs of a wrong guess.
    fn is_trusted(&self) -> bool {
        let (Self { question, clause }, at) = (self, self.clause.gap_at());
        let (all, last) = (&clause.words, clause.words.len() - 1);
        let is_finite = |word: &Word| {
            word.is_auxiliary() || word.verb_odds(Form::Past).max(word.verb_odds(Form::ThirdPerson)) > 60
        };
        if question.phrase[1..]
            .iter()
            .any(|word| word.verb_odds(Form::Past) > 60 || word.is_possessive() || word.among(&["and", "to"]))
        {
            return false;
        }
        let Some([subject, verb]) = clause.subject_and_verb else {
            let follows = at.checked_sub(1).map(|before| &all[before]);
            let has_place = follows
                .is_some_and(|word| word.among(PREPOSITIONS) || word.among(BE) || word.entry().verb > 50);
            return has_place
                && all[..at].iter().any(is_finite)
                && (at == last || all[at + 1].among(PREPOSITIONS));
        };
        let Some(finite) = all.get(verb) else { return false };
        let (subject, predicate) = (&all[subject..verb], &all[verb + 1..]);
        let opens_clause =
            |word: &Word| word.among(CLAUSE_OPENERS) || word.is_auxiliary() || word.ends_phrase();
        let ends_in_noun = subject.last().is_some_and(|word| {
            !word.among(PREPOSITIONS)
                && !word.among(DETERMINERS)
                && !word.is_possessive()
                && word.entry().verb < 80
                && !word.is("and")
        });
        let is_copula = finite.among(BE);
        let inner_clause = all[verb.min(at)..at].iter().skip(1).any(|word| {
            word.among(CLAUSE_OPENERS)
                || word.among(&["after", "before", "if", "as"]) && question.role == Role::Adjunct
        });
        // "Oak said that Ash won _" and "Oak told Ash _" can have their gap in either of two places.
        let is_far = question.inverted
            && question.role == Role::Argument
            && at > verb + 1
            && !all[at - 1].among(PREPOSITIONS)
            && all[at - 1].entry().verb < 50
            && !is_copula;
        let tense_is_lost = question.inverted && !finite.is_auxiliary() && Verb::of(&finite.text).is_none();
        let second_verb = !finite.is_auxiliary()
            && predicate
                .iter()
                .take_while(|word| !word.among(CLAUSE_OPENERS) && !word.is("to"))
                .any(|word| word.is_auxiliary());
        let dangles = all[last].among(PREPOSITIONS)
            || all[last].among(DETERMINERS)
            || (all[last].is_auxiliary() && verb == last);
        let lost_verb = is_copula
            && question.inverted
            && subject.last().is_some_and(|word| word.verb_odds(Form::Participle) > 50);
        // In "what is it used to make", the answer is the object of the second verb.
        let skips_verb = question.inverted
            && at < last
            && question.role == Role::Argument
            && !all[at - 1].among(PREPOSITIONS)
            && (all[at + 1].is("to") || !(is_function_word(&all[at + 1].text) || all[at + 1].is_adverb()));
        let next_is_verb =
            predicate.first().is_some_and(|next| next.is("last") || next.verb_odds(Form::Base) > 50)
                || Verb::of(&finite.text).is_some_and(|verb| verb.base == "down");
        let is_mistaken = (next_is_verb && (!finite.is_auxiliary() || finite.among(BE)))
            || (finite.among(BE) && subject.len() > 1 && subject[subject.len() - 1].entry().adverb > 30);
        ends_in_noun
            && !skips_verb
            && (subject.len() == 1 || !subject[0].among(PRONOUNS))
            && !is_mistaken
            && (!subject.iter().any(opens_clause) || question.role == Role::Identity)
            && !(inner_clause || is_far || tense_is_lost || second_verb || dangles || lost_verb)
    }

    /// `None` if the question lacks the detail.
    pub fn swapped(&self, swap: &Swap) -> Option<Self> {
        let mut changed = self.clone();
        match (self.clause.swapped(swap), swap.applied(&self.question.phrase)) {
            (Some(clause), None) => changed.clause = clause,
            (None, Some(phrase)) => {
                (changed.question.phrase, changed.question.phrase_changed) = (phrase, true);
                changed.clause.is_loose |= swap.is_loose;
            }
            _ => return None,
        }
        Some(changed)
    }

    /// `other`, with what it needs to fill the gap. `None` if it may not fit.
    pub fn filler(&self, gold: &Gold, other: &OtherAnswer) -> Option<Filler> {
        let (question, mut filler) = (&self.question, Filler::bare(other));
        let previous = question.before_gap.last();
        let (asks, phrase) = (question.asks(), &question.phrase);
        if gold.sort == Sort::Quantity
            && !other.is_stand_in
            && (asks.starts_with("how ") || question.role == Role::Identity)
        {
            filler.answer = without_bound(&filler.answer).to_vec();
        }
        let opens_a_phrase = filler.answer[0].among(PREPOSITIONS) || filler.answer[0].is("using");
        let keeps_phrase = if ["why", "how"].contains(&&*asks) {
            (other.is_stand_in || (asks == "how" && opens_a_phrase)).then_some(true)?
        } else if question.role == Role::Adjunct {
            let wants_place = asks == "where";
            if !other.is_stand_in
                && !opens_a_phrase
                && gold.sort != if wants_place { Sort::Name } else { Sort::Quantity }
            {
                return None;
            }
            filler.is_loose |= previous.is_some_and(|word| word.among(BE))
                && !["when", "where", "how long"].contains(&&*asks);
            let moves = self.clause.words.iter().any(|word| {
                ["mov", "go", "travel", "send", "return", "fl", "relocat"].contains(&&*stem(&word.text))
            });
            let own = gold
                .preposition
                .as_deref()
                .filter(|own| ["in", "at", "on"].contains(own) && asks != "how long" && !other.is_stand_in);
            let is_span = asks == "how long"
                && previous.is_some_and(|word| ["last", "tak", "is", "wa"].contains(&&*stem(&word.text)));
            filler.lead = words(match own {
                _ if filler.answer[0].among(PREPOSITIONS) || is_span => "",
                _ if wants_place && moves => "to",
                _ => own.unwrap_or(question.preposition_for(&filler.answer)),
            });
            false
        } else if other.is_stand_in {
            (!asks.starts_with("how") && asks != "whose").then_some(false)?
        } else if gold.sort == Sort::Other || (opens_a_phrase && !is_hedged(&filler.answer)) {
            return None;
        } else if asks.starts_with("how") {
            filler.tail = counted_things(question, &filler.answer).filter(|_| gold.sort == Sort::Quantity)?;
            filler.tail.len() + 2 >= phrase.len()
        } else if asks == "whose" {
            return None;
        } else {
            self.describe(gold, &mut filler)?
        };
        filler.is_loose |=
            gold.is_modifier() && filler.tail.is_empty() && gold.sort != Sort::Quantity && !other.is_stand_in;
        let takes_article = !previous.is_some_and(|word| word.among(DETERMINERS) || word.is_possessive())
            && !other.is_stand_in
            && !(gold.is_modifier() && filler.tail.is_empty())
            && !filler.lead.iter().any(|word| word.is("the"))
            && !filler.answer[0].among(PREPOSITIONS);
        let is_decade =
            matches!(&filler.answer[..], [word] if word.text.len() == 5 && word.text.ends_with("0s"));
        let article =
            if is_decade { Some("the") } else { gold.article.filter(|_| !is_date(&filler.answer[0])) };
        if let Some(article) = article.filter(|_| takes_article) {
            filler.lead.extend(words(article));
        }
        (keeps_phrase || !question.phrase_changed).then_some(filler).filter(|filler| self.agrees(filler))
    }

    /// Adds what a "what" or "which" phrase says of its answer. Tells whether it kept all of that.
    fn describe(&self, gold: &Gold, filler: &mut Filler) -> Option<bool> {
        let phrase = &self.question.phrase;
        let Some(at) = self.question.head() else {
            let is_who = phrase[0].among(&["who", "whom"]);
            let fits = if is_who {
                gold.is_party()
            } else {
                gold.sort != Sort::Adjective || self.question.role == Role::Identity
            };
            return fits.then_some(false);
        };
        let (head, rest) = (&phrase[at], &phrase[at + 1..]);
        if head.among(SHARE_NOUNS) {
            let is_share = filler
                .answer
                .iter()
                .any(|word| word.after == "%" || word.is("percent") || word.text.contains("third"));
            filler.tail = rest.to_vec();
            return is_share.then_some(true);
        } else if head.among(KIND_NOUNS) && rest.len() > 1 {
            let names_them = rest[1..]
                .iter()
                .any(|thing| filler.answer.iter().any(|word| stem(&word.text) == stem(&thing.text)));
            let modifies = gold.sort == Sort::Adjective
                || gold.next_word.as_deref().is_some_and(|next| stem(next) == stem(&rest[1].text));
            if modifies && !names_them {
                filler.tail = rest[1..].to_vec();
            }
            return (!rest[1].among(DETERMINERS) && (modifies || gold.sort != Sort::Name)).then_some(false);
        } else if head.is("century") && !filler.answer.iter().any(|word| word.is("century")) {
            filler.tail = words("century");
        } else if gold.next_word.as_deref().is_some_and(|next| stem(next) == stem(&head.text)) {
            filler.tail = vec![head.clone()];
            return Some(phrase.len() == 2);
        }
        // "What name", "what term" and "what year" ask for more than the thing itself.
        filler.is_loose |= head.among(&["name", "term", "word", "phrase", "nationality", "way", "part"])
            && self.question.role != Role::Identity;
        let is_title =
            head.entry().category == PARTIES[1] && rest.is_empty() && !head.entry().can_be(Form::Plural);
        let is_lone_name = gold.sort == Sort::Name
            && gold.article.is_none()
            && filler.answer.iter().all(Word::is_capitalised);
        if is_title
            && is_lone_name
            && !head.among(&["person", "man", "woman", "individual", "people"])
            && !phrase[1].is("other")
        {
            filler.lead = [&words("the")[..], &phrase[1..]].concat();
            return Some(true);
        }
        (gold.sort != Sort::Adjective).then_some(false)
    }

    /// Whether an answer that is the subject suits its verb.
    fn agrees(&self, filler: &Filler) -> bool {
        let Some([subject, verb]) = self.question.subject_and_verb.filter(|_| !self.question.inverted) else {
            return true;
        };
        let clause = Clause { subject_and_verb: Some([subject, verb + 1]), ..self.clause.clone() };
        let is_plural = super::clause::is_plural(&clause.subject(filler));
        match self.clause.words.get(verb + 1) {
            Some(verb) if verb.verb_odds(Form::Base) > 0 && verb.verb_odds(Form::Past) == 0 => is_plural,
            Some(verb) if verb.among(&["are", "were", "have", "do"]) => is_plural,
            Some(verb)
                if verb.among(&["is", "was", "has", "does"]) || verb.verb_odds(Form::ThirdPerson) > 0 =>
            {
                !is_plural
            }
            _ => true,
        }
    }

    /// The question that a changed statement answers.
    pub fn question_for(&self, clause: &Clause) -> Option<String> {
        let (mut all, at, phrase) = (clause.words.clone(), clause.gap_at(), &self.question.phrase);
        let moved = clause.subject_and_verb.filter(|&[_, verb]| at > verb);
        let Some([subject, verb]) = moved else {
            let phrase = if all.get(at)?.is_possessive() { &words("whose") } else { phrase };
            all.splice(at..=at, phrase.iter().cloned());
            return Some(format!("{}?", capitalised(&join(&all))));
        };
        let mut front = phrase.clone();
        all.remove(at);
        if at == all.len() && all[at - 1].among(&["in", "on", "at", "during"]) {
            front.insert(0, all.remove(at - 1));
        }
        let verb = (verb..all.len()).find(|&at| !all[at].is_adverb() && !all[at].is("never"))?;
        let has_participle = all[verb + 1..]
            .iter()
            .find(|word| !word.is_adverb())
            .is_some_and(|word| word.verb_odds(Form::Participle) > 0);
        if all[verb].is_auxiliary()
            && (has_participle || !all[verb].among(HAVE))
            && (!all[verb].among(DO) || all.get(verb + 1)?.is("not"))
        {
            front.push(all.remove(verb));
        } else {
            let forms = Verb::of(&all[verb].text)?;
            let form = std::mem::replace(&mut all[verb].text, forms.base.into());
            front.extend(words(if form == forms.past {
                "did"
            } else if form == forms.base {
                "do"
            } else {
                "does"
            }));
        }
        all.splice(subject..subject, front);
        Some(format!("{}?", capitalised(&join(&all))))
    }
}

/// An amount without the "up to" or "at least" of the right answer, which its question does not have.
fn without_bound(amount: &[Word]) -> &[Word] {
    let bounds = [
        "up", "to", "at", "least", "most", "about", "over", "more", "than", "approximately", "around",
        "nearly",
    ];
    let start = amount.iter().take_while(|word| word.among(&bounds)).count();
    if amount.get(start).is_some_and(is_quantity) { &amount[start..] } else { amount }
}

/// "Over 40", "about 5 km".
fn is_hedged(answer: &[Word]) -> bool {
    answer[0].among(&["over", "about", "around", "under", "between", "within"])
        && answer.get(1).is_some_and(is_quantity)
}

/// What follows the answer to "how many days of leave" or "how much".
fn counted_things(question: &Question, answer: &[Word]) -> Option<Vec<Word>> {
    let (things, last) = (question.phrase.get(2..)?, answer.last()?);
    match things.iter().position(|thing| stem(&thing.text) == stem(&last.text)) {
        _ if things.is_empty() || things[0].among(&["money", "time"]) => Some(Vec::new()),
        Some(named) => Some(things[named + 1..].to_vec()),
        None if things[0].is("of")
            || (question.asks() == "how many" && is_quantity(last) && last.after.is_empty()) =>
        {
            Some(things.to_vec())
        }
        None if things[0].is_noun()
            && last.is_noun()
            && things[0].entry().category == last.entry().category =>
        {
            Some(things[1..].to_vec())
        }
        None if question.asks() == "how much" && things[0].is_noun() => Some([&words("of"), things].concat()),
        None => None,
    }
}
