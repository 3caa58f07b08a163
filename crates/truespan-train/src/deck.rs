//! The order in which a set's questions are dealt.

use rand::seq::SliceRandom;
use truespan_core::random::stream;
use truespan_data::dataset::{DataSet, Example};

/// An unanswerable question comes at most this many times as often as another.
const MOST_OVERSAMPLING: f64 = 5.0;

/// A set's questions, shuffled afresh each time that all have been dealt.
pub(crate) struct Deck<'a> {
    /// The answerable questions, and the unanswerable ones.
    piles: [Pile<'a>; 2],
    unanswerable: f64,
}

struct Pile<'a> {
    cards: Vec<&'a Example>,
    round: Option<(usize, Vec<&'a Example>)>,
}

/// Of two streams that are woven so that the second has `share` of the positions: which one a position
/// belongs to, and its place there.
pub(crate) fn woven(position: usize, share: f64) -> (usize, usize) {
    let [before, after] = [position, position + 1].map(|count| (count as f64 * share) as usize);
    if after > before { (1, before) } else { (0, position - before) }
}

impl<'a> Deck<'a> {
    /// `set` has at least one question. `unanswerable` is the share that those should have.
    pub fn new(set: &'a DataSet, unanswerable: Option<f64>) -> Self {
        let (without, with): (Vec<_>, Vec<_>) =
            set.examples.iter().partition(|example| example.answers.is_empty());
        let natural = without.len() as f64 / set.examples.len() as f64;
        let most = MOST_OVERSAMPLING * natural / (1.0 + (MOST_OVERSAMPLING - 1.0) * natural);
        Self {
            unanswerable: unanswerable.filter(|_| !with.is_empty()).map_or(natural, |share| share.min(most)),
            piles: [with, without].map(|cards| Pile { cards, round: None }),
        }
    }

    pub fn deal(&mut self, position: usize, seed: u64) -> &'a Example {
        let (pile, position) = woven(position, self.unanswerable);
        let Pile { cards, round: dealt } = &mut self.piles[pile];
        let (round, at) = (position / cards.len(), position % cards.len());
        dealt.take_if(|(dealt, _)| *dealt != round);
        let (_, order) = dealt.get_or_insert_with(|| {
            let mut order = cards.clone();
            order.shuffle(&mut stream(seed, &["epoch", &round.to_string()]));
            (round, order)
        });
        order[at]
    }

    pub fn answerable(&self) -> &[&'a Example] {
        &self.piles[0].cards
    }
}
