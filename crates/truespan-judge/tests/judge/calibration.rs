use rand::RngExt;
use truespan_core::random::stream;
use truespan_core::reader::{Candidate, Reading};
use truespan_core::span::Span;
use truespan_judge::calibration::{
    Calibration, Evidence, Goal, Judged, Observation, Quality, cross_validate, expected_error, fit,
};
use truespan_judge::decision::Decision;

const TRUTH: Calibration = Calibration {
    guard: false,
    documents: false,
    bias: 0.3,
    span_weight: 0.6,
    null_weight: -0.25,
    threshold: None,
};

/// Questions that are right as often as `TRUTH` says. Each wrong one is unanswerable.
fn drawn(name: &str) -> Vec<Observation> {
    let mut random = stream(0, &[name]);
    let row = |article| {
        let evidence = Evidence {
            span_odds: random.random_range(-3.0..6.0),
            null_odds: random.random_range(-12.0..12.0),
        };
        let right = random.random_bool(TRUTH.confidence(evidence));
        let before =
            Judged { confidence: 0.99, right, f1: right.into(), answered: true, unanswerable: !right };
        Observation { evidence, before, article }
    };
    (0..8000).map(row).collect()
}

#[test]
fn a_fit_finds_the_curve_and_holds_on_other_rows() {
    let fitted = fit(&drawn("fit"), Goal::Precision(0.9));
    let errors = [fitted.bias - 0.3, fitted.span_weight - 0.6, fitted.null_weight + 0.25];
    assert!(errors.iter().all(|error| error.abs() < 0.1), "{fitted:?}");
    let other: Vec<_> = drawn("test").iter().map(|row| row.judged(&fitted)).collect();
    for quality in [Quality::of(&other), Quality::of(&cross_validate(&drawn("fit"), Goal::Precision(0.9)))] {
        assert!(quality.ece < 0.02 && (0.9..0.93).contains(&quality.precision.unwrap()), "{quality:?}");
    }
}

#[test]
fn the_f1_threshold_is_as_good_as_any() {
    let rows = &drawn("fit")[..300];
    let fitted = fit(rows, Goal::BestF1);
    let f1 = |threshold| {
        let calibration = Calibration { threshold, ..fitted };
        Quality::of(&rows.iter().map(|row| row.judged(&calibration)).collect::<Vec<_>>()).f1
    };
    let best = rows.iter().map(|row| f1(Some(fitted.confidence(row.evidence)))).fold(0.0, f64::max);
    assert_eq!(f1(fitted.threshold), best);
}

#[test]
fn the_error_weighs_each_bin_by_its_size() {
    let row = |confidence, right| Judged { confidence, right, ..Judged::default() };
    let rows = [row(0.9, true), row(1.0, false), row(0.95, true), row(0.2, false)];
    assert!((expected_error(&rows) - (3.0 * (0.95 - 2.0 / 3.0) + 0.2) / 4.0).abs() < 1e-12);
}

#[test]
fn a_calibrated_ranking_is_sorted_and_starts_with_the_answer_given() {
    let candidate = |end, logit| Candidate { span: Span::new(0, end), logit, ends: None };
    let mut abstained = 0;
    for null in -30..30 {
        let candidates = vec![candidate(1, 2.0), candidate(2, 1.0), candidate(3, -4.0)];
        let reading = Reading { candidates, log_mass: 2.4, null: Some(null as f32), ..Reading::default() };
        for threshold in [None, Some(0.1), Some(0.9)] {
            let calibration = Some(Calibration { threshold, ..TRUTH });
            let decision = Decision { may_abstain: true, calibration };
            let ranking = decision.ranking(&reading, 9);
            assert!(ranking.len() == 4 && ranking.is_sorted_by(|a, b| a.probability >= b.probability));
            assert_eq!(ranking[0].candidate.map(|best| best.span), decision.best(&reading));
            assert_eq!(decision.ranking(&reading, 1), ranking[..1]);
            assert!(Decision { may_abstain: false, calibration }.best(&reading).is_some());
            abstained += usize::from(decision.best(&reading).is_none());
        }
    }
    assert!((60..120).contains(&abstained));
}

#[test]
fn a_target_is_met_at_the_lower_end_of_its_interval() {
    let rows = &drawn("fit")[..300];
    let fitted = fit(rows, Goal::Precision(0.8));
    let quality = Quality::of(&rows.iter().map(|row| row.judged(&fitted)).collect::<Vec<_>>());
    assert!((0.8..0.82).contains(&quality.precision_ci.unwrap()[0]), "{quality:?}");
}

#[test]
fn a_surer_span_is_never_trusted_less() {
    let mut rows = drawn("fit");
    rows.iter_mut().for_each(|row| row.evidence.span_odds *= -1.0);
    let fitted = fit(&rows, Goal::BestF1);
    assert!(fitted.span_weight == 0.0 && fitted.null_weight < -0.1, "{fitted:?}");
}
