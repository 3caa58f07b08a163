//! Undoes a question's word order, leaving a gap where its answer goes.
//!
//! "In 1990, which prize did Oak win for it?" becomes "In 1990, Oak won _ for it", and the phrase
//! "which prize". A question that fits no pattern gets no parse, and so no distractor.

use crate::lexicon::{Form, lexicon};
use crate::words::{
    BE, CLAUSE_OPENERS, DETERMINERS, DO, HAVE, PREPOSITIONS, PRONOUNS, QUESTION_WORDS, Word,
    is_function_word, words,
};

/// Longer text is not a plain question.
const MOST_WORDS: usize = 60;
const PARTICLES: &[&str] = &["up", "out", "off", "down", "back", "away"];
/// Verbs that take a thing and then what it is or is called.
const NAMING_VERBS: &[&str] =
    &["call", "name", "consider", "term", "dub", "nickname", "label", "give", "rename", "declare"];
const NAMING_PARTICIPLES: &[&str] =
    &["called", "named", "termed", "considered", "nicknamed", "titled", "renamed", "dubbed"];
/// Nouns that make "what NOUN" ask when, with the preposition that they take.
const TIME_NOUNS: &[(&str, &str)] = &[
    ("year", "in"),
    ("years", "in"),
    ("century", "in"),
    ("decade", "in"),
    ("month", "in"),
    ("date", "on"),
    ("day", "on"),
    ("time", "at"),
    ("age", "at"),
    ("period", "in"),
    ("era", "in"),
];

/// The part that the answer plays in the statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It stands where a noun phrase would.
    Argument,
    /// "X is _", which can as well be "_ is X".
    Identity,
    /// It says when, where, why or how, and needs a preposition.
    Adjunct,
}

/// A question in statement order.
#[derive(Clone, Debug)]
pub struct Question {
    /// The question word and the words that go with it.
    pub phrase: Vec<Word>,
    /// The words of the statement before the answer.
    pub before_gap: Vec<Word>,
    /// The words after it.
    pub after_gap: Vec<Word>,
    /// The part that the answer plays.
    pub role: Role,
    /// Whether the question's order differs from the statement's.
    pub inverted: bool,
    /// Whether a word of the phrase was swapped, so that a statement should keep the phrase.
    pub phrase_changed: bool,
    /// Where the subject starts, and the verb that has the tense, among the words around the gap.
    /// It is unknown if the question word stands in place.
    pub subject_and_verb: Option<[usize; 2]>,
}

impl Question {
    /// Undoes the word order: "When did Oak build it?" has "Oak built it" before the gap and nothing after
    /// it. `None` if no pattern fits, as for "Is it old?"
    pub fn parse(text: &str) -> Option<Self> {
        let words = tidy(text)?;
        let Some(front) = fronted(&words) else { return in_place(&words) };
        let (preamble, rest) = words.split_at(front);
        let asks = rest.iter().position(|word| word.among(QUESTION_WORDS))?;
        let (preposition, rest) = rest.split_at(asks);
        let Some(length) = phrase_length(rest) else {
            return in_place(&words).filter(|_| !preamble.is_empty());
        };
        let (phrase, rest) = rest.split_at(length);
        let mut question = Self {
            phrase: phrase.to_vec(),
            before_gap: Vec::new(),
            after_gap: Vec::new(),
            role: Role::Argument,
            inverted: true,
            phrase_changed: false,
            subject_and_verb: None,
        };
        question.arrange(preposition, rest)?;
        question.before_gap.splice(0..0, preamble.iter().cloned());
        question.subject_and_verb.iter_mut().flatten().for_each(|at| *at += preamble.len());
        Some(question)
    }

    /// The question word, with "many" or "long" if it is "how".
    pub fn asks(&self) -> String {
        let length = if self.phrase[0].is("how") { 2 } else { 1 };
        self.phrase.iter().take(length).map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The place in the phrase of the noun that says what sort of thing is wanted. In "which old prize" that
    /// is "prize".
    pub fn head(&self) -> Option<usize> {
        let first = if self.phrase[0].is("how") { 2 } else { 1 };
        let nouns = self
            .phrase
            .iter()
            .skip(first)
            .take_while(|word| !word.among(PREPOSITIONS) && !word.among(CLAUSE_OPENERS));
        nouns.count().checked_sub(1).map(|last| first + last)
    }

    /// If the phrase asks for a time, the preposition that it takes: "in" for "what year", and "on" for "what
    /// date".
    pub fn time_preposition(&self) -> Option<&'static str> {
        let head = &self.phrase[self.head().filter(|_| !self.phrase[0].is("how"))?];
        TIME_NOUNS.iter().find(|(noun, _)| head.is(noun)).map(|&(_, preposition)| preposition)
    }

    /// `rest` starts with the auxiliary or the verb.
    fn arrange(&mut self, preposition: &[Word], rest: &[Word]) -> Option<()> {
        let (verb, tail) = rest.split_first()?;
        let asks = self.asks();
        let adjunct = ["when", "where", "why", "how", "how long", "how often"].contains(&asks.as_str());
        let object_gap = !adjunct && preposition.is_empty();
        let subject = object_gap && (!verb.is_auxiliary() || continues_verb(verb, tail));
        let main = if subject || !verb.is_auxiliary() { None } else { main_verb(verb, tail) };
        // "What is the word used for it?" has a participle too, but nothing missing after it.
        let lacks_object = |&at: &usize| {
            let names = tail[at..].iter().any(|word| word.among(NAMING_PARTICIPLES));
            let goes_on = tail[at].verb_odds(Form::Gerund) > 0
                || tail.last().is_some_and(|last| last.verb_odds(Form::Base) > 50);
            names || goes_on || stranded_preposition(tail).is_some() || self.phrase.len() > 1
        };
        let main = main.filter(|at| !object_gap || !verb.among(BE) || lacks_object(at));
        // "What is present in it?" and "Which ships are steamers?" read well with the answer first.
        let bare_predicate = tail.first().is_some_and(|first| first.is_lower() && !first.among(DETERMINERS))
            && !tail[0].among(PRONOUNS)
            && !asks.starts_with("how")
            && self.time_preposition().is_none()
            && stranded_preposition(tail).is_none();
        let is_subject = subject
            || (object_gap && main.is_none() && !verb.among(DO) && (!verb.among(BE) || bare_predicate));
        if is_subject || (object_gap && tail.is_empty()) {
            (self.after_gap, self.inverted) = (rest.to_vec(), false);
            self.subject_and_verb = Some([0, 0]);
            return Some(());
        }
        let (mut clause, verb_at) = match main {
            Some(at) if verb.among(DO) && !tail[..at].iter().any(|word| word.is("not")) => {
                (with_tense(verb, tail, at), Some(at))
            }
            Some(at) => {
                let split =
                    at - tail[..at].iter().rev().take_while(|word| word.is_adverb()).count().min(at - 1);
                ([&tail[..split], std::slice::from_ref(verb), &tail[split..]].concat(), Some(at + 1))
            }
            None if verb.among(BE) && !tail.is_empty() => {
                let split = predicate_start(tail, object_gap && !asks.starts_with("how"), &asks);
                ([&tail[..split], std::slice::from_ref(verb), &tail[split..]].concat(), None)
            }
            None => return None,
        };
        let finite = clause.iter().position(|word| word == verb).or(verb_at);
        self.subject_and_verb = finite.map(|at| [0, at]);
        let copula = verb_at.is_none() && clause.last() == Some(verb);
        let stranded = stranded_preposition(&clause).filter(|_| preposition.is_empty() && !copula);
        let gap = match (stranded, verb_at) {
            (Some(after), _) => after,
            (None, Some(at)) if object_gap && self.time_preposition().is_none() => object_place(&clause, at),
            (None, None) if object_gap && asks.starts_with("how") => {
                1 + clause.iter().position(|word| word == verb)?
            }
            _ => clause.len(),
        };
        self.role = match stranded {
            None if preposition.is_empty() && copula && object_gap && self.time_preposition().is_none() => {
                Role::Identity
            }
            None if preposition.is_empty() && (adjunct || self.time_preposition().is_some()) => Role::Adjunct,
            _ => Role::Argument,
        };
        self.after_gap = clause.split_off(gap);
        self.before_gap = [&clause, preposition].concat();
        Some(())
    }
}

/// The words of one question, without its question mark or its opening capital. "Who's the miller?" gives
/// "who is the miller".
fn tidy(text: &str) -> Option<Vec<Word>> {
    let text = text.trim().trim_end_matches(['?', '.', ' ', '!']).replace("?\"", "\"");
    let mut found = Vec::new();
    for mut word in words(&text).into_iter().take(MOST_WORDS + 1) {
        let lower = word.text.to_lowercase().replace('’', "'");
        let opens = found.is_empty() && (is_function_word(&lower) || lexicon().entry(&lower).adverb > 50);
        if opens || (QUESTION_WORDS.contains(&lower.as_str()) && found.last().is_some_and(Word::ends_phrase))
        {
            word.text.clone_from(&lower);
        }
        if word.among(QUESTION_WORDS) && word.is_possessive() {
            found.extend(words(&format!("{} is", word.text)));
        } else if let Some(auxiliary) = lower.strip_suffix("n't").filter(|stem| is_function_word(stem)) {
            found.extend(words(&format!("{auxiliary} not")));
        } else {
            found.push(word);
        }
    }
    // "Why didn't Oak go" has its "not" before the subject, which no pattern here moves.
    let negated_inversion = found.windows(3).any(|run| {
        run[0].is_auxiliary()
            && run[1].is("not")
            && (run[2].is_capitalised() || run[2].among(DETERMINERS))
            && !run[0].among(BE)
    });
    ((3..=MOST_WORDS).contains(&found.len()) && !text.contains('?') && !negated_inversion).then_some(found)
}

/// Where the question proper starts: its question word, or the prepositions before that. In "In 1990, to whom
/// did it go?" that is "to".
fn fronted(words: &[Word]) -> Option<usize> {
    (0..words.len()).find_map(|at| {
        let leads_in = |word: &&Word| {
            word.among(PREPOSITIONS) || word.among(&["approximately", "roughly", "prior", "due", "up"])
        };
        let start =
            at - words[..at].iter().rev().take_while(|word| leads_in(word) && !word.ends_phrase()).count();
        let inverts = words[at + 1..].iter().take(3).any(Word::is_auxiliary);
        let after_plain_preamble = start == at
            && words[0].among(PREPOSITIONS)
            && inverts
            && !words[at].among(&["which", "who", "whom"]);
        let opens = start == 0 || words[start - 1].ends_phrase() || after_plain_preamble;
        let is_clause =
            words[at].among(&["when", "where"]) && !words.get(at + 1).is_some_and(Word::is_auxiliary);
        // In "Oak, who wrote it, won what?" the first question word asks nothing.
        let is_relative = at > 0
            && words[at].among(&["who", "which"])
            && words[at + 1..].iter().any(|word| word.is("what"));
        (words[at].among(QUESTION_WORDS) && opens && !is_clause && !is_relative).then_some(start)
    })
}

/// Parses a question whose question word stands where its answer would: "Oak won which prize in 1990?"
fn in_place(words: &[Word]) -> Option<Question> {
    let find = |class: &[&str]| words.iter().rposition(|word| word.among(class)).filter(|&at| at > 0);
    let at = find(&["what", "how"]).or_else(|| find(&["which", "who", "whom", "whose", "where", "when"]))?;
    let in_phrase = |word: &&Word| {
        let is_verb = word
            .verb_odds(Form::Past)
            .max(word.verb_odds(Form::Gerund))
            .max(word.verb_odds(Form::ThirdPerson))
            > 60;
        word.among(&["of", "many", "much", "other"]) || !(is_function_word(&word.text) || is_verb)
    };
    let mut end = at + 1;
    while !words[end - 1].ends_phrase()
        && words.get(end).filter(|word| in_phrase(word) || words[end - 1].is("of")).is_some()
    {
        end += 1;
    }
    if words[0].is_auxiliary()
        || (words[at].among(&["where", "when", "who"])
            && end < words.len()
            && !words[at - 1].among(PREPOSITIONS))
    {
        return None;
    }
    let adjunct = (words[at].among(&["where", "when"]) || (words[at].is("how") && end == at + 1))
        && !words[at - 1].among(PREPOSITIONS);
    let role = if adjunct { Role::Adjunct } else { Role::Argument };
    let (before_gap, phrase, after_gap) =
        (words[..at].to_vec(), words[at..end].to_vec(), words[end..].to_vec());
    // An auxiliary and then a subject would need the inversion undone.
    let inverted = after_gap.first().is_some_and(|word| word.among(DO));
    (!inverted).then_some(Question {
        phrase,
        before_gap,
        after_gap,
        role,
        inverted,
        phrase_changed: false,
        subject_and_verb: None,
    })
}

/// How many of `words`, which start with the question word, come before the verb. "How many boats does Oak
/// own?" has three.
fn phrase_length(words: &[Word]) -> Option<usize> {
    if words[0].among(&["who", "whom"]) && !words.get(1)?.among(PREPOSITIONS) {
        return Some(1);
    }
    let first = if words[0].is("how") && !words.get(1)?.is_auxiliary() { 2 } else { 1 };
    let finite_odds = |at: usize| {
        let (word, previous, next) = (&words[at], &words[at - 1], words.get(at + 1));
        if previous.among(DETERMINERS) && at > first
            || previous.among(PREPOSITIONS)
            || previous.is_possessive()
        {
            return 0;
        }
        let plural_subject = previous.entry().can_be(Form::Plural) || previous.is("people");
        let base = if plural_subject { word.verb_odds(Form::Base) } else { 0 };
        let odds = word.verb_odds(Form::Past).max(word.verb_odds(Form::ThirdPerson)).max(base);
        let takes_object =
            next.is_some_and(|next| next.among(DETERMINERS) || next.is_capitalised() || next.among(PRONOUNS));
        let is_noun = next.is_some_and(|next| {
            next.is_auxiliary()
                || (next.is("of") && odds < 80)
                || (odds < 60 && next.verb_odds(Form::Past) > 60)
        });
        if odds == 0 || is_noun { 0 } else { odds + if takes_object { 45 } else { 0 } }
    };
    let auxiliary = (first..words.len()).find(|&at| words[at].is_auxiliary() && !words[at - 1].is("to"));
    let end = auxiliary.unwrap_or(words.len());
    let verb = (first..end).find(|&at| finite_odds(at) >= 50);
    match (verb, auxiliary) {
        // The auxiliary is the main verb unless a new clause starts between the two.
        (Some(verb), Some(auxiliary)) => {
            let new_clause = |word: &Word| {
                word.among(CLAUSE_OPENERS)
                    || word.among(PRONOUNS)
                    || word.among(&["and", "after", "before", "what", "how", "as"])
            };
            let has_object = words[verb + 1].among(DETERMINERS) || words[verb + 1].is_capitalised();
            Some(if has_object || words[verb..auxiliary].iter().any(new_clause) { verb } else { auxiliary })
        }
        (None, None) => (first..end).filter(|&at| finite_odds(at) >= 8).max_by_key(|&at| finite_odds(at)),
        _ => verb.or(auxiliary),
    }
    .map(|at| {
        let moves = |word: &&Word| word.is_adverb() && (!words[at].is_auxiliary() || word.is("also"));
        at - words[first..at].iter().rev().take_while(moves).count()
    })
    .filter(|&at| !words[1..at].iter().any(|word| word.among(CLAUSE_OPENERS)))
}

/// Whether `tail` goes on with the verb, so that no subject stands after the auxiliary. It does in "Who was
/// elected?", and does not in "When was Oak elected?"
fn continues_verb(auxiliary: &Word, tail: &[Word]) -> bool {
    let mut rest = tail.iter().skip_while(|word| word.is_adverb());
    let (Some(next), after) = (rest.next(), rest.next()) else { return true };
    let before_noun = after.is_some_and(|after| after.entry().noun > 50 && !next.among(NAMING_PARTICIPLES));
    if auxiliary.among(BE) {
        let describes = next.verb_odds(Form::Participle).max(next.verb_odds(Form::Gerund)) > 25
            || next.entry().adjective > 50;
        let strands = tail.last().is_some_and(|last| last.among(PREPOSITIONS));
        next.among(PREPOSITIONS)
            || next.is("being")
            || (describes && !before_noun && !strands && !after.is_some_and(Word::is_capitalised))
    } else if auxiliary.among(HAVE) {
        next.verb_odds(Form::Participle) > 25
    } else if auxiliary.among(DO) {
        tail[0].is("not")
    } else {
        next.verb_odds(Form::Base) > 50
            && main_verb(auxiliary, tail).is_none_or(|at| {
                tail[at].verb_odds(Form::Base) <= next.verb_odds(Form::Base) || next.is("be")
            })
    }
}

/// The place in `tail` of the verb that goes with `auxiliary`. The subject stands before it. For "did" and
/// "the old miller build it" that is "build".
fn main_verb(auxiliary: &Word, tail: &[Word]) -> Option<usize> {
    let passive = auxiliary.among(BE) || auxiliary.among(HAVE);
    let odds = |at: usize| {
        let (word, previous, next) = (&tail[at], &tail[at - 1], tail.get(at + 1));
        let mut odds = word.verb_odds(if passive { Form::Participle } else { Form::Base });
        if auxiliary.among(BE) {
            odds = odds.max(word.verb_odds(Form::Gerund) - 30);
        }
        let before_adverbs = tail[..at].iter().rfind(|word| !word.is_adverb()).unwrap_or(previous);
        let in_noun_phrase = (before_adverbs.among(DETERMINERS)
            && !before_adverbs.among(&["this", "all", "both"]))
            || previous.among(PREPOSITIONS)
            || previous.is_possessive();
        let follows_verb = previous.is_auxiliary() || previous.among(&["and", "or", "be", "been", "being"]);
        if odds <= 0 || in_noun_phrase || follows_verb {
            return None;
        }
        odds += match next {
            None => 30,
            Some(next) if next.among(DETERMINERS) || next.among(PRONOUNS) => 30,
            Some(next) if next.is("of") => -25,
            Some(next) if !passive && next.verb_odds(Form::Base) > 50 => -35,
            Some(next) if passive && next.entry().noun > 50 => -50,
            Some(next) if next.among(PREPOSITIONS) => 10,
            Some(_) => 0,
        };
        odds -= if previous.entry().adjective > 60 && !previous.is_adverb() { 40 } else { 0 };
        let relative = tail[..at].iter().any(|word| word.among(CLAUSE_OPENERS) || word.is_auxiliary());
        Some(odds - 4 * at as i32 - if relative && at + 1 < tail.len() { 60 } else { 0 })
    };
    let (odds, at) = (1..tail.len()).filter_map(|at| Some((odds(at)?, std::cmp::Reverse(at)))).max()?;
    (odds > if passive { 30 } else { -15 }).then_some(at.0)
}

/// "did Oak win" becomes "Oak won".
fn with_tense(auxiliary: &Word, tail: &[Word], at: usize) -> Vec<Word> {
    let mut clause = tail.to_vec();
    let joined = tail.get(at + 1).is_some_and(|next| next.among(&["and", "or"]));
    for verb in clause.iter_mut().skip(at).step_by(2).take(1 + usize::from(joined)) {
        let entry = lexicon().entry(&verb.text);
        let form = match auxiliary.text.as_str() {
            "did" => entry.past,
            "does" => entry.third_person,
            _ => "",
        };
        if !form.is_empty() {
            verb.text = form.into();
        }
    }
    clause
}

/// Where the subject of "be" ends when no participle follows it. In "Why is the mill famous?" it ends before
/// "famous".
fn predicate_start(tail: &[Word], may_be_identity: bool, asks: &str) -> usize {
    let last = tail.len() - 1;
    if last > 0 && tail[0].among(PRONOUNS) {
        return 1;
    }
    let strands = tail[last].among(PREPOSITIONS);
    // In "What is the rate that it grows at?" the preposition belongs to the inner clause.
    if may_be_identity
        && (stranded_preposition(tail).is_none() || tail.iter().any(|word| word.among(CLAUSE_OPENERS)))
    {
        return tail.len();
    }
    let starts_predicate = |&at: &usize| {
        let (word, previous) = (&tail[at], &tail[at - 1]);
        let after_noun = !is_function_word(&previous.text)
            && !previous.is_possessive()
            && previous.entry().adjective <= 50;
        let describes =
            word.entry().adjective > 50 && tail.get(at + 1).is_none_or(|next| is_function_word(&next.text));
        after_noun
            && (describes
                || word.among(DETERMINERS)
                || word.among(&["there", "part"])
                || (word.entry().can_be(Form::Gerund) && stranded_preposition(tail) == Some(at + 2))
                || word.is_adverb()
                || (word.among(PREPOSITIONS) && !word.among(&["of", "to"]) && asks != "where"))
    };
    (1..tail.len()).find(starts_predicate).unwrap_or(tail.len() - usize::from(strands && last > 0))
}

/// The place after a preposition that has lost its noun. In "the mill is made of" that is the end.
fn stranded_preposition(clause: &[Word]) -> Option<usize> {
    let lost = |&at: &usize| {
        let takes_noun = clause[at].among(PREPOSITIONS)
            && !clause[at].among(&["according", "before", "along", "over", "around"]);
        let pair = |next: &Word| {
            (clause[at].is("as") && next.among(&["of", "to"])) || (clause[at].is("to") && next.is("as"))
        };
        takes_noun
            && clause.get(at + 1).is_none_or(|next| {
                (next.among(PREPOSITIONS) && !pair(next))
                    || next.among(&["when", "if", "because"])
                    || clause[at].ends_phrase()
            })
    };
    (1..clause.len()).rev().find(lost).map(|at| at + 1)
}

/// Where the object of the verb at `verb` belongs. In "Oak gave to the museum" it is after "gave", and in
/// "Oak tried to build" after "build".
fn object_place(clause: &[Word], mut verb: usize) -> usize {
    loop {
        let rest = &clause[verb + 1..];
        let is_verb = |word: &Word, form| word.verb_odds(form) > 30;
        let passes_on = clause[verb].among(&["be", "been", "being", "have"])
            || clause[verb].entry().verb > 0
                && PASSING_STEMS.iter().any(|stem| clause[verb].text.starts_with(stem));
        match rest {
            [to, next, ..] if to.is("to") && is_verb(next, Form::Base) && passes_on => verb += 2,
            [next, ..] if passes_on && (is_verb(next, Form::Participle) || is_verb(next, Form::Gerund)) => {
                verb += 1
            }
            [next, ..] if next.among(PARTICLES) => return verb + 2,
            [next, ..] if next.is_auxiliary() => return verb + 1,
            [next, ..] if !next.among(PREPOSITIONS) && !next.among(CLAUSE_OPENERS) && !next.is_adverb() => {
                let names =
                    NAMING_VERBS.iter().any(|stem| clause[verb].text.starts_with(&stem[..stem.len() - 1]));
                let has_own_subject =
                    next.among(DETERMINERS) || next.among(PRONOUNS) || next.is_capitalised();
                return if names || has_own_subject { clause.len() } else { verb + 1 };
            }
            _ => return verb + 1,
        }
    }
}

/// The starts of verbs whose object is that of the verb after them: "tried to build _".
const PASSING_STEMS: &[&str] = &[
    "want", "tri", "try", "attempt", "hop", "plan", "decid", "agree", "refus", "beg", "start", "continu",
    "fail", "seek", "sought", "intend", "tend", "ha", "need", "cho", "aim", "promis", "expect", "manag",
    "seem", "wish", "forced", "required", "allowed", "designed", "meant", "supposed", "thought", "believed",
    "said", "considered", "stop",
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;
    use crate::words::join;

    #[test]
    fn the_word_order_is_undone() {
        let rule = |text: &str| {
            let Some(parsed) = Question::parse(text) else { return "-".into() };
            let [before, phrase, after] =
                [&parsed.before_gap, &parsed.phrase, &parsed.after_gap].map(|part| join(part));
            format!("{before} [{phrase}] {after}").trim().to_owned()
        };
        let cases = [
            ("When did Oak build it?", "Oak built it [when]"),
            ("In 1990, which prize did Oak win for it?", "in 1990, Oak won [which prize] for it"),
            ("In 1990, to whom did it go?", "in 1990, it went to [whom]"),
            ("Oak won which prize in 1990?", "Oak won [which prize] in 1990"),
            ("Who's the miller?", "the miller is [who]"),
            ("How many boats does Oak own?", "Oak owns [how many boats]"),
            ("Who was elected?", "[who] was elected"),
            ("When was Oak elected?", "Oak was elected [when]"),
            ("Why is the mill famous?", "the mill is famous [why]"),
            ("What is the mill made of?", "the mill is made of [what]"),
            ("What did Oak give to the museum?", "Oak gave [what] to the museum"),
            ("What did Oak try to build?", "Oak tried to build [what]"),
            ("Is it old?", "-"),
            ("Why didn't Oak go?", "-"),
        ];
        check(rule, &cases);
    }
}
