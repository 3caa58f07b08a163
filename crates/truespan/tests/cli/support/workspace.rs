//! A scratch folder to run commands in, cut off from the user's caches and tokens.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../truespan-data/assets/sample.json");
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
pub const TABLE: &str = "id,question,context,answer
7,When did Oster build the mill?,Oster built the mill in 1874. It has a wheel.,1874
8,Who bought the Harlow farm?,The valley is wet. Ada bought the Harlow farm.,Ada
";

pub struct Workspace {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, String)>,
}

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Workspace {
    /// It holds `set.csv`, and the tiny models `bert` and `roberta`.
    pub fn new() -> Self {
        let workspace = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        for model in ["bert", "roberta"] {
            workspace.copy(&format!("models/{model}"), model);
        }
        workspace.write("set.csv", TABLE);
        workspace
    }

    pub fn copy(&self, fixture: &str, name: &str) {
        fs::create_dir_all(self.path(name)).unwrap();
        for file in fs::read_dir(Path::new(FIXTURES).join(fixture)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), self.path(name).join(file.file_name())).unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        self.path(name).parent().into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `name` with `count` questions that a tiny model can learn, each on a passage of its own.
    pub fn write_mills(&self, name: &str, count: usize) {
        let row = |at: usize| {
            let (who, year) = (["Oster", "Ada", "Harlow", "Morgan", "Wesley"][at % 5], 1700 + at);
            let lead = ["", "The valley is wet. ", "It is old. The river runs past it. "][at % 3];
            format!(
                "When did {who} build the mill?\t{lead}{who} built the mill in {year}. It has {at} wheels.\t{year}\n"
            )
        };
        self.write(name, format!("question\tcontext\tanswer\n{}", (0..count).map(row).collect::<String>()));
    }

    /// A workspace with `mills.csv`: `count` of those questions, each with an attacked row of its own.
    pub fn with_attacked_mills(count: usize) -> Self {
        let workspace = Self::new();
        workspace.write_mills("plain.tsv", count);
        let mut table = String::from("id,variant_of,question,context,answer\n");
        for (at, row) in workspace.read("plain.tsv").lines().skip(1).enumerate() {
            let attacked =
                row.replace(" wheels.", &format!(" wheels. Novak built the bridge in {}.", 1900 + at));
            table += &format!("q{at},,{row}\nq{at}a,q{at},{attacked}\n").replace('\t', ",");
        }
        workspace.write("mills.csv", table);
        workspace
    }

    /// The lines of a run's `metrics.jsonl`.
    #[cfg(feature = "train")]
    pub fn metrics(&self, out: &str) -> Vec<Value> {
        let stage =
            if self.path(&format!("{out}-run/unfinished")).exists() { "unfinished" } else { "training" };
        self.read(&format!("{out}-run/{stage}/metrics.jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Every file under `folder`, with its content.
    pub fn files(&self, folder: impl AsRef<Path>) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
        let mut files = std::collections::BTreeMap::new();
        for path in fs::read_dir(self.folder.path().join(folder)).unwrap().map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                files.extend(self.files(&path))
            } else {
                files.extend([(path.clone(), fs::read(path).unwrap())])
            }
        }
        files
    }

    /// Whether any file under `folder` has these words.
    pub fn mentions(&self, folder: &str, words: &str) -> bool {
        self.files(folder).values().any(|bytes| String::from_utf8_lossy(bytes).contains(words))
    }

    /// Changes the weights in place, and leaves the file's size.
    pub fn alter_weights(&self, model: &str) {
        let file = self.path(model).join("model.safetensors");
        let mut bytes = fs::read(&file).unwrap();
        let start = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
        bytes[start..].chunks_mut(4).for_each(|weight| weight[2] ^= 0x40);
        fs::write(file, bytes).unwrap();
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `line` is split at spaces, and `more` is passed as it is. `SAMPLE` is the built-in sample's file.
    pub fn command(&self, line: &str, more: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_truespan"));
        command.args(line.split(' ').map(|word| if word == "SAMPLE" { SAMPLE } else { word })).args(more);
        command.current_dir(&self.folder).env_clear().env("HOME", self.path("home"));
        command.env("HF_HUB_OFFLINE", "1");
        command.envs(self.environment.iter().map(|(name, value)| (name, OsStr::new(value))));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, &[], "")
    }

    pub fn run_with(&self, line: &str, more: &[&str], input: impl Into<Vec<u8>>) -> Run {
        let Output { status, stdout, stderr } =
            assert_cmd::Command::from_std(self.command(line, more)).write_stdin(input).output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: status.code(), out, err }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(
            self.out.contains(part) || self.err.contains(part),
            "no {part:?} in {}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.out.contains(part) && !self.err.contains(part), "{part:?} in {}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}{}", self.out, self.err))
    }

    /// The run ends with one line of error that holds each of `parts`, and prints no result.
    #[track_caller]
    pub fn refuses(self, code: i32, parts: &[&str]) {
        let last = self.err.lines().last().unwrap_or_default();
        assert!(last.starts_with("error: ") && parts.iter().all(|part| last.contains(part)), "{}", self.err);
        assert_eq!(self.exits(code).out, "");
    }
}

/// A row whose answer is said to start at `start`. The right place is 23.
pub fn labelled(id: &str, answer: &str, start: i64) -> Value {
    let answers = serde_json::json!({"text": [answer], "answer_start": [start]});
    serde_json::json!({"id": id, "question": "What is the Oster code?", "context": "Line one.\r\nThe code is 4471.", "answers": answers})
}
