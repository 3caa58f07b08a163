//! What a report calls its models and sets.

use truespan_audit::Findings;
use truespan_model::ModelRecord;

/// A name for each of `models`, and no two the same.
pub(crate) fn of_models<'a>(models: impl Iterator<Item = &'a ModelRecord>) -> Vec<String> {
    let (models, mut names): (Vec<_>, Vec<String>) = (models.collect(), Vec::new());
    let has_other_prompt =
        |model: &ModelRecord| models.iter().any(|other| other.id == model.id && other.prompt != model.prompt);
    for (number, &model) in models.iter().enumerate() {
        let name = match model {
            ModelRecord { stored: true, id, .. } => format!("the audit in {id}"),
            ModelRecord { guard: Some(_), id, .. } => format!("{id} with the guard"),
            ModelRecord { prompt: Some(prompt), id, .. } if has_other_prompt(model) => {
                format!("{id} with {prompt}")
            }
            _ => model.id.clone(),
        };
        names.push(if names.contains(&name) { format!("{name} (baseline {number})") } else { name });
    }
    names
}

/// As much of the end of a set's path as tells it from `all` the others.
pub(crate) fn of_set<'a, 'b>(set: &'a str, all: impl Iterator<Item = &'b str> + Clone) -> &'a str {
    let ends = set.rmatch_indices(['/', '\\']).map(|(at, _)| &set[at..]);
    let mut own =
        ends.filter(|end| all.clone().all(|other| other == set || !format!("/{other}").ends_with(end)));
    own.next().map_or(set, |end| &end[1..])
}

/// The names in one audit.
pub(crate) struct Names {
    /// The model's, and then its baselines'.
    pub models: Vec<String>,
    pub sets: Vec<String>,
    /// "model"; "system" with our search; or "service" with one of its own.
    pub subject: &'static str,
}

impl Names {
    pub fn of(findings: &Findings, has_documents: bool) -> Self {
        let baselines = findings.comparisons.iter().map(|comparison| &comparison.past.record);
        let paths = findings.measured.sets.iter().map(|set| &*set.name);
        Self {
            models: of_models(std::iter::once(&findings.measured.record).chain(baselines)),
            sets: paths.clone().map(|set| of_set(set, paths.clone()).into()).collect(),
            subject: if findings.measured.record.own_documents {
                "service"
            } else if has_documents {
                "system"
            } else {
                "model"
            },
        }
    }

    /// A set within a sentence.
    pub fn set(&self, number: usize) -> String {
        let name = &self.sets[number];
        if name == truespan_data::open::SAMPLE_NAME { format!("the {name}") } else { name.clone() }
    }
}
