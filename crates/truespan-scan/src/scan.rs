//! The job of scanning a folder.

mod listing;

use std::collections::HashSet;

use truespan_core::text::counted;
use truespan_core::{Events, Result, Spelling, message};
use truespan_documents::{Documents, SearchKind};
use truespan_model::{ModelFolder, Store, Writer};

use crate::accepted::Accepted;
use crate::corpus::{Corpus, MOST_STATEMENT_BYTES};
use crate::findings::{Kind, Scanned};
use crate::pairing::{Candidates, Network, Networks};
use crate::telling::Telling;
use crate::{copies, grouping, question_file, similarity, support, tables};

const SCHEMA_VERSION: u32 = 1;
/// What two cells in a table's line of siblings count for, as a pair's chance.
const IN_ONE_LINE: f32 = 0.8;

/// A kind of finding that can fail a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Finding {
    /// Two values for one thing
    #[value(alias = "contradictions")]
    Contradiction,
    /// Files that are copies of one document
    #[value(alias = "copies")]
    Copy,
}

/// A scan. Start from the default, and set the fields that you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Scan<'a> {
    /// The findings that fail no check.
    pub accepted: Accepted,
    /// Whether it is an error if the model cannot be had. Otherwise facts are then compared by their words, which finds fewer.
    pub needs_model: bool,
    /// A chat model that rewords the questions.
    pub writer: Option<&'a Writer>,
    #[doc(hidden)]
    pub store: Store,
    /// Where warnings go as they arise. Progress goes to the documents' own.
    pub events: Events,
}

impl Scan<'_> {
    /// Groups the facts of `documents` that look alike and differ in value.
    pub fn run(&self, documents: &Documents) -> Result<Scanned> {
        let (events, warnings) = self.events.recorded();
        let (outlines, unread_files) = documents.outlines()?;
        let (corpus, networks) = (Corpus::of(outlines), Networks::built_in());
        if corpus.too_long > 0 {
            events.note(format!(
                "left out {} with over {MOST_STATEMENT_BYTES} bytes or a long row of numbers",
                counted(corpus.too_long, "sentence")
            ));
        }
        let model = self.model(&corpus, documents, &events)?;
        let mut scanned = match &model {
            Some(model) => findings(
                &corpus,
                &similarity::by_meaning(&corpus, documents, model, similarity::ADAPTER)?,
                &networks.meaning,
            ),
            None => findings(&corpus, &similarity::by_words(&corpus), &networks.words),
        };
        let mut unused: HashSet<&String> = self.accepted.0.iter().collect();
        let groups = scanned.groups.iter_mut().map(|group| (&group.id, &mut group.accepted));
        for (id, accepted) in
            groups.chain(scanned.copies.iter_mut().map(|copies| (&copies.id, &mut copies.accepted)))
        {
            *accepted = self.accepted.0.contains(id);
            unused.remove(id);
        }
        if let Some(id) = unused.iter().min() {
            events.note(format!(
                "{} no longer found, such as {id}, and can be taken out of the file",
                counted(unused.len(), "accepted finding")
            ));
        }
        if let Some(writer) = self.writer {
            question_file::reword(&mut scanned.questions, writer, &self.store, &events)?;
        }
        let warnings = warnings.list().iter().map(|warning| warning.spelled(Spelling::Flags)).collect();
        Ok(Scanned { unread_files, model: model.map(|model| model.id), warnings, ..scanned })
    }

    /// There is none if facts are to be compared by their words.
    fn model(&self, corpus: &Corpus, documents: &Documents, events: &Events) -> Result<Option<ModelFolder>> {
        let foreign: Vec<_> = corpus.documents.iter().filter(|document| !document.is_english).collect();
        if let Some(first) = foreign.first() {
            events.warn(format!(
                "the scan is made for English, so in {}, such as {}, it misses many facts and contradictions, and makes no questions",
                counted(foreign.len(), "file"),
                first.outline.source
            ));
        }
        match documents.search_kind() {
            SearchKind::Words => return Ok(None),
            SearchKind::Auto if 4 * foreign.len() > 3 * corpus.documents.len() => return Ok(None),
            _ => {}
        }
        match ModelFolder::find(similarity::MODEL, events) {
            Ok(model) => Ok(Some(model)),
            Err(cause) if self.needs_model => Err(cause.between(
                "the scan's model cannot be had: ",
                message!(". To compare facts by their words alone, give " [search] " words"),
            )),
            Err(cause) => {
                let before = "the scan compares facts by their words alone, which finds fewer, because its model cannot be had";
                events.warn(message!("{before}"(truespan_core::Message::quote(format!(": {cause}")))));
                Ok(None)
            }
        }
    }
}

pub(crate) fn findings(corpus: &Corpus, vectors: &[f32], network: &Network) -> Scanned {
    let mut chances = Candidates::new(corpus, vectors).chances(&network.passes).unwrap_or_default();
    let lines = tables::sibling_lines(corpus);
    support::discount(corpus, &mut chances, network.threshold);
    chances.0.extend(lines.iter().flat_map(|line| grouping::pairs_of(line)).map(|pair| (pair, IN_ONE_LINE)));
    let (groups, originals) =
        (grouping::groups(corpus, &chances, &lines, network.threshold), copies::originals(corpus));
    let telling = Telling::new(corpus, &chances, &groups, &originals);
    let (groups, copies, questions) = listing::list(&telling, &chances, &groups);
    Scanned {
        schema_version: SCHEMA_VERSION,
        truespan_version: env!("CARGO_PKG_VERSION"),
        files: corpus.documents.len(),
        unread_files: 0,
        facts: corpus.facts.len(),
        model: None,
        groups,
        copies,
        questions,
        warnings: Vec::new(),
    }
}

impl Scanned {
    /// Why a check for these `findings` fails. It passes if there is no reason. A file that could not be read may hold any of them.
    pub fn breaches(&self, findings: &[Finding]) -> Vec<String> {
        let contradictions =
            self.groups.iter().filter(|group| group.kind == Kind::Contradiction && !group.accepted).count();
        let copies = self.copies.iter().filter(|copies| !copies.accepted).count();
        let reasons = [
            (
                findings.contains(&Finding::Contradiction),
                contradictions,
                "contradiction",
                "that nobody has accepted",
            ),
            (findings.contains(&Finding::Copy), copies, "copied document", "that nobody has accepted"),
            (!findings.is_empty(), self.unread_files, "file", "that could not be read"),
        ];
        let breached = reasons.into_iter().filter(|&(is_checked, count, ..)| is_checked && count > 0);
        breached.map(|(_, count, noun, rest)| format!("{} {rest}", counted(count, noun))).collect()
    }
}
