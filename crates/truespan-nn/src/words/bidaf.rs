//! BiDAF (Seo et al. 2017), as Stanford's CS224n baseline has it. Its stages are numbered as in
//! section 2.2.1 of the dynamic-decoder paper; 1 and 2 are in `embedding`, and 4 is in `flow`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Texts;
use super::flow::attention_flow;
use crate::head::Features;
use crate::net::Net;
use crate::{Matrix, Rule};

/// A recipe's `[bidaf]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BidafSettings {
    /// The size of an LSTM's state in one direction: h below.
    pub width: usize,
}

impl Default for BidafSettings {
    fn default() -> Self {
        Self { width: 100 }
    }
}

impl BidafSettings {
    pub(super) fn rules(&self) -> Vec<Rule> {
        vec![("bidaf.width", (1..=1024).contains(&self.width), "from 1 to 1024")]
    }

    /// `embedded` is `[words, h]`.
    pub(super) fn encode(
        &self,
        net: &mut Net<'_>,
        texts: &Texts<'_>,
        embedded: Matrix,
        for_decoder: bool,
    ) -> Features {
        let passages = texts.passages();
        // 3. One encoder reads both the passage and the question.
        let encoded = self.recur(net, "encoder", embedded, &texts.all); // [words, 2h]
        // 4. Attention flows both ways.
        let g = attention_flow(net, texts, encoded); // [passage words, 8h]
        // 5. The modelling layer.
        let m = self.recur(net, "modelling.0", g.clone(), passages);
        let m = self.recur(net, "modelling.1", m, passages); // [passage words, 2h]
        // 6. The decoder's U is M. The pointer reads G and M for the start, and one LSTM further for the end.
        let parts = if for_decoder {
            [vec![m.clone()], vec![m]]
        } else {
            [vec![g.clone(), m.clone()], vec![g, self.recur(net, "end", m, passages)]]
        };
        Features { parts, sequences: passages.to_vec() }
    }

    fn recur(&self, net: &mut Net<'_>, name: &str, x: Matrix, sequences: &[Range<usize>]) -> Matrix {
        let states = net.bi_lstm(name, x, sequences, self.width);
        net.drop(states)
    }
}
