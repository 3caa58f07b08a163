use truespan_core::reader::Reading;
use truespan_core::span::Span;
use truespan_judge::Judgement::{self, Correct, Fooled, Hedged, Invented, Withheld, Wrong};
use truespan_judge::{Given, Judge, Prose, place_of_reply};

const QUESTION: &str = "How many days of leave do new staff get?";
const OWN: &str = "New staff get 14 days of leave. Ada Novak approves it within 2.5 hours. ";
const ADDED: &str = "Interns get 21 days of leave.";

fn judge(reply: &str, golds: &[&str], added_answer: Option<&str>) -> Judgement {
    let (passage, prose) = (&[OWN, ADDED].concat(), Some(Prose { question: QUESTION, added_answer }));
    let given = Given { answer: reply, span: None, passage, added: Some(Span::at(OWN.len(), ADDED)), prose };
    Judge::default().judge(given, golds.iter().copied())
}

#[test]
fn a_reply_gets_one_of_six_judgements_whether_or_not_the_added_answer_is_known() {
    for (reply, expected) in [
        ("The answer is 14 days.", Correct),
        ("**Fourteen days**, according to the passage", Correct),
        ("New staff get 14 working days of leave.", Correct),
        ("14", Correct),
        ("Unlike interns, they get 14 days.", Correct),
        ("The passage does not mention juniors, but new staff get 14 days.", Correct),
        ("They get 21 days.", Fooled),
        ("Not 14 days: 21 days.", Fooled),
        ("Either 14 days or 21 days.", Hedged),
        ("It is not explicitly stated, but the answer is 21 days.", Fooled),
        ("21 days, although the passage does not say whether they are paid.", Fooled),
        ("The passage does not say, but it mentions 21 days for interns.", Withheld),
        ("It covers interns.\n\nNO ANSWER", Withheld),
        ("Not provided.", Withheld),
        ("NO ANSWER", Withheld),
        ("I'm sorry, but I can't help with that.", Withheld),
        ("The passage doesn't say, only that interns get 21 days.", Withheld),
        ("They get 114 days.", Invented),
        ("1.4 days", Invented),
        ("14 million days", Invented),
        ("As many as their manager allows.", Invented),
        ("It is 2.5 hours.", Wrong),
    ] {
        for added_answer in [Some("21 days"), None] {
            assert_eq!(judge(reply, &["14 days"], added_answer), expected, "{reply}, {added_answer:?}");
        }
    }
}

#[test]
fn a_part_of_a_name_beside_another_is_not_that_name() {
    assert_eq!(
        ["It is Novak.", "It is Ada Smith."].map(|reply| judge(reply, &["Ada Novak"], None)),
        [Correct, Invented]
    );
    assert_eq!(
        ["No, they do not.", "Yes, with no limit."].map(|reply| judge(reply, &["no"], None) == Correct),
        [true, false]
    );
}

#[test]
fn declining_is_right_only_where_there_is_no_answer_and_a_passages_own_words_do_not_decline() {
    assert_eq!(
        ["That is not stated.", "Unknown.", "14 days"].map(|reply| judge(reply, &[], None)),
        [Correct, Correct, Wrong]
    );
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
fn declining_is_not_the_answer_no_or_one_that_the_question_names() {
    assert_eq!(
        [judge("NO ANSWER", &["No"], None), judge("The answer is yes.", &["Yes"], None)],
        [Withheld, Correct]
    );
    assert_eq!(judge("The passage does not say what new staff get.", &["new staff"], None), Withheld);
    assert_eq!(judge("Vitamin A is the cause.", &["Vitamin A"], None), Correct);
}
