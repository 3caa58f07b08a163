//! Fitting another answer into the gap of a question's statement.

use crate::answer::{GoldAnswer, OtherAnswer, Sort};
use crate::clause::{Clause, Filler};
use crate::lexicon::Form;
use crate::nouns::{self, PARTIES};
use crate::parse::{Question, Role};
use crate::quantities::{is_date, is_quantity};
use crate::question_statement::QuestionStatement;
use crate::statement::{KIND_NOUNS, SHARE_NOUNS};
use crate::words::{BE, DETERMINERS, PREPOSITIONS, Word, stem, words};

impl QuestionStatement {
    /// `other`, with what it needs to fill the gap: "in" before "1861" for "when", and "boats" after "9" for
    /// "how many boats". `None` if it may not fit.
    pub fn filler(&self, gold: &GoldAnswer, other: &OtherAnswer) -> Option<Filler> {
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
            filler.may_be_ungrammatical |= previous.is_some_and(|word| word.among(BE))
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
            // "It takes to charge for an hour" has its period in the wrong place.
            filler.may_be_ungrammatical |= asks == "how long"
                && !is_span
                && self.clause.words.iter().any(|word| stem(&word.text) == "tak");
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
        filler.may_be_ungrammatical |=
            gold.is_modifier() && filler.tail.is_empty() && gold.sort != Sort::Quantity && !other.is_stand_in;
        let describes_a_noun = gold.is_modifier() && filler.tail.is_empty();
        let takes_article = !previous.is_some_and(|word| word.among(DETERMINERS) || word.is_possessive())
            && !other.is_stand_in
            && !describes_a_noun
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

    /// Adds what a "what" or "which" phrase says of its answer: "which architect" makes "Ada Oak" into "the
    /// architect Ada Oak". Tells whether the whole phrase was kept.
    fn describe(&self, gold: &GoldAnswer, filler: &mut Filler) -> Option<bool> {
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
        filler.may_be_ungrammatical |= head
            .among(&["name", "term", "word", "phrase", "nationality", "way", "part"])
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

    /// Whether an answer that is the subject suits its verb. "The ferries" does not suit "_ is late".
    fn agrees(&self, filler: &Filler) -> bool {
        if self.question.inverted || self.question.subject_and_verb.is_none() {
            return true;
        }
        // The gap is looked up afresh, since a swap of "New York" for "Lisbon" before it moves it.
        let gap = self.clause.gap_at();
        let clause = Clause { subject_and_verb: Some([gap, gap + 1]), ..self.clause.clone() };
        let is_plural = nouns::is_plural(&clause.subject(filler));
        match self.clause.words.get(gap + 1) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_span, or_dash, statement};
    use crate::swap::Swap;

    #[test]
    fn another_answer_gets_the_words_that_it_needs() {
        let rule = |text: &str| {
            let [question, passage, other] = text.split(" / ").collect::<Vec<_>>()[..] else {
                unreachable!()
            };
            let (passage, span) = marked_span(passage);
            let (statement, gold) = (statement(question), GoldAnswer::new(&passage, span).unwrap());
            let filler = statement.filler(&gold, &OtherAnswer::new(words(other), true, false));
            or_dash(filler.map(|filler| statement.clause.sentence(filler).unwrap().0))
        };
        let cases = [
            ("When did Oster leave? / He left in [1874]. / 1861", "Oster left in 1861."),
            ("How many boats does Oster own? / He has [up to 12]. / up to 9", "Oster owns 9 boats."),
            (
                "Which architect designed the mill? / It is by [Mary Adams]. / Ada Oak",
                "The architect Ada Oak designed the mill.",
            ),
            ("What is made in Leeds? / It makes [cloth]. / ferries", "-"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn the_verb_is_found_after_a_swap_has_shortened_the_opening() {
        let swap = Swap::of("Upper North Tessock Bridge", "Lisbon");
        let statement = statement("In Upper North Tessock Bridge, what is late?").swapped(&swap).unwrap();
        let rule = |text: &str| statement.agrees(&Filler { answer: words(text), ..Filler::default() });
        check(rule, &[("the ferry", "true"), ("the ferries", "false")]);
    }
}
