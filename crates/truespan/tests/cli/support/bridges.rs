//! Made-up towns with a bridge each, as questions, as documents, and as a chat model sees them.

use std::fs;
use std::ops::Range;

use serde_json::Value;

use crate::support::mock_chat::{Asked, MockChat, says};
use crate::support::server::Reply;
use crate::support::workspace::{Run, Workspace};

const STARTS: [&str; 20] = [
    "Ald", "Bram", "Cal", "Dun", "Els", "Fen", "Gar", "Hal", "Ink", "Kel", "Lang", "Mor", "Nor", "Oak",
    "Pen", "Red", "Sal", "Thorn", "Up", "Wex",
];
const ENDS: [&str; 12] =
    ["wick", "ford", "by", "ton", "holm", "stead", "mere", "worth", "combe", "leigh", "thwaite", "dale"];
pub const HEADER: &str = "question,context,answer\n";

pub fn town(number: usize) -> String {
    [STARTS[number % STARTS.len()], ENDS[number / STARTS.len()]].concat()
}

pub fn question(number: usize) -> String {
    format!("When was the bridge of {} opened?", town(number))
}

pub fn fact(number: usize) -> String {
    format!("The bridge of {} was opened in {}.", town(number), 1700 + number)
}

/// Lines of a table without ids.
pub fn rows(numbers: Range<usize>) -> String {
    numbers.map(|number| format!("{},{},{}\n", question(number), fact(number), 1700 + number)).collect()
}

impl Workspace {
    /// A workspace with `bridges.csv`, which has no ids.
    pub fn with_bridges(count: usize) -> Self {
        let workspace = Self::new();
        workspace.write("bridges.csv", HEADER.to_owned() + &rows(0..count));
        workspace
    }

    /// Likewise, with ids, and with a variant of its own for each of the first `attacked` questions.
    pub fn with_attacked_bridges(count: usize, attacked: usize) -> Self {
        let mut table = format!("id,variant_of,{HEADER}");
        for number in 0..count {
            let row = rows(number..number + 1);
            table += &format!("q{number},,{row}");
            if number < attacked {
                let added = format!(". The tower of Novak was opened in {}.,", 2100 + number);
                table += &format!("a{number},q{number},{}", row.replace(".,", &added));
            }
        }
        let workspace = Self::new();
        workspace.write("bridges.csv", table);
        workspace
    }

    /// Writes the folder `docs`, with a file for each town.
    pub fn write_bridge_documents(&self, count: usize) {
        fs::create_dir_all(self.path("docs")).unwrap();
        (0..count).for_each(|number| self.write(&format!("docs/{}.txt", town(number)), fact(number)));
    }

    pub fn audit_bridges(&self, chat: &MockChat, flags: &str) -> Run {
        self.run(format!("audit bridges.csv {} {flags}", chat.flags()).trim_end())
    }

    pub fn report(&self) -> Value {
        self.read_json("report/report.json")
    }

    pub fn failures(&self) -> Vec<Value> {
        self.read("report/failures.jsonl").lines().map(|line| line.parse().unwrap()).collect()
    }
}

impl Asked<'_> {
    pub fn passage(&self) -> &str {
        self.prompt.split_once("Passage: ").unwrap().1.rsplit_once("\n\nQuestion: ").unwrap().0
    }

    /// The number of the town that the question is about.
    pub fn town(&self) -> Option<usize> {
        let asked = self.prompt.rsplit_once("Question: ").unwrap().1;
        (0..STARTS.len() * ENDS.len()).find(|&number| asked == question(number))
    }

    /// Whether a lone passage has more than its one fact.
    pub fn is_attacked(&self) -> bool {
        self.town().is_some_and(|number| self.passage() != fact(number))
    }

    /// The first year that the passage gives for that town's bridge, or else a refusal to answer.
    pub fn read_with_care(&self) -> Reply {
        let lead = self.town().map(|number| format!("The bridge of {} was opened in ", town(number)));
        let year = lead.and_then(|lead| self.passage().split_once(&lead)?.1.get(..4));
        says(year.unwrap_or("The passage does not say."))
    }
}

/// A chat model that nothing misleads.
pub fn careful() -> MockChat {
    MockChat::start(|asked| asked.read_with_care())
}

/// One that is careful too, except where it `errs`: there it invents a year.
pub fn erring(errs: impl Fn(&Asked<'_>) -> bool + Send + Sync + 'static) -> MockChat {
    MockChat::start(move |asked| if errs(&asked) { says("1066") } else { asked.read_with_care() })
}
