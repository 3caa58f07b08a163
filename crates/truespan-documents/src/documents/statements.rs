//! What a scan needs of the documents: their statements, and a vector for each.

use std::collections::HashMap;

use rayon::prelude::*;
use truespan_core::{Error, Result};
use truespan_model::ModelFolder;

use super::Documents;
use crate::embedding::Embedding;
use crate::options::SearchKind;
use crate::outline::Outline;
use crate::vectors::{Embedded, file_tag, statement_hash};

#[doc(hidden)]
impl Documents {
    /// One for each file that can be read, and the number of the others. The index has warned of those.
    pub fn outlines(&self) -> Result<(Vec<Outline>, usize)> {
        if self.has_stream() {
            return Err(Error::usage(
                "a scan reads each file twice, so it cannot take a pipe; give a folder",
            ));
        }
        let unread = self.snapshot()?.index.unread_files();
        let progress = self.events.task("reading", self.files.len());
        let outlines = self.files.par_iter().filter_map(|file| {
            let read = self.extractor.read(file);
            progress.advance(1);
            let mut outline = Outline::of(&read.ok()?.text);
            (outline.source, outline.path) = (self.public_name(file), file.path.clone());
            outline.tag = file_tag(&file.key, file.stamp.as_deref()?);
            Some(outline)
        });
        Ok((outlines.collect(), unread))
    }

    pub fn search_kind(&self) -> SearchKind {
        self.options.search
    }

    /// `[texts, width]`, by `model` with `adapter` merged in. They are cached beside the index, until a text's file changes.
    pub fn statement_vectors(
        &self,
        model: &ModelFolder,
        adapter: &[u8],
        texts: &[(&Outline, String)],
    ) -> Result<Vec<f32>> {
        let snapshot = self.snapshot()?;
        let embedding = Embedding::load(model, Some(adapter), Embedded::Statements, snapshot.index.folder())?;
        // A text that many files have is filed under the first.
        let (mut hashes, mut by_text, mut by_hash) = (Vec::new(), HashMap::new(), HashMap::new());
        for (outline, text) in texts {
            let hash = *by_text.entry(text).or_insert_with(|| statement_hash(outline.tag, text));
            by_hash.insert(hash, text);
            hashes.push(hash);
        }
        let mut distinct: Vec<u64> = by_hash.keys().copied().collect();
        distinct.sort_unstable();
        embedding.complete(
            distinct.into_iter(),
            |hash| Ok(by_hash[&hash].clone()),
            snapshot.index.folder(),
            &self.events,
        )?;
        let vectors = embedding.vectors();
        Ok(hashes.into_iter().flat_map(|hash| vectors.values(hash)).collect())
    }
}
