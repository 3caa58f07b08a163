use serde_json::{Value, json};
use truespan_data::check::{Kind, Problem, repair, repair_labels, shared_passages};
use truespan_data::dataset::GoldOffset;

use crate::load_json;

fn labelled(id: &str, passage: &str, answer: &str, start: i64) -> Value {
    json!({"id": id, "question": "What?", "context": passage, "answers": [{"text": answer, "answer_start": start}]})
}

fn problems(rows: Value) -> Vec<Problem> {
    repair(&mut load_json(rows))
}

#[test]
fn a_shifted_offset_is_explained_and_repaired() {
    let many_lines = format!("{}4471 and 4471", "x\r\n".repeat(9));
    for (passage, answer, stated, told) in [
        ("Line one.\r\nThe code is 4471.", "4471", 22, "starts at 23 (the offset counts CRLF as one"),
        (&many_lines, "4471", 27, ""),
        (&many_lines, "4471", 18, "starts at 27 (the offset counts CRLF as one"),
        ("图书馆在三楼，食堂不在三楼。", "三楼", 12, "fits 2 other places"),
        ("图书馆在三楼，食堂和商店都不在三楼。", "三楼", 45, "starts at 15 (the offset counts bytes"),
        ("🚀🚀🚀🚀🚀 oak, ash, elm and oak", "oak", 11, "starts at 6 (the offset counts UTF-16"),
        ("An oak, an ash and an oak.", "oak", 23, "starts at 22 (off by 1"),
        ("It fell in the first half.", "in the first ha", 9, "starts at 8 (off by 1"),
        ("It is in the shed.", "the shed", 400, "starts at 9 (its only place"),
        ("It is in the  Shed.", "the shed", 9, "starts at 9 (the passage has it with other spacing"),
        ("An oak, an ash, an elm, a fir and an oak.", "oak", 18, "fits 2 other places"),
    ] {
        let mut set = load_json(json!([labelled("q1", passage, answer, stated)]));
        let found = repair(&mut set);
        if told.is_empty() {
            assert_eq!(found, []);
            continue;
        }
        let [problem] = &found[..] else { panic!("{found:?}") };
        assert!(problem.id == "q1" && problem.kind == Kind::MisplacedAnswer, "{problem:?}");
        assert!(problem.message.contains(told), "{problem:?}");
        assert_eq!(problem.fixable, told.starts_with("starts"));
        assert_eq!(repair(&mut set).is_empty(), problem.fixable);
    }
}

#[test]
fn each_kind_of_fault_is_found() {
    let sound = labelled("q1", "Ada won.", "Ada", 0);
    let with = |key: &str, value: Value| {
        let mut row = sound.clone();
        row[key] = value;
        row
    };
    let unanswered = json!({"id": "q2", "question": "What?", "context": "Ada won.", "answers": []});
    for (rows, kind) in [
        (json!([labelled("q1", "Ada won.", "Bo", 0)]), Kind::AbsentAnswer),
        (json!([sound, with("question", json!("Who?"))]), Kind::DuplicateId),
        (json!([with("question", json!(" "))]), Kind::EmptyField),
        (json!([labelled("q1", "Ada won.", "", 0)]), Kind::EmptyField),
        (json!([with("is_impossible", json!(true))]), Kind::ContradictoryLabel),
        (json!([sound, unanswered]), Kind::ContradictoryLabel),
        (json!([with("variant_of", json!("q0"))]), Kind::MissingOriginal),
    ] {
        assert_eq!(problems(rows).iter().map(|problem| problem.kind).collect::<Vec<_>>(), [kind]);
    }
    assert_eq!(problems(json!([sound])), []);
}

#[test]
fn a_repeated_id_names_both_rows_and_is_never_merged() {
    let mut second = labelled("q1", "Bo lost.", "Bo", 0);
    second["question"] = json!("Who lost?");
    let mut set = load_json(json!([labelled("q1", "Ada won.", "Ada", 0), second]));
    let message = set.groups().unwrap_err().to_string();
    assert!(["\"q1\"", "What?", "Who lost?"].iter().all(|part| message.contains(part)), "{message}");
    repair(&mut set);
    assert_eq!(set.groups().unwrap().len(), 2);
}

#[test]
fn a_bad_label_is_repaired_or_set_aside_and_never_becomes_no_answer() {
    let rows =
        [labelled("a", "It is in the shed.", "the shed", 400), labelled("b", "Ada won.", "the shed", 400)];
    let mut set = load_json(json!(rows));
    let repairs = repair_labels(&mut set);
    assert_eq!((repairs.repaired, repairs.unusable), (1, [1].into()));
    assert_eq!(set.examples[1].answers[0].offset, GoldOffset::Misplaced(400));
}

#[test]
fn shared_passages_are_found_despite_case_and_spacing() {
    let set = load_json(json!([labelled("a", "Ada won.", "Ada", 0), labelled("b", "Bo lost.", "Bo", 0)]));
    let found = shared_passages(&set, &load_json(json!([labelled("z", " bo  LOST.", "bo", 1)])));
    assert_eq!(
        found.iter().map(|problem| (&*problem.id, problem.kind)).collect::<Vec<_>>(),
        [("b", Kind::SharedPassage)]
    );
}

#[test]
fn a_doubtful_place_is_no_repair() {
    for (passage, answer, stated) in
        [("It cost 18745.", "1874", 9), ("Rooms 1 2 and 3.", "12", 0), ("They sang la la la.", "la la", 400)]
    {
        let found = problems(json!([labelled("q1", passage, answer, stated)]));
        std::assert_matches!(&found[..], [problem] if !problem.fixable);
    }
}

#[test]
fn byte_offsets_are_repaired_all_through_a_long_passage() {
    let passage: String = (1000..1300).map(|n| format!("Zoë sang {n}. ")).collect::<String>() + "1299";
    let bytes = |n: usize| passage.find(&n.to_string()).unwrap();
    let row = |n: usize| labelled(&n.to_string(), &passage, &n.to_string(), bytes(n) as i64);
    let mut set = load_json((1000..1300).map(row).collect());
    assert!(repair(&mut set).iter().all(|problem| problem.message.contains("counts bytes")));
    assert!(
        set.examples
            .iter()
            .flat_map(|row| row.gold_spans())
            .map(|span| span.start)
            .eq((1000..1300).map(bytes))
    );
}
