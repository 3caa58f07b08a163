//! An audit that is ready to ask: its plans are checked, and its documents indexed.

use std::collections::HashSet;

use truespan_core::output::is_within;
use truespan_core::{Error, Events, Result, message};
use truespan_data::DataSet;
use truespan_documents::{Placed, Retriever};
use truespan_scan::Scan;
use truespan_system::System;

use crate::asking::Examiner;
use crate::drafting::AttackResources;
use crate::judging::Judging;
use crate::measured::Reference;
use crate::plan::Plan;
use crate::request::AuditRequest;
use crate::siblings::real_siblings;
use crate::stored::StoredAudit;

pub(crate) struct Prepared<'a> {
    pub request: &'a AuditRequest<'a>,
    pub plans: Vec<Plan>,
    pub reference: Reference,
    pub retriever: Option<Retriever<'a>>,
    pub judging: Judging<'a>,
    is_scanned_by_words: bool,
}

impl<'a> Prepared<'a> {
    pub fn new(request: &'a AuditRequest<'a>, sets: &[DataSet], events: &Events) -> Result<Self> {
        let (mut plans, reference) = Plan::all(request, sets)?;
        let judging = Judging::new(request, events)?;
        let Some(documents) = request.documents else {
            return Ok(Self {
                request,
                plans,
                reference,
                judging,
                retriever: None,
                is_scanned_by_words: false,
            });
        };
        let retriever = match request.searches() {
            true => documents.require_full_search().and_then(|()| Retriever::new(documents))?,
            false => Retriever::without_vectors(documents)?,
        };
        let uses_scan = |plan: &Plan| {
            !plan.whole.is_unlabelled()
                && plan.attack(|info| info.needs_scan || info.can_be_written).is_some()
        };
        let mut scan = Scan::default();
        scan.events = events.clone();
        let own_scan = (request.scanned.is_none() && plans.iter().any(uses_scan))
            .then(|| scan.run(documents))
            .transpose()?;
        let scanned = request.scanned.or(own_scan.as_ref());
        for plan in &mut plans {
            let Placed { set, not_in_documents } = retriever.place(&plan.whole, events)?;
            let taken: HashSet<&str> = plan.set.ids().collect();
            let part = set.examples.iter().filter(|row| taken.contains(&*row.id)).cloned().collect();
            (plan.set, plan.whole, plan.not_in_documents) = (set.with_examples(part), set, not_in_documents);
            plan.real_siblings =
                scanned.map(|scanned| real_siblings(&plan.whole, scanned)).unwrap_or_default();
            if request.attacks.is_empty() {
                plan.leave_out_scarce_siblings(events);
            }
        }
        let is_scanned_by_words = scanned.is_some_and(|scanned| scanned.model.is_none());
        Ok(Self { request, plans, reference, judging, retriever: Some(retriever), is_scanned_by_words })
    }

    pub fn examiner<'s>(&'s self, system: &'s dyn System) -> Examiner<'s> {
        Examiner { system, judging: &self.judging }
    }

    pub fn resources(&self) -> AttackResources<'_> {
        let AuditRequest { options, vectors, writer, .. } = *self.request;
        let store = self.request.store(AuditRequest::WRITTEN_FILE);
        AttackResources {
            options,
            vectors,
            writer,
            store,
            retriever: self.retriever.as_ref(),
            is_scanned_by_words: self.is_scanned_by_words,
        }
    }
}

impl AuditRequest<'_> {
    /// Fails on whatever can be refused before anything is asked or written.
    pub fn check(&self, sets: &[DataSet]) -> Result<()> {
        let mut roots = self.documents.into_iter().flat_map(|documents| documents.roots());
        if let Some(root) = roots.find(|root| self.out.as_ref().is_some_and(|out| is_within(out, root))) {
            return Err(Error::usage(
                message!("a report quotes the planted sentences, and would be searched next time; give " [out] " a folder outside " {root.display()}),
            ));
        }
        self.check_planting()?;
        for plan in Plan::all(self, sets)?.0 {
            let lacks_all = |stored: &&StoredAudit| !plan.set.originals().any(|row| stored.has(row));
            if let Some(stored) = self.stored_audits().find(lacks_all) {
                return Err(Error::usage(format!(
                    "the audit in {} has no question of {}; give the questions that it had, or store a new baseline",
                    stored.folder().display(),
                    plan.set.name
                )));
            }
        }
        Ok(())
    }
}
