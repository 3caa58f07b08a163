//! Turns a statement into one about what is not so, what was only planned, or what used to be.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;

use super::clause::{Clause, Filler, is_plural};
use super::details::PARTIES;
use super::other_answer::OtherAnswer;
use super::quantities::{is_date, is_quantity};
use super::told::is_command;
use super::{Family, names};
use crate::english::lexicon::Form;
use crate::english::verbs::Verb;
use crate::english::words::{BE, DO, HAVE, QUESTION_WORDS, Word, capitalised, is_function_word, join, words};

// A pattern is an opening phrase, a bar, and what replaces the verb, whose forms are in capitals.
const INTENDED: &[&str] = &[
    "|planned to BASE",
    "|had planned to BASE",
    "|originally intended to BASE",
    "|hoped to BASE",
    "|wanted to BASE",
    "|offered to BASE",
    "|promised to BASE",
    "|considered GERUND",
    "|proposed GERUND",
    "|nearly PAST",
    "|aimed to BASE",
];
const EXPECTED: &[&str] = &[
    "|WAS expected to BASE",
    "|WAS supposed to BASE",
    "|WAS originally meant to BASE",
    "|had been expected to BASE",
    "under the original plan,|would have PARTICIPLE",
];
const BELIEVED_THEN: &[&str] = &[
    "|WAS once thought to have PARTICIPLE",
    "|WAS falsely rumoured to have PARTICIPLE",
    "|WAS wrongly reported to have PARTICIPLE",
    "|WAS at first believed to have PARTICIPLE",
];
const BELIEVED_NOW: &[&str] = &[
    "|WAS once thought to BASE",
    "|WAS wrongly reported to BASE",
    "|WAS at first believed to BASE",
    "|WAS once rumoured to BASE",
];
const SCHEDULED: &[&str] = &[
    "|WAS due to BASE",
    "|WAS scheduled to BASE",
    "|WAS originally planned to BASE",
    "|WAS forecast to BASE",
];
const PROPOSED: &[&str] = &[
    "|WAS originally meant to BASE",
    "|WAS supposed to BASE",
    "|WAS expected to BASE",
    "under one proposal,|would BASE",
    "under a draft plan,|would BASE",
    "if the proposal is approved,|would BASE",
];
const FORMER: &[&str] = &[
    "|used to BASE",
    "|previously PAST",
    "|originally PAST",
    "|formerly PAST",
    "until YEAR,|PAST",
    "before YEAR,|PAST",
    "in the past,|PAST",
    "last year,|PAST",
    "from next year,|will BASE",
];
/// For a sentence whose verb is not known. After the bar is how a question asks about it.
const REPORTED: &[&str] = &[
    "an early report wrongly stated that|according to the early report,",
    "one rumour had it that|according to the rumour,",
    "a discarded draft said that|according to the discarded draft,",
    "some people mistakenly believe that|according to the mistaken belief,",
    "it was once wrongly assumed that|according to the old assumption,",
];
/// The same for a command.
const ADVISED: &[&str] = &[
    "a discarded draft said:|according to the discarded draft,",
    "an outdated guide advised:|according to the outdated guide,",
    "one rejected suggestion was:|according to the rejected suggestion,",
];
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
/// Those of them that nobody sets out to do.
const STATES: &[&str] = &["include", "cost", "receive", "last", "expire", "get"];
const DOUBTS: &[&str] = &[
    "expected", "supposed", "planned", "proposed", "thought", "believed", "intended", "meant", "scheduled",
    "estimated", "said", "would", "might", "could", "predicted", "considered", "credited", "originally",
    "initially", "plan", "not", "never",
];
/// Amounts that are found, and not set.
const MEASURES: &[&str] =
    &["temperature", "weight", "percent", "percentage", "highest", "average", "population"];
const TIMES: &[&str] = &[
    "now", "today", "current", "currently", "still", "former", "previously", "originally", "when", "ago",
    "until", "since",
];

pub(super) struct Turn {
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

/// A statement's verb, in the forms that a pattern can ask for.
struct Predicate {
    /// How many words it has.
    length: usize,
    is_past: bool,
    forms: Vec<(&'static str, String)>,
    /// Set unless it is an auxiliary.
    verb: Option<Verb>,
}

impl Predicate {
    fn of(clause: &Clause, is_plural: bool) -> Option<Self> {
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

impl Turn {
    /// `None` if the family has none that is fair to this statement.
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
        let turn = |opening: &str, change| Self { family, opening: opening.into(), change, is_plural };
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
                return Some(turn("", negation(clause, predicate, filler, random)?));
            }
            (Family::Modality, _) if mentions(DOUBTS) || predicate.is_none() => return None,
            (Family::Modality, Some(_)) if is_amount(clause, filler) && random.random() => {
                return Some(turn("", Change::Subject(FORESEEN.choose(random)?)));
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
        Some(turn(
            &opening.replace("YEAR", &random.random_range(2005..=2021).to_string()),
            Change::Verb(verb),
        ))
    }

    /// Puts any statement in the mouth of a source that is not to be believed.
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
        let is_loose = clause.is_loose || (self.is_report() && all.iter().any(Word::ends_phrase));
        // A second verb keeps the tense that the first has lost.
        let is_loose = is_loose
            || (!self.is_report()
                && all.windows(2).any(|pair| pair[0].is("and") && pair[1].entry().verb > 20));
        Some(Clause { words: [opening, all].concat(), subject_and_verb, is_loose })
    }

    /// The twin of a question that cannot be turned, if an opening phrase is enough to make one.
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

    /// Whether the twin must be framed, and not turned.
    pub fn is_report(&self) -> bool {
        matches!(self.change, Change::Reported(_))
    }
}

/// A pattern that calls its answer false could deny the right one in other words.
fn is_fair(pattern: &str, other: &OtherAnswer) -> bool {
    other.is_distinct || !["wrongly", "falsely", "mistakenly"].iter().any(|word| pattern.contains(word))
}

fn negation(clause: &Clause, predicate: &Predicate, filler: &Filler, random: &mut Random) -> Option<Change> {
    let verb = clause.subject_and_verb?[1];
    let (word, is_subject) = (&clause.words[verb], clause.gap_at() < verb);
    // To deny one amount can be to state another.
    if filler.answer.iter().any(is_quantity) {
        return None;
    } else if clause.words[verb + 1].among(&["not", "never"]) {
        return Some(Change::Affirmed);
    }
    // Nobody asks what a name is not.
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
