//! Prints a line of JSON for each folder, as `truespan_scan::training::view` gives it.
//!
//! `scan_view ADAPTER NETWORKS FOLDER...`, where both files can be `-` for none.

use std::path::PathBuf;

use truespan_core::Events;
use truespan_documents::{Documents, SearchOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let adapter = arguments.next().filter(|path| path != "-").map(std::fs::read).transpose()?;
    let networks = arguments.next().filter(|path| path != "-").map(std::fs::read_to_string).transpose()?;
    for folder in arguments {
        let documents =
            Documents::find(&[PathBuf::from(folder)], &SearchOptions::default(), &Events::default())?;
        println!(
            "{}",
            truespan_scan::training::view(&documents, adapter.as_deref().zip(networks.as_deref()))?
        );
    }
    Ok(())
}
