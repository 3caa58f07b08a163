//! One small set in every format and form.

use std::sync::Arc;

use serde_json::{Value, json};
use truespan_data::dataset::DataSet;
use truespan_data::formats::{LoadOptions, Source, load_predictions};
use truespan_data::scores::Graded;

use crate::{assert_refused, gzip, load, workbooks};

const FERRY: &str = "🚢 The ferry, called \"Zoë\", leaves at 7; it takes\nforty minutes.";
const MILL: &str = "The mill was built in 1874 by the Oster family.";
/// Id, question, passage and answers.
const ROWS: [(u32, &str, &str, &[&str]); 4] = [
    (1, "What is the ferry called?", FERRY, &["Zoë"]),
    (2, "How long does it take?", FERRY, &["forty minutes", "forty"]),
    (3, "When was the mill built?", MILL, &["1874"]),
    (4, "Who bought it?", MILL, &[]),
];
const PREDICTIONS: &str = "{\n\"1\": \"Zoë\",\n\"2\": \"forty\",\n\"3\": \"in 1874\",\n\"4\": \"\"\n}\n";
/// `scripts/make_data_fixtures.py` writes these from the same rows.
const PARQUET: &[u8] = include_bytes!("../../../../tests/fixtures/data/small.parquet");
const BINARY_PARQUET: &[u8] = include_bytes!("../../../../tests/fixtures/data/small-binary.parquet");
const OTHER_WRITERS_XLSX: &[u8] = include_bytes!("../../../../tests/fixtures/data/small.xlsx");

fn start(passage: &str, answer: &str) -> usize {
    passage[..passage.find(answer).unwrap()].chars().count()
}

fn paragraphs(question: impl Fn(u32, &str, Vec<(&str, usize)>) -> Value) -> Vec<Value> {
    let paragraph = |rows: &[(u32, &str, &str, &[&str])]| {
        let qas = rows.iter().map(|&(id, text, passage, answers)| {
            question(id, text, answers.iter().map(|&answer| (answer, start(passage, answer))).collect())
        });
        json!({"context": rows[0].2, "qas": qas.collect::<Value>()})
    };
    ROWS.chunk_by(|a, b| a.2 == b.2).map(paragraph).collect()
}

fn squad_paragraphs(id: fn(u32) -> Value) -> Vec<Value> {
    paragraphs(|number, question, answers| {
        let objects = answers.iter().map(|(text, start)| json!({"text": text, "answer_start": start}));
        let answers: Vec<_> = objects.collect();
        json!({"id": id(number), "question": question, "is_impossible": answers.is_empty(), "answers": answers})
    })
}

fn squad() -> String {
    let article = json!({"title": "", "paragraphs": squad_paragraphs(|id| json!(id.to_string()))});
    serde_json::to_string_pretty(&json!({"version": "v2.0", "data": [article]})).unwrap()
}

fn haystack() -> String {
    let article = |(document, mut paragraph): (usize, Value)| {
        paragraph["document_id"] = json!(document);
        json!({"paragraphs": [paragraph]})
    };
    let articles: Value = squad_paragraphs(|id| json!(id)).into_iter().enumerate().map(article).collect();
    json!({"data": articles}).to_string()
}

fn mrqa() -> String {
    let paragraphs = paragraphs(|id, question, answers| {
        let detected = answers.iter().map(
            |(text, start)| json!({"text": text, "char_spans": [[start, start + text.chars().count() - 1]]}),
        );
        let texts: Vec<_> = answers.iter().map(|answer| answer.0).collect();
        json!({"qid": id.to_string(), "question": question, "answers": texts, "detected_answers": detected.collect::<Value>()})
    });
    lines([json!({"header": {"dataset": "small", "split": "dev"}})].into_iter().chain(paragraphs))
}

fn flat_rows() -> Vec<Value> {
    let row = |&(id, question, passage, answers): &(u32, &str, &str, &[&str])| {
        let starts: Vec<_> = answers.iter().map(|answer| start(passage, answer)).collect();
        json!({"id": id, "question": question, "context": passage, "answers": {"text": answers, "answer_start": starts}})
    };
    ROWS.iter().map(row).collect()
}

fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

/// A row an answer, under `header`.
fn cells(header: [&str; 4]) -> Vec<Vec<String>> {
    let mut table = vec![header.map(String::from).into()];
    for (id, question, passage, answers) in ROWS {
        for answer in if answers.is_empty() { &[""] } else { answers } {
            table.push([&id.to_string(), question, passage, answer].map(String::from).into());
        }
    }
    table
}

fn delimited(table: &[Vec<String>], separator: u8, line_end: csv::Terminator) -> String {
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder.delimiter(separator).terminator(line_end).flexible(true).from_writer(Vec::new());
    table.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn encodings(text: &str) -> [(&'static str, Vec<u8>); 6] {
    let marked = format!("\u{feff}{text}");
    [
        ("plain", text.into()),
        ("BOM", marked.clone().into()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("gzip", gzip(text)),
        ("gzip and BOM", gzip(&marked)),
    ]
}

pub fn every_form() -> Vec<(String, Vec<u8>)> {
    let clean = cells(["id", "question", "context", "answer"]);
    let mut untidy = cells([" ID ", "Question", "PASSAGE ", " Answers"]);
    untidy.insert(3, vec![String::new(); 4]);
    untidy.splice(0..0, [vec!["Harbour questions, spring".into()], vec![String::new(); 4]]);
    untidy.push(vec![String::new(); 4]);

    let mut texts: Vec<(String, String)> = [
        ("SQuAD", squad()),
        ("SQuAD with CRLF", squad().replace('\n', "\r\n")),
        ("Haystack", haystack()),
        ("MRQA", mrqa()),
        ("JSON Lines", lines(flat_rows())),
        ("JSON Lines with CRLF and blank lines", lines(flat_rows()).replace('\n', "\r\n\r\n")),
        ("a list of rows", json!(flat_rows()).to_string()),
        ("rows under data", json!({"data": flat_rows()}).to_string()),
    ]
    .map(|(name, text)| (name.into(), text))
    .into();
    let mut forms = vec![
        ("Parquet".into(), PARQUET.into()),
        ("binary Parquet".into(), BINARY_PARQUET.into()),
        ("openpyxl".into(), OTHER_WRITERS_XLSX.into()),
    ];
    for (name, table) in [("clean", clean), ("untidy", untidy)] {
        for separator in *b",;\t" {
            for line_end in [csv::Terminator::Any(b'\n'), csv::Terminator::CRLF] {
                let name = format!("{name} table, {:?}, {line_end:?}", char::from(separator));
                texts.push((name, delimited(&table, separator, line_end)));
            }
        }
        forms.push((format!("{name} xlsx"), workbooks::with_cells(&table).save_to_buffer().unwrap()));
    }
    for (name, text) in texts {
        forms.extend(encodings(&text).map(|(encoding, bytes)| (format!("{name}, {encoding}"), bytes)));
    }
    forms
}

fn f1(set: &DataSet, predictions: &[u8]) -> f64 {
    let options = LoadOptions::default();
    let source = Source::from_reader("predictions", predictions, &options.limits).unwrap();
    let predictions = load_predictions(&[source], &options).unwrap().answers;
    let answers = set.examples.iter().map(|row| predictions.get(&row.id).map(String::as_str)).collect();
    Graded::new(set, &set.groups().unwrap(), answers).scores(false, 0).f1
}

#[test]
fn every_form_gives_the_same_rows_and_scores() {
    let expected = load(squad());
    assert_eq!(expected.examples.iter().flat_map(|row| row.gold_spans()).count(), 4);
    for (name, bytes) in every_form() {
        let mut set = load(bytes);
        set.examples.iter_mut().for_each(|row| (row.title, row.extra) = Default::default());
        assert_eq!(set.examples, expected.examples, "{name}");
        assert!(Arc::ptr_eq(&set.examples[0].passage, &set.examples[1].passage), "{name}");
        assert!((f1(&set, PREDICTIONS.as_bytes()) - 275.0 / 3.0).abs() < 1e-9, "{name}");
    }
}

#[test]
fn every_form_of_predictions_gives_the_same_score() {
    let set = load(squad());
    for (name, bytes) in encodings(&PREDICTIONS.replace('\n', "\r\n")) {
        assert_eq!(f1(&set, &bytes), f1(&set, PREDICTIONS.as_bytes()), "{name}");
    }
}

#[test]
fn broken_files_name_their_cause() {
    let whole = squad();
    let cases: [(&[u8], &str); 13] = [
        (&whole.as_bytes()[..whole.len() / 2], "cut off"),
        (b"{\"data\": [oops]}", "line 1 column 11"),
        (&gzip(&whole)[..100], "gzip data is damaged"),
        (&PARQUET[..PARQUET.len() / 2], "not a readable Parquet"),
        (&OTHER_WRITERS_XLSX[..900], "not a readable xlsx"),
        (&gzip(PARQUET), "unpack"),
        (b"ARROW1\0\0", "Arrow"),
        (b"{\"question\": {\"0\": \"Who?\"}}", "orient"),
        (b"{\"id\": 123456789012345678901, \"question\": \"Who?\"}", "put it in quotes"),
        (b"", "holds no questions"),
        (b"{\"data\": []}", "holds no questions"),
        (b"{\"q\": \"Who?\", \"context\": \"Me.\"}", "--columns question=KEY"),
        (b"{\"question\": \"Who?\", \"context\": \"Zo\xeb\"}", "--encoding"),
    ];
    for (bytes, cause) in cases {
        assert_refused(bytes, &LoadOptions::default(), &[cause]);
    }
}
