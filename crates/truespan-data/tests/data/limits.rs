use serde_json::json;
use truespan_data::formats::{Limits, LoadOptions};

use crate::{assert_refused, gzip, load_with, workbooks};

fn with(limits: Limits) -> LoadOptions {
    LoadOptions { limits, ..LoadOptions::default() }
}

#[test]
fn size_counts_after_decompression() {
    let table = format!("question,context,answer\nWho?,Ada won.,Ada{}", "\n".repeat(1 << 20));
    let cells = |row: usize| vec![format!("{row} {}", "x".repeat(30_000))];
    let workbook = workbooks::with_cells(&(0..40).map(cells).collect::<Vec<_>>()).save_to_buffer().unwrap();
    for bytes in [table.as_bytes(), &gzip(&table), &workbook] {
        assert_refused(
            bytes,
            &with(Limits { max_data_mib: 1, ..Limits::DEFAULT }),
            &["1 MiB", "--max-data-mib"],
        );
    }
    assert!(load_with(gzip(&table), &with(Limits { max_data_mib: 2, ..Limits::DEFAULT })).is_ok());
}

#[test]
fn nesting_is_limited_and_can_be_raised() {
    let row = |depth| {
        let nested = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        format!(r#"{{"question": "Who?", "context": "{}", "extra": {nested}}}"#, "[".repeat(100))
    };
    assert!(load_with(row(63), &LoadOptions::default()).is_ok());
    assert_refused(row(64), &LoadOptions::default(), &["64 levels", "--max-nesting"]);
    let highest = with(Limits { max_nesting: Limits::NESTING_CEILING, ..Limits::DEFAULT });
    assert!(load_with(row(499), &highest).is_ok());
    assert_refused("[".repeat(1 << 20), &highest, &["--max-nesting"]);
}

#[test]
fn lengths_count_characters_in_json_and_in_tables() {
    let options = with(Limits { max_passage_chars: 10, max_question_chars: 5, ..Limits::DEFAULT });
    let forms = |question: usize, passage: usize| {
        let (question, passage) = ("é".repeat(question), "图".repeat(passage));
        [
            json!({"question": question, "context": passage}).to_string(),
            format!("question,context\n{question},{passage}"),
        ]
    };
    assert!(forms(5, 10).iter().all(|form| load_with(form, &options).is_ok()));
    for (forms, flag) in [
        (forms(6, 10), "--max-question-chars"),
        (forms(5, 11), "--max-passage-chars"),
        (forms(5, 1 << 20), "--max-passage-chars"),
    ] {
        forms.iter().for_each(|form| assert_refused(form, &options, &[flag]));
    }
}
