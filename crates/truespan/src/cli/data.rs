use indicatif::DecimalBytes;
use serde_json::json;

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::{Error, Result};
use truespan_core::text::printable;
use truespan_data::catalog::{self, Entry};
use truespan_data::fetch::{fetch, is_cached};

#[derive(clap::Subcommand)]
pub(super) enum Arguments {
    /// List the sets whose name works wherever a file does
    List,
    /// Download a set into the cache, and print its path
    Fetch {
        /// A name from `truespan data list`
        name: String,
    },
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let describe = |entry: &Entry| {
        let mut description = json!(entry);
        description["cached"] = is_cached(entry).into();
        description
    };
    match arguments {
        Arguments::List if common.json => {
            print::json(&catalog::all().iter().map(describe).collect::<Vec<_>>())
        }
        Arguments::List => {
            let row = |entry: &Entry| {
                let size = entry.bytes.map(|bytes| DecimalBytes(bytes).to_string()).unwrap_or_default();
                let cached = if is_cached(entry) { "yes" } else { "" };
                [entry.name, entry.description, entry.licence, &size, cached].map(String::from).into()
            };
            print::table(
                &["name", "what it is", "licence", "size", "cached"],
                catalog::all().iter().map(row),
                3,
            )
        }
        Arguments::Fetch { name } => {
            let unknown = || {
                Error::usage(format!(
                    "there is no published set called {name:?}; `truespan data list` names them"
                ))
            };
            let entry = catalog::find(name).ok_or_else(unknown)?;
            let path = fetch(entry, &EVENTS)?.display().to_string();
            let mut description = describe(entry);
            description["path"] = path.as_str().into();
            if common.json { print::json(&description) } else { print::line(printable(&path)) }
        }
    }?;
    Ok(Ending::Passed)
}
