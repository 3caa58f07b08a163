use truespan_core::dataset::{LabelFlaw, Place};
use truespan_core::formats::LoadOptions;
use truespan_core::span::Span;

use crate::{answers, assert_refused, load, load_with};

#[test]
fn columns_can_be_named() {
    let table = "Q,Body,A,answer\nWho?,Ada won.,Ada,ignored\n";
    assert_refused(table, &LoadOptions::default(), &["Q,Body,A", "--columns"]);
    let named = |columns: &str| LoadOptions { columns: columns.parse().unwrap(), ..LoadOptions::default() };
    assert_eq!(answers(&load_with(table, &named("question=q, context=Body,answer=A")).unwrap()), [["Ada"]]);
    assert_refused(table, &named("question=Q,context=Body,answer=Gold"), &["no column \"Gold\""]);
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let table = b"question,context,answer\nWho?,Ada won.,Ada\nWho else?,Zo\xeb won.,Zo\xeb\n";
    let named = |name: &str| LoadOptions { encoding: name.parse().unwrap(), ..LoadOptions::default() };
    assert_refused(table, &LoadOptions::default(), &["line 3", "--encoding"]);
    assert_eq!(answers(&load_with(table, &named("windows-1252")).unwrap()), [["Ada"], ["Zoë"]]);
    assert_refused(table, &named("shift_jis"), &["--encoding"]);

    let unmarked: Vec<u8> =
        "question,context,answer\nWho?,Ada,Ada".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(&unmarked, &LoadOptions::default(), &["--encoding"]);
    assert_eq!(answers(&load_with(&unmarked, &named("utf-16le")).unwrap()), [["Ada"]]);
}

#[test]
fn rows_without_ids_are_numbered_and_merged_by_question() {
    let set = load(
        "question,context,answer\nWho?,Ada Oak won.,Ada\nWhat?,Ada Oak won.,won\nWho?,Ada Oak won.,Ada Oak\n",
    );
    assert_eq!(answers(&set), [vec!["Ada", "Ada Oak"], vec!["won"]]);
    assert_eq!(set.examples.iter().map(|row| row.id.as_str()).collect::<Vec<_>>(), ["auto1", "auto2"]);
}

#[test]
fn numbered_columns_and_json_lists_hold_several_answers() {
    let columns = load("question,context,Answer 1,Answer 2\nWho?,Ada Oak won.,Ada,Ada Oak\n");
    let list = load("question,context,answers\nWho?,Ada Oak won.,\"[\"\"Ada\"\", \"\"Ada Oak\"\"]\"\n");
    assert_eq!([answers(&columns), answers(&list)], [[["Ada", "Ada Oak"]]; 2]);
}

#[test]
fn an_answer_without_an_offset_is_found_as_a_whole_word() {
    let set = load("question,context,answer\nWhat?,A scatter of cat hair.,cat\nWho?,Ada won.,Bo\n");
    assert_eq!(set.examples[0].answers[0].place, Place::At(Span::new(13, 16)));
    assert_eq!(set.examples[1].answers[0].place, Place::Absent);
}

#[test]
fn an_empty_answer_is_unanswerable_and_a_missing_column_is_not() {
    let set =
        load("question,context,answer\nWho?,Ada won.,\nWhat?,Ada won.,won\nWhy?,Ada won.,ANSWERNOTFOUND\n");
    assert!(set.notes[0].starts_with("2 of 3 questions have an empty answer"), "{:?}", set.notes);
    let unlabelled = load("question,context\nWho?,Ada won.\n");
    assert_eq!(unlabelled.examples[0].flaw, Some(LabelFlaw::Unlabelled));
    assert!(unlabelled.require_labels().is_err());
}

#[test]
fn ambiguous_tables_name_the_line() {
    for (rows, causes) in [
        ("Who?,Ada, at last, won.,Ada\n", ["line 2", "5 cells"]),
        ("Who?,Ada won.,Ada\nWhat?,Ada won.\n", ["line 3", "2 cells"]),
        ("Who?,\"Ada won.,Ada\nWhat?,Ada won.,won\n", ["line 2", "never closes"]),
        ("Who?,Ada won.,['Ada']\n", ["line 2", "Python"]),
    ] {
        assert_refused(format!("question,context,answer\n{rows}"), &LoadOptions::default(), &causes);
    }
    assert_refused("question,context,Context\nWho?,a,b\n", &LoadOptions::default(), &["two columns"]);
}

#[test]
fn ids_saved_as_floats_are_integers_and_section_numbers_are_not() {
    for (written, read) in [(["7.0", "8.0"], ["7", "8"]), (["7.0", "7.1"], ["7.0", "7.1"])] {
        let set = load(format!("id,question,context\n{},Who?,Ada\n{},Why?,Ada\n", written[0], written[1]));
        assert_eq!(set.examples.iter().map(|row| &row.id).collect::<Vec<_>>(), read);
    }
}
