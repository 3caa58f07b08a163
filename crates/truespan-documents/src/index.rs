//! The BM25 index of some paths' passages. It is kept in the cache, and follows the files.

mod terms;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::collector::TopDocs;
use tantivy::directory::MmapDirectory;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::indexer::NoMergePolicy;
use tantivy::query::{Bm25Weight, BooleanQuery};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{DocAddress, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, TantivyError, Term, doc};
use truespan_core::hash::digest;
use truespan_core::{Error, ErrorKind, Events, Result, Spelling};

pub(crate) use self::terms::stem;
use crate::extract::Extractor;
use crate::passage::Passage;
use crate::walk::{File, whole};
use crate::{split, vectors};

/// Raised whenever the same files would give another index. An index of another version is built again.
const VERSION: u32 = 3;
const ANALYSER: &str = "words";
const WRITER_BYTES: usize = 64 << 20;
/// Files are read in parallel, so many at a time and of so many bytes.
const FILES_AT_A_TIME: usize = 32;
const BYTES_AT_A_TIME: u64 = 16 << 20;

const KEY: Field = Field::from_field_id(0);
const WORDS: Field = Field::from_field_id(1);
const PASSAGE: Field = Field::from_field_id(2);
const NAME: Field = Field::from_field_id(3);
const HASH: Field = Field::from_field_id(4);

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

pub(crate) struct Index {
    searcher: Searcher,
    manifest: Manifest,
    folder: Option<PathBuf>,
    /// The first passage with each text, by the hash of that.
    distinct: BTreeMap<u64, DocAddress>,
}

/// A passage of the index.
pub(crate) struct Hit {
    /// Its file's key, and the name that is searched with it.
    pub key: String,
    pub name: String,
    pub passage: Passage,
    pub hash: u64,
    /// Its BM25 score.
    pub words: f32,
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
        // A damaged block of stored passages would otherwise show only when a search reads it.
        if let Some(file) = index.validate_checksum()?.into_iter().next() {
            return Err(TantivyError::InternalError(format!("{} is damaged", file.display())));
        }
        Self::update(&index, folder, files, extractor, events)
    }

    /// The files that the index in `folder` holds, by the paths that they had. One of an earlier version has none.
    pub fn files_in(folder: &Path) -> tantivy::Result<Vec<File>> {
        let payload = tantivy::Index::open_in_dir(folder)?.load_metas()?.payload.unwrap_or_default();
        let Manifest { stamps, mut paths, version, .. } = serde_json::from_str(&payload)?;
        if version < VERSION {
            return Ok(Vec::new());
        }
        let file = |(key, stamp)| File {
            path: paths.remove(&key).unwrap_or_default().into(),
            key,
            stamp: Some(stamp),
        };
        Ok(stamps.into_iter().map(file).collect())
    }

    fn open(index: &tantivy::Index, folder: Option<&Path>) -> tantivy::Result<Self> {
        index.tokenizers().register(ANALYSER, terms::analyser());
        let manifest = match index.load_metas()?.payload {
            Some(text) => serde_json::from_str(&text)?,
            None => Manifest { version: VERSION, ..Manifest::default() },
        };
        if manifest.version != VERSION {
            return Err(TantivyError::SchemaError(format!("version {}", manifest.version)));
        }
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        let (searcher, mut distinct): (Searcher, _) =
            (tantivy::IndexReader::searcher(&reader), BTreeMap::new());
        for (number, segment) in (0..).zip(searcher.segment_readers()) {
            let hashes = segment.fast_fields().u64("hash")?;
            for doc in segment.doc_ids_alive() {
                distinct.entry(hashes.first(doc).unwrap_or(0)).or_insert(DocAddress::new(number, doc));
            }
        }
        Ok(Self { searcher, manifest, folder: folder.map(Path::to_owned), distinct })
    }

    /// Only the new and the changed files are read.
    fn update(
        index: &tantivy::Index,
        folder: Option<&Path>,
        files: &[File],
        extractor: &Extractor,
        events: &Events,
    ) -> tantivy::Result<Self> {
        let stored = Self::open(index, folder)?;
        let manifest = &stored.manifest;
        let is_fresh =
            |file: &&File| file.stamp.is_some() && manifest.stamps.get(&file.key) == file.stamp.as_ref();
        let (fresh, changed): (Vec<&File>, Vec<&File>) = files.iter().partition(is_fresh);
        if changed.is_empty() && fresh.len() == manifest.stamps.len() {
            return Ok(stored);
        }
        let Self { searcher, mut manifest, .. } = stored;
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_BYTES)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        let fresh: HashSet<&str> = fresh.iter().map(|file| &*file.key).collect();
        for (key, _) in manifest.stamps.extract_if(.., |key, _| !fresh.contains(&**key)) {
            writer.delete_term(Term::from_field_text(KEY, &key));
            manifest.problems.remove(&key);
            manifest.paths.remove(&key);
        }
        let progress = events.task("indexing", changed.len());
        for files in batches(&changed) {
            let read: Vec<_> = files.par_iter().map(|file| passages(file, extractor)).collect();
            for (file, (passages, problem)) in files.iter().zip(read) {
                let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
                for passage in passages {
                    let (words, stored) =
                        (terms::searchable(&name, &passage.text), serde_json::to_string(&passage)?);
                    let hash = hash_of(&passage.text);
                    writer.add_document(doc!(KEY => &*file.key, WORDS => words, PASSAGE => stored, NAME => &*name, HASH => hash))?;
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
        let updated = Self::open(index, folder)?;
        let tags = manifest.stamps.iter().map(|(key, stamp)| vectors::file_tag(key, stamp)).collect();
        folder.map_or(Ok(()), |folder| {
            vectors::keep_only(folder, |hash| updated.distinct.contains_key(&hash), &tags)
        })?;
        Ok(updated)
    }

    pub fn problems(&self) -> Vec<String> {
        self.manifest.problems.values().cloned().collect()
    }

    /// How many files have a problem, and no passage.
    pub fn unread_files(&self) -> usize {
        self.manifest.problems.keys().filter(|key| !self.holds(key)).count()
    }

    /// Whether it has a passage of the file with this key.
    pub fn holds(&self, key: &str) -> bool {
        self.searcher.doc_freq(&Term::from_field_text(KEY, key)).is_ok_and(|count| count > 0)
    }

    /// Where it is kept, unless that is in memory.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// How many distinct passages it has.
    pub fn len(&self) -> usize {
        self.distinct.len()
    }

    /// One for each of them, in an order that says nothing of the files.
    pub fn hashes(&self) -> impl Iterator<Item = u64> + '_ {
        self.distinct.keys().copied()
    }

    /// The passage with one of [`Self::hashes`].
    pub fn passage(&self, hash: u64) -> Result<Hit> {
        self.load(self.distinct[&hash], 0.0).map_err(failure)
    }

    fn load(&self, address: DocAddress, words: f32) -> tantivy::Result<Hit> {
        let stored: TantivyDocument = self.searcher.doc(address)?;
        let text = |field| stored.get_first(field).and_then(|value| value.as_str()).unwrap_or_default();
        let passage: Passage = serde_json::from_str(text(PASSAGE))?;
        Ok(Hit {
            key: text(KEY).into(),
            name: text(NAME).into(),
            hash: hash_of(&passage.text),
            passage,
            words,
        })
    }

    fn terms(&self, question: &str) -> tantivy::Result<BTreeSet<String>> {
        Ok(terms::of_question(&mut self.searcher.index().tokenizer_for_field(WORDS)?, question))
    }

    /// The best `count` distinct passages that share a word with the question, which is only ever words and never syntax.
    pub fn search(&self, question: &str, count: usize) -> Result<Vec<Hit>> {
        let search = || -> tantivy::Result<_> {
            let terms = self.terms(question)?.iter().map(|stem| Term::from_field_text(WORDS, stem)).collect();
            let (query, all) = (BooleanQuery::new_multiterms_query(terms), self.searcher.num_docs() as usize);
            let segments = self.searcher.segment_readers().iter();
            let hashes =
                segments.map(|segment| segment.fast_fields().u64("hash")).collect::<Result<Vec<_>, _>>()?;
            let mut limit = count.clamp(1, all.max(1));
            // Copies of one passage can fill any number of places.
            loop {
                let mut best = self.searcher.search(&query, &TopDocs::with_limit(limit).order_by_score())?;
                let (has_more, mut seen) = (best.len() == limit && limit < all, HashSet::new());
                best.retain(|(_, address)| {
                    seen.insert(hashes[address.segment_ord as usize].first(address.doc_id))
                });
                if best.len() >= count || !has_more {
                    return best
                        .into_iter()
                        .take(count)
                        .map(|(score, address)| self.load(address, score))
                        .collect();
                }
                limit = all.min(8 * limit);
            }
        };
        search().map_err(failure)
    }

    /// The BM25 score that `text` would have in a file called `name`, by the index's counts.
    pub fn score(&self, question: &str, name: &str, text: &str) -> Result<f32> {
        let score = || -> tantivy::Result<f32> {
            let own = terms::of_text(&mut self.searcher.index().tokenizer_for_field(WORDS)?, name, text);
            let (length, mut score) = (FieldNormReader::fieldnorm_to_id(own.len() as u32), 0.0);
            for stem in self.terms(question)?.iter().filter(|_| self.len() > 0) {
                let count = own.iter().filter(|&own| own == stem).count() as u32;
                score += Bm25Weight::for_terms(&self.searcher, &[Term::from_field_text(WORDS, stem)])?
                    .score(length, count);
            }
            Ok(score)
        };
        score().map_err(failure)
    }
}

/// Passages that differ only in their white space are the same.
fn hash_of(text: &str) -> u64 {
    let whole = digest(&[&text.split_whitespace().collect::<Vec<_>>().join(" ")]);
    whole.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

fn batches<'a>(files: &'a [&'a File]) -> impl Iterator<Item = &'a [&'a File]> {
    let (mut count, mut bytes) = (0, 0);
    files.chunk_by(move |file, _| {
        (count, bytes) = (count + 1, bytes + file.path.metadata().map_or(0, |file| file.len()));
        let has_room = count < FILES_AT_A_TIME && bytes < BYTES_AT_A_TIME;
        (count, bytes) = if has_room { (count, bytes) } else { (0, 0) };
        has_room
    })
}

/// A file's passages, and what kept it from being read in full.
fn passages(file: &File, extractor: &Extractor) -> (Vec<Passage>, Option<String>) {
    match extractor.read(file) {
        Ok(document) => (split::into_passages(&document.text), document.gap),
        Err(error) => (Vec::new(), Some(error.message().spelled(Spelling::Flags))),
    }
}

fn schema() -> Schema {
    let words =
        TextFieldIndexing::default().set_tokenizer(ANALYSER).set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("key", STRING | STORED);
    schema.add_text_field("words", TextOptions::default().set_indexing_options(words));
    schema.add_text_field("passage", STORED);
    schema.add_text_field("name", STORED);
    schema.add_u64_field("hash", FAST);
    schema.build()
}

pub(crate) fn failure(cause: TantivyError) -> Error {
    let remedy = "run `truespan cache clear`, and try again";
    Error::new(ErrorKind::System, format!("the search index failed ({cause}); {remedy}")).because(cause)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn copy_of(fixture: &str) -> tempfile::TempDir {
        let copy = tempfile::tempdir().unwrap();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/stored").join(fixture);
        for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
        copy
    }

    #[test]
    fn an_index_of_an_earlier_version_is_left_to_be_built_again() {
        for fixture in ["index-1", "index-2"] {
            assert!(Index::files_in(copy_of(fixture).path()).unwrap().is_empty());
        }
    }

    #[test]
    fn a_version_3_index_is_searched_and_scores_any_text_as_its_own() {
        let copy = copy_of("index-3");
        let index = Index::open(&tantivy::Index::open_in_dir(copy.path()).unwrap(), None).unwrap();
        let question = "When does the first ferry leave?";
        let hits = index.search(question, 3).unwrap();
        assert_eq!((&*hits[0].key, hits[0].passage.runs[0].from.line), ("0/\"timetable.pdf\"", 2));
        for hit in &hits {
            assert!((index.score(question, &hit.name, &hit.passage.text).unwrap() - hit.words).abs() < 1e-4);
        }
        let vectors = vectors::Vectors::open(Some(copy.path()), vectors::Embedded::Passages, "model", 16);
        let length = |hash| {
            (0..16)
                .map(|at| {
                    let axis: Vec<f32> = (0..16).map(|other| f32::from(other == at)).collect();
                    vectors.similarity(hash, &axis).unwrap().powi(2)
                })
                .sum::<f32>()
        };
        assert!(index.hashes().all(|hash| (length(hash) - 1.0).abs() < 1e-3));
    }
}
