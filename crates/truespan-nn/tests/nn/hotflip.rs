use truespan_nn::bert::{SpanObjective, flip_candidates};
use truespan_nn::{Answering, Device, Row};

use crate::{Golden, bert};

/// The table's gradient is held to PyTorch's. For a word that occurs once, it is that slot's.
#[test]
fn candidates_are_the_words_most_opposed_to_the_slots_gradient() {
    let (model, trainer) = bert(&Device::cpu());
    let (row, slot, width): (Row, _, _) = (Golden::load().rows().remove(0), 6, model.config.embedding_size);
    let word = row.sequence.ids[slot];
    assert_eq!(row.sequence.ids.iter().filter(|&&id| id == word).count(), 1);
    let (_, gradients) =
        trainer.gradients(&SpanObjective::new(&model, 0.0), vec![row.clone()], 100, 0).unwrap();
    let [gradients, table] = [gradients, trainer.weights(0.0)]
        .map(|all| all.to_values().unwrap()["embeddings.word_embeddings.weight"].clone());
    let rise = |id: u32| -> f32 {
        (0..width).map(|at| gradients[word as usize * width + at] * table[id as usize * width + at]).sum()
    };
    let allowed: Vec<u32> = (100..200).collect();
    let mut expected: Vec<usize> = (0..100).collect();
    expected.sort_by(|&a, &b| rise(allowed[a]).total_cmp(&rise(allowed[b])));
    let found = flip_candidates(&Answering(model, trainer.weights(0.0)), &[(row, vec![slot])], &allowed, 3);
    assert_eq!(found.unwrap(), [&expected[..3]]);
}
