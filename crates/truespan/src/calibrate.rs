//! Fits a model's confidence and threshold on labelled questions, and saves them with the model.

mod folder;
mod plots;

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;
use truespan_core::calibration::{
    Evidence, Goal, Judged, LEAST_ANSWERED, Observation, Quality, cross_validate, fit,
};
use truespan_core::dataset::{Dataset, Example};
use truespan_core::decision::Decision;
use truespan_core::reader::{Reader, Reading};

use self::folder::Folder;
use crate::audit::journal::Journal;
use crate::error::OrError;
use crate::model::Served;
use crate::model::settings::{Fitted, Settings};
use crate::status::counted;
use crate::{Abstain, Error, ErrorKind, Model, Result};

const LEAST_QUESTIONS: usize = 50;
/// The least number of right spans, and of wrong ones, that a curve can be fitted to.
const LEAST_OF_EACH: usize = 5;
/// With fewer, a precision near 90% is uncertain by over three points.
const FEW_QUESTIONS: usize = 500;
const LEAST_ARTICLES: usize = 5;

pub(crate) struct Request<'a> {
    pub set: &'a Dataset,
    pub out: &'a Path,
    pub target_precision: Option<f64>,
    /// A span with at least this F1, from 0 to 1, is right.
    pub min_f1: f64,
}

/// What `calibrate` prints, and writes as `calibration/summary.json`.
#[derive(Serialize)]
pub(crate) struct Summary {
    schema_version: u32,
    pub questions: usize,
    pub articles: usize,
    pub target_precision: Option<f64>,
    pub threshold: Option<f64>,
    /// With the model's own softmax and null score.
    pub before: Quality,
    /// Each question under a calibration that its article had no part in.
    pub held_out: Quality,
    pub warnings: Vec<String>,
}

impl Request<'_> {
    /// Whatever can be refused before a model is loaded.
    pub fn check(&self) -> Result<()> {
        self.set.require_labels().and(self.set.require_questions()).or_error()?;
        match self.set.examples.len() {
            few @ ..LEAST_QUESTIONS => Err(self.too_small(format!(
                "it has {}; give at least {LEAST_QUESTIONS}, and {FEW_QUESTIONS} or more for a threshold to rely on",
                counted(few, "question")
            ))),
            _ => Ok(()),
        }
    }

    pub fn run(&self, model: &Model) -> Result<Summary> {
        let Some((_, source)) = model.local() else {
            return Err(Error::usage("an endpoint cannot be calibrated; give its model's Hub id or folder"));
        };
        let mut warnings = crate::data::doubts(self.set);
        let goal = self.goal(model, &mut warnings)?;
        let folder = Folder::open(self.out, source)?;
        let (rows, articles) =
            self.observe(model, &Journal::open(model, Some(folder.answers()))?, &mut warnings)?;

        let curve = fit(&rows, goal);
        let held_out = cross_validate(&rows, goal);
        let before: Vec<Judged> = rows.iter().map(|row| row.before).collect();
        plots::write(&folder, &before, &held_out, self.target_precision)?;
        let fitted = Quality::of(&rows.iter().map(|row| row.judged(&curve)).collect::<Vec<_>>());
        let summary = Summary {
            schema_version: 1,
            questions: rows.len(),
            articles,
            target_precision: self.target_precision,
            threshold: curve.threshold,
            before: Quality::of(&before),
            held_out: Quality::of(&held_out),
            warnings,
        };
        let summary = self.review(summary, &fitted)?;

        let abstains = curve.threshold.is_some() || model.abstention.decision.may_abstain;
        let record = Fitted {
            curve,
            guard: model.options.guard,
            min_f1: self.min_f1,
            target_precision: self.target_precision,
            questions: rows.len(),
            data_sha256: self.set.sha256.clone(),
        };
        folder.file("summary.json")?.write_json(&summary)?;
        folder
            .finish(&Settings::new(if abstains { Abstain::Allow } else { Abstain::Never }, Some(record)))?;
        Ok(summary)
    }

    fn goal(&self, model: &Model, warnings: &mut Vec<String>) -> Result<Goal> {
        let never = model.options.abstain == Abstain::Never;
        let all_answerable = self.set.examples.iter().all(|example| !example.answers.is_empty());
        let blind = "no question is unanswerable, so the confidence is not fitted for those that are";
        Ok(match self.target_precision {
            Some(_) if never => {
                return Err(Error::usage(
                    "--target-precision works by abstaining; leave out --abstain never",
                ));
            }
            None if never => Goal::ConfidenceOnly,
            None if all_answerable && model.abstention.decision.threshold().is_some() => {
                return Err(Error::usage(
                    "the model has a threshold, and with no unanswerable question it would be lost; add some, or give --target-precision",
                ));
            }
            // The best F1 would be never to abstain.
            None if all_answerable => {
                warnings.push(format!(
                    "{blind}, and the model abstains as it did; add some, or give --target-precision"
                ));
                Goal::ConfidenceOnly
            }
            None => Goal::BestF1,
            Some(target) => {
                warnings.extend(all_answerable.then(|| format!("{blind}; add some if users will ask them")));
                Goal::Precision(target)
            }
        })
    }

    /// The questions that have a span, and the number of their articles.
    fn observe(
        &self,
        model: &Model,
        journal: &Journal<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<Observation>, usize)> {
        let examples = &self.set.examples;
        journal.fill(examples.iter().map(Example::query))?;
        let titled = examples.iter().map(|row| &row.title).collect::<std::collections::HashSet<_>>().len();
        let originals: HashMap<&str, &Example> = examples.iter().map(|row| (&*row.id, row)).collect();
        let (mut rows, mut articles) = (Vec::new(), HashMap::new());
        for example in examples {
            let original =
                example.variant.as_ref().and_then(|variant| originals.get(&*variant.of)).unwrap_or(&example);
            let article = if titled >= LEAST_ARTICLES { &original.title } else { &original.passage };
            let next = articles.len();
            let article = *articles.entry(article).or_insert(next);
            let reading = Served(model, journal).read(&[example.query()], 2).swap_remove(0).or_error()?;
            let before = self.judge(model, example, &reading);
            rows.extend(Evidence::of(&reading).map(|evidence| Observation { evidence, before, article }));
        }
        if let blank @ 1.. = examples.len() - rows.len() {
            warnings.push(format!("left out {} with a blank passage", counted(blank, "question")));
        }
        if articles.len() < LEAST_ARTICLES {
            // Held-out figures on other questions of the same passages are better than none.
            warnings.push(format!(
                "with only {}, the held-out figures flatter",
                counted(articles.len(), "passage")
            ));
            rows.iter_mut().enumerate().for_each(|(number, row)| row.article = number);
        }
        let right = rows.iter().filter(|row| row.before.right).count();
        if right.min(rows.len() - right) < LEAST_OF_EACH {
            return Err(self.too_small(format!(
                "the model gets {right} of its {} questions right; give at least {LEAST_OF_EACH} that it gets right and {LEAST_OF_EACH} that it gets wrong",
                rows.len()
            )));
        }
        Ok((rows, articles.len()))
    }

    fn judge(&self, model: &Model, example: &Example, reading: &Reading) -> Judged {
        let plain = Decision { calibration: None, ..model.abstention.decision };
        let best = plain.ranking(reading, 2).into_iter().find(|choice| choice.candidate.is_some());
        let text = reading.best(false).unwrap_or_default().of(&example.passage);
        let unanswerable = example.answers.is_empty();
        let golds = example.answers.iter().map(|gold| gold.text.as_str());
        let f1 = if unanswerable { 0.0 } else { self.set.rules.compare(text, golds).f1 };
        Judged {
            confidence: best.map_or(0.0, |best| best.probability),
            right: f1 >= self.min_f1,
            f1,
            answered: plain.best(reading).is_some(),
            unanswerable,
        }
    }

    /// Fails if the target is out of reach, and warns of what a user could mistake.
    fn review(&self, mut summary: Summary, fitted: &Quality) -> Result<Summary> {
        if let Some(target) = self.target_precision {
            let reached = fitted.precision.unwrap_or(0.0);
            if reached < target {
                return Err(Error::new(
                    ErrorKind::Data,
                    format!(
                        "a precision of {:.1}% cannot be reached: the best on {LEAST_ANSWERED} answers or more is {:.1}%, answering {:.1}% of the questions; lower --target-precision, or improve the model",
                        100.0 * target,
                        100.0 * reached,
                        100.0 * fitted.coverage
                    ),
                ));
            } else if summary.held_out.precision_ci.is_none_or(|[_, high]| high < target) {
                summary
                    .warnings
                    .push("on held-out articles the precision is under the target; give more data".into());
            }
        }
        if self.target_precision.is_none() && summary.held_out.f1 < summary.before.f1 - 1.0 {
            let remedy = "give more data, or keep the uncalibrated model";
            summary.warnings.push(format!("on held-out articles the threshold lowers F1; {remedy}"));
        }
        if summary.questions < FEW_QUESTIONS {
            summary.warnings.push(format!(
                "{} is a small set, so the figures are rough; {FEW_QUESTIONS} or more give a threshold to rely on",
                counted(summary.questions, "question")
            ));
        }
        if fitted.coverage == 0.0 {
            summary
                .warnings
                .push("the model scores best on this data by never answering, and now never does".into());
        }
        Ok(summary)
    }

    fn too_small(&self, why: String) -> Error {
        Error::new(ErrorKind::Data, format!("{} is too small to calibrate on: {why}", self.set.name))
    }
}
