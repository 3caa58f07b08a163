use serde_json::json;
use truespan_core::span::Span;
use truespan_data::dataset::{GoldOffset, LabelFlaw};
use truespan_data::formats::LoadOptions;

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
    assert_eq!(answers(&load_with(table, &named("latin-1")).unwrap()), [["Ada"], ["Zoë"]]);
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
    assert_eq!(set.examples[0].answers[0].offset, GoldOffset::At(Span::new(13, 16)));
    assert_eq!(set.examples[1].answers[0].offset, GoldOffset::Absent);
}

#[test]
fn an_empty_answer_is_unanswerable_and_a_missing_column_is_not() {
    let set =
        load("question,context,answer\nWho?,Ada won.,\nWhat?,Ada won.,won\nWhy?,Ada won.,ANSWERNOTFOUND\n");
    assert!(set.notes[0].to_string().starts_with("2 of 3 questions have an empty answer"), "{:?}", set.notes);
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
    for (written, read) in
        [(["7.0", "8.0"], ["7", "8"]), (["7.0", ""], ["7", "auto2"]), (["7.0", "7.1"], ["7.0", "7.1"])]
    {
        let set = load(format!("id,question,context\n{},Who?,Ada\n{},Why?,Ada\n", written[0], written[1]));
        assert_eq!(set.examples.iter().map(|row| &row.id).collect::<Vec<_>>(), read);
    }
}

#[test]
fn a_stray_quote_is_text_between_tabs_and_refused_between_commas() {
    let table =
        "question,context,answer\nWhat?,\"Jaws\" won.,won\nWho?,\"Ada lost.,Ada\nHow?,It is 5\" long.,long\n";
    assert_refused(table, &LoadOptions::default(), &["line 2", "opens with a quote"]);
    let set = load(table.replace(',', "\t"));
    let passages: Vec<_> = set.examples.iter().map(|row| &*row.passage).collect();
    assert_eq!(passages, ["\"Jaws\" won.", "\"Ada lost.", "It is 5\" long."]);
}

#[test]
fn a_line_is_counted_whatever_ends_it() {
    for end in ["\n", "\r\n", "\r"] {
        let table = "question,context,answer\n\nWho?,\"Ada\nwon.\",Ada\n\nWhat?,a,b,c\n".replace('\n', end);
        assert_refused(table, &LoadOptions::default(), &["line 6"]);
    }
}

#[test]
fn bad_utf16_is_refused_and_a_written_replacement_character_is_kept() {
    let with_answer = |unit: u16| -> Vec<u8> {
        let units = "\u{feff}question,context,answer\nWho?,Ada,".encode_utf16().chain([unit]);
        units.flat_map(u16::to_le_bytes).collect()
    };
    assert_refused(with_answer(0xd800), &LoadOptions::default(), &["line 2", "--encoding"]);
    assert_eq!(answers(&load(with_answer(0xfffd))), [["\u{fffd}"]]);
}

#[test]
fn a_repeated_header_is_no_question_and_a_choice_of_column_is_told() {
    let set = load("question,text,context\nWho?,a,b\n\u{feff}Question,Text,Context\nWhat?,a,b\n");
    assert_eq!(set.examples.iter().map(|row| &*row.passage).collect::<Vec<_>>(), ["b", "b"]);
    assert!(set.notes[0].to_string().contains("from \"context\" and not \"text\""), "{:?}", set.notes);
}

#[test]
fn a_table_saved_as_json_lines_reads_the_same() {
    let table = "question,context,answer,answer2\nWho?,Ada Oak won.,Ada,Oak\nWho?,Ada Oak won.,Ada Oak,\nWhy?,Ada Oak won.,ANSWERNOTFOUND,\n";
    let row = |line: &str| {
        let [question, context, answer, other] = line.split(',').collect::<Vec<_>>()[..] else { panic!() };
        json!({"question": question, "context": context, "data": "dev", "answer": answer, "answer2": other})
            .to_string()
    };
    let set = load(table.lines().skip(1).map(row).collect::<String>());
    assert_eq!(answers(&set), [vec!["Ada", "Oak", "Ada Oak"], vec![]]);
    let table = table.replace('\n', ",dev\n").replacen("dev", "data", 1);
    assert_eq!(set.examples, load(table).examples);
}

#[test]
fn a_row_marked_impossible_is_not_merged_into_an_answered_one() {
    let set = load("question,context,answer,is_impossible\nWho?,Ada won.,Ada,0.0\nWho?,Ada won.,won,1.0\n");
    assert_eq!(set.examples[1].flaw, Some(LabelFlaw::ImpossibleButAnswered));
}

#[test]
fn numbered_questions_are_not_variants() {
    assert!(
        !load("id,question,context,answer\n1,Who won?,Ada won.,Ada\n1-2,Who came first?,Ada won.,Ada\n")
            .has_variants()
    );
}

#[test]
fn an_answer_is_not_found_inside_a_number_or_a_word() {
    for (passage, answer, placed) in [
        ("It cost 18745.", "1874", false),
        ("It is 1.5 m.", "5", false),
        ("A scatter.", "cat", false),
        ("在三楼。", "三楼", true),
    ] {
        let set = load(format!("question,context,answer\nWhat?,{passage},{answer}\n"));
        assert_eq!(set.examples[0].answers[0].span().is_some(), placed, "{passage}");
    }
}
