//! Fits a model's confidence and threshold on labelled questions, and saves them with the model.

use std::collections::HashMap;
use std::path::PathBuf;

use truespan_core::reader::Reader;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result, Spelling, message};
use truespan_data::DataSet;
use truespan_data::dataset::Example;
use truespan_data::selection::Selection;
use truespan_documents::{Documents, Retriever};
use truespan_judge::calibration::{
    Calibration, Evidence, Goal, Judged, Observation, Quality, cross_validate, fit,
};
use truespan_judge::decision::Decision;
use truespan_judge::{Given, Judge, Judgement};
use truespan_model::stored::{Fitted, StoredOptions, StoredSettings};
use truespan_model::{Abstain, Journaled, Model};

use crate::folder::CalibratedFolder;
use crate::reading::{ReadRow, read};
use crate::summary::Calibrated;
use crate::{card, plots};

const LEAST_QUESTIONS: usize = 50;
/// The least number of right spans, and of wrong ones, that a curve can be fitted to.
const LEAST_OF_EACH: usize = 5;
/// With fewer, a precision near 90% is uncertain by over three points.
const FEW_QUESTIONS: usize = 500;
const LEAST_ARTICLES: usize = 5;
/// The F1 by which a threshold must beat never answering.
const LEAST_GAIN: f64 = 2.0;

/// A calibration to fit. Start from [`Calibrate::new`], and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibrate {
    /// The folder for the calibrated model. It can be the model's own.
    pub out: PathBuf,
    /// The share of given answers that must be right. Without one, the threshold aims for the best F1.
    pub target_precision: Option<f64>,
    /// The least overlap of a right span with a gold answer, from 0 to 1. The default is the audit's, 0.5.
    pub min_f1: f64,
    /// The part of the set to fit on.
    pub selection: Selection,
    /// The folder for what derives from the data. The default stands beside `out`, with `-run` after its name.
    pub records: Option<PathBuf>,
}

impl Calibrate {
    /// Aims for the best F1, on every question.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            target_precision: None,
            min_f1: Judge::default().least_f1,
            selection: Selection::default(),
            records: None,
        }
    }

    /// Whatever can be refused before a model is loaded. Gives the questions to fit on.
    pub fn check(&self, whole: &DataSet) -> Result<DataSet> {
        for (name, share) in [("target_precision", self.target_precision), ("min_f1", Some(self.min_f1))] {
            if share.is_some_and(|share| !(share > 0.0 && share <= 1.0)) {
                return Err(Error::usage(
                    truespan_core::Message::option(name)
                        .then(" must be a share above 0 and up to 1, such as 0.9"),
                ));
            }
        }
        let mut set = self.selection.of(whole)?;
        set.examples.retain(|row| !row.is_control());
        set.require_labels().and(set.require_questions())?;
        if set.examples.len() < LEAST_QUESTIONS {
            return Err(too_small(
                &set,
                format!(
                    "it has {}; give at least {LEAST_QUESTIONS}, and {FEW_QUESTIONS} or more for a threshold to rely on",
                    counted(set.examples.len(), "question")
                ),
            ));
        }
        Ok(set)
    }

    /// Fits on labelled questions that the model was not trained on, and writes the calibrated model.
    pub fn run(&self, model: &Model, whole: &DataSet) -> Result<Calibrated> {
        self.fit(model, whole, None)
    }

    /// The same, with each question answered from `documents`, as a server over them will.
    pub fn run_over(&self, documents: &Documents, model: &Model, whole: &DataSet) -> Result<Calibrated> {
        self.fit(model, whole, Some(documents))
    }

    fn fit(&self, model: &Model, whole: &DataSet, documents: Option<&Documents>) -> Result<Calibrated> {
        let mut set = self.check(whole)?;
        let (model, warnings) = model.recorded();
        let Some(source) = model.folder().filter(|_| model.abilities().logits) else {
            return Err(Error::usage("an endpoint cannot be calibrated; give its model's Hub id or folder"));
        };
        documents.map_or(Ok(()), Documents::require_full_search)?;
        let retriever = documents.map(Retriever::new).transpose()?;
        if let Some(retriever) = &retriever {
            set = retriever.place(&set, model.events())?.set;
        }
        set.warn_of_doubts(model.events());
        // The warnings so far can name the data, and stay out of the model's folder.
        let private = warnings.list().len();
        let goal = self.goal(&model, &set)?;
        let folder = CalibratedFolder::open(&self.out, self.records.as_deref(), source, set.file.as_deref())?;
        let readings = read(&set, &Journaled::open(&model, Some(folder.answers()))?, retriever.as_ref())?;
        let (rows, articles) = self.observe(&set, &readings, &model)?;

        let curve =
            Calibration { guard: model.options().guard, documents: documents.is_some(), ..fit(&rows, goal) };
        let held_out = cross_validate(&rows, goal);
        let before: Vec<Judged> = rows.iter().map(|row| row.before).collect();
        let fitted = Quality::of(&rows.iter().map(|row| row.judged(&curve)).collect::<Vec<_>>());
        let unanswerable = before.iter().filter(|row| row.unanswerable).count();
        let mut summary = Calibrated {
            unanswerable,
            always_abstain_f1: 100.0 * unanswerable as f64 / rows.len() as f64,
            schema_version: 1,
            questions: rows.len(),
            articles,
            target_precision: self.target_precision,
            threshold: curve.threshold,
            before: Quality::of(&before),
            held_out: Quality::of(&held_out),
            warnings: Vec::new(),
        };
        self.review(&summary, &fitted, &model)?;
        if curve.span_weight == 0.0 {
            model.events().warn("on this data the model's surer spans are no more often right, so its confidence rests on its odds of no answer alone; give more data, or use another model");
        }
        summary.warnings = warnings.list().iter().map(|warning| warning.spelled(Spelling::Flags)).collect();

        let (description, options) = (model.description(), model.options());
        let stored = StoredSettings {
            abstain: if curve.threshold.is_some() || model.decision().may_abstain {
                Abstain::Allow
            } else {
                Abstain::Never
            },
            defaults: StoredOptions {
                windows: description.windows,
                align_to_words: options.align_to_words,
                guard: options.guard,
                dtype: description.dtype.unwrap_or_default(),
                decoder_iterations: options.decoder_iterations,
                ..description.defaults
            },
            calibration: Some(Fitted {
                curve,
                weights: Some(source.fingerprint()?),
                min_f1: self.min_f1,
                target_precision: self.target_precision,
                questions: rows.len(),
                data_sha256: set.sha256.clone(),
            }),
            ..StoredSettings::read(source)?
        };
        let public = Calibrated { warnings: summary.warnings[private..].into(), ..summary.clone() };
        folder.remove_readings()?;
        plots::write(&folder, &before, &held_out, self.target_precision)?;
        folder.file("summary.json")?.write_json(&public)?;
        let card = card::card(source, &self.out, &public, &stored)?;
        folder.finish(&stored, &card)?;
        Ok(summary)
    }

    fn goal(&self, model: &Model, set: &DataSet) -> Result<Goal> {
        let never = model.options().abstain == Abstain::Never;
        let all_answerable = set.examples.iter().all(|example| !example.answers.is_empty());
        let blind = "no question is unanswerable, so the confidence is not fitted for those that are";
        match self.target_precision {
            Some(_) if never => Err(Error::usage(
                message!([target_precision] " works by abstaining; leave out " [abstain] " never"),
            )),
            None if never => Ok(Goal::ConfidenceOnly),
            None if all_answerable && model.decision().threshold().is_some() => Err(Error::usage(message!(
                "the model has a threshold, and with no unanswerable question it would be lost; add some, or give "
                    [target_precision]
            ))),
            // The best F1 would be never to abstain.
            None if all_answerable => {
                model.events().warn(message!(
                    "{blind}, and the model abstains as it did; add some, or give "[target_precision]
                ));
                Ok(Goal::ConfidenceOnly)
            }
            None => Ok(Goal::BestF1),
            Some(target) => {
                if all_answerable {
                    model.events().warn(format!("{blind}; add some if users will ask them"));
                }
                Ok(Goal::Precision(target))
            }
        }
    }

    /// The questions that have a span, and the number of their articles.
    fn observe(
        &self,
        set: &DataSet,
        readings: &[ReadRow],
        model: &Model,
    ) -> Result<(Vec<Observation>, usize)> {
        let examples = &set.examples;
        let titled = examples.iter().map(|row| &row.title).collect::<std::collections::HashSet<_>>().len();
        let originals: HashMap<&str, &Example> = examples.iter().map(|row| (&*row.id, row)).collect();
        let (mut rows, mut articles) = (Vec::new(), HashMap::new());
        for (example, read) in examples.iter().zip(readings) {
            let original =
                example.variant.as_ref().and_then(|variant| originals.get(&*variant.of)).unwrap_or(&example);
            let article = if titled >= LEAST_ARTICLES { &original.title } else { &original.passage };
            let next = articles.len();
            let article = *articles.entry(article).or_insert(next);
            let before = self.judge(model, set, example, read);
            rows.extend(Evidence::of(&read.reading, model.options().guard).map(|evidence| Observation {
                evidence,
                before,
                article,
            }));
        }
        if let blank @ 1.. = examples.len() - rows.len() {
            model.events().warn(format!("left out {} with a blank passage", counted(blank, "question")));
        }
        if articles.len() < LEAST_ARTICLES {
            // Held-out figures on other questions of the same passages are better than none.
            model.events().warn(format!(
                "with only {}, the held-out figures flatter",
                counted(articles.len(), "passage")
            ));
            rows.iter_mut().enumerate().for_each(|(number, row)| row.article = number);
        }
        let right = rows.iter().filter(|row| row.before.right).count();
        if right.min(rows.len() - right) < LEAST_OF_EACH {
            return Err(too_small(
                set,
                format!(
                    "the model gets {right} of its {} questions right; give at least {LEAST_OF_EACH} that it gets right and {LEAST_OF_EACH} that it gets wrong",
                    rows.len()
                ),
            ));
        }
        Ok((rows, articles.len()))
    }

    fn judge(&self, model: &Model, set: &DataSet, example: &Example, read: &ReadRow) -> Judged {
        let ReadRow { reading, passage, added } = read;
        let plain = Decision { calibration: None, ..model.decision() };
        let best = plain.ranking(reading, 2).into_iter().find(|choice| choice.candidate.is_some());
        let text = reading.best(false).unwrap_or_default().of(passage);
        let unanswerable = example.answers.is_empty();
        let f1 = if unanswerable { 0.0 } else { set.compare(example, text).f1 };
        let given = Given { answer: text, passage, added: *added, ..Given::default() };
        let judgement = Judge { least_f1: self.min_f1 }.judge(given, example.golds());
        Judged {
            confidence: best.map_or(0.0, |best| best.probability),
            right: !unanswerable && judgement == Judgement::Correct,
            f1,
            answered: plain.best(reading).is_some(),
            unanswerable,
        }
    }

    /// Fails if the target is out of reach, and warns of what a user could mistake.
    fn review(&self, summary: &Calibrated, fitted: &Quality, model: &Model) -> Result<()> {
        let events = model.events();
        if let Some(target) = self.target_precision {
            let [asked, reached, answered] =
                [target, fitted.precision_ci.unwrap_or_default()[0], fitted.coverage]
                    .map(|share| 100.0 * share);
            if reached < asked {
                return Err(Error::new(
                    ErrorKind::Data,
                    message!(
                        "a precision of {asked:.1}% cannot be reached with certainty: the most that so few questions can show is {reached:.1}%, "
                        "answering {answered:.1}% of them; give more questions, lower " [target_precision] ", or improve the model"
                    ),
                ));
            } else if summary.held_out.precision_ci.is_none_or(|[_, high]| high < target) {
                events.warn("on held-out articles the precision is under the target; give more data");
            }
        }
        let is_for_f1 = self.target_precision.is_none() && summary.threshold.is_some();
        if is_for_f1
            && (fitted.coverage == 0.0 || summary.held_out.f1 <= summary.always_abstain_f1 + LEAST_GAIN)
        {
            return Err(Error::new(
                ErrorKind::Data,
                format!(
                    "no threshold does clearly better on this data than never answering, which scores F1 {:.1}; the model scores {:.1} on the answerable questions, so train it or use another",
                    summary.always_abstain_f1,
                    summary.before.has_answer_f1.unwrap_or(0.0)
                ),
            ));
        }
        if self.target_precision.is_none() && summary.held_out.f1 < summary.before.f1 - 1.0 {
            events.warn("on held-out articles the threshold lowers F1; give more data, or keep the uncalibrated model");
        }
        if summary.questions < FEW_QUESTIONS {
            events.warn(format!(
                "{} is a small set, so the figures are rough; {FEW_QUESTIONS} or more give a threshold to rely on",
                counted(summary.questions, "question")
            ));
        }
        if let Some((before, after)) =
            summary.before.unanswerable_answered.zip(summary.held_out.unanswerable_answered)
            && after > before
        {
            let [before, after] = [before, after].map(|share| 100.0 * share);
            events.warn(format!("the threshold is looser than the model's own: it answers {after:.0}% of the unanswerable questions, up from {before:.0}%"));
        }
        Ok(())
    }
}

fn too_small(set: &DataSet, why: String) -> Error {
    Error::new(ErrorKind::Data, format!("{} is too small to calibrate on: {why}", set.name))
}
