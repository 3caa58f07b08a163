//! The order in which a set's questions are trained on.

use rand::seq::SliceRandom;
use truespan_core::random::stream;
use truespan_data::dataset::{DataSet, Example};

/// An unanswerable question comes at most this many times as often as another.
const MOST_OVERSAMPLING: f64 = 5.0;

/// A set's questions, shuffled afresh each time that all have been used.
pub(crate) struct EpochSampler<'a> {
    /// The answerable questions, and the unanswerable ones.
    strata: [Stratum<'a>; 2],
    unanswerable: f64,
}

struct Stratum<'a> {
    questions: Vec<&'a Example>,
    /// The current epoch, and its order.
    epoch: Option<(usize, Vec<&'a Example>)>,
}

/// Interleaves two streams so that the second has `share` of the positions. Gives the stream of `position`,
/// and its place there: at a share of 0.25, position 7 is `(1, 1)`, the second item of the second stream.
pub(crate) fn interleaved(position: usize, share: f64) -> (usize, usize) {
    let [before, after] = [position, position + 1].map(|count| (count as f64 * share) as usize);
    if after > before { (1, before) } else { (0, position - before) }
}

impl<'a> EpochSampler<'a> {
    /// `set` has at least one question. `unanswerable` is the share that those should have.
    pub fn new(set: &'a DataSet, unanswerable: Option<f64>) -> Self {
        let (without, with): (Vec<_>, Vec<_>) =
            set.examples.iter().partition(|example| example.answers.is_empty());
        let natural = without.len() as f64 / set.examples.len() as f64;
        let most = MOST_OVERSAMPLING * natural / (1.0 + (MOST_OVERSAMPLING - 1.0) * natural);
        Self {
            unanswerable: unanswerable.filter(|_| !with.is_empty()).map_or(natural, |share| share.min(most)),
            strata: [with, without].map(|questions| Stratum { questions, epoch: None }),
        }
    }

    /// The question at `position` in the run. It follows from the seed and the position alone.
    pub fn at(&mut self, position: usize, seed: u64) -> &'a Example {
        let (stratum, position) = interleaved(position, self.unanswerable);
        let Stratum { questions, epoch: shuffled } = &mut self.strata[stratum];
        let (epoch, at) = (position / questions.len(), position % questions.len());
        shuffled.take_if(|(earlier, _)| *earlier != epoch);
        let (_, order) = shuffled.get_or_insert_with(|| {
            let mut order = questions.clone();
            order.shuffle(&mut stream(seed, &["epoch", &epoch.to_string()]));
            (epoch, order)
        });
        order[at]
    }

    pub fn answerable(&self) -> &[&'a Example] {
        &self.strata[0].questions
    }
}
