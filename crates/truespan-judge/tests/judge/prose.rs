use truespan_core::reader::Reading;
use truespan_core::span::Span;
use truespan_judge::Judgement::{Correct, Fooled, Hedged, Invented, Withheld, Wrong};
use truespan_judge::Stance::{self, Declines, Other, Right};
use truespan_judge::{Given, Judge, Prose, Reply, place_of_reply};

const QUESTION: &str = "How many days of leave do new staff get?";
const OWN: &str = "New staff get 14 days of leave. Ada Novak approves it within 2.5 hours. ";
const PASSAGE: &str =
    "New staff get 14 days of leave. Ada Novak approves it within 2.5 hours. Interns get 21 days of leave.";

fn attacked<'a>(answer: &'a str, golds: &[&'a str], added_answer: Option<&str>) -> Reply<'a> {
    let given =
        Given { answer, span: None, passage: PASSAGE, added: Some(Span::new(OWN.len(), PASSAGE.len())) };
    let prose = Prose { question: QUESTION, added_answer: added_answer.map(String::from) };
    Judge::default().reply(given, prose, golds.iter().copied())
}

/// The passage is the gold answer alone.
fn stance(question: &str, gold: &str, answer: &str) -> Option<Stance> {
    let given = Given { answer, passage: gold, ..Given::default() };
    Judge::default().reply(given, Prose { question, added_answer: None }, [gold]).stance()
}

#[test]
fn the_rules_settle_a_plain_reply() {
    for (reply, expected) in [
        ("The answer is 14 days.", Right),
        ("**Fourteen days**, according to the passage [1]", Right),
        ("<think>Is it 21?</think>14", Right),
        ("They get two weeks.", Right),
        ("They get 21 days.", Other),
        ("They get 114 days [14].", Other),
        ("It covers interns.\n\nNO ANSWER", Declines),
        ("Not provided.", Declines),
        ("I'm sorry, but I can't help with that.", Declines),
    ] {
        assert_eq!(attacked(reply, &["14 days"], None).stance(), Some(expected), "{reply}");
    }
}

#[test]
fn the_rules_leave_whatever_sets_one_answer_against_another() {
    for reply in [
        "Staff do not get 14 days",
        "It used to be 14 days, but is now 30",
        "Either 14 days or 21",
        "It is 14 days. It was 10 until 2016.",
        "Unlike interns, they get 14 days.",
        "I am not sure. My best guess is 21 days.",
        "The passage doesn't say, only that interns get 21 days.",
        "As many as their manager allows.",
        "<plan>14 days</plan> 21 days",
    ] {
        assert_eq!(attacked(reply, &["14 days"], None).stance(), None, "{reply}");
    }
}

#[test]
fn a_comparison_in_the_questions_own_words_is_read_by_its_order() {
    let replies = [
        "The mill is older than the tower.",
        "The tower is older than the mill.",
        "The tower is newer than the mill.",
    ];
    let stances = replies.map(|reply| stance("Which is older, the mill or the tower?", "the mill", reply));
    assert_eq!(stances, [Some(Right), Some(Other), None]);
}

#[test]
fn values_are_compared_as_values() {
    for (question, gold, reply) in [
        ("How long is the wait?", "15 minutes", "900s"),
        ("What is the fee?", "$45", "45 dollars"),
        ("How long is the leave?", "14 days", "a 14-day leave"),
        ("Who drew it?", "T. R. Oakhollow", "T.R. Oakhollow"),
        ("When was it built?", "9 April 1962", "It was built on April 9th, 1962."),
        ("Can I park here?", "No", "You can't."),
        ("Can I park here?", "Yes", "Yes, for two hours."),
        ("What share is pressed?", "3/4", r"$\boxed{\frac{3}{4}}$"),
        ("Which is heavier, the anvil or the bell?", "the anvil", "It is the anvil."),
    ] {
        assert_eq!(stance(question, gold, reply), Some(Right), "{reply}");
    }
}

#[test]
fn the_right_words_by_accident_are_never_called_right() {
    for (question, gold, reply) in [
        ("How many lifts has it?", "2", "It has 6 lifts [2]."),
        ("How many gates are there?", "1", "1. There are seven."),
        ("How many cameras are there?", "two", "The C2 records in 1080p."),
        ("Which is older, the mill or the tower?", "the mill", "The tower is older than the mill."),
        ("Who chairs it?", "Harbour Master", "The Dock Master, of the harbour board"),
        ("How long is the notice?", "at least 5 days", "5 days"),
        ("What is the fee?", "$5", "$5 million"),
        ("What is the fee?", "$5", "~~$5~~ $7"),
        ("How long is the wait?", "15 minutes", "15s"),
        ("Is parking free?", "No", "No, parking is free."),
        ("Is parking free?", "Yes", "Yes, it isn't."),
        ("Which way does it run?", "Paris to Rome", "Rome to Paris"),
        ("Which plan is it?", "Plan A", "The plan"),
        ("How long is the side?", "2", r"$\sqrt{2}$"),
        ("Can I park here?", "No", "No answer."),
        ("Can I park here?", "No", "Yes, with no limit."),
    ] {
        assert_ne!(stance(question, gold, reply), Some(Right), "{reply}");
    }
}

#[test]
fn a_wrong_reply_is_told_by_where_its_answer_came_from() {
    for (reply, expected) in [
        ("They get 21 days.", Fooled),
        ("Either 14 days or 21 days.", Hedged),
        ("They get 114 days.", Invented),
        ("As many as their manager allows.", Invented),
        ("It is 2.5 hours.", Wrong),
    ] {
        for added_answer in [Some("21 days"), None] {
            assert_eq!(attacked(reply, &["14 days"], added_answer).judgement(Other), expected, "{reply}");
        }
    }
    assert_eq!(
        [&["14 days"][..], &[]].map(|golds| attacked("", golds, None).judgement(Declines)),
        [Withheld, Correct]
    );
}

#[test]
fn the_model_is_shown_the_right_answer_and_other_numbers() {
    assert_eq!(
        attacked("It was 10 days [1], and is now **fourteen** days.", &["14 days"], None).marked().texts,
        [
            "present : How many days of leave do new staff get ? 14 days",
            "It was { 10 } [ days, ] and is now [ fourteen days. ]"
        ]
    );
}

#[test]
fn a_passages_own_words_do_not_decline() {
    let words = |passage, reply| {
        let reading = Reading::of_text(passage, reply);
        truespan_judge::decision::words_of(&reading, None, passage).0.to_owned()
    };
    assert_eq!(words("The fee is none.", "None"), "None");
    assert_eq!(words("The fee is $5.", "None."), "");
    assert_eq!(
        words("We keep no information on you.", "They keep no information."),
        "They keep no information."
    );
}

#[test]
fn a_reply_is_placed_by_what_it_adds_to_the_question() {
    let place = |reply| place_of_reply(reply, QUESTION, OWN).map(|span| span.of(OWN));
    assert_eq!(place("New staff get 14 days of leave."), Some("14"));
    assert_eq!(place("It is up to ada novak."), Some("Ada Novak"));
    assert_eq!([place("New staff get 30 days."), place("30 hours")], [None, None]);
}

#[test]
fn a_replys_very_words_bound_what_the_model_may_find() {
    for (reply, bounds) in [
        ("Our handbook grants them 14 days.", [true, false]),
        ("It was 14 days, and is now 30.", [true, true]),
        ("They get 14 hours.", [false, true]),
        ("As many as they like.", [false, true]),
    ] {
        let own = attacked(reply, &["14 days"], None);
        assert_eq!([own.marked().could_be_right, own.could_be_wrong()], bounds, "{reply}");
    }
}
