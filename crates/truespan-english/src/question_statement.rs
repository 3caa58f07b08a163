//! A question as a statement. It refuses the questions whose parse is likely to be wrong.

use crate::answer::GoldAnswer;
use crate::clause::{Clause, gap};
use crate::lexicon::{Form, lexicon};
use crate::parse::{Question, Role};
use crate::passage::Passage;
use crate::swap::Swap;
use crate::verbs::Verb;
use crate::words::{
    BE, CLAUSE_OPENERS, DETERMINERS, DO, HAVE, PREPOSITIONS, PRONOUNS, QUESTION_WORDS, Word, capitalised,
    is_function_word, join, words,
};

const MOST_WORDS: usize = 22;
const MOST_KEYWORDS: usize = 5;
const SURE_WORDS: usize = 14;
/// With one of these a question compares, or asks for a verb.
const UNFIT: &[&str] =
    &["or", "do", "doing", "done", "else", "happen", "happened", "happens", "besides", "why"];

/// A question in statement order: "When did Oak build the mill?" is "Oak built the mill _".
#[derive(Clone)]
pub struct QuestionStatement {
    /// The parse.
    pub question: Question,
    /// The statement, with its gap.
    pub clause: Clause,
}

/// Whether a question asks for yes or no. "Is it old?" does, and "Is it old or new?" does not.
pub fn is_yes_or_no(question: &[Word]) -> bool {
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

impl QuestionStatement {
    /// `None` if the question is long, compares, has a word that neither the lexicon nor `passage` knows, or
    /// seems to be parsed wrongly.
    pub fn new(text: &str, passage: &Passage<'_>) -> Option<Self> {
        let question = Question::parse(&impersonal(&words(text)))?;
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
                || word.text.starts_with("I'")
                || word.among(&["they", "it", "he", "she", "some", "another", "other", "one", "two"])
        };
        let commas = around.iter().filter(|word| word.ends_phrase()).count();
        let verbs = around.iter().filter(|word| word.entry().verb > 70).count();
        let may_be_ungrammatical =
            around.len() > SURE_WORDS || around.iter().any(is_involved) || commas > 1 || verbs > 2;
        let statement =
            Self { question, clause: Clause { words: around, subject_and_verb, may_be_ungrammatical } };
        let is_plain = statement.clause.words.len() <= MOST_WORDS
            && !statement.clause.words.iter().any(is_unfit)
            && !is_unbalanced
            && !stutters;
        (is_plain && statement.is_trusted()).then_some(statement)
    }

    /// Whether the statement shows none of the signs of a wrong parse, such as a subject that ends in a
    /// preposition, or a second verb with a tense.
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

    /// For a question with no answer, one of the form that it asks for: "12" for "how many". `None` if the
    /// question word does not tell the form.
    pub fn placeholder_answer(&self) -> Option<GoldAnswer> {
        let is_past = self
            .clause
            .words
            .iter()
            .any(|word| word.among(&["was", "were"]) || word.verb_odds(Form::Past) > 80);
        let text = match self.question.asks().as_str() {
            "how many" => "12",
            "how long" => "15 days",
            "who" | "whom" => "Mary Adams",
            "when" if is_past => "1980",
            _ if is_past && self.question.phrase.last()?.is("year") => "1980",
            _ => return None,
        };
        Some(GoldAnswer::unplaced(text))
    }

    /// With a detail replaced, in the statement or in the question phrase. `None` if neither has it, or both
    /// do.
    pub fn swapped(&self, swap: &Swap) -> Option<Self> {
        let mut changed = self.clone();
        match (self.clause.swapped(swap), swap.applied(&self.question.phrase)) {
            (Some(clause), None) => changed.clause = clause,
            (None, Some(phrase)) => {
                (changed.question.phrase, changed.question.phrase_changed) = (phrase, true);
                changed.clause.may_be_ungrammatical |= swap.may_be_ungrammatical;
            }
            _ => return None,
        }
        Some(changed)
    }

    /// The question that a changed statement answers. "Oak planned to build the mill _" gives "When did Oak
    /// plan to build the mill?"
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash, shown, statement};

    #[test]
    fn only_a_plain_question_becomes_a_statement() {
        let rule = |text: &str| {
            or_dash(QuestionStatement::new(text, &Passage::new("")).map(|found| shown(&found.clause)))
        };
        let cases = [
            ("When did Oster build the mill?", "Oster built the mill _"),
            ("Where can I park my car?", "you can park your car _"),
            ("minimum order", "the minimum order is _"),
            ("Which is older, the mill or the bridge?", "-"),
            ("Who biult the mill?", "-"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_statement_leads_back_to_its_question() {
        let rule = |text: &str| {
            let found = statement(text);
            or_dash(found.question_for(&found.clause))
        };
        let cases = [
            ("When did Oster build the mill?", "When did Oster build the mill?"),
            ("Oster won which prize?", "Oster won which prize?"),
            ("Where can I park my car?", "Where can you park your car?"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn yes_or_no_is_recognised() {
        let rule = |text: &str| is_yes_or_no(&words(text));
        let cases = [("Is it old?", "true"), ("Doesn't it work?", "true"), ("Is it old or new?", "false")];
        check(rule, &cases);
    }

    #[test]
    fn a_placeholder_has_the_form_that_is_asked_for() {
        let rule =
            |text: &str| or_dash(statement(text).placeholder_answer().map(|answer| join(&answer.words)));
        let cases = [
            ("How many boats does Oster own?", "12"),
            ("When was the mill sold?", "1980"),
            ("What did Oster sell?", "-"),
        ];
        check(rule, &cases);
    }
}
