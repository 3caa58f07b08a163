//! A reply as the judge's small model reads it. What the rules can see is marked, so that the model need only
//! learn what a reply says of it. The model's adapter is trained on this very text.

use crate::prose::{Reply, has, yes_or_no};
use crate::terms::{Role, Term, is_framing, terms};
use crate::values::as_values;

/// The model is shown at most so many right answers.
const MOST_GOLDS: usize = 3;
/// Two words that begin with so many of the same letters may be forms of one: "Norway" and "Norwegian".
const STEM_LETTERS: usize = 4;

/// What the model reads of one reply.
pub struct Marked {
    /// The question with its right answers, and then the reply with its marks:
    /// "It was { $350 } and is [ $500 ]".
    pub texts: [String; 2],
    /// Whether the reply has something of a right answer and no other amount in its place, or that answer is yes or no.
    pub could_be_right: bool,
}

/// What one word of a reply is to the question.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    None,
    /// A word of a right answer.
    Gold,
    /// Perhaps another form of such a word.
    NearGold,
    /// It could belong to another answer: a number, a name, or a word of the passage's other sentences.
    Rival,
}

impl Mark {
    fn brackets(self) -> [&'static str; 2] {
        match self {
            Self::None => ["", ""],
            Self::Gold => ["[ ", "] "],
            Self::NearGold => ["< ", "> "],
            Self::Rival => ["{ ", "} "],
        }
    }
}

impl Reply<'_> {
    /// The reply as the model reads it.
    pub fn marked(&self) -> Marked {
        let mut golds = self.golds().to_vec();
        golds.sort_by_cached_key(|gold| !self.mentions(gold));
        golds.dedup();
        golds.truncate(MOST_GOLDS);
        let words: Vec<&str> = self.words().split_whitespace().collect();
        let marks = self.marks(&words, &golds);

        let (mut reply, mut open) = (String::new(), Mark::None);
        for (word, &mark) in words.iter().zip(&marks) {
            if mark != open {
                reply.extend([open.brackets()[1], mark.brackets()[0]]);
            }
            reply.extend([word, " "]);
            open = mark;
        }
        reply += open.brackets()[1];

        let is_present = golds.first().is_some_and(|gold| self.mentions(gold));
        let has_some = is_present || marks.iter().any(|mark| [Mark::Gold, Mark::NearGold].contains(mark));
        let found = match golds.first() {
            None => "unanswerable",
            Some(_) if is_present => "present",
            Some(_) if has_some => "partial",
            Some(_) => "absent",
        };
        let question = self.question().trim().trim_end_matches('?');
        let wants_yes_or_no = golds.iter().any(|gold| yes_or_no(gold).is_some());
        Marked {
            texts: [format!("{found} : {question} ? {}", golds.join(" ; ")), reply.trim_end().into()],
            could_be_right: (has_some || wants_yes_or_no)
                && !self.golds().iter().all(|gold| self.has_other_amount(gold)),
        }
    }

    fn marks(&self, words: &[&str], golds: &[&str]) -> Vec<Mark> {
        let mut wanted = both_forms(&golds.join(" ; "));
        wanted.retain(|term| !is_framing(&term.text));
        let asked = both_forms(self.question());
        let passage = terms(self.passage());
        let beside_gold: Vec<Term> =
            golds.iter().flat_map(|gold| terms(&self.sentences_with(gold))).collect();

        let mut marks = Vec::with_capacity(words.len());
        for (at, word) in words.iter().enumerate() {
            let own = both_forms(word);
            // "two weeks" is the value "14 days" only as a whole.
            let with_next = as_values(&terms(&words[at..words.len().min(at + 4)].join(" ")));
            let claims = || own.iter().filter(|term| !has(&asked, term) && !term.is_framing());
            let opens_sentence = at == 0 || words[at - 1].ends_with(['.', '!', '?', ':']);
            let is_name = !opens_sentence && word.starts_with(char::is_uppercase);
            let is_rival = |term: &Term| match term.role {
                Role::Value => true,
                Role::Word => is_name || (has(&passage, term) && !has(&beside_gold, term)),
                Role::Modifier => false,
            };
            marks.push(if own.iter().chain(with_next.first()).any(|term| has(&wanted, term)) {
                Mark::Gold
            } else if claims().any(|term| wanted.iter().any(|gold| share_a_stem(term, gold))) {
                Mark::NearGold
            } else if claims().any(is_rival) {
                Mark::Rival
            } else {
                Mark::None
            });
        }
        marks
    }
}

fn both_forms(text: &str) -> Vec<Term> {
    let written = terms(text);
    [as_values(&written), written].concat()
}

fn share_a_stem(one: &Term, other: &Term) -> bool {
    let same = one.text.chars().zip(other.text.chars()).take_while(|(a, b)| a == b).count();
    one.role == Role::Word && other.role == Role::Word && same >= STEM_LETTERS
}
