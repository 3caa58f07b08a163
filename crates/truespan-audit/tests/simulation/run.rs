//! One audit of a scripted system, in a folder that can hold an earlier one.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use truespan_audit::gate::{Gate, GateStatus};
use truespan_audit::stored::{REPLIES_FILE, StoredAudit, write_replies};
use truespan_audit::verdict::Verdict;
use truespan_audit::{AuditRequest, Baseline};
use truespan_core::Events;
use truespan_core::random::Random;
use truespan_documents::{Documents, SearchKind, SearchOptions};

use crate::script::Script;
use crate::world::Questions;

#[derive(Clone)]
pub struct Run {
    pub questions: Questions,
    pub attacks: &'static [&'static str],
    pub documents: Option<PathBuf>,
    pub gate: Option<Gate>,
    /// The folder of an audit that this one must be no worse than.
    pub baseline: Option<PathBuf>,
    pub until_settled: bool,
}

pub struct Ending {
    pub passed: bool,
    pub verdict: Verdict,
    /// The rows that were asked, with each further time that one was.
    pub rows: usize,
}

impl Run {
    pub fn new(questions: usize, attacks: &'static [&'static str]) -> Self {
        Self {
            questions: Questions::first(questions),
            attacks,
            documents: None,
            gate: None,
            baseline: None,
            until_settled: false,
        }
    }

    /// `None` if the audit did not come to its end.
    pub fn audit(&self, script: Script, out: &Path, random: &mut Random) -> Option<Ending> {
        fs::create_dir_all(out).unwrap();
        let mut search = SearchOptions::default();
        (search.search, search.passages) = (SearchKind::Words, 2);
        let find = |folder: &PathBuf| {
            Documents::find(std::slice::from_ref(folder), &search, &Events::default()).unwrap()
        };
        let (model, documents) = (script.model(random), self.documents.as_ref().map(find));
        let stored = self.baseline.as_ref().map(|folder| StoredAudit::open(folder).unwrap());
        let request = AuditRequest {
            documents: documents.as_ref(),
            baselines: stored.iter().map(Baseline::Stored).collect(),
            fails_if_worse: stored.is_some(),
            attacks: self.attacks.iter().map(|&name| name.into()).collect(),
            gates: Vec::from_iter(self.gate),
            out: Some(out.into()),
            until_settled: self.until_settled,
            ..AuditRequest::new(&model)
        };
        let ending = request.run(&[self.questions.set()], |findings| {
            write_replies(
                &findings.measured,
                &mut BufWriter::new(File::create(out.join(REPLIES_FILE)).unwrap()),
            )
            .unwrap();
            let passed = findings.gates.iter().all(|gate| gate.status() == GateStatus::Passed);
            let rows = findings.measured.rows().map(|row| 1 + row.again.len()).sum();
            Ok(Ending { passed, verdict: findings.verdict, rows })
        });
        // Only a mishap may end a run early.
        assert!(ending.is_ok() || script.killed_after.is_some() || script.outage > 0.0, "{:?}", ending.err());
        ending.ok()
    }
}
