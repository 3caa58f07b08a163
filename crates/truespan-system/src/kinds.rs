//! The kinds of system, a file each. To add one, write its file and list it in [`ALL`].

mod on_passage;
mod over_documents;
mod own_documents;

use std::ops::ControlFlow;

use truespan_core::{Error, Result};
use truespan_documents::Retriever;
use truespan_model::Journaled;

use crate::system::System;

/// Makes a system of a model and the search beside it, or gives the model back if they are not of its kind.
type Open =
    for<'a> fn(Journaled, Option<&'a Retriever<'a>>) -> ControlFlow<Result<Box<dyn System + 'a>>, Journaled>;

/// Each is asked in turn.
const ALL: &[Open] = &[own_documents::open, over_documents::open, on_passage::open];

/// The system that a model makes, alone or with a search of the user's documents.
pub fn open<'a>(
    mut journal: Journaled,
    retriever: Option<&'a Retriever<'a>>,
) -> Result<Box<dyn System + 'a>> {
    for open in ALL {
        match open(journal, retriever) {
            ControlFlow::Break(system) => return system,
            ControlFlow::Continue(unused) => journal = unused,
        }
    }
    Err(Error::usage(format!("{} is no kind of system that can be audited", journal.record.id)))
}
