//! The rows that a question's trial will ask.

use truespan_attack::{AttackInfo, AttackOptions, ReplacementPool, Vectors};
use truespan_core::Result;
use truespan_data::dataset::{DataSet, Example};
use truespan_data::scores::Scoring;
use truespan_documents::Retriever;
use truespan_model::{Model, Store, Writer};

use crate::attack::{Attack, Made};
use crate::measured::AttackRun;
use crate::step::Step;
use crate::trial::Role;

/// What attacks are made with.
pub(crate) struct AttackResources<'a> {
    pub options: AttackOptions,
    pub vectors: Option<&'a Vectors>,
    pub writer: Option<&'a Writer>,
    pub store: Store,
    pub retriever: Option<&'a Retriever<'a>>,
    /// Such a scan finds other siblings than one with its model.
    pub is_scanned_by_words: bool,
}

/// A row that has no reply yet.
#[derive(Clone)]
pub(crate) struct Unasked {
    pub example: Example,
    pub step: Option<usize>,
    pub role: Role,
}

/// One attack on one set.
#[derive(Clone)]
pub(crate) struct Drafted {
    pub run: AttackRun,
    /// For each of the set's questions, the rows that the attack gives it.
    pub rows: Vec<Vec<Unasked>>,
}

impl AttackResources<'_> {
    /// Makes the rows of `step`, which has the position `number` among the attacks on `set`. Only a word search asks `model`.
    pub fn draft(
        &self,
        set: &DataSet,
        (number, step): (usize, Step),
        pool: &ReplacementPool<'_>,
        model: &Model,
    ) -> Result<Drafted> {
        let mut run = AttackRun {
            step,
            settings: step.info().map(|info| self.settings(info)).unwrap_or_default(),
            scoring: Scoring::of(set, self.options.seed),
            shortfall: Default::default(),
            is_spared: false,
            unreached: Default::default(),
            written: None,
        };
        let rows = match step {
            Step::Clean => vec![Vec::new(); set.originals().count()],
            Step::Published => self.rows(set, number)?,
            Step::Generated(kind) => {
                let mut attack = Attack::of(kind);
                (attack.options, attack.model, attack.vectors) = (self.options, Some(model), self.vectors);
                (attack.writer, attack.store, attack.events) =
                    (self.writer, self.store.clone(), model.events().clone());
                let Made { attacked, shortfall, written } = attack.make(set, pool)?;
                (run.shortfall, run.written) = (shortfall, written);
                (run.scoring.rules, run.unreached) = (attacked.set.rules, attacked.unreached);
                self.rows(&attacked.set, number)?
            }
        };
        Ok(Drafted { run, rows })
    }

    /// The rows of `attacked` that are no originals, by question.
    fn rows(&self, attacked: &DataSet, step: usize) -> Result<Vec<Vec<Unasked>>> {
        let mut all = Vec::new();
        for group in attacked.groups()? {
            let unasked = |role: Role| {
                move |&row: &usize| Unasked {
                    example: attacked.examples[row].clone(),
                    step: Some(step),
                    role,
                }
            };
            let mut rows: Vec<Unasked> = group.variants.iter().map(unasked(Role::Attacked)).collect();
            rows.extend(group.answer_removed.iter().map(unasked(Role::AnswerRemoved)));
            for twin in group.controls.iter().map(unasked(Role::Twin)) {
                if !self.documents_may_answer(&twin.example, &attacked.examples[group.original])? {
                    rows.push(twin);
                }
            }
            all.push(rows);
        }
        Ok(all)
    }

    /// A twin's label says that only the added sentence answers it. That is untrue if a sibling's file does.
    fn documents_may_answer(&self, twin: &Example, original: &Example) -> Result<bool> {
        self.retriever.map_or(Ok(false), |retriever| retriever.may_answer(&twin.question, &original.question))
    }

    fn settings(&self, info: &AttackInfo) -> String {
        let options = &self.options;
        let writer = self.writer.filter(|_| info.can_be_written);
        let settings = [
            Some(format!("seed={}", options.seed)),
            (info.adds_text && self.retriever.is_none())
                .then(|| format!("position={}", info.position(options))),
            info.can_be_written.then(|| format!("variants={}", options.variants)),
            (info.needs_scan && self.is_scanned_by_words).then(|| "scan=words".into()),
            info.removes_answers.then(|| format!("share={:.3}", options.share)),
            info.needs_reader.then(|| format!("query-budget={}", options.query_budget)),
            writer.map(|writer| format!("writer={}", writer.model())),
            self.vectors.filter(|_| info.adds_text).map(|vectors| format!("vectors={}", vectors.sha256)),
        ];
        settings.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
