//! BERT's encoder with no packing, fusing or threads, in f64.

use truespan_engine::{Activation, Config, Sequence, Weights};

type Rows = Vec<Vec<f64>>;

pub struct Oracle {
    pub config: Config,
    pub weights: Weights,
}

impl Oracle {
    /// The first token's start and end logits, then the passage's.
    pub fn logits(&self, sequence: &Sequence) -> Vec<[f32; 2]> {
        let Config { architecture, hidden_size: width, intermediate_size: wide, .. } = self.config;
        let mut hidden = self.embed(sequence);
        for layer in 0..self.config.layers {
            let [query, key, value, mix, attention_norm, expand, contract, output_norm] =
                architecture.layer_names(layer);
            let [query, key, value] = [query, key, value].map(|name| self.linear(&name, &hidden, width));
            let attended = self.linear(&mix, &attend(&query, &key, &value, self.config.heads), width);
            hidden = self.norm(&attention_norm, sum(&hidden, &attended));
            let mut expanded = self.linear(&expand, &hidden, wide);
            expanded.iter_mut().flatten().for_each(|x| *x = activate(self.config.activation, *x));
            hidden = self.norm(&output_norm, sum(&hidden, &self.linear(&contract, &expanded, width)));
        }
        let logits = self.linear("qa_outputs", &hidden, 2);
        let wanted = [0].into_iter().chain(sequence.passage.clone());
        wanted.map(|at| [logits[at][0] as f32, logits[at][1] as f32]).collect()
    }

    fn values(&self, name: &str, shape: &[usize]) -> Vec<f64> {
        self.weights.values(name, shape).unwrap().iter().map(|&value| value.into()).collect()
    }

    fn embed(&self, sequence: &Sequence) -> Rows {
        let Config { embedding_size: width, segments, .. } = self.config;
        let look_up = |kind: &str, rows: usize, row_of: &dyn Fn(usize) -> usize| -> Rows {
            let table = self.values(&format!("embeddings.{kind}_embeddings.weight"), &[rows, width]);
            (0..sequence.ids.len()).map(|at| table[row_of(at) * width..][..width].to_vec()).collect()
        };
        let mut rows = sum(
            &look_up("word", self.config.vocab_size, &|at| sequence.ids[at] as usize),
            &look_up("position", self.config.position_rows, &|at| self.config.first_position + at),
        );
        if segments > 0 {
            let segment = |at| usize::from(at >= sequence.second_segment);
            rows = sum(&rows, &look_up("token_type", segments, &segment));
        }
        let rows = self.norm("embeddings.LayerNorm", rows);
        match self.config.hidden_size {
            same if same == width => rows,
            wider => self.linear("embeddings_project", &rows, wider),
        }
    }

    fn linear(&self, name: &str, rows: &Rows, outputs: usize) -> Rows {
        let inputs = rows[0].len();
        let weight = self.values(&format!("{name}.weight"), &[outputs, inputs]);
        let bias = self.values(&format!("{name}.bias"), &[outputs]);
        let apply = |row: &Vec<f64>| weight.chunks(inputs).zip(&bias).map(|(w, b)| dot(w, row) + b).collect();
        rows.iter().map(apply).collect()
    }

    fn norm(&self, name: &str, mut rows: Rows) -> Rows {
        let width = rows[0].len();
        let [scale, shift] = ["weight", "bias"].map(|part| self.values(&format!("{name}.{part}"), &[width]));
        for row in &mut rows {
            let mean = row.iter().sum::<f64>() / width as f64;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64;
            let spread = (variance + f64::from(self.config.layer_norm_eps)).sqrt();
            for (at, x) in row.iter_mut().enumerate() {
                *x = (*x - mean) / spread * scale[at] + shift[at];
            }
        }
        rows
    }
}

fn attend(queries: &Rows, keys: &Rows, values: &Rows, heads: usize) -> Rows {
    let depth = queries[0].len() / heads;
    let head = |query: &[f64], head: usize| {
        let part = head * depth..(head + 1) * depth;
        let score = |key: &Vec<f64>| dot(&query[part.clone()], &key[part.clone()]) / (depth as f64).sqrt();
        let odds: Vec<f64> = keys.iter().map(|key| score(key).exp()).collect();
        let total: f64 = odds.iter().sum();
        part.map(move |at| odds.iter().zip(values).map(|(odds, value)| odds / total * value[at]).sum())
    };
    queries.iter().map(|query| (0..heads).flat_map(|index| head(query, index)).collect()).collect()
}

fn activate(activation: Activation, x: f64) -> f64 {
    use std::f64::consts::{FRAC_2_PI, SQRT_2};
    match activation {
        Activation::Gelu => x / 2.0 * (1.0 + libm::erf(x / SQRT_2)),
        Activation::GeluTanh => x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh()),
        Activation::Relu => x.max(0.0),
        Activation::Silu => x / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn sum(a: &Rows, b: &Rows) -> Rows {
    a.iter().zip(b).map(|(a, b)| a.iter().zip(b).map(|(a, b)| a + b).collect()).collect()
}
