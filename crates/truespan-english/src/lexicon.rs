//! The word tables, which `scripts/make_lexicon.py` makes.

use std::collections::HashMap;
use std::sync::LazyLock;

use flate2::read::GzDecoder;

/// What is known of a lower-case word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// The percentage of its uses as a noun.
    pub noun: u8,
    /// The percentage as a verb.
    pub verb: u8,
    /// The percentage as an adjective.
    pub adjective: u8,
    /// The percentage as an adverb.
    pub adverb: u8,
    /// WordNet's broad kind for the noun, such as 5 for animals.
    pub category: u8,
    /// For a verb's base form, its -s form.
    pub third_person: &'static str,
    /// For a verb's base form, its past.
    pub past: &'static str,
    forms: &'static str,
}

/// An inflected form, by its letter in the table.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Form {
    /// "Take".
    Base = b'b',
    /// "Takes".
    ThirdPerson = b's',
    /// "Took".
    Past = b'd',
    /// "Taken".
    Participle = b'n',
    /// "Taking".
    Gerund = b'g',
    /// "Mills".
    Plural = b'p',
}

impl Entry {
    /// Whether the word can be this form: "builds" can be a third person, and cannot be a past.
    pub fn can_be(&self, form: Form) -> bool {
        self.forms.as_bytes().contains(&(form as u8))
    }
}

/// A kind of replacement for a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SwapKind {
    /// "Defeat" for "victory".
    OppositeNoun,
    /// "Sell" for "buy".
    OppositeVerb,
    /// "Cold" for "hot".
    OppositeAdjective,
    /// "Slowly" for "quickly".
    OppositeAdverb,
    /// Another thing of the same broad kind.
    Kin,
    /// A close relative, such as "brewery" for "distillery".
    Sister,
    /// A word that means the same.
    Synonym,
    /// A name that is used in the same way.
    Name,
}

/// The tables of word classes, replacements and word lists.
pub struct Lexicon {
    words: HashMap<&'static str, Entry>,
    /// By word: each kind of swap, with its words still tab-separated.
    swaps: HashMap<&'static str, Vec<(SwapKind, &'static str)>>,
    pools: HashMap<&'static str, Vec<&'static str>>,
}

/// The built-in tables, which are unpacked on first use.
pub fn lexicon() -> &'static Lexicon {
    static LEXICON: LazyLock<Lexicon> =
        LazyLock::new(|| Lexicon::load().expect("the built-in tables are well formed"));
    &LEXICON
}

/// The lines of a table, each as its first cell and the rest.
pub(crate) fn unpack(packed: &[u8]) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let text = std::io::read_to_string(GzDecoder::new(packed)).expect("the built-in tables are well formed");
    text.leak().lines().filter_map(|line| line.split_once('\t'))
}

impl Lexicon {
    fn load() -> Option<Self> {
        let mut lexicon = Self { words: HashMap::new(), swaps: HashMap::new(), pools: HashMap::new() };
        for (word, rest) in unpack(include_bytes!("../tables/words.tsv.gz")) {
            let mut cells = rest.split('\t');
            let forms = cells.next()?;
            let [noun, verb, adjective, adverb, category] =
                [(); 5].map(|()| cells.next().and_then(|cell| cell.parse().ok()).unwrap_or(0));
            let (third_person, past) = (cells.next()?, cells.next()?);
            lexicon
                .words
                .insert(word, Entry { noun, verb, adjective, adverb, category, third_person, past, forms });
        }
        for (word, rest) in unpack(include_bytes!("../tables/swaps.tsv.gz")) {
            let (kind, others) = rest.split_once('\t')?;
            let kind = match kind {
                "n" => SwapKind::OppositeNoun,
                "v" => SwapKind::OppositeVerb,
                "a" => SwapKind::OppositeAdjective,
                "r" => SwapKind::OppositeAdverb,
                "kin" => SwapKind::Kin,
                _ => SwapKind::Name,
            };
            lexicon.swaps.entry(word).or_default().push((kind, others));
        }
        let (sisters, synonyms) =
            (include_bytes!("../tables/sisters.tsv.gz"), include_bytes!("../tables/synonyms.tsv.gz"));
        for (kind, table) in [(SwapKind::Sister, &sisters[..]), (SwapKind::Synonym, synonyms)] {
            for (word, others) in unpack(table) {
                lexicon.swaps.entry(word).or_default().push((kind, others));
            }
        }
        for (kind, words) in unpack(include_bytes!("../tables/pools.tsv.gz")) {
            lexicon.pools.insert(kind, words.split('\t').collect());
        }
        Some(lexicon)
    }

    /// Whether the tables have this lower-case word.
    pub fn knows(&self, word: &str) -> bool {
        self.words.contains_key(word)
    }

    /// An unknown word has no class at all.
    pub fn entry(&self, word: &str) -> Entry {
        self.words.get(word).copied().unwrap_or_default()
    }

    /// A lower-case word's replacements of one kind, such as "sell" as the opposite verb of "buy".
    pub fn swaps(&self, word: &str, kind: SwapKind) -> Vec<&'static str> {
        let found = self.swaps.get(word).and_then(|kinds| kinds.iter().find(|(listed, _)| *listed == kind));
        found.map_or_else(Vec::new, |(_, others)| others.split('\t').collect())
    }

    /// A word's opposites in every class.
    pub fn opposites(&self, word: &str) -> Vec<&'static str> {
        let kinds = [
            SwapKind::OppositeNoun,
            SwapKind::OppositeVerb,
            SwapKind::OppositeAdjective,
            SwapKind::OppositeAdverb,
        ];
        kinds.into_iter().flat_map(|kind| self.swaps(word, kind)).chain(contrasts(word)).collect()
    }

    /// Whether a sorted pool has this word.
    pub fn lists(&self, pool: &str, word: &str) -> bool {
        self.pool(pool).binary_search(&word).is_ok()
    }

    /// The word list of this name, such as `first name` or `place`. An unknown name has no words.
    pub fn pool(&self, kind: &str) -> &[&'static str] {
        self.pools.get(kind).map_or(&[], Vec::as_slice)
    }
}

/// Sets of words that exclude one another, where WordNet has no antonym or an odd one.
const CONTRASTS: &[&[&str]] = &[
    &["first", "last"],
    &["most", "least"],
    &["more", "less"],
    &["best", "worst"],
    &["better", "worse"],
    &["before", "after"],
    &["above", "below"],
    &["inside", "outside"],
    &["earliest", "latest"],
    &["oldest", "newest"],
    &["biggest", "smallest"],
    &["largest", "smallest"],
    &["main", "minor"],
    &["primary", "secondary"],
    &["majority", "minority"],
    &["modern", "ancient"],
    &["current", "former"],
    &["original", "final"],
    &["originally", "eventually"],
    &["usually", "rarely"],
    &["north", "south", "east", "west"],
    &["northern", "southern", "eastern", "western"],
    &["spring", "summer", "autumn", "winter"],
    &["morning", "afternoon", "night"],
    &["father", "mother", "uncle", "aunt"],
    &["son", "daughter", "nephew", "niece"],
    &["red", "green", "blue", "yellow", "black", "white"],
    &["daily", "weekly", "monthly", "yearly"],
];

/// The words that contrast with `word`: "south", "east" and "west" for "north".
pub fn contrasts(word: &str) -> Vec<&'static str> {
    let sets = CONTRASTS.iter().filter(|set| set.contains(&word));
    sets.flat_map(|set| set.iter().copied()).filter(|&other| other != word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;

    #[test]
    fn a_word_contrasts_with_the_rest_of_its_set() {
        let rule = |text: &str| contrasts(text).join(" ");
        let cases = [("north", "south east west"), ("smallest", "biggest largest")];
        check(rule, &cases);
    }

    #[test]
    fn a_verb_has_its_opposite() {
        let rule = |text: &str| lexicon().swaps(text, SwapKind::OppositeVerb).join(" ");
        let cases = [("buy", "sell"), ("won", "lost")];
        check(rule, &cases);
    }
}
