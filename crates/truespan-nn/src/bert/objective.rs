//! What a transformer learns: the labelled span, a teacher's scores, and ESC.

use std::ops::Range;

use rand::RngExt;
use truespan_core::random::Random;

use super::distil::Teacher;
use super::esc::Esc;
use super::{Bert, Constraints, DistilSettings, Encoded, EscSettings, HEAD, Original, Pass};
use crate::divergence::{Target, divergence, weighted_divergence};
use crate::net::Net;
use crate::ops::Dropout;
use crate::{Loss, Matrix, Network, NnError, Objective, Parameters, Row};

/// The span loss, with whatever a recipe adds to it.
pub struct SpanObjective<'a> {
    model: &'a Bert,
    dropout: f32,
    teacher: Option<Teacher>,
    esc: Option<Esc>,
}

impl<'a> SpanObjective<'a> {
    /// The span loss alone.
    pub fn new(model: &'a Bert, dropout: f32) -> Self {
        Self { model, dropout, teacher: None, esc: None }
    }

    /// Also matches what the `original` does without the added text. Its head is the usual one.
    pub fn distilling(self, original: Original, settings: DistilSettings) -> Self {
        Self { teacher: Some(Teacher { original, settings }), ..self }
    }

    /// Adds ESC, on `layers`. `text_tokens` marks the words that can be replaced or be neighbours.
    pub fn with_esc(self, settings: EscSettings, layers: Range<usize>, text_tokens: Vec<bool>) -> Self {
        Self { esc: Some(Esc { settings, layers, text_tokens }), ..self }
    }
}

impl Objective for SpanObjective<'_> {
    type Row = Row;
    const IS_NARROW: bool = Bert::IS_NARROW;

    fn tokens(&self, row: &Row) -> usize {
        row.sequence.ids.len()
    }

    fn loss(&self, weights: &Parameters, rows: &[Row], random: &mut Random) -> Result<Loss, NnError> {
        let pass = Pass::new(self.model, weights, rows.iter().map(|row| &row.sequence));
        // One lookup serves both passes, since each costs a gradient of the whole table's size.
        let (masks, clean) = (random.random(), pass.words());
        let perturbed = self
            .esc
            .as_ref()
            .map(|esc| Ok::<_, NnError>((esc, esc.perturb(&pass, clean.clone(), random)?)))
            .transpose()?;
        let words = match &perturbed {
            Some((esc, words)) if esc.settings.constraints == Constraints::Semantic => words.clone(),
            _ => clean,
        };
        let Encoded { hidden, contexts } =
            pass.encode(words, self.model.config.layers, &mut Dropout::new(self.dropout, masks));

        let Loss(mut loss) = match &self.teacher {
            Some(teacher) => distilled_loss(teacher, &pass, hidden, rows)?,
            None => span_loss(&pass, hidden, rows)?,
        };
        if let Some((esc, words)) =
            perturbed.filter(|(esc, _)| esc.settings.constraints != Constraints::Semantic)
        {
            let masks = if esc.settings.shared_dropout { masks } else { random.random() };
            let dropout = Dropout::new(self.dropout, masks);
            // Equation 5.
            loss.push((
                "context".into(),
                esc.settings.lambda as f32,
                esc.context_loss(&pass, words, &contexts, dropout, random),
            ));
        }
        Ok(Loss(loss))
    }
}

/// The decoder's loss, or the mean of the start's and the end's cross-entropy over all of a sequence's tokens.
pub(super) fn span_loss(pass: &Pass<'_>, hidden: Matrix, rows: &[Row]) -> Result<Loss, NnError> {
    let device = &pass.model.device;
    if pass.model.decoder.is_some() {
        return Ok(pass
            .decode(&mut Net::training(device, pass.weights, Dropout::off()), hidden)?
            .loss(device, rows));
    }
    Ok(Loss(vec![("span".into(), 1.0, divergence(device, pass.linear(HEAD, hidden), &labels(pass, rows)))]))
}

/// The teacher's terms, and the cross-entropy for whatever part of each row's loss they leave.
fn distilled_loss(teacher: &Teacher, pass: &Pass<'_>, hidden: Matrix, rows: &[Row]) -> Result<Loss, NnError> {
    let logits = pass.linear(HEAD, hidden.clone());
    let (Loss(mut loss), parts) = teacher.loss(pass, hidden, logits.clone(), rows)?;
    let weight = parts.iter().map(|part| 1.0 - part).sum::<f32>() / rows.len() as f32;
    let relative: Vec<f32> =
        parts.iter().map(|part| if weight > 0.0 { (1.0 - part) / weight } else { 1.0 }).collect();
    let span = weighted_divergence(&pass.model.device, logits, &labels(pass, rows), &relative);
    loss.insert(0, ("span".into(), weight, span));
    Ok(Loss(loss))
}

fn labels(pass: &Pass<'_>, rows: &[Row]) -> Vec<Target> {
    let target = |(row, own): (&Row, &Range<usize>)| {
        let one_hot = |at| (own.start + at, row.answer.map(|end| f32::from(end == at)));
        (0..own.len()).map(one_hot).collect()
    };
    rows.iter().zip(&pass.rows).map(target).collect()
}
