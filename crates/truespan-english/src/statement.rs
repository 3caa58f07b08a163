//! Fills a parsed question's gap: with an answer, for a statement, or with its own question phrase.

use rand::RngExt;
use truespan_core::random::Random;

use crate::lexicon::Form;
use crate::numbers::{MONTHS, WEEKDAYS, is_number};
use crate::parse::{Question, Role};
use crate::words::{CLAUSE_OPENERS, DETERMINERS, PREPOSITIONS, Word, capitalised, join, words};

/// Nouns that ask for a kind, as in "what type of boat".
pub const KIND_NOUNS: &[&str] = &["type", "types", "kind", "kinds", "sort", "form", "style"];
pub(crate) const SHARE_NOUNS: &[&str] =
    &["percentage", "percent", "proportion", "fraction", "portion", "share", "amount"];

impl Question {
    /// The sentence that gives `answer` as this question's answer. "When did Oak build it?" and "1874" give
    /// "Oak built it in 1874."
    pub fn statement(&self, answer: &str, random: &mut Random) -> String {
        let mut filler = self.filler(words(answer), random);
        if let (Some(last), Some(phrase_end)) = (filler.last_mut(), self.phrase.last())
            && phrase_end.ends_phrase()
            && !last.ends_phrase()
        {
            last.after.push(',');
        }
        let turned = self.role == Role::Identity
            && !self.before_gap.iter().any(Word::ends_phrase)
            && random.random_bool(0.3);
        let sentence = match self.before_gap.split_last() {
            Some((verb, subject)) if turned => [&filler, std::slice::from_ref(verb), subject].concat(),
            _ => [&self.before_gap[..], &filler, &self.after_gap].concat(),
        };
        format!("{}.", capitalised(join(&sentence).trim_end_matches([',', '.'])))
    }

    /// The same question in another order: "Oak won which prize?" or "Do you know who won?"
    pub fn reordered(&self, prefer_in_place: bool) -> Option<String> {
        let in_place = [&self.before_gap[..], &self.phrase, &self.after_gap].concat();
        if self.inverted && prefer_in_place && !["why", "how"].contains(&self.asks().as_str()) {
            let mut sentence = in_place;
            if let Some(preposition) = self.time_preposition().filter(|_| self.role == Role::Adjunct) {
                sentence.splice(self.before_gap.len()..self.before_gap.len(), words(preposition));
            }
            return Some(format!("{}?", capitalised(&join(&sentence))));
        }
        let has_preamble =
            self.before_gap.iter().any(Word::ends_phrase) || (!self.inverted && !self.before_gap.is_empty());
        let embedded = [&self.phrase[..], &self.before_gap, &self.after_gap].concat();
        (!has_preamble).then(|| format!("Can you tell me {}?", join(&embedded)))
    }

    /// The answer, with as much of the question phrase as still reads well. "How many boats" and "12" give
    /// "12 boats".
    fn filler(&self, mut answer: Vec<Word>, random: &mut Random) -> Vec<Word> {
        let asks = self.asks();
        let follows_preposition = self.before_gap.last().is_some_and(|word| word.among(PREPOSITIONS));
        let quantity = asks.starts_with("how ");
        if answer.len() > 1 && answer[0].among(PREPOSITIONS) && follows_preposition && !quantity {
            answer.remove(0);
        }
        if let ([ordinal], Some(at)) = (&answer[..], self.head())
            && self.phrase[at].is("century")
            && ["st", "nd", "rd", "th"].iter().any(|ending| ordinal.text.ends_with(ending))
        {
            answer.extend(words("century"));
        }
        if is_period(&answer) && (follows_preposition || self.role == Role::Adjunct) {
            answer.splice(0..0, words("the"));
        }
        if self.role == Role::Adjunct {
            return [words(self.preposition_for(&answer)), answer].concat();
        }
        match self.before_gap.last() {
            // "It is located" wants a preposition, and "for a bigger" no second article.
            Some(last) if last.among(&["located", "situated"]) => drop(answer.splice(0..0, words("in"))),
            Some(last)
                if !self.inverted
                    && answer.len() > 1
                    && answer[0].among(DETERMINERS)
                    && (last.among(DETERMINERS) || last.is_possessive() || last.entry().adjective > 80) =>
            {
                answer.remove(0);
            }
            _ => {}
        }
        let head = self.head().map(|at| (at, &self.phrase[at]));
        let bare_number = answer.iter().all(|word| is_number(&word.text));
        let is_name = answer.iter().all(|word| word.is_capitalised() || word.among(&["of", "the"]));
        let rest = |from: usize| &self.phrase[from.min(self.phrase.len())..];
        match (asks.as_str(), head) {
            ("whose", _) => {
                answer
                    .last_mut()
                    .filter(|last| !last.is_possessive())
                    .into_iter()
                    .for_each(|last| last.after = "'s".into());
                [&answer, rest(1)].concat()
            }
            ("how many", _) if bare_number => [&answer, rest(2)].concat(),
            ("how many" | "how much", _) if rest(2).first().is_some_and(|word| word.is("of")) => {
                [&answer, rest(2)].concat()
            }
            ("how much", Some((_, noun))) if noun.entry().noun > 50 => {
                [&answer[..], &words("of"), rest(2)].concat()
            }
            _ if quantity => answer,
            (_, Some((at, noun))) if noun.among(SHARE_NOUNS) => {
                if let [number] = &mut answer[..]
                    && noun.text.starts_with("percent")
                    && number.text.parse::<f64>().is_ok()
                {
                    number.after = "%".into();
                }
                [&answer, rest(at + 1)].concat()
            }
            (_, Some((at, noun))) if noun.among(KIND_NOUNS) => {
                let describes = answer.len() == 1 && (is_name || answer[0].entry().adjective > 50);
                let things = rest(at + 2);
                let is_bare = things.first().is_some_and(|first| !first.among(DETERMINERS));
                if describes && is_bare { [&answer, things].concat() } else { answer }
            }
            (_, Some((_, noun))) if noun.is_possessive() || self.phrase.iter().any(Word::is_possessive) => {
                let owner = self.phrase.iter().position(Word::is_possessive).unwrap_or(0);
                answer.last_mut().into_iter().for_each(|last| last.after = "'s".into());
                [&answer, rest(owner + 1)].concat()
            }
            (_, Some((at, noun))) if self.time_preposition().is_none() => {
                let must_stay = self.phrase_changed;
                let plain = at + 1 == self.phrase.len()
                    && !noun.entry().can_be(Form::Plural)
                    && !answer[0].among(DETERMINERS);
                if matches!(&answer[..], [word] if word.entry().adjective > 50) {
                    [&words("the")[..], &answer, rest(1)].concat()
                } else if is_name && plain && (must_stay || random.random_bool(0.6)) {
                    [&words("the")[..], rest(1), &answer].concat()
                } else if must_stay || (self.phrase.len() > 2 && random.random_bool(0.5)) {
                    self.apposition(answer)
                } else {
                    answer
                }
            }
            _ => answer,
        }
    }

    /// "Oak, the head of the firm,"
    fn apposition(&self, mut answer: Vec<Word>) -> Vec<Word> {
        let mut description = [&words("the")[..], &self.phrase[1..]].concat();
        for part in [&mut answer, &mut description] {
            part.last_mut()
                .filter(|last| !last.ends_phrase())
                .into_iter()
                .for_each(|last| last.after.push(','));
        }
        [answer, description].concat()
    }

    /// The preposition that an answer needs as an adjunct: "on" for "Monday", "at" for "9:30", and none for
    /// "in 1874".
    pub fn preposition_for(&self, answer: &[Word]) -> &'static str {
        let first = &answer[0];
        let has = |class: &[&str]| answer.iter().any(|word| word.among(class));
        let is_day = has(WEEKDAYS)
            || (has(MONTHS) && answer.iter().any(|word| word.text.len() <= 2 && is_number(&word.text)));
        let is_clock = answer
            .iter()
            .any(|word| word.text.contains(':') || word.among(&["am", "pm", "a.m", "p.m", "noon"]));
        if first.among(PREPOSITIONS) || first.among(CLAUSE_OPENERS) || first.is("due") || first.is_adverb() {
            return "";
        }
        match self.asks().as_str() {
            "why" if first.verb_odds(Form::Base) > 50 => "to",
            "why" => "because of",
            "how" if first.entry().adjective > 50 && answer.len() == 1 => "",
            "how" => "by",
            "how long"
                if self
                    .before_gap
                    .last()
                    .is_some_and(|verb| verb.is_auxiliary() || verb.among(&["took", "takes", "take"])) =>
            {
                ""
            }
            "how long" => "for",
            "how often" => "",
            "where" => "in",
            _ if is_day => "on",
            _ if is_clock => "at",
            _ => self.time_preposition().filter(|&preposition| preposition != "on").unwrap_or("in"),
        }
    }
}

/// A decade or a century that lacks its article: "1920s", "early 19th century".
fn is_period(answer: &[Word]) -> bool {
    let is_decade = |word: &Word| word.text.ends_with("0s");
    !answer[0].among(DETERMINERS)
        && !answer[0].among(PREPOSITIONS)
        && answer.iter().any(|word| is_decade(word) || word.is("century"))
        && !answer.iter().any(|word| word.is("the"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash, random};

    #[test]
    fn an_answer_fills_the_gap() {
        let rule = |text: &str| {
            let (question, answer) = text.split_once(" / ").unwrap();
            Question::parse(question).unwrap().statement(answer, &mut random())
        };
        let cases = [
            ("When did Oak build it? / 1874", "Oak built it in 1874."),
            ("When did Oak build it? / 1870s", "Oak built it in the 1870s."),
            ("When does it open? / Monday", "It opens on Monday."),
            ("When does it open? / 9:30", "It opens at 9:30."),
            ("How many boats does Oak own? / 12", "Oak owns 12 boats."),
            ("Whose mill did Oak buy? / Ash", "Oak bought Ash's mill."),
            ("Why did Oak leave? / the flood", "Oak left because of the flood."),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_question_is_reordered() {
        let rule = |text: &str| or_dash(Question::parse(text).unwrap().reordered(true));
        let cases = [
            ("Which prize did Oak win?", "Oak won which prize?"),
            ("Who won it?", "Can you tell me who won it?"),
        ];
        check(rule, &cases);
    }
}
