use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use truespan_attack::{AttackOptions, Position};
use truespan_core::span::Span;
use truespan_data::dataset::{Gold, GoldOffset};

use crate::{Scripted, attack, attack_with, one_question, variants};

const TEXT: &str =
    "(The mill is old\\. |Dr\\. Oak left! |图书馆在三楼。|مرحبا بك\\. |🚀|e\u{301}|\r\n|  |\\PC){0,8}";

const WORDS: &str = "((The|the|mill|Oster|Oster's|was|is|did|not|built|defeated|by|and|but|to|of|In|If|which|can|has|it,|;|\\(|\\)|\"|\\.|\\PC{1,3}) ){0,7}";

fn config() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_gold_answer_stays_at_its_offset(
        [before, between, after] in [TEXT; 3],
        answers in ["(1874|Zoë Oak|三楼|It ends\\. It starts|🚀 fuel)"; 2],
        position in prop::sample::select(&[Position::Start, Position::End, Position::Random][..]),
        seed in any::<u64>(),
    ) {
        let passage = format!("{before}{} and the {between}{}{after}", answers[0], answers[1]);
        let mut set = one_question("When did Oster build the mill?", &passage, &answers[0]);
        let place = GoldOffset::At(Span::at(passage.len() - after.len() - answers[1].len(), &answers[1]));
        set.examples[0].answers.push(Gold { text: answers[1].clone(), offset: place });
        let reader = Scripted(|_: truespan_core::reader::Query<'_>| vec![]);
        let infos = truespan_attack::all().iter().map(|attack| attack.info());
        for name in infos.filter(|info| !info.needs_scan).map(|info| info.name) {
            let options = AttackOptions { seed, position, query_budget: 3, ..AttackOptions::default() };
            let attacked = attack_with(name, &set, options, Some(&reader));
            prop_assert!(attacked.covered == 1 || attacked.foreign == 1 || ["unanswerable", "nearmiss"].contains(&name), "{}", name);
            for row in variants(&attacked).filter(|row| row.is_control() && !row.answers.is_empty()) {
                let span = row.answers[0].span().unwrap();
                prop_assert!(span.of(&row.passage) == row.answers[0].text && row.added().unwrap().overlap(span) > 0);
            }
            for row in variants(&attacked).filter(|row| !row.answers.is_empty() && !row.is_control()) {
                prop_assert_eq!(row.gold_spans().map(|span| span.of(&row.passage)).collect::<Vec<_>>(), &answers);
                prop_assert!(row.gold_spans().all(|gold| row.added().is_none_or(|added| added.overlap(gold) == 0)));
            }
        }
    }

    #[test]
    fn no_sentence_makes_a_near_miss_panic(
        [before, after] in [WORDS; 2],
        question in prop::sample::select(&["When did Oster build the mill?", "Who defeated Oster?", "mill cost", "How do I build it?"][..]),
        answer in prop::sample::select(&["1874", "Ada Oak", "the mill", "$4,000", "to", "the", "1", "É"][..]),
    ) {
        let set = one_question(question, &format!("{before}{answer} {after}"), answer);
        prop_assert_eq!(&attack("nearmiss", &set).set.examples[0], &set.examples[0]);
    }

    #[test]
    fn no_question_makes_an_attack_panic(
        question in "((What|Who|How|how|many|which|when|did|is|was|has|not|the|of|to|in|called|built|Oster's|Oak,|1990s|9{25}|most|isn't|defeated|father|by|can|from|and|\"|,|\\PC{1,4}) ){0,9}\\?",
        answer in "(the mill|1874|0|9{25}th|Ada Oak|to|'s|\\.|\\PC{1,6})",
    ) {
        let set = one_question(&question, &format!("It is the {answer} that the mill has. It is old."), &answer);
        for name in truespan_attack::all().iter().map(|attack| attack.info().name) {
            prop_assert_eq!(&attack(name, &set).set.examples[0], &set.examples[0]);
        }
    }
}

#[test]
fn a_bad_label_is_repaired_or_skipped_with_a_count() {
    let mut set = one_question("When did Oster build the mill?", "It was built in 1874.", "1874");
    set.examples[0].answers[0].offset = GoldOffset::Misplaced(400);
    let repaired = attack("addsent", &set);
    assert_eq!((repaired.repaired, repaired.covered), (1, 1));

    set.examples[0].answers[0].text = "1901".into();
    let skipped = attack("addsent", &set);
    assert_eq!((skipped.unusable.len(), skipped.covered), (1, 0));
    assert!(!skipped.set.examples[0].answers.is_empty());
}
