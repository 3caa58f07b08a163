//! The BM25 index of some paths' passages. It is kept in the cache, and follows the files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::collector::TopDocs;
use tantivy::directory::MmapDirectory;
use tantivy::indexer::NoMergePolicy;
use tantivy::query::{AllQuery, BooleanQuery, BoostQuery, Query};
use tantivy::schema::{
    Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::tokenizer::{
    AsciiFoldingFilter, LowerCaser, RegexTokenizer, RemoveLongFilter, Stemmer, TextAnalyzer,
};
use tantivy::{IndexWriter, ReloadPolicy, Searcher, TantivyDocument, TantivyError, Term, doc};

use super::extract::Extractor;
use super::passage::Passage;
use super::split;
use super::walk::{File, whole};
use truespan_core::Events;
use truespan_core::{Error, ErrorKind, Result, Spelling};

/// Raised whenever the same files would give another index. An index of another version is built again.
const VERSION: u32 = 1;
const ANALYSER: &str = "words";
/// A script without spaces is searched character by character.
const WORD: &str =
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+";
/// These are rare in documents, so BM25 would take them for the point of the question.
const QUESTION_WORDS: &str = "what who whom whose when where which why how do does did many much";
const WRITER_BYTES: usize = 64 << 20;
const FILES_AT_A_TIME: usize = 32;

const KEY: Field = Field::from_field_id(0);
const WORDS: Field = Field::from_field_id(1);
const PASSAGE: Field = Field::from_field_id(2);

/// What the index holds. It is committed with the passages, so the two always agree.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// Each file's stamp, by its key.
    stamps: BTreeMap<String, String>,
    /// Where each file was, so that its text can go when it does.
    #[serde(default)]
    paths: BTreeMap<String, String>,
    /// Why a file, or a part of it, is missing.
    problems: BTreeMap<String, String>,
}

pub(super) struct Index {
    searcher: Searcher,
    manifest: Manifest,
}

impl Index {
    /// The index in `folder`, or a new one in memory, brought up to date with `files`.
    pub fn refreshed(
        folder: Option<&Path>,
        files: &[File],
        extractor: &Extractor,
        events: &Events,
    ) -> tantivy::Result<Self> {
        let index = match folder {
            Some(folder) => tantivy::Index::open_or_create(MmapDirectory::open(folder)?, schema())?,
            None => tantivy::Index::create_in_ram(schema()),
        };
        Self::update(index, files, extractor, events)
    }

    /// The files that the index in `folder` holds, by the paths that they had.
    pub fn files_in(folder: &Path) -> tantivy::Result<Vec<File>> {
        let payload = tantivy::Index::open_in_dir(folder)?.load_metas()?.payload.unwrap_or_default();
        let Manifest { stamps, mut paths, .. } = serde_json::from_str(&payload)?;
        let file = |(key, stamp)| File {
            path: paths.remove(&key).unwrap_or_default().into(),
            key,
            stamp: Some(stamp),
        };
        Ok(stamps.into_iter().map(file).collect())
    }

    fn open(index: &tantivy::Index) -> tantivy::Result<Self> {
        index.tokenizers().register(ANALYSER, analyser()?);
        let manifest = match index.load_metas()?.payload {
            Some(text) => serde_json::from_str(&text)?,
            None => Manifest { version: VERSION, ..Manifest::default() },
        };
        if manifest.version != VERSION {
            return Err(TantivyError::SchemaError(format!("version {}", manifest.version)));
        }
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { searcher: reader.searcher(), manifest })
    }

    /// Only the new and the changed files are read.
    fn update(
        index: tantivy::Index,
        files: &[File],
        extractor: &Extractor,
        events: &Events,
    ) -> tantivy::Result<Self> {
        let Self { searcher, mut manifest } = Self::open(&index)?;
        let is_fresh =
            |file: &&File| file.stamp.is_some() && manifest.stamps.get(&file.key) == file.stamp.as_ref();
        let (fresh, changed): (Vec<&File>, Vec<&File>) = files.iter().partition(is_fresh);
        if changed.is_empty() && fresh.len() == manifest.stamps.len() {
            return Ok(Self { searcher, manifest });
        }
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_BYTES)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        let fresh: HashSet<&str> = fresh.iter().map(|file| &*file.key).collect();
        for (key, _) in manifest.stamps.extract_if(.., |key, _| !fresh.contains(&**key)) {
            writer.delete_term(Term::from_field_text(KEY, &key));
            manifest.problems.remove(&key);
            manifest.paths.remove(&key);
        }
        let progress = events.task("indexing", changed.len());
        for files in changed.chunks(FILES_AT_A_TIME) {
            let read: Vec<_> = files.par_iter().map(|file| passages(file, extractor)).collect();
            for (file, (passages, problem)) in files.iter().zip(read) {
                let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
                for passage in passages {
                    let (words, stored) =
                        (searchable(&format!("{name} {}", passage.text)), serde_json::to_string(&passage)?);
                    writer.add_document(doc!(KEY => &*file.key, WORDS => words, PASSAGE => stored))?;
                }
                manifest.stamps.insert(file.key.clone(), file.stamp.clone().unwrap_or_default());
                manifest.paths.insert(file.key.clone(), whole(&file.path).to_string_lossy().into());
                manifest.problems.extend(problem.map(|problem| (file.key.clone(), problem)));
            }
            progress.advance(files.len());
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&serde_json::to_string(&manifest)?);
        commit.commit()?;
        // Until a merge, removed passages count in BM25's statistics and their text stays on disk.
        let segments = index.searchable_segment_metas()?;
        if segments.len() > 1 || segments.iter().any(|segment| segment.has_deletes()) {
            writer.merge(&segments.iter().map(|segment| segment.id()).collect::<Vec<_>>()).wait()?;
        }
        drop((searcher, segments));
        writer.garbage_collect_files().wait()?;
        writer.wait_merging_threads()?;
        Self::open(&index)
    }

    pub fn problems(&self) -> Vec<String> {
        self.manifest.problems.values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.searcher.num_docs() == 0
    }

    /// The file's key, the passage and its score, best first. The question is only ever words, never syntax.
    pub fn search(&self, question: &str, count: usize) -> Result<Vec<(String, Passage, f32)>> {
        let search = || -> tantivy::Result<_> {
            let mut analyser = self.searcher.index().tokenizer_for_field(WORDS)?;
            let (question, mut terms) = (searchable(question), BTreeSet::new());
            analyser.token_stream(&question).process(&mut |token| {
                // By the word as it is written, since "does" and "Doe" have one stem.
                let word = &question[token.offset_from..token.offset_to];
                if !QUESTION_WORDS.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)) {
                    terms.insert(token.text.clone());
                }
            });
            let terms = terms.iter().map(|stem| Term::from_field_text(WORDS, stem));
            let mut query: Box<dyn Query> = Box::new(BooleanQuery::new_multiterms_query(terms.collect()));
            let all = self.searcher.num_docs() as usize;
            if all <= count {
                query = Box::new(BooleanQuery::union(vec![
                    query,
                    Box::new(BoostQuery::new(Box::new(AllQuery), 0.0)),
                ]));
            }
            let hits =
                self.searcher.search(&query, &TopDocs::with_limit(count.min(all).max(1)).order_by_score())?;
            let load = |(score, address)| {
                let stored: TantivyDocument = self.searcher.doc(address)?;
                let text =
                    |field| stored.get_first(field).and_then(|value| value.as_str()).unwrap_or_default();
                Ok((text(KEY).to_owned(), serde_json::from_str(text(PASSAGE))?, score))
            };
            hits.into_iter().map(load).collect()
        };
        search().map_err(failure)
    }
}

/// A file's passages, and what kept it from being read in full.
fn passages(file: &File, extractor: &Extractor) -> (Vec<Passage>, Option<String>) {
    match extractor.read(&file.path) {
        Ok(document) => (
            document.parts.iter().flat_map(|part| part.parts(&split::passages(&part.text))).collect(),
            document.gap,
        ),
        Err(error) => (Vec::new(), Some(error.message().spelled(Spelling::Flags))),
    }
}

/// Without soft hyphens, and without the loose accents that folding would take off a whole letter.
fn searchable(text: &str) -> String {
    text.replace(|character| matches!(character, '\u{ad}' | '\u{300}'..='\u{36f}'), "")
}

fn schema() -> Schema {
    let words =
        TextFieldIndexing::default().set_tokenizer(ANALYSER).set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("key", STRING | STORED);
    schema.add_text_field("words", TextOptions::default().set_indexing_options(words));
    schema.add_text_field("passage", STORED);
    schema.build()
}

fn analyser() -> tantivy::Result<TextAnalyzer> {
    let words = TextAnalyzer::builder(RegexTokenizer::new(WORD)?).filter(RemoveLongFilter::limit(128));
    Ok(words.filter(LowerCaser).filter(AsciiFoldingFilter).filter(Stemmer::default()).build())
}

pub(super) fn failure(cause: TantivyError) -> Error {
    let remedy = "run `truespan cache clear`, and try again";
    Error::new(ErrorKind::System, format!("the search index failed ({cause}); {remedy}")).because(cause)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_version_1_index_opens_and_is_searched() {
        let copy = tempfile::tempdir().unwrap();
        let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/stored/index-1");
        for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
        let index = Index::open(&tantivy::Index::open_in_dir(copy.path()).unwrap()).unwrap();
        let (key, passage, _) = index.search("When does the ferry leave?", 1).unwrap().remove(0);
        assert_eq!((&*key, passage.page), ("0/\"timetable.pdf\"", Some(2)));
        assert_eq!(index.manifest.stamps.len(), 4);
    }
}
