//! Files with one name and one title in folders such as `2025` and `2026`, or `v1` and `v2`. They are siblings that only
//! their folders tell apart. One in a folder such as `old` is a copy.

use std::collections::HashMap;
use std::path::Path;

use truespan_documents::Outline;
use truespan_english::lexicon::lexicon;

/// For each file that is such an edition, the folders that say which.
pub(crate) fn editions(outlines: &[Outline]) -> Vec<Option<String>> {
    let mut namesakes: HashMap<_, Vec<usize>> = HashMap::new();
    for (number, outline) in outlines.iter().enumerate() {
        namesakes.entry((outline.path.file_name(), &outline.title)).or_default().push(number);
    }
    let folders = |number: usize| {
        let parent = Path::new(&outlines[number].source).parent();
        parent.into_iter().flatten().filter_map(|folder| folder.to_str())
    };
    let mut editions = vec![None; outlines.len()];
    for files in namesakes.values() {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        files.iter().flat_map(|&file| folders(file)).for_each(|folder| *uses.entry(folder).or_default() += 1);
        let names = |&file: &usize| {
            let own: Vec<&str> =
                folders(file).filter(|folder| uses[folder] < files.len() && is_name(folder)).collect();
            (!own.is_empty()).then(|| (file, own.join(" ")))
        };
        let named: Vec<(usize, String)> = files.iter().filter_map(names).collect();
        if named.len() > 1 {
            named.into_iter().for_each(|(file, name)| editions[file] = Some(name));
        }
    }
    editions
}

/// Whether it has a part that is no ordinary word, as a year, a version or a country's code is not.
fn is_name(folder: &str) -> bool {
    folder.split(['-', '_', ' ']).any(|part| part.len() <= 2 || !lexicon().knows(&part.to_lowercase()))
}
