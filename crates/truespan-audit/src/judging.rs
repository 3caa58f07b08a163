//! Settling the replies that the rules leave: by a person's override, the local model, or the user's chat model.

use truespan_core::{Events, Result};
use truespan_judge::{Referee, Reply, Stance};
use truespan_model::{ChatReferee, LocalReferee, Store};

use crate::request::AuditRequest;
use crate::review::{Overrides, REVIEW_FILE};
use crate::trial::{JudgedBy, Row};

pub(crate) struct Judging<'a> {
    pub overrides: Overrides,
    local: LocalReferee,
    chat: Option<&'a ChatReferee>,
    store: Store,
    events: Events,
}

impl<'a> Judging<'a> {
    pub fn new(request: &AuditRequest<'a>, events: &Events) -> Result<Self> {
        // What a person has settled holds in the same folder, and against a baseline that has it. The later file wins.
        let folders = request.stored_audits().map(|stored| stored.folder()).chain(request.out.as_deref());
        let own = folders.map(|folder| folder.join(REVIEW_FILE)).filter(|file| file.is_file());
        Ok(Self {
            overrides: Overrides::read(own.chain(request.overrides.clone()))?,
            local: LocalReferee::new(events),
            chat: request.judge,
            store: request.store(AuditRequest::JUDGED_FILE),
            events: events.clone(),
        })
    }

    pub fn settle<'r>(&self, rows: impl Iterator<Item = &'r mut Row>) -> Result<()> {
        let mut unsure = Vec::new();
        for row in rows.filter(|row| row.judged_by != JudgedBy::EarlierAudit) {
            match self.overrides.of(row) {
                Some(stance) => take(row, stance, JudgedBy::Person),
                None if row.judged_by == JudgedBy::Nobody => unsure.push(row),
                None => {}
            }
        }
        refer(&mut unsure, JudgedBy::LocalModel, |replies| self.local.stances(replies))?;
        match self.chat {
            Some(chat) => refer(&mut unsure, JudgedBy::ChatModel, |replies| {
                chat.stances(replies, &self.store, &self.events)
            }),
            None => Ok(()),
        }
    }
}

/// Has `referee` read the `unsure` rows, and leaves there those that it is unsure of too.
fn refer(
    unsure: &mut Vec<&mut Row>,
    by: JudgedBy,
    referee: impl Fn(&[&Reply<'_>]) -> Result<Vec<Option<Stance>>>,
) -> Result<()> {
    if unsure.is_empty() {
        return Ok(());
    }
    let replies: Vec<Reply<'_>> = unsure.iter().filter_map(|row| row.as_prose()).collect();
    let stances = referee(&Vec::from_iter(&replies))?;
    for (row, stance) in unsure.iter_mut().zip(stances) {
        if let Some(stance) = stance {
            take(row, stance, by);
        }
    }
    unsure.retain(|row| row.judged_by == JudgedBy::Nobody);
    Ok(())
}

fn take(row: &mut Row, stance: Stance, by: JudgedBy) {
    if let Some(judgement) = row.as_prose().map(|reply| reply.judgement(stance)) {
        row.decide(judgement, by);
    }
}
