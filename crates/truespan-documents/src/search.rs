//! One question's search: passages by their words and by their meaning, and then the reranker's order.

use std::sync::Arc;

use truespan_core::Result;

use crate::excerpt::{Excerpt, Match};
use crate::index::{Hit, Index};
use crate::language::is_foreign;
use crate::meaning::Meaning;
use crate::memo::Memo;
use crate::near_copies::Families;
use crate::passage::Passage;
use crate::siblings::Siblings;

/// How many passages each way of searching offers, at least.
const BY_WORDS: usize = 12;
const BY_MEANING: usize = 8;
/// A search looks past at most so many near copies.
const MOST_COPIES: usize = 2000;
/// What a point of BM25 and a cosine of 1 add to the reranker's logit. `benchmarks/fit_search.py` chooses these and the next.
const WORDS_WEIGHT: f32 = 0.14;
const MEANING_WEIGHT: f32 = 56.0;
/// A passage that is so far behind the best by its words and its vector is reranked only to fill the places that are wanted.
const RERANKED_LEAD: f32 = 2.0;
/// The logits that a span gains for a point of that score, and of BM25 in a search by words.
const RERANKED_HEAD_START: f32 = 1.3;
const WORDS_HEAD_START: f32 = 0.75;
/// Each passage that a search finds is one more chance of a wrong answer, so its spans need a margin above zero: this
/// much, less a part of the reranker's logit. Both were chosen on the folders that the built-in reader's training holds out.
const LEAST_MARGIN: f32 = 2.25;
const MARGIN_BY_RELEVANCE: f32 = 0.15;

/// What a question is searched with.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub index: &'a Index,
    pub meaning: Option<&'a Meaning>,
    pub memo: &'a Memo,
    /// Whether the models are used whatever the language.
    pub insists: bool,
    /// How many passages are wanted.
    pub count: usize,
}

/// What a search found, and what another passage would need to be among it.
pub(crate) struct Ranking {
    /// Each with its file's key, best first.
    pub best: Vec<(String, Excerpt)>,
    is_reranked: bool,
    /// The question's vector, if every passage has one.
    vector: Option<Vec<f32>>,
    /// The scores from which each way of searching offers a passage.
    least_words: f32,
    least_meaning: f32,
    /// The score by words and vector from which a passage is reranked.
    least_prior: f32,
}

impl Search<'_> {
    pub fn run(&self, question: &str) -> Result<Ranking> {
        let wanted = self.count.max(BY_WORDS);
        let mut hits = varied(question, wanted, |count| self.index.search(question, count))?;
        let least_words = hits.get(wanted - 1).map_or(0.0, |hit| hit.words);
        let is_english =
            !is_foreign(question) && hits.first().is_none_or(|hit| !is_foreign(&hit.passage.text));
        let meaning = self.meaning.filter(|_| self.insists || is_english);
        let mut ranking = Ranking {
            best: Vec::new(),
            is_reranked: meaning.is_some(),
            vector: None,
            least_words,
            least_meaning: f32::MIN,
            least_prior: f32::MIN,
        };
        if self.index.len() <= self.count {
            self.add(&mut hits, question, self.index.hashes())?;
        }
        if let Some(meaning) = meaning.filter(|meaning| meaning.missing(self.index).is_empty()) {
            let vector = meaning.of_question(question, self.memo)?;
            let wanted = self.count.max(BY_MEANING);
            let vectors = meaning.vectors();
            let all: Vec<_> = self
                .index
                .hashes()
                .filter_map(|hash| Some((vectors.similarity(hash, &vector)?, hash)))
                .collect();
            let nearest = |count: usize| {
                let (mut best, order) =
                    (all.clone(), |a: &(f32, u64), b: &(f32, u64)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
                if count < best.len() {
                    best.select_nth_unstable_by(count, order);
                    best.truncate(count);
                }
                best.sort_unstable_by(order);
                best.iter().map(|&(_, hash)| self.index.passage(hash)).collect()
            };
            let nearest: Vec<u64> = varied(question, wanted, nearest)?.iter().map(|hit| hit.hash).collect();
            let last = nearest.get(wanted - 1).and_then(|&hash| vectors.similarity(hash, &vector));
            ranking.least_meaning = last.unwrap_or(f32::MIN);
            self.add(&mut hits, question, nearest.into_iter())?;
            ranking.vector = Some(vector);
        }
        if is_english {
            let siblings = Siblings::new(question, hits.iter().map(|hit| &hit.passage));
            hits.retain(|hit| !siblings.rule_out(&hit.passage));
        }
        let cosine = |hash: u64| meaning?.vectors().similarity(hash, ranking.vector.as_ref()?);
        let mut hits: Vec<(Option<f32>, Hit)> = hits.into_iter().map(|hit| (cosine(hit.hash), hit)).collect();
        if ranking.vector.is_some() {
            ranking.least_prior = self.least_prior(question, &mut hits);
            hits.retain(|(cosine, hit)| prior(hit.words, *cosine) >= ranking.least_prior);
        }
        let texts: Vec<&str> = hits.iter().map(|(_, hit)| &*hit.passage.text).collect();
        let logits = meaning.map(|meaning| meaning.relevance(question, &texts, self.memo)).transpose()?;
        for (at, (cosine, Hit { key, passage, words, .. })) in hits.into_iter().enumerate() {
            let matched = matched(words, cosine, logits.as_ref().map(|logits| logits[at]));
            ranking.best.push((key, Excerpt { source: None, passage: Arc::new(passage), matched }));
        }
        ranking.best.sort_by(|a, b| b.1.matched.score.total_cmp(&a.1.matched.score));
        let mut families = Families::new(question);
        let (mut best, copies): (Vec<_>, Vec<_>) =
            ranking.best.into_iter().partition(|own| families.admits(&own.1.passage));
        best.extend(copies);
        best.truncate(self.count);
        best.sort_by(|a, b| b.1.matched.score.total_cmp(&a.1.matched.score));
        ranking.best = best;
        Ok(ranking)
    }

    /// Sorts `hits` by their prior, and gives the least one that is worth the reranker's time.
    fn least_prior(&self, question: &str, hits: &mut [(Option<f32>, Hit)]) -> f32 {
        let of = |(cosine, hit): &(Option<f32>, Hit)| prior(hit.words, *cosine);
        hits.sort_by(|a, b| of(b).total_cmp(&of(a)));
        let mut families = Families::new(question);
        let last_wanted = hits.iter().filter(|(_, hit)| families.admits(&hit.passage)).nth(self.count - 1);
        last_wanted.map_or(f32::MIN, |last| of(last).min(of(&hits[0]) - RERANKED_LEAD))
    }

    fn add(&self, hits: &mut Vec<Hit>, question: &str, hashes: impl Iterator<Item = u64>) -> Result<()> {
        for hash in hashes {
            if hits.iter().all(|hit| hit.hash != hash) {
                let hit = self.index.passage(hash)?;
                hits.push(Hit { words: self.index.score(question, &hit.name, &hit.passage.text)?, ..hit });
            }
        }
        Ok(())
    }

    /// `text` as a passage of its own, if the search would offer it. The index is not changed.
    pub fn planted(&self, question: &str, text: &str, ranking: &Ranking) -> Result<Option<Excerpt>> {
        let (words, meaning) =
            (self.index.score(question, "", text)?, self.meaning.filter(|_| ranking.is_reranked));
        let mut cosine = None;
        if let Some((meaning, vector)) = meaning.zip(ranking.vector.as_ref()) {
            cosine = Some(meaning.of_passage(text, self.memo)?.iter().zip(vector).map(|(a, b)| a * b).sum());
        }
        let is_offered = words > ranking.least_words
            || cosine.is_some_and(|cosine| cosine > ranking.least_meaning)
            || self.index.len() < self.count;
        if !is_offered || prior(words, cosine) < ranking.least_prior {
            return Ok(None);
        }
        let logit = meaning.map(|meaning| meaning.relevance(question, &[text], self.memo)).transpose()?;
        let matched = matched(words, cosine, logit.map(|logits| logits[0]));
        Ok(Some(Excerpt { matched, ..Excerpt::unmatched(None, Passage::plain(text.into())) }))
    }
}

/// The first `wanted` of what `best` gives, in its order. Near copies fill only the places that nothing else takes.
fn varied(question: &str, wanted: usize, best: impl Fn(usize) -> Result<Vec<Hit>>) -> Result<Vec<Hit>> {
    let mut count = wanted;
    loop {
        let (mut hits, mut families) = (best(count)?, Families::new(question));
        let is_first: Vec<bool> = hits.iter().map(|hit| families.admits(&hit.passage)).collect();
        let firsts = is_first.iter().filter(|&&own| own).count();
        if firsts >= wanted || hits.len() < count || count >= wanted + MOST_COPIES {
            let (mut room, mut is_first) = (wanted.saturating_sub(firsts), is_first.into_iter());
            hits.retain(|_| {
                is_first.next() == Some(true) || room.checked_sub(1).map(|left| room = left).is_some()
            });
            hits.truncate(wanted);
            return Ok(hits);
        }
        count = (4 * count).min(wanted + MOST_COPIES);
    }
}

/// What a passage scores before the reranker has read it.
fn prior(words: f32, meaning: Option<f32>) -> f32 {
    WORDS_WEIGHT * words + MEANING_WEIGHT * meaning.unwrap_or(0.0)
}

fn matched(words: f32, meaning: Option<f32>, relevance: Option<f32>) -> Match {
    let (score, weight) = match relevance {
        Some(logit) => (logit + prior(words, meaning), RERANKED_HEAD_START),
        None => (words, WORDS_HEAD_START),
    };
    let least_margin = LEAST_MARGIN - MARGIN_BY_RELEVANCE * relevance.unwrap_or(0.0);
    Match { score, words, meaning, relevance, head_start: weight * score, least_margin }
}
