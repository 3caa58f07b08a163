//! Near misses that a chat model writes for the training questions, in any language.

use std::fs;
use std::path::Path;

use truespan_audit::AuditRequest;
use truespan_audit::attack::Attack;
use truespan_core::{Error, ErrorKind, Events, Result, message};
use truespan_data::DataSet;
use truespan_model::{Store, Writer};

/// The checks drop some sentences, and with two most questions keep one.
const SENTENCES_A_QUESTION: usize = 2;

/// Adds near misses and their twins to each of `sets` that has no attacked rows yet. The replies are stored in
/// the closing audit's `folder`. That audit asks for some of the same, and so does a resumed run.
pub(super) fn add_near_misses(
    sets: &mut [DataSet],
    writer: &Writer,
    folder: &Path,
    seed: u64,
    events: &Events,
) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
    let mut attack = Attack::named("nearmiss")?;
    (attack.options.seed, attack.options.variants) = (seed, SENTENCES_A_QUESTION);
    (attack.writer, attack.events) = (Some(writer), events.clone());
    let file = folder.join(AuditRequest::WRITTEN_FILE);
    attack.store = Store { file: Some(file.clone()), earlier: Vec::new() };
    for set in sets {
        let name = &set.name;
        if set.has_variants() {
            events.note(format!("{name} has attacked rows of its own, so the writer adds none"));
            continue;
        }
        let attacked = attack.run(set)?;
        let Some(written) = attacked.summary.written else { continue };
        // At least half of the questions that it was asked about should get a near miss.
        if 2 * attacked.summary.covered * SENTENCES_A_QUESTION >= written.asked {
            events.note(format!("{name}: {written}"));
        } else {
            let thin = message!(
                "{name}: {written}; try a stronger " [writer] ", or delete " {file.display()} " to ask this one again"
            );
            if written.kept == 0 {
                return Err(Error::new(ErrorKind::Data, thin));
            }
            events.warn(thin);
        }
        set.examples = attacked.set.examples;
    }
    Ok(())
}
