//! What a transformer learns: the labelled span, a teacher's scores, and ESC.

use std::ops::Range;

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use truespan_core::random::Random;
use truespan_core::reader::log_sum_exp;
use truespan_core::span::Span;
use truespan_engine::{Forward, Sequence, Window};

use super::esc::Esc;
use super::{Bert, Constraints, EscSettings, Pass};
use crate::ops::Dropout;
use crate::{Loss, Matrix, Objective, Parameters, TrainError};

/// One window with its label. Positions count from the sequence's first token.
#[derive(Clone, Debug)]
pub struct Row {
    /// The tokens.
    pub sequence: Sequence,
    /// The answer's first and last token. `[0, 0]` is no answer.
    pub answer: [usize; 2],
    /// The tokens that an attack added.
    pub added: Range<usize>,
}

impl Row {
    /// Labels the windows of one question. One that lacks any token of the answer has no answer.
    /// There are no rows if the tokenizer drops the whole answer.
    pub fn label(windows: Vec<Window>, answer: Option<Span>, added: Option<Span>) -> Vec<Self> {
        let tokens = |window: &Window, span: Span| {
            let inside = |token: &Span| token.overlap(span) > 0;
            Some([window.spans.iter().position(inside)?, window.spans.iter().rposition(inside)?])
        };
        let reach = |window: &Window| {
            let [first, last] = tokens(window, answer?)?;
            Some(Span::new(window.spans[first].start, window.spans[last].end))
        };
        let whole =
            windows.iter().filter_map(reach).reduce(|a, b| Span::new(a.start.min(b.start), a.end.max(b.end)));
        if answer.is_some() && whole.is_none() {
            return Vec::new();
        }
        let row = |window: Window| {
            let placed = |span| Some(tokens(&window, span)?.map(|at| window.sequence.passage.start + at));
            let answer = answer.filter(|_| reach(&window) == whole).and_then(placed).unwrap_or([0, 0]);
            let added = added.and_then(placed).map_or(0..0, |[first, last]| first..last + 1);
            Self { sequence: window.sequence, answer, added }
        };
        windows.into_iter().map(row).collect()
    }

    /// The sequence as it was before the attack.
    fn without_added(&self) -> Sequence {
        let mut clean = self.sequence.clone();
        clean.ids.drain(self.added.clone());
        clean.passage.end -= self.added.len();
        clean
    }

    /// The positions that can be an answer's end, or no answer.
    fn candidates(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::once(0).chain(self.sequence.passage.clone())
    }
}

/// A recipe's `[distil]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DistilSettings {
    /// The teacher's part of the loss. The labels have the rest.
    pub weight: f64,
    /// Above 1, the teacher's unlikely choices count for more.
    pub temperature: f64,
}

impl Default for DistilSettings {
    fn default() -> Self {
        Self { weight: 0.5, temperature: 2.0 }
    }
}

/// The span loss, with whatever a recipe adds to it.
pub struct SpanObjective<'a> {
    model: &'a Bert,
    dropout: f32,
    teacher: Option<(&'a dyn Forward, DistilSettings)>,
    esc: Option<Esc>,
}

impl<'a> SpanObjective<'a> {
    /// The span loss alone.
    pub fn new(model: &'a Bert, dropout: f32) -> Self {
        Self { model, dropout, teacher: None, esc: None }
    }

    /// Also matches the start, end and null scores that `teacher` gives without the added text.
    pub fn distilling(self, teacher: &'a dyn Forward, settings: DistilSettings) -> Self {
        Self { teacher: Some((teacher, settings)), ..self }
    }

    /// Adds ESC, on `layers`. `text_tokens` marks the words that can be replaced or be neighbours.
    pub fn with_esc(self, settings: EscSettings, layers: Range<usize>, text_tokens: Vec<bool>) -> Self {
        Self { esc: Some(Esc { settings, layers, text_tokens }), ..self }
    }
}

impl Objective for SpanObjective<'_> {
    type Row = Row;

    fn tokens(&self, row: &Row) -> usize {
        row.sequence.ids.len()
    }

    fn loss(&self, weights: &Parameters, rows: &[Row], random: &mut Random) -> Result<Loss, TrainError> {
        let pass = Pass::new(self.model, weights, rows.iter().map(|row| &row.sequence));
        let masks = random.random();
        let perturbed = self
            .esc
            .as_ref()
            .map(|esc| Ok::<_, TrainError>((esc, esc.perturb(&pass, random)?)))
            .transpose()?;
        let words = match &perturbed {
            Some((esc, words)) if esc.settings.constraints == Constraints::Semantic => words.clone(),
            _ => pass.words(),
        };
        let (logits, contexts) = pass.run(words, &mut Dropout::new(self.dropout, masks));

        let taught = self.teacher.map_or(0.0, |(_, settings)| settings.weight as f32);
        let mut loss = vec![("span", 1.0 - taught, span_loss(&pass, logits.clone(), rows))];
        if let Some((teacher, settings)) = self.teacher {
            loss.push(("distil", taught, distil_loss(&pass, logits, rows, teacher, settings.temperature)?));
        }
        if let Some((esc, words)) =
            perturbed.filter(|(esc, _)| esc.settings.constraints != Constraints::Semantic)
        {
            let masks = if esc.settings.shared_dropout { masks } else { random.random() };
            let dropout = Dropout::new(self.dropout, masks);
            // Equation 5.
            loss.push((
                "context",
                esc.settings.lambda as f32,
                esc.context_loss(&pass, words, &contexts, dropout, random),
            ));
        }
        Ok(Loss(loss))
    }
}

/// The mean of the start's and the end's cross-entropy, over all of a sequence's tokens.
pub(super) fn span_loss(pass: &Pass<'_>, logits: Matrix, rows: &[Row]) -> Tensor<1> {
    let target = |row: &Row| {
        let one_hot = |at| (at, row.answer.map(|end| f32::from(end == at)));
        (0..row.sequence.ids.len()).map(one_hot).collect()
    };
    divergence(pass, logits, &rows.iter().map(target).collect::<Vec<_>>())
}

/// `T² KL(teacher ‖ student)` at temperature T (Hinton et al. 2015). Added tokens get no share.
fn distil_loss(
    pass: &Pass<'_>,
    logits: Matrix,
    rows: &[Row],
    teacher: &dyn Forward,
    temperature: f64,
) -> Result<Tensor<1>, TrainError> {
    let clean: Vec<_> = rows.iter().map(Row::without_added).collect();
    let target = |(row, logits): (&Row, Vec<[f32; 2]>)| {
        let softened = |logit: f32| f64::from(logit) / temperature;
        let totals = [0, 1].map(|end| log_sum_exp(logits.iter().map(|pair| softened(pair[end]))));
        let shares =
            logits.iter().map(|pair| [0, 1].map(|end| (softened(pair[end]) - totals[end]).exp() as f32));
        let kept = row.candidates().filter(|at| !row.added.contains(at));
        kept.zip(shares).chain(row.added.clone().map(|at| (at, [0.0; 2]))).collect()
    };
    let targets: Vec<_> = rows.iter().zip(teacher.forward(&clean)?).map(target).collect();
    Ok(divergence(pass, logits / temperature, &targets) * temperature.powi(2))
}

/// The mean KL divergence from `targets`: for each row, the positions that its softmax is over,
/// with their shares of the start and of the end.
fn divergence(pass: &Pass<'_>, logits: Matrix, targets: &[Vec<(usize, [f32; 2])>]) -> Tensor<1> {
    let (device, count) = (&pass.model.device, targets.len());
    let longest = targets.iter().map(Vec::len).max().unwrap_or(0);
    let slots = || {
        targets
            .iter()
            .zip(&pass.rows)
            .flat_map(|(target, rows)| (0..longest).map(move |slot| (target.get(slot), rows.start)))
    };
    let logits = device.rows(logits, slots().map(|(entry, start)| start + entry.map_or(0, |entry| entry.0)));
    let barred = slots().map(|(entry, _)| if entry.is_some() { 0.0 } else { -1e9 }).collect();
    let logits = (logits + device.matrix(barred, [count * longest, 1])).reshape([count, longest, 2]);
    let shares: Vec<f32> = slots().flat_map(|(entry, _)| entry.map_or([0.0; 2], |entry| entry.1)).collect();
    let own: f32 = shares.iter().filter(|&&share| share > 0.0).map(|share| share * share.ln()).sum();
    let shares = device.matrix(shares, [count * longest, 2]).reshape([count, longest, 2]);
    ((log_softmax(logits, 1) * shares).sum() - own) / (-2.0 * count as f32)
}
