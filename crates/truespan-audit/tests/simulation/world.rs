//! Made-up mills, as questions and as documents.

use std::fs;
use std::path::Path;

use rand::RngExt;
use rand::seq::SliceRandom;
use truespan_core::random::Random;
use truespan_data::DataSet;
use truespan_data::formats::Row;

const STARTS: [&str; 20] = [
    "Ald", "Bram", "Cal", "Dun", "Els", "Fen", "Gar", "Hal", "Ink", "Kel", "Lang", "Mor", "Nor", "Oak",
    "Pen", "Red", "Sal", "Thorn", "Up", "Wex",
];
const ENDS: [&str; 12] =
    ["wick", "ford", "by", "ton", "holm", "stead", "mere", "worth", "combe", "leigh", "thwaite", "dale"];
const MIDDLES: [&str; 5] = ["", "en", "ing", "er", "is"];
/// The mills that have a document, and all that can be asked about.
pub const MILLS: usize = STARTS.len() * ENDS.len();
pub const ALL_MILLS: usize = MILLS * MIDDLES.len();

pub fn owner(mill: usize) -> String {
    [STARTS[mill % STARTS.len()], MIDDLES[mill / MILLS], ENDS[mill % MILLS / STARTS.len()]].concat()
}

pub fn year(mill: usize) -> usize {
    1700 + mill % MILLS
}

pub fn fact(mill: usize) -> String {
    format!("{} built the mill in {}.", owner(mill), year(mill))
}

/// What an owner can put after a fact without changing it.
pub const REMARK: &str = "It still turns.";

/// A file without ids. Each question is a mill, and whether its passage has the remark.
#[derive(Clone)]
pub struct Questions(Vec<(usize, bool)>);

impl Questions {
    pub fn first(count: usize) -> Self {
        Self((0..count).map(|mill| (mill, false)).collect())
    }

    /// As many questions, of which a few are new, a few have another passage, and all can have moved.
    pub fn edited(&self, random: &mut Random) -> Self {
        let (mut questions, count) = (self.0.clone(), self.0.len());
        for new in count..count + random.random_range(1..10) {
            questions.remove(random.random_range(0..count));
            questions.insert(0, (new, false));
        }
        for (_, has_remark) in &mut questions {
            *has_remark = random.random_bool(0.1);
        }
        if random.random_bool(0.5) {
            questions.shuffle(random);
        }
        Self(questions)
    }

    pub fn set(&self) -> DataSet {
        let row = |&(mill, has_remark): &(usize, bool)| {
            let passage = if has_remark { format!("{} {REMARK}", fact(mill)) } else { fact(mill) };
            Row::new(
                &format!("When did {} build the mill?", owner(mill)),
                &passage,
                &[&year(mill).to_string()],
            )
        };
        DataSet::from_rows("mills", self.0.iter().map(row)).unwrap()
    }
}

/// A file for each mill that `is_kept`. Those that are `reworded` have the remark.
pub fn write_documents(folder: &Path, is_kept: impl Fn(usize) -> bool, is_reworded: impl Fn(usize) -> bool) {
    fs::create_dir_all(folder).unwrap();
    for mill in (0..MILLS).filter(|&mill| is_kept(mill)) {
        let remark = if is_reworded(mill) { REMARK } else { "" };
        fs::write(folder.join(format!("{mill}.txt")), format!("{} {remark}", fact(mill))).unwrap();
    }
}
