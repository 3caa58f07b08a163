//! Attention from passage to question and back, in the form that the DCN and QANet give it.

use burn::tensor::Tensor;

use super::Texts;
use crate::Matrix;
use crate::net::{Net, Start};
use crate::ops::{Dropout, Pairing, attention};

/// `G = [c; a; c∘a; c∘b]` for each passage word: four times the width of `encoded`.
pub(super) fn attention_flow(net: &mut Net<'_>, texts: &Texts<'_>, encoded: Matrix) -> Matrix {
    let (device, width) = (net.device, encoded.dims()[1]);
    let [c, q] = texts.part(device, encoded);
    let (passages, questions) = (texts.passages(), &texts.questions()[..]);

    // S = w_c·c + w_q·q + w_cq·(c∘q) + bias, which is [c; 1] · [q∘w_cq + w_c; w_q·q + bias].
    let [dropped_c, dropped_q] = [&c, &q].map(|x| net.drop(x.clone()));
    let [w_c, w_cq] = ["flow.passage", "flow.product"]
        .map(|name| net.weight(name, [1, width], Start::Scaled { inputs: width }));
    let count = c.dims()[0];
    let left = Tensor::cat(vec![dropped_c, device.matrix(vec![1.0; count], [count, 1])], 1);
    let right =
        Tensor::cat(vec![dropped_q.clone() * w_cq + w_c, net.linear("flow.question", dropped_q, 1)], 1);

    let attend = |qkv, queries, keys| {
        attention(device, qkv, Pairing { queries, keys, heads: 1, scale: 1.0 }, &mut Dropout::off())
    };
    // S₂ᵀ C, where S₂ is the softmax over the passage. Taken first, it spares a passage × passage matrix.
    let summary = attend([right.clone(), left.clone(), c.clone()], questions, passages);
    // a = S₁ Q and b = S₁ S₂ᵀ C, where S₁ is the softmax over the question.
    let [a, b] =
        [q, summary].map(|values| attend([left.clone(), right.clone(), values], passages, questions));
    Tensor::cat(vec![c.clone(), a.clone(), c.clone() * a, c * b], 1)
}
