use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use truespan_core::span::Span;
use truespan_data::check::repair;
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset, Variant};
use truespan_data::formats::{LoadOptions, write_squad};

use crate::{forms, load, load_with, seeded};

const TEXT: &str = "(\\PC|[\r\n\t\"\\\\,; ]){0,12}";

static FORMS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    // Damage to compressed or wide text never reaches a parser.
    let reaches_parser = |name: &str| name.ends_with("plain") || !name.contains(',');
    forms::every_form().into_iter().filter(|(name, _)| reaches_parser(name)).map(|(_, bytes)| bytes).collect()
});

prop_compose! {
    fn example()(
        [title, before, after, question] in [TEXT; 4],
        answer in "[a-zé图🚀]\\PC{0,5}",
        place in 0..3,
    ) -> Example {
        let places = [GoldOffset::At(Span::at(before.len(), &answer)), GoldOffset::Misplaced(999)];
        let answers = places.get(place as usize).map(|&place| Gold { text: answer.clone(), offset: place });
        let passage = [before, answer, after].concat().into();
        Example { title: title.into(), passage, question, answers: answers.into_iter().collect(), ..Example::default() }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_set_reads_back_as_it_was_written(mut examples in prop::collection::vec(example(), 1..8), tag in TEXT) {
        for (row, example) in examples.iter_mut().enumerate() {
            example.id = format!("{row}:{tag}");
            let added = Some(Span::at(0, &example.passage));
            example.variant = (row % 3 == 2).then(|| Box::new(Variant { of: format!("0:{tag}"), added, control_of: None }));
        }
        let set = DataSet { examples, ..DataSet::default() };
        let mut bytes = Vec::new();
        write_squad(&set, None, &mut bytes).unwrap();
        prop_assert_eq!(load(bytes).examples, set.examples);
    }

    #[test]
    fn a_table_reads_back_as_it_was_written(
        examples in prop::collection::vec(example(), 1..8),
        separator in prop::sample::select(&b",;\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["id", "question", "context"]).unwrap();
        for (id, row) in examples.iter().enumerate() {
            writer.write_record([&id.to_string(), &row.question, &*row.passage]).unwrap();
        }
        let found = load(writer.into_inner().unwrap()).examples;
        let texts = |row: &Example| (row.question.trim().to_owned(), row.passage.clone());
        prop_assert_eq!(found.iter().map(texts).collect::<Vec<_>>(), examples.iter().map(texts).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    /// Whatever still loads must also have sound offsets, and survive a check.
    #[test]
    fn no_bytes_make_a_reader_panic(
        form in any::<Index>(),
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0x20..0x40_u8], 0..3), 1..5),
    ) {
        let mut bytes = form.get(&FORMS).clone();
        for (at, byte, kind) in edits {
            let at = at.index(bytes.len());
            match kind {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                _ => drop(bytes.remove(at)),
            }
        }
        match load_with(&bytes, &LoadOptions::default()) {
            Err(error) => prop_assert!(error.to_string().starts_with("set: ")),
            Ok(mut set) => {
                repair(&mut set);
                for row in &set.examples {
                    prop_assert!(row.gold_spans().all(|span| row.passage.get(span.range()).is_some()));
                }
            }
        }
    }
}
