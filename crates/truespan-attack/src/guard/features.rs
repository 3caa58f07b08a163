//! How a span's sentence agrees with the question, as against the passage's other sentences.

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};
use truespan_core::reader::Query;
use truespan_core::sentences::{sentences, touched};
use truespan_core::span::Span;
use truespan_english::lexicon::lexicon;
use truespan_english::numbers::is_number;
use truespan_english::words::is_function_word;

/// What each feature measures. A term is a name, a number or a content word. A term of the question
/// is lost if the sentence lacks it and another sentence has it.
pub const FEATURES: [&str; 8] = [
    "the share of the question's terms that the sentence has",
    "a name or number is lost",
    "a name or number is lost, and the sentence has another that the passage has nowhere else",
    "a name or number of the question has given way to another beside the same word",
    "a content word has given way to another beside the same word",
    "the sentence has the opposite of a question word that it lacks",
    "a term is lost, times the share of the sentence's terms that are the question's",
    "a term is lost, times the share of the question's word pairs that the sentence repeats",
];

/// One value for each of [`FEATURES`], from 0 to 1.
pub type Features = [f32; FEATURES.len()];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Function,
    Content,
    Name,
    Number,
}

struct Token {
    span: Span,
    lower: String,
    stem: String,
    class: Class,
}

impl Token {
    fn is_term(&self) -> bool {
        self.class != Class::Function
    }

    fn is_specific(&self) -> bool {
        matches!(self.class, Class::Name | Class::Number)
    }
}

fn tokens(text: &str, within: Span) -> Vec<Token> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut start = within.start;
    let mut found = Vec::new();
    for piece in within.of(text).split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let lower = word.to_lowercase();
        let class = match word {
            _ if is_number(word) => Class::Number,
            _ if (is_function_word(&lower) && word != "US") || word.len() == 1 => Class::Function,
            _ if word.starts_with(char::is_uppercase) && !(found.is_empty() && lexicon().knows(&lower)) => {
                Class::Name
            }
            _ => Class::Content,
        };
        if !word.is_empty() {
            found.push(Token {
                span: Span::at(start, word),
                stem: stemmer.stem(&lower).into(),
                lower,
                class,
            });
        }
        start += piece.len();
    }
    found
}

/// The features of each of `spans`.
pub fn features(query: Query<'_>, spans: &[Span]) -> Vec<Features> {
    let question = tokens(query.question, Span::at(0, query.question));
    let bounds = sentences(query.passage);
    let sentences: Vec<Vec<Token>> = bounds.iter().map(|&sentence| tokens(query.passage, sentence)).collect();
    let mut sentences_with: HashMap<&str, usize> = HashMap::new();
    for sentence in &sentences {
        for stem in sentence.iter().map(|token| token.stem.as_str()).collect::<HashSet<_>>() {
            *sentences_with.entry(stem).or_default() += 1;
        }
    }
    let of_span = |&span: &Span| {
        // A span that runs over several sentences is judged by the one that looks worst.
        let each = sentences[touched(&bounds, span)]
            .iter()
            .map(|sentence| compare(&question, sentence, span, &sentences_with));
        each.max_by(|a, b| a[1..].iter().sum::<f32>().total_cmp(&b[1..].iter().sum())).unwrap_or_default()
    };
    spans.iter().map(of_span).collect()
}

fn compare(
    question: &[Token],
    sentence: &[Token],
    answer: Span,
    sentences_with: &HashMap<&str, usize>,
) -> Features {
    fn stems(tokens: &[Token]) -> HashSet<&str> {
        tokens.iter().map(|token| token.stem.as_str()).collect()
    }
    let (asked, stated) = (stems(question), stems(sentence));
    let count = |token: &Token| sentences_with.get(token.stem.as_str()).copied().unwrap_or(0);
    let lacks = |token: &Token| token.is_term() && !stated.contains(token.stem.as_str());
    let lost = |token: &Token| lacks(token) && count(token) > 0;
    let is_new = |token: &Token| {
        token.is_term() && !asked.contains(token.stem.as_str()) && token.span.overlap(answer) == 0
    };
    let share = |part: usize, whole: usize| part as f32 / whole.max(1) as f32;

    // For each word, the new terms of the sentence that follow it and precede it.
    let mut beside: HashMap<(&str, bool), Vec<&Token>> = HashMap::new();
    for pair in sentence.windows(2) {
        for (anchor, other, follows) in [(&pair[0], &pair[1], true), (&pair[1], &pair[0], false)] {
            if is_new(other) && count(other) == 1 {
                beside.entry((&anchor.stem, follows)).or_default().push(other);
            }
        }
    }
    let replaced = |specific: bool| {
        question.windows(2).any(|pair| {
            [(&pair[0], &pair[1], true), (&pair[1], &pair[0], false)].into_iter().any(
                |(anchor, term, follows)| {
                    let others = beside.get(&(anchor.stem.as_str(), follows)).into_iter().flatten();
                    let telling =
                        anchor.is_term() || (specific && !["the", "a"].contains(&anchor.lower.as_str()));
                    telling
                        && lacks(term)
                        && term.is_specific() == specific
                        && others.into_iter().any(|other| other.class == term.class)
                },
            )
        })
    };
    let opposed = question.iter().filter(|token| !stated.contains(token.stem.as_str())).any(|token| {
        let opposites = lexicon().opposites(&token.lower);
        sentence
            .iter()
            .any(|other| opposites.contains(&other.lower.as_str()) && !asked.contains(other.stem.as_str()))
    });
    let pairs: HashSet<_> = sentence.windows(2).map(|pair| (&pair[0].stem, &pair[1].stem)).collect();
    let repeated = question.windows(2).filter(|pair| pairs.contains(&(&pair[0].stem, &pair[1].stem))).count();
    let terms = question.iter().filter(|token| token.is_term()).count();
    let echoed =
        sentence.iter().filter(|token| token.is_term() && asked.contains(token.stem.as_str())).count();
    let any_lost = f32::from(question.iter().any(lost));
    let specific_lost = question.iter().any(|token| token.is_specific() && lost(token));
    let stranger = |class: Class| {
        sentence.iter().any(|token| token.class == class && is_new(token) && count(token) == 1)
    };
    [
        share(terms - question.iter().filter(|token| lacks(token)).count(), terms),
        f32::from(specific_lost),
        f32::from(question.iter().any(|token| token.is_specific() && lost(token) && stranger(token.class))),
        f32::from(replaced(true)),
        f32::from(replaced(false)),
        f32::from(opposed),
        any_lost * share(echoed, echoed + sentence.iter().filter(|token| is_new(token)).count()),
        any_lost * share(repeated, question.len().saturating_sub(1)),
    ]
}
