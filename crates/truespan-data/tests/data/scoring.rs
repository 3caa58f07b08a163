//! The expected values are those that the official scripts print.

use indexmap::IndexMap;
use serde_json::{Value, json};
use truespan_data::dataset::DataSet;
use truespan_data::scores::{Graded, Scores, Thresholds};
use truespan_judge::metrics::{Rules, interval};

use crate::load_json;

/// A row whose gold answer is `gold`, or that has none if that is empty.
fn row(id: &str, gold: &str) -> Value {
    json!({"id": id, "question": format!("{id}?"), "context": format!("{id} red tan oak"), "answer": gold})
}

fn score(set: &DataSet, predictions: &[Option<&str>]) -> Scores {
    Graded::new(set, &set.groups().unwrap(), predictions.into()).scores(set.has_variants(), 0)
}

/// Each row is a gold answer, a prediction and its null odds.
fn search(rows: &[(&str, &str, f64)]) -> (Scores, Thresholds) {
    let set = load_json(rows.iter().enumerate().map(|(id, each)| row(&id.to_string(), each.0)).collect());
    let odds: IndexMap<_, _> = rows.iter().enumerate().map(|(id, each)| (id.to_string(), each.2)).collect();
    let groups = set.groups().unwrap();
    let mut graded = Graded::new(&set, &groups, rows.iter().map(|each| Some(each.1)).collect());
    let thresholds = graded.apply_null_odds(&odds, 1.0).unwrap();
    (graded.scores(false, 0), thresholds)
}

#[test]
fn answers_compare_as_in_python() {
    for (gold, prediction, exact, f1) in [
        ("The Red Barn", "red barn.", 1.0, 1.0),
        ("well-known", "well known", 0.0, 0.0),
        ("3.14", "314", 1.0, 1.0),
        ("-5", "5", 1.0, 1.0),
        ("vitamin A", "vitamin", 1.0, 1.0),
        ("1990–95", "1990-95", 0.0, 0.0),
        ("“Dune”", "Dune", 0.0, 0.0),
        ("caf\u{e9}", "cafe\u{301}", 0.0, 0.0),
        ("東京都", "東京", 0.0, 0.0),
        ("red red blue", "red blue blue", 0.0, 2.0 / 3.0),
        ("x\u{1f}y", "x y", 1.0, 1.0),
        ("a\u{301} b", "\u{301} b", 1.0, 1.0),
        ("a² b", "² b", 0.0, 0.5),
        ("ΟΔΟΣ", "οδος", 1.0, 1.0),
    ] {
        for rules in [Rules::Squad1, Rules::Squad2] {
            let found = rules.compare(truespan_judge::metrics::Language::En, prediction, [gold]);
            assert!(found.exact == exact && (found.f1 - f1).abs() < 1e-12, "{gold:?}: {found:?}");
        }
    }
}

#[test]
fn the_versions_differ_on_an_answer_that_normalises_to_nothing() {
    for prediction in ["the", ""] {
        let [first, second] = [Rules::Squad1, Rules::Squad2]
            .map(|rules| rules.compare(truespan_judge::metrics::Language::En, prediction, ["the"]));
        assert_eq!([first.exact, first.f1, second.exact, second.f1], [1.0, 0.0, 1.0, 1.0]);
    }
    assert_eq!(Rules::Squad2.compare(truespan_judge::metrics::Language::En, "", ["the", "oak"]).exact, 0.0);
}

#[test]
fn the_ordinary_threshold_search() {
    let (scores, found) =
        search(&[("red", "red", 0.1), ("", "blue", 0.6), ("tan", "tan", 0.4), ("oak", "elm", 0.9)]);
    assert_eq!((scores.exact, found.best_exact, found.best_exact_thresh), (50.0, 75.0, 0.4));
    assert_eq!((found.f1_at_best_thresh, found.safe_f1), (75.0, 75.0));
    assert_eq!(
        (scores.has_answer_total, scores.no_answer_total, scores.no_answer_f1),
        (Some(3), Some(1), Some(0.0))
    );
}

#[test]
fn the_official_search_splits_ties_and_the_safe_one_does_not() {
    let (_, found) = search(&[("red", "red", 0.0), ("", "blue", 0.0)]);
    assert_eq!((found.best_f1, found.best_f1_thresh), (100.0, 0.0));
    assert_eq!((found.f1_at_best_thresh, found.safe_f1), (50.0, 50.0));
    assert_eq!(search(&[("", "blue", 0.0), ("red", "red", 0.0)]).1.best_f1, 50.0);
}

#[test]
fn the_official_search_starts_at_zero_and_tests_the_raw_string() {
    let (_, found) = search(&[("", "blue", -3.0), ("red", "green", -2.0)]);
    assert_eq!((found.best_f1, found.best_f1_thresh, found.f1_at_best_thresh), (50.0, 0.0, 0.0));
    assert!(found.safe_f1 == 50.0 && found.safe_f1_thresh < -3.0);
    let (scores, found) = search(&[("", ".", 0.1), ("red", "red", 0.2)]);
    assert_eq!((scores.exact, found.best_exact), (100.0, 50.0));
}

#[test]
fn odds_above_the_threshold_abstain() {
    let (scores, _) = search(&[("red", "red", 1.5), ("", "blue", 1.5), ("tan", "tan", 1.0)]);
    assert_eq!((scores.has_answer_exact, scores.no_answer_exact), (Some(50.0), Some(100.0)));
}

#[test]
fn avna_takes_raw_strings_and_only_those_given() {
    let set = load_json(json!([row("a", "red"), row("b", ""), row("c", "tan"), row("d", "oak")]));
    let scores = score(&set, &[Some(" "), Some(" "), None, None]);
    assert_eq!((scores.avna, scores.missing, scores.total), (50.0, 2, 4));
}

fn attacked() -> DataSet {
    let ids = ["q1", "q1-high-conf-turk0", "q1-high-conf-turk1", "q2"];
    load_json(ids.iter().map(|id| row(id, "red")).collect())
}

#[test]
fn the_worst_case_is_not_the_plain_mean() {
    let scores = score(&attacked(), &["red", "red", "tan", "red"].map(Some));
    assert_eq!((scores.f1, scores.adv_f1, scores.orig_f1), (75.0, Some(50.0), Some(100.0)));
}

#[test]
fn the_clean_row_is_no_part_of_the_worst_case() {
    let scores = score(&attacked(), &["tan", "red", "red", "red"].map(Some));
    assert_eq!((scores.adv_f1, scores.orig_f1), (Some(100.0), Some(50.0)));
}

#[test]
fn exact_match_comes_from_the_first_variant_of_lowest_f1() {
    let ids = ["q1", "q1-high-conf-turk0", "q1-high-conf-turk1"];
    let set = load_json(ids.iter().map(|id| row(id, "red tan")).collect());
    assert_eq!(score(&set, &["", "red tan", "tan red"].map(Some)).adv_exact_match, Some(100.0));
    assert_eq!(score(&set, &["", "tan red", "red tan"].map(Some)).adv_exact_match, Some(0.0));
}

#[test]
fn a_missing_variant_scores_zero() {
    let scores = score(&attacked(), &[Some("red"), Some("red"), None, Some("red")]);
    assert_eq!((scores.adv_f1, scores.missing), (Some(50.0), 1));
}

#[test]
fn twins_stay_out_of_the_worst_case() {
    let mut twin = row("q1-x", "");
    twin["variant_of"] = json!("q1");
    let scores = score(&load_json(json!([row("q1", "red"), twin])), &["red", "tan"].map(Some));
    assert_eq!((scores.f1, scores.adv_f1), (50.0, Some(100.0)));
}

#[test]
fn hyphens_in_plain_ids_make_no_variants() {
    let ids = ["q", "q-1", "q-2", "5f0c1e9a-77d2-4c1b-9b1e-3a6f0d2c8e41"];
    assert!(!load_json(ids.iter().map(|id| row(id, "red")).collect()).has_variants());
}

#[test]
fn intervals_follow_the_seed_and_the_sample_size() {
    let coins = |count: u32| (0..count).map(|at| (f64::from(at % 2), 1.0)).collect::<Vec<_>>();
    let [low, high] = interval(&coins(1000), 0);
    // 1.96 standard errors of a fair coin are 3.1 points.
    assert!((low - 46.9).abs() < 0.4 && (high - 53.1).abs() < 0.4, "{low} to {high}");
    let uneven: Vec<_> = (0..50).map(|at| (f64::from(at).sin().abs(), 1.0)).collect();
    assert_eq!(interval(&uneven, 3), interval(&uneven, 3));
    assert_ne!(interval(&uneven, 3), interval(&uneven, 4));
}
