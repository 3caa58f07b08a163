//! A folder that the service watches.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use truespan_core::output::is_within;
use truespan_core::{Error, Message, Result};
use truespan_net::Credentials;

use super::ledger::{Ledger, Plant, remove_if_there};
use super::store::{Removal, Store, Surroundings};

pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn new(written: &Path, Surroundings { file, variables, .. }: &Surroundings) -> Result<Self> {
        let expanded = variables.expand(&written.to_string_lossy(), &mut Credentials::new(""))?;
        let path = file.with_file_name("").join(expanded);
        let whole = path.canonicalize().ok().filter(|whole| whole.is_dir()).ok_or_else(|| {
            Error::usage(format!(
                "{} is no folder; give plant.folder the one that the service watches",
                path.display()
            ))
        })?;
        let folder = Self(whole);
        folder.require_outside(file).map(|()| folder)
    }
}

impl Store for Folder {
    fn identity(&self) -> String {
        self.0.display().to_string()
    }

    fn add(&self, plant: &mut Plant, _: &Ledger) -> Result<Result<(), Message>> {
        let path = self.0.join(&plant.name);
        let written = File::create_new(&path).and_then(|mut file| writeln!(file, "{}", plant.text));
        written.map(Ok).map_err(|cause| Error::writing(&path, cause))
    }

    fn remove(&self, plant: &Plant, _: &Ledger) -> Result<Removal> {
        remove_if_there(&self.0.join(&plant.name)).map(|()| Removal::Done)
    }

    fn require_outside(&self, path: &Path) -> Result<()> {
        if is_within(path, &self.0) {
            return Err(Error::usage(format!(
                "{} is in the folder that the service watches, where the planted sentences would outlast the audit; put it elsewhere",
                path.display()
            )));
        }
        Ok(())
    }
}
