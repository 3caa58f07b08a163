//! Words with their punctuation, and the closed classes of English.

use crate::lexicon::{Entry, Form, lexicon};
use crate::verbs::Verb;

/// The words that ask.
pub(crate) const QUESTION_WORDS: &[&str] =
    &["what", "which", "who", "whom", "whose", "when", "where", "why", "how"];
pub(crate) const BE: &[&str] = &["is", "are", "was", "were"];
pub(crate) const DO: &[&str] = &["do", "does", "did"];
pub(crate) const HAVE: &[&str] = &["has", "have", "had"];
pub(crate) const MODALS: &[&str] =
    &["can", "could", "will", "would", "shall", "should", "may", "might", "must", "cannot"];
/// The words that open a noun phrase.
pub const DETERMINERS: &[&str] = &[
    "the", "a", "an", "this", "these", "those", "his", "her", "its", "their", "my", "your", "our", "some",
    "any", "each", "every", "another", "no", "all", "both", "many", "several", "such",
];
/// Personal pronouns, and the "there" of "there is".
pub const PRONOUNS: &[&str] =
    &["i", "you", "he", "she", "it", "we", "they", "there", "him", "them", "me", "us"];
/// The common prepositions.
pub const PREPOSITIONS: &[&str] = &[
    "of", "in", "on", "at", "to", "for", "from", "by", "with", "as", "into", "onto", "about", "after",
    "before", "during", "between", "through", "under", "over", "against", "among", "within", "without",
    "upon", "since", "until", "toward", "towards", "around", "near", "across", "along", "behind", "besides",
    "beyond", "despite", "per", "than", "via", "above", "below", "throughout", "like", "according",
];
pub(crate) const CLAUSE_OPENERS: &[&str] = &[
    "that", "which", "who", "whom", "whose", "when", "where", "because", "if", "while", "although", "though",
    "so",
];
const OTHER_FUNCTION_WORDS: &[&str] =
    &["and", "or", "but", "not", "be", "been", "being", "also", "much", "other", "one"];

/// Words that only frame a question: "what type of boat" and "what kind of boat" ask the same.
pub const FRAMING: &[&str] = &[
    "name", "names", "term", "terms", "word", "type", "types", "kind", "kinds", "sort", "form", "example",
    "examples", "part", "thing", "things", "way", "ways", "reason", "result", "number", "amount",
    "percentage", "percent", "year", "years", "time", "date", "day", "place", "people", "person", "order",
    "addition", "use", "purpose", "role", "title", "area", "group", "total", "called", "known", "used",
    "named", "considered", "located", "given", "made", "said", "general", "specific", "particular",
    "certain", "different", "actual", "actually", "approximately", "come", "came", "go", "went", "take",
    "took", "give", "gave", "make", "makes", "get", "got", "find", "found", "keep", "stand", "mean",
    "happen", "happened", "factor", "event", "point", "due", "able", "stands", "means", "takes", "gives",
    "comes", "goes", "finds", "keeps", "gets", "happens",
];

/// Whether a lower-case word is in a closed class, as "the" and "did" are and "mill" is not.
pub fn is_function_word(lower: &str) -> bool {
    let classes = [
        QUESTION_WORDS, BE, DO, HAVE, MODALS, DETERMINERS, PRONOUNS, PREPOSITIONS, CLAUSE_OPENERS,
        OTHER_FUNCTION_WORDS,
    ];
    classes.iter().any(|class| class.contains(&lower))
}

/// A run of text between spaces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Opening quotes and brackets.
    pub before: String,
    /// The word itself.
    pub text: String,
    /// A possessive ending, and closing punctuation.
    pub after: String,
}

/// Splits text at spaces, and each run into its parts: `(Oak's,` is `(`, `Oak` and `'s,`.
pub fn words(text: &str) -> Vec<Word> {
    let word = |run: &str| {
        let rest = run.trim_start_matches(|c: char| !c.is_alphanumeric());
        let core = rest.trim_end_matches(|c: char| !c.is_alphanumeric());
        let core = ["'s", "’s"].iter().find_map(|ending| core.strip_suffix(ending)).unwrap_or(core);
        Word {
            before: run[..run.len() - rest.len()].into(),
            text: core.into(),
            after: rest[core.len()..].into(),
        }
    };
    text.split_whitespace().map(word).collect()
}

/// Joins words with spaces, with "a" or "an" as the next word needs: "a old mill" becomes "an old mill".
pub fn join(words: &[Word]) -> String {
    let text = |at: usize| {
        let word = &words[at];
        let article = words.get(at + 1).filter(|_| word.among(&["a", "an"])).and_then(article_for);
        format!("{}{}{}", word.before, article.unwrap_or(&word.text), word.after)
    };
    (0..words.len()).map(text).collect::<Vec<_>>().join(" ")
}

/// `None` where the spelling does not give the sound: an acronym, a number, or an opening h.
fn article_for(word: &Word) -> Option<&'static str> {
    let lower = word.text.to_lowercase();
    let starts = |starts: &[&str]| starts.iter().any(|start| lower.starts_with(start));
    let vowel = starts(&["a", "e", "i", "o", "u"])
        && (!starts(&["uni", "us", "ut", "eu", "one"]) || starts(&["unid", "unim", "unin", "utt"]));
    let spelled =
        word.text.chars().take(2).all(char::is_alphabetic) && word.text.chars().nth(1)?.is_lowercase();
    (spelled && !starts(&["h"])).then_some(if vowel { "an" } else { "a" })
}

/// A lower-case word without the endings of plurals and tenses, to tell whether two are forms of one. "Built"
/// and "builds" both give "build", and "cities" and "city" both give "cit".
pub fn stem(word: &str) -> String {
    let lower = word.to_lowercase();
    let base = Verb::of(&lower).map_or(&*lower, |verb| verb.base);
    let base = base.strip_suffix("ies").or_else(|| base.strip_suffix('s')).unwrap_or(base);
    base.trim_end_matches(['e', 'y']).into()
}

/// With a capital first letter: "old mill" becomes "Old mill".
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

impl Word {
    /// Whether it is this word, in any letter case.
    pub fn is(&self, lower: &str) -> bool {
        self.text.eq_ignore_ascii_case(lower)
    }

    /// Whether it is in a closed class. "US" and "May" are not.
    pub fn among(&self, class: &[&str]) -> bool {
        class.contains(&self.text.as_str())
    }

    /// Whether it is a modal, or a form of "be", "do" or "have" that has a tense.
    pub fn is_auxiliary(&self) -> bool {
        [BE, DO, HAVE, MODALS].iter().any(|class| self.among(class))
    }

    /// Whether it starts with a capital.
    pub fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    /// Whether it starts with a lower-case letter. A number does not.
    pub fn is_lower(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }

    /// Whether it ends as "Oak's" or "weavers'" does.
    pub fn is_possessive(&self) -> bool {
        self.after.starts_with("'s")
            || self.after.starts_with("’s")
            || (self.text.ends_with('s') && self.after == "'")
    }

    /// Whether a comma, a semicolon or a colon follows it.
    pub fn ends_phrase(&self) -> bool {
        self.after.contains([',', ';', ':'])
    }

    /// Whether it is a lower-case word that is mostly a noun.
    pub fn is_noun(&self) -> bool {
        self.entry().noun >= 60
    }

    /// Its open classes. A name or a function word has none.
    pub fn entry(&self) -> Entry {
        if is_function_word(&self.text) { Entry::default() } else { lexicon().entry(&self.text) }
    }

    /// Whether it is mostly an adverb, as "quickly" and "not" are.
    pub fn is_adverb(&self) -> bool {
        self.entry().adverb > 50 || self.among(&["not", "also", "first"])
    }

    /// How likely it is, from 0 to 100, to be a verb in this form.
    pub fn verb_odds(&self, form: Form) -> i32 {
        match (form, self.text.as_str()) {
            (Form::Base, "be" | "have" | "do")
            | (Form::Participle, "been" | "had")
            | (Form::Gerund, "being") => 100,
            (Form::Base, "like") => 30,
            (Form::Past | Form::Participle, text)
                if self.is_lower() && text.ends_with("ed") && !lexicon().knows(text) =>
            {
                80
            }
            _ if self.entry().can_be(form) => self.entry().verb.into(),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;

    #[test]
    fn a_word_is_parted_from_its_punctuation() {
        let rule = |text: &str| {
            let Word { before, text, after } = &words(text)[0];
            format!("{before}|{text}|{after}")
        };
        let cases = [("(Oak's,", "(|Oak|'s,"), ("$4,000.", "$|4,000|."), ("mill", "|mill|")];
        check(rule, &cases);
    }

    #[test]
    fn an_article_suits_the_next_word() {
        let rule = |text: &str| join(&words(text));
        let cases = [
            ("a old mill", "an old mill"),
            ("an mill", "a mill"),
            ("an university", "a university"),
            ("an hour", "an hour"),
            ("an MP", "an MP"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn forms_of_one_word_share_a_stem() {
        let rule = |text: &str| stem(text);
        let cases = [("Built", "build"), ("builds", "build"), ("cities", "cit"), ("city", "cit")];
        check(rule, &cases);
    }
}
