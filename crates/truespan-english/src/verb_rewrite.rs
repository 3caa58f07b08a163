//! Rewrites a statement's verb, so that it says what is not so, what was only planned, or what used to be.

mod patterns;
mod predicate;

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;

use self::patterns::{
    ADVISED, BELIEVED_NOW, BELIEVED_THEN, EXPECTED, FORMER, INTENDED, PROPOSED, REPORTED, SCHEDULED,
};
use self::predicate::Predicate;
use crate::answer::OtherAnswer;
use crate::answer_sentence::is_command;
use crate::clause::{Clause, Filler};
use crate::family::Family;
use crate::lexicon::Form;
use crate::names;
use crate::nouns::{PARTIES, is_plural};
use crate::quantities::{is_date, is_quantity};
use crate::verbs::Verb;
use crate::words::{BE, DO, HAVE, QUESTION_WORDS, Word, capitalised, is_function_word, join, words};

/// What can be planned, though nobody is named as doing it.
const EVENTS: &[&str] = &[
    "build", "open", "close", "release", "launch", "hold", "begin", "start", "end", "finish", "complete",
    "publish", "sign", "arrive", "cost", "last", "take", "play", "move", "sell", "pay", "receive", "replace",
    "introduce", "install", "deliver", "run", "air", "win", "host", "lead", "join", "attend", "visit",
    "return", "leave", "send", "produce", "direct", "elect", "appoint", "found", "establish", "expire",
    "get", "cover", "reach", "rise", "grow", "perform", "ship", "serve", "become", "make", "construct",
    "name", "include",
];
/// What an amount can be called before it is known.
const FORESEEN: &[&str] = &["proposed", "projected", "planned", "forecast", "expected"];
/// The [`EVENTS`] that nobody sets out to do: one does not plan to cost.
const STATES: &[&str] = &["include", "cost", "receive", "last", "expire", "get"];
const DOUBTS: &[&str] = &[
    "expected", "supposed", "planned", "proposed", "thought", "believed", "intended", "meant", "scheduled",
    "estimated", "said", "would", "might", "could", "predicted", "considered", "credited", "originally",
    "initially", "plan", "not", "never",
];
/// Amounts that are measured and not decided, so that nobody plans or changes them.
const MEASURES: &[&str] =
    &["temperature", "weight", "percent", "percentage", "highest", "average", "population"];
const TIMES: &[&str] = &[
    "now", "today", "current", "currently", "still", "former", "previously", "originally", "when", "ago",
    "until", "since",
];

/// One rewrite, such as "built" to "did not build" or to "planned to build". It is chosen once and applied to
/// both the sentence and its twin question.
pub struct VerbRewrite {
    family: Family,
    opening: String,
    change: Change,
    /// Whether the subject takes "were", if the verb does not tell.
    is_plural: bool,
}

enum Change {
    /// The verb gives way to this pattern.
    Verb(&'static str),
    /// This adjective goes before the subject's noun.
    Subject(&'static str),
    Affirmed,
    /// Only the opening is added. This is the question's.
    Reported(&'static str),
}

impl VerbRewrite {
    /// A rewrite of this family: "the fee is _" can become "the fee used to be _" for time, and "the fee was
    /// expected to be _" for modality. `None` if every one could contradict the passage.
    pub fn draw(
        family: Family,
        clause: &Clause,
        filler: &Filler,
        other: &OtherAnswer,
        question: &[Word],
        random: &mut Random,
    ) -> Option<Self> {
        let subject = clause.subject(filler);
        let (is_plural, predicate) = (is_plural(&subject), Predicate::of(clause, is_plural(&subject)));
        let mentions = |class: &[&str]| {
            question
                .iter()
                .chain(&clause.words)
                .any(|word| class.iter().any(|own| word.is(own)) || word.text.ends_with("n't"))
        };
        let rewrite = |opening: &str, change| Self { family, opening: opening.into(), change, is_plural };
        let is_dated = filler.answer.iter().any(is_date);
        let is_natural =
            filler.answer.iter().any(|word| word.after.contains('%') || word.before.contains('°'))
                || mentions(MEASURES);
        let has_amount = !is_dated && !is_natural && filler.answer.iter().any(is_quantity);
        let verbs =
            clause.subject_and_verb.into_iter().flat_map(|[_, verb]| clause.words[verb..].iter().take(2));
        let is_event = verbs.filter_map(|word| Verb::of(&word.text)).any(|verb| EVENTS.contains(&verb.base));
        let can_change = has_amount
            || is_event
            || clause.words.iter().any(|word| word.among(&["called", "known", "owned", "use", "uses"]));
        let patterns = match (family, &predicate) {
            (Family::Negation, Some(predicate)) if other.is_distinct => {
                return Some(rewrite("", negation(clause, predicate, filler, random)?));
            }
            (Family::Modality, _) if mentions(DOUBTS) || predicate.is_none() => return None,
            (Family::Modality, Some(_)) if is_amount(clause, filler) && random.random() => {
                return Some(rewrite("", Change::Subject(FORESEEN.choose(random)?)));
            }
            (Family::Modality, Some(predicate)) if !predicate.is_past => {
                if is_event || has_amount {
                    PROPOSED
                } else {
                    BELIEVED_NOW
                }
            }
            (Family::Modality, Some(Predicate { verb: Some(verb), .. }))
                if is_agent(&subject)
                    && is_event
                    && !STATES.contains(&verb.base)
                    && random.random_bool(0.7) =>
            {
                INTENDED
            }
            (Family::Modality, _) if !is_event && !has_amount => BELIEVED_THEN,
            (Family::Modality, _) if is_event && is_dated && random.random() => SCHEDULED,
            (Family::Modality, _) => EXPECTED,
            (Family::Time, Some(predicate))
                if !predicate.is_past
                    && can_change
                    && !mentions(TIMES)
                    && !mentions(DOUBTS)
                    && !is_dated
                    && !clause.words.iter().any(is_date) =>
            {
                FORMER
            }
            _ => return None,
        };
        // Only a sentence about amounts, and with no opening of its own, reads well as a rule that changed.
        let takes_opening = clause.subject_and_verb?[0] == 0 && filler.answer.iter().any(is_quantity);
        let fitting: Vec<_> = patterns
            .iter()
            .filter(|pattern| (takes_opening || pattern.starts_with('|')) && is_fair(pattern, other))
            .collect();
        let (opening, verb) = fitting.choose(random)?.split_once('|')?;
        Some(rewrite(
            &opening.replace("YEAR", &random.random_range(2005..=2021).to_string()),
            Change::Verb(verb),
        ))
    }

    /// Attributes any statement to a source that is not to be believed: "one rumour had it that the fee is
    /// _".
    pub fn report(
        clause: &Clause,
        other: &OtherAnswer,
        question: &[Word],
        random: &mut Random,
    ) -> Option<Self> {
        let asks_for_a_belief = question.iter().any(|word| {
            ["believ", "think", "thought", "rumo", "assum", "draft"]
                .iter()
                .any(|start| word.text.starts_with(start))
        });
        let patterns = if is_command(&clause.words) { ADVISED } else { REPORTED };
        let fitting: Vec<_> =
            patterns.iter().filter(|pattern| !asks_for_a_belief && is_fair(pattern, other)).collect();
        let (opening, asked) = fitting.choose(random)?.split_once('|')?;
        Some(Self {
            family: Family::Modality,
            opening: opening.into(),
            change: Change::Reported(asked),
            is_plural: false,
        })
    }

    /// The rewritten clause. `None` if its verb lacks a form that the rewrite needs, as "must" lacks a
    /// gerund.
    pub fn applied(&self, clause: &Clause) -> Option<Clause> {
        let (mut all, opening) = (clause.words.clone(), words(&self.opening));
        let mut places = clause.subject_and_verb;
        match self.change {
            Change::Reported(_) => places = None,
            Change::Subject(adjective) => {
                let [subject, verb] = places.filter(|&[subject, _]| all[subject].is("the"))?;
                all.splice(subject + 1..subject + 1, words(adjective));
                places = Some([subject, verb + 1]);
            }
            Change::Affirmed => {
                let verb = places?[1];
                all.get(verb + 1).filter(|word| word.among(&["not", "never"]))?;
                all.remove(verb + 1);
                if all[verb].among(DO) {
                    let (forms, tense) = (Verb::named(&all.get(verb + 1)?.text)?, all.remove(verb).text);
                    all[verb].text = [forms.base, forms.third_person, forms.past]
                        [DO.iter().position(|own| *own == tense)?]
                    .into();
                }
            }
            Change::Verb(pattern) => {
                let (predicate, verb) = (Predicate::of(clause, self.is_plural)?, places?[1]);
                let mut new = Vec::new();
                for part in pattern.split(' ') {
                    let form =
                        predicate.forms.iter().find(|(name, _)| *name == part).map_or(part, |(_, form)| form);
                    new.extend(words(Some(form).filter(|form| !form.is_empty())?));
                }
                // An adverb follows an auxiliary: "was previously".
                if new.len() > 1 && new[0].is_adverb() && new[1].is_auxiliary() && !new[1].among(HAVE) {
                    new.swap(0, 1);
                }
                let length = if pattern.contains("SAME") { 1 } else { predicate.length };
                all.splice(verb..verb + length, new);
            }
        }
        let subject_and_verb = places.map(|places| places.map(|at| at + opening.len()));
        // A report of a sentence with an opening phrase is hard to read.
        let may_be_ungrammatical =
            clause.may_be_ungrammatical || (self.is_report() && all.iter().any(Word::ends_phrase));
        // In "planned to build and opened", the second verb keeps its tense and no longer fits.
        let may_be_ungrammatical = may_be_ungrammatical
            || (!self.is_report()
                && all.windows(2).any(|pair| pair[0].is("and") && pair[1].entry().verb > 20));
        Some(Clause { words: [opening, all].concat(), subject_and_verb, may_be_ungrammatical })
    }

    /// The twin question, made by adding the rewrite's opening phrase: "Until 2016, what is the fee?" It
    /// serves where the question cannot become a statement.
    pub fn framed_question(&self, question: &[Word]) -> Option<String> {
        let opening = if let Change::Reported(asked) = self.change { asked } else { &self.opening };
        let mut question = question.to_vec();
        if question.iter().all(|word| !is_function_word(&word.text.to_lowercase())) {
            let (keywords, plain) =
                (join(&question), if self.family == Family::Time { "former" } else { "expected" });
            return match opening {
                "" => (self.family != Family::Negation).then(|| format!("{plain} {keywords}")),
                _ => Some(format!("{keywords} {}", opening.trim_end_matches(','))),
            };
        }
        let first = question.first_mut().filter(|_| !opening.is_empty())?;
        if is_function_word(&first.text.to_lowercase()) && first.text != "I" {
            first.text = first.text.to_lowercase();
        }
        Some(capitalised(&format!("{opening} {}", join(&question))))
    }

    /// Whether it only attributes the statement to a source. Its twin then comes from
    /// [`Self::framed_question`].
    pub fn is_report(&self) -> bool {
        matches!(self.change, Change::Reported(_))
    }
}

/// Whether a pattern is safe with this answer. "Wrongly reported to be a ship" would deny the right answer if
/// that were "a boat".
fn is_fair(pattern: &str, other: &OtherAnswer) -> bool {
    other.is_distinct || !["wrongly", "falsely", "mistakenly"].iter().any(|word| pattern.contains(word))
}

/// How to deny the statement: "signed" becomes "did not sign", and "did not sign" becomes "signed".
fn negation(clause: &Clause, predicate: &Predicate, filler: &Filler, random: &mut Random) -> Option<Change> {
    let verb = clause.subject_and_verb?[1];
    let (word, is_subject) = (&clause.words[verb], clause.gap_at() < verb);
    // "It is not under 5" would tell something about the right amount.
    if filler.answer.iter().any(is_quantity) {
        return None;
    } else if clause.words[verb + 1].among(&["not", "never"]) {
        return Some(Change::Affirmed);
    }
    // "The name is not _" answers no question that anyone would ask.
    let is_idle =
        !is_subject && ((word.among(BE) && clause.gap_at() == verb + 1) || clause.gap_at() > verb + 5);
    let is_negative = |word: &Word| {
        word.among(&["not", "no", "never", "only", "first", "most", "some", "still"])
            || word.text.ends_with("n't")
            || word.text.ends_with("est")
            || word.among(QUESTION_WORDS)
    };
    let patterns: &[&str] = match predicate.verb {
        _ if is_idle || clause.words.iter().any(is_negative) => return None,
        _ if word.among(HAVE) && predicate.length == 1 => &["DOES not BASE"],
        _ if word.is("can") => &["cannot"],
        Some(_) if predicate.length == 1 && predicate.is_past => {
            &["did not BASE", "did not BASE", "never SAME"]
        }
        Some(_) if predicate.length == 1 => &["DOES not BASE"],
        _ if word.among(&["was", "were", "has", "have", "had"])
            && clause.words[verb + 1].verb_odds(Form::Participle) > 50 =>
        {
            &["SAME not", "SAME not", "SAME never"]
        }
        _ => &["SAME not"],
    };
    Some(Change::Verb(patterns.choose(random)?))
}

/// Whether the statement is like "the cost was _", with an amount in the gap.
fn is_amount(clause: &Clause, filler: &Filler) -> bool {
    clause.subject_and_verb.is_some_and(|[subject, verb]| {
        let all = &clause.words;
        all[subject].is("the")
            && all[subject + 1].is_noun()
            && all[verb].among(BE)
            && clause.gap_at() == verb + 1
    }) && filler.answer.iter().any(is_quantity)
}

/// Whether a subject can have plans.
fn is_agent(subject: &[Word]) -> bool {
    subject.last().is_some_and(|head| {
        let is_name = subject.len() == 1 && head.is_capitalised();
        head.entry().category == PARTIES[1]
            || is_name
            || names::is_person(subject)
            || head.among(&["he", "she", "they", "we", "you"])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash, random, shown, statement};

    #[test]
    fn each_family_rewrites_the_verb_and_the_twin() {
        let rule =
            |text: &str| {
                let [family, question, answer] = text.split(" / ").collect::<Vec<_>>()[..] else {
                    unreachable!()
                };
                let (statement, other) = (statement(question), OtherAnswer::new(words(answer), true, false));
                let (family, filler) = (family.parse().unwrap(), Filler::bare(&other));
                let rewrite = VerbRewrite::draw(
                    family,
                    &statement.clause,
                    &filler,
                    &other,
                    &words(question),
                    &mut random(),
                );
                let clause = rewrite.map(|rewrite| rewrite.applied(&statement.clause).unwrap());
                or_dash(clause.map(|clause| {
                    format!("{} / {}", shown(&clause), or_dash(statement.question_for(&clause)))
                }))
            };
        let cases = [
            (
                "negation / Who signs the lease? / Ada Oak",
                "_ does not sign the lease / Who does not sign the lease?",
            ),
            (
                "negation / Who did not sign the lease? / Ada Oak",
                "_ signed the lease / Who signed the lease?",
            ),
            ("negation / How much is the fee? / $40", "-"),
            (
                "modality / When did Oster build the mill? / 1861",
                "Oster nearly built the mill _ / When did Oster nearly build the mill?",
            ),
            (
                "time / How much is the fee? / $40",
                "last year, the fee was _ / Last year, how much was the fee?",
            ),
            ("time / How much was the fee? / $40", "-"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_report_frames_the_sentence_and_the_twin() {
        let rule = |text: &str| {
            let (clause, other) = (statement(text).clause, OtherAnswer::new(words("$40"), true, false));
            let Some(report) = VerbRewrite::report(&clause, &other, &words(text), &mut random()) else {
                return "-".into();
            };
            format!(
                "{} / {}",
                shown(&report.applied(&clause).unwrap()),
                report.framed_question(&words(text)).unwrap()
            )
        };
        let cases = [
            (
                "How much is the fee?",
                "it was once wrongly assumed that the fee is _ / According to the old assumption, how much is the fee?",
            ),
            ("Who wrote the draft?", "-"),
        ];
        check(rule, &cases);
    }
}
