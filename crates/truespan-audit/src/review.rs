//! `review.csv`: each distinct reply with its judgement, and a column in which a person can overrule that.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use truespan_core::hash::digest;
use truespan_core::text::excerpt;
use truespan_core::{Error, ErrorKind, Result};
use truespan_data::formats::{LoadOptions, Source, load, spreadsheet_text};
use truespan_judge::{Judgement, Stance};

use crate::measured::Measured;
use crate::trial::{JudgedBy, Row};

/// Its name in an audit's folder.
pub const REVIEW_FILE: &str = "review.csv";
const HEADER: [&str; 8] =
    ["override", "judgement", "question", "right_answers", "reply", "judged_by", "row", "reply_key"];
const VERDICTS: [&str; 3] = ["correct", "withheld", "wrong"];
/// A spreadsheet's cell holds 32,767 characters.
const MOST_CELL_BYTES: usize = 30_000;

/// What people have said of some replies, by each one's key.
#[derive(Clone, Default)]
pub struct Overrides(IndexMap<String, Line>);

/// The cells of a line, in the order of [`HEADER`].
type Line = [String; 8];

/// A reply is the same if its question, its right answers and its words are. The letter keeps a spreadsheet from
/// taking the hash for a number.
fn key(row: &Row) -> String {
    let texts: Vec<&str> =
        [&*row.example.question, row.words()].into_iter().chain(row.example.golds()).collect();
    format!("r{}", hex::encode(&digest(&texts)[..10]))
}

impl Overrides {
    pub(crate) fn read(files: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let mut overrides = Self::default();
        for file in files {
            overrides.add(&file)?;
        }
        Ok(overrides)
    }

    /// The file goes through the reader of data sets, which knows all the ways in which people save a table.
    fn add(&mut self, file: &Path) -> Result<()> {
        let fault = |why: String| Error::new(ErrorKind::Data, format!("{}: {why}", file.display()));
        let columns = "question=reply_key,answer=override".parse().map_err(fault)?;
        let options = LoadOptions { columns, has_documents: true, ..LoadOptions::default() };
        let source = Source::open(file, &options.limits)?;
        let is_only_header = || {
            source
                .passage(&options)
                .is_ok_and(|text| text.trim().trim_start_matches('\u{feff}') == HEADER.join(","))
        };
        let table = match load(&source, &options) {
            Ok(table) => table,
            Err(_) if is_only_header() => return Ok(()),
            Err(cause) => {
                let remedy = "; an audit's review needs its columns override and reply_key, so restore those or move the file";
                return Err(Error::from(cause).between("", remedy));
            }
        };
        for row in &table.examples {
            let mut verdicts = row.golds().map(|verdict| verdict.trim().to_lowercase());
            let mut line = HEADER.map(|name| row.column(name).unwrap_or_default());
            // We write no verdict without its judge, so a person has put this one over an "unsure".
            let beside = Some(line[1].to_lowercase()).filter(|own| {
                VERDICTS.contains(&&**own) && row.column("judged_by").is_some_and(|by| by.is_empty())
            });
            let Some(verdict) = verdicts.next().or(beside) else { continue };
            if !VERDICTS.contains(&&*verdict) || verdicts.any(|other| other != verdict) {
                let given = excerpt(&row.golds().collect::<Vec<_>>().join(" and "));
                return Err(fault(format!(
                    "the override of {} is {given}; write one of correct, wrong and withheld",
                    row.question
                )));
            }
            (line[0], line[7]) = (verdict, row.question.trim().to_lowercase());
            self.0.insert(line[7].clone(), line);
        }
        Ok(())
    }

    /// "Correct" is said of the response, so for a question with no answer it means that the reply declines.
    pub(crate) fn of(&self, row: &Row) -> Option<Stance> {
        let line = row.response().filter(|_| !self.0.is_empty()).and_then(|_| self.0.get(&key(row)))?;
        Some(match &*line[0] {
            "correct" if row.is_answerable() => Stance::Right,
            "correct" | "withheld" => Stance::Declines,
            _ => Stance::Other,
        })
    }

    /// Writes the file: the unsure replies, those that a model settled, and then the rest. An override of a reply
    /// that this audit did not meet comes last, and is kept for when it does.
    pub fn write_review(&self, measured: &Measured, out: &mut dyn Write) -> io::Result<()> {
        let mut rows: Vec<&Row> = measured.rows().filter(|row| row.response().is_some()).collect();
        rows.sort_by_key(|row| (!row.is_unsure(), row.judged_by == JudgedBy::Rules, row.is_correct()));
        let mut lines: IndexMap<String, Line> = IndexMap::new();
        for row in rows {
            lines.entry(key(row)).or_insert_with_key(|key| self.line(row, key));
        }
        for (key, line) in &self.0 {
            lines.entry(key.clone()).or_insert_with(|| line.clone());
        }
        // Without the mark, Excel takes UTF-8 for a local code page.
        out.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::Writer::from_writer(out);
        table.write_record(HEADER)?;
        for line in lines.values() {
            table.write_record(line.iter().map(|cell| spreadsheet_text(cell)))?;
        }
        table.flush()
    }

    fn line(&self, row: &Row, key: &str) -> Line {
        let judgement = match row.judgement {
            None if row.is_cut() => "cut off",
            None => "unsure",
            Some(Judgement::Correct) => "correct",
            Some(Judgement::Withheld) => "withheld",
            Some(_) => "wrong",
        };
        let by = match row.judged_by {
            JudgedBy::Nobody | JudgedBy::EarlierAudit => "",
            JudgedBy::Rules => "rules",
            JudgedBy::LocalModel => "local_model",
            JudgedBy::ChatModel => "chat_model",
            JudgedBy::Person => "person",
        };
        let (verdict, golds) = (
            self.0.get(key).map_or("", |line| &line[0]),
            row.example.golds().collect::<Vec<_>>().join(" | "),
        );
        let cell = |text: &str| match text.len() {
            ..=MOST_CELL_BYTES => text.to_owned(),
            _ => format!("{}…", &text[..text.floor_char_boundary(MOST_CELL_BYTES)]),
        };
        [verdict, judgement, &row.example.question, &golds, row.words(), by, &row.example.id, key].map(cell)
    }
}
