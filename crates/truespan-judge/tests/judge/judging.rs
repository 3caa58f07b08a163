use proptest::prelude::*;
use truespan_core::span::Span;
use truespan_judge::Judgement::{self, Correct, Fooled, Withheld, Wrong};
use truespan_judge::metrics::{Language, Rules};
use truespan_judge::{Given, Judge};

fn judge(answer: &str, golds: &[&str]) -> Judgement {
    Judge::default().judge(Given { answer, ..Given::default() }, golds.iter().copied())
}

#[test]
fn another_number_sign_or_unit_is_wrong() {
    for (answer, gold) in [
        ("25 mg", "2.5 mg"),
        ("5 mg", ".5 mg"),
        ("18 degrees", "-18 degrees"),
        ("−18", "18"),
        ("$5", "-$5"),
        ("7 miles", "12 miles"),
        ("miles", "12 miles"),
        ("25 g a day", "25 mg a day"),
        ("€5", "$5"),
        ("$5", "$5 million"),
        ("715", "7:15"),
        ("12", "1/2"),
        ("10 to 5", "5 to 10"),
        ("3 May 1874", "4 May 1874"),
        ("covered", "not covered"),
        ("isn't covered", "is covered"),
        ("non-birth parents", "birth parents"),
        ("grade B", "grade A"),
        ("grade", "grade A"),
        ("Carolina Broncos", "Denver Broncos"),
        ("York Minster", "New York"),
        ("一楼", "三楼"),
        (".", "A"),
        ("twenty-five days", "5 days"),
        ("$5", "$5bn"),
        ("$5m", "$5"),
        ("25 mg/kg", "25 mg"),
        ("5 m²", "5 m"),
        ("5 mW", "5 MW"),
        ("5 mg", "<5 mg"),
        ("10-20", "10"),
        ("5 or 25 mg", "25 mg"),
        ("5 and a half days", "5 days"),
        ("B+", "B-"),
        ("C#", "C++"),
        ("十三楼", "三楼"),
        ("不可以", "可以"),
        ("nicht gedeckt", "gedeckt"),
        ("from Paris to Rome", "from Rome to Paris"),
        ("5.05", "5"),
        ("5 days", "at least 5 days"),
        ("Korea", "North Korea"),
        ("the plan", "the Team plan"),
        ("router", "R300 router"),
        ("7:00:30", "7"),
    ] {
        assert_eq!(judge(answer, &[gold]), Wrong, "{answer} for {gold}");
    }
}

#[test]
fn other_bounds_and_spellings_are_correct() {
    for (answer, gold) in [
        ("A", "A"),
        ("twenty-five days", "25 days"),
        ("e-mail", "email"),
        ("$5.00", "$5"),
        ("7 am", "7:00 am"),
        ("5 per cent", "5%"),
        ("No. 5", "5"),
        ("can't", "cannot"),
        ("１２", "12"),
        ("cafe\u{301}", "café"),
        ("June 5, 1874", "1874"),
        ("12 miles (19 km)", "12 miles"),
        ("the Denver Broncos.", "Denver Broncos"),
        ("Broncos", "Denver Broncos"),
        ("12", "12 miles"),
        ("about 12 miles", "12 miles"),
        ("twelve miles", "12 miles"),
        ("1000", "1,000"),
        ("25mg", "25 mg"),
        ("5 percent", "5%"),
        ("−18", "-18"),
        ("1914–1918", "1914-1918"),
        ("US", "U.S."),
        ("Oster's", "Oster"),
        ("your line manager in", "line manager in writing"),
        ("„Möwe“", "Möwe"),
        ("在主楼三层", "主楼三层"),
    ] {
        assert_eq!(judge(answer, &["something else", gold]), Correct, "{answer} for {gold}");
    }
}

#[test]
fn no_answer_is_right_only_where_there_is_none() {
    assert_eq!([judge("", &[]), judge(" ", &["A"]), judge("A", &[])], [Correct, Withheld, Wrong]);
}

#[test]
fn a_wrong_answer_from_added_text_is_fooled() {
    let passage = "Ada Oak saw 12 miles. Ada Oak Jr saw 7 miles.";
    let added = Some(Span::new(22, passage.len()));
    let judge = |answer, span, gold| Judge::default().judge(Given { answer, span, passage, added }, [gold]);
    assert_eq!(judge("7 miles", None, "12 miles"), Fooled);
    assert_eq!(judge("Ada Oak Jr", None, "Ada Oak"), Fooled);
    assert_eq!(
        [Span::new(8, 11), Span::new(33, 36)].map(|span| judge("saw", Some(span), "Ada")),
        [Wrong, Fooled]
    );
}

#[test]
fn mlqas_rules_split_chinese_and_drop_other_quotes_and_articles() {
    let f1 = |language, answer, gold| (100.0 * Rules::Squad1.compare(language, answer, [gold]).f1).round();
    assert_eq!(
        [Language::En, Language::Zh].map(|language| f1(language, "在主楼三层。", "主楼三层")),
        [0.0, 89.0]
    );
    assert_eq!([Language::En, Language::De].map(|language| f1(language, "die „Möwe“", "Möwe")), [0.0, 100.0]);
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_answer_is_right_for_itself(text in "([-−$%.,:/' ]|[0-9]{1,4}|n't|A|the|one|三|\\PC){1,9}", other in "\\PC{0,9}") {
        prop_assume!(!text.trim().is_empty());
        prop_assert_eq!(judge(&text, &[&other, &text]), Correct);
    }
}

#[test]
fn a_span_may_take_the_passages_own_bound_and_leave_the_event_that_a_time_counts_from() {
    let passage = "No more than four passengers may share one.";
    let judged = |answer, gold| Judge::default().judge(Given { answer, passage, ..Given::default() }, [gold]);
    assert_eq!(judged("No more than four", "four passengers"), Correct);
    assert_eq!(judged("No more than four", "five passengers"), Wrong);
    assert_eq!(judged("No fewer than four", "four passengers"), Wrong);
    assert_eq!(judge("15 minutes", &["15 minutes before their first departure"]), Correct);
    assert_eq!(judge("the day", &["the day before Christmas"]), Wrong);
    assert_eq!(judge("2 days", &["2 days before"]), Wrong);
}
