use indicatif::DecimalBytes;
use truespan_core::text::counted;
use truespan_documents::cached::{self, CachedIndex};

use super::flags::Common;
use super::{Ending, print};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Arguments {
    /// List the indexes, and the documents that each holds
    List,
    /// Remove them all. The next question builds its index again
    Clear,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    cached::forget_removed_files(&super::EVENTS);
    let indexes = cached::list();
    if matches!(arguments, Arguments::Clear) {
        cached::clear()?;
    }
    let cells = |CachedIndex { path, documents, files, bytes }: &CachedIndex| {
        vec![
            documents.display().to_string(),
            path.display().to_string(),
            files.to_string(),
            DecimalBytes(*bytes).to_string(),
        ]
    };
    match arguments {
        _ if common.json => print::json(&indexes),
        Arguments::Clear => print::line(format!(
            "removed the index of {}",
            counted(indexes.iter().map(|index| index.files).sum(), "document")
        )),
        Arguments::List if indexes.is_empty() => print::line("the cache holds no index"),
        Arguments::List => {
            print::table(&["documents", "index", "files", "size"], indexes.iter().map(cells), 2)
        }
    }?;
    Ok(Ending::Passed)
}
