//! Finds names, and others that could stand in their place.

use std::ops::Range;

use rand::seq::IndexedRandom;
use truespan_core::random::Random;

use super::Sources;
use super::quantities::is_quantity;
use super::stand_ins;
use super::swap::Swap;
use crate::english::lexicon::{Swap as Listed, lexicon};
use crate::english::mutate::names_like;
use crate::english::numbers::another;
use crate::english::words::{Word, is_function_word};

/// Beyond the nearest few, a name's neighbours are often things of another kind.
const NEAREST: usize = 3;
/// WordNet lists these as first names.
const TITLES: &[&str] = &[
    "Roman", "Jesus", "Saint", "Sir", "Lady", "Lord", "King", "Queen", "Prince", "General", "Madame",
    "Christian", "Black", "Red", "Great", "Old", "Little", "San", "El", "La", "Le", "Mother", "Father",
    "Pope", "Emperor", "President", "Duke", "Virgin", "First", "Mrs", "Mr", "Dr", "Tsar",
];
const LOCATIVES: &[&str] = &["in", "at", "from", "near", "across", "throughout"];

/// The runs of capitalised words in a sentence, or in a part of one if it `has_no_opening`.
pub(super) fn runs(text: &[Word], has_no_opening: bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, word) in text.iter().enumerate() {
        let lower = word.text.to_lowercase();
        let opens = at == 0 && !has_no_opening && is_common(word);
        if !word.is_capitalised()
            || opens
            || is_quantity(word)
            || (is_function_word(&lower) && word.text != "US")
        {
            continue;
        }
        let joins = |last: &Word| (last.after.is_empty() || last.text.len() == 1) && word.before.is_empty();
        match runs.last_mut() {
            Some(run) if run.end == at && joins(&text[at - 1]) => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// Whether it is an ordinary word too, as in "Harvard University".
fn is_common(word: &Word) -> bool {
    let lower = word.text.to_lowercase();
    lexicon().knows(&lower) && !is_listed(word)
}

fn is_listed(word: &Word) -> bool {
    !lexicon().swaps(&word.text.to_lowercase(), Listed::Name).is_empty()
}

pub(super) fn is_person(name: &[Word]) -> bool {
    matches!(name, [first, .., last] if name.len() <= 3 && !first.among(TITLES) && lexicon().lists("first name", &first.text)
        && (!is_common(last) || lexicon().lists("last name", &last.text)))
}

/// Whether a name is only letters, as its siblings should be.
pub(super) fn is_plain(name: &[Word]) -> bool {
    name.iter().all(|word| {
        word.text.len() > 1 && word.text.chars().all(char::is_alphanumeric) && word.before.is_empty()
    }) && name[..name.len() - 1].iter().all(|word| word.after.is_empty())
}

pub(super) fn phrase(text: &[Word]) -> String {
    text.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// The part of a name that tells it from its siblings, and what it has in common with them.
pub(super) fn frame(text: &[Word], run: Range<usize>) -> Option<(Range<usize>, String)> {
    let (name, last) = (&text[run.clone()], run.end - 1);
    let previous = run.start.checked_sub(1).map_or("", |at| &text[at].text).to_lowercase();
    let noun = text.get(run.end).filter(|next| next.is_noun() && text[last].after.is_empty());
    if let Some(at) = run.clone().find(|&at| text[at].text.contains(|c: char| c.is_ascii_digit())) {
        return Some((
            at..at + 1,
            format!("code {}", text[at].text.replace(|c: char| c.is_ascii_digit(), "0")),
        ));
    }
    Some(match name {
        _ if is_person(name) => (run, "person".into()),
        [_, .., head] if is_common(head) => (run.start..last, format!("before {}", head.text)),
        [title, _, ..] if is_common(title) => (run.start + 1..run.end, format!("after {}", title.text)),
        [only] if is_listed(only) => (run, "listed".into()),
        _ if noun.is_some() => (run, format!("before {}", noun?.text)),
        [only] if is_common(only) => (run, "common".into()),
        _ => {
            let is_acronym = !name[0].text.contains(char::is_lowercase);
            let previous = if is_function_word(&previous) { &previous } else { "" };
            (run, format!("unknown {} {is_acronym} {previous}", name.len()))
        }
    })
}

/// Another name for `run`: a sibling from the data, or else one from the tables.
pub(super) fn renamed(
    text: &[Word],
    run: Range<usize>,
    sources: Sources<'_>,
    random: &mut Random,
) -> Option<Swap> {
    let (part, frame) = frame(text, run.clone())?;
    let (old, title) = (&text[part.clone()], &sources.example.title);
    let is_new = |name: &str| name.rsplit(' ').next().is_some_and(|last| sources.is_new(last));
    let is_alone = part == run && !text.get(run.end).is_some_and(|next| next.is_noun() || next.is("of"));
    let previous = run.start.checked_sub(1).map(|at| &text[at]);
    let has_article = previous.is_some_and(|previous| previous.is("the"));
    let is_a_people = is_alone
        && has_article
        && ["ish", "ese", "ench", "utch"].iter().any(|ending| old[0].text.ends_with(ending));
    // Names that share only the word before them can be of any kind, unless the data is about few things.
    let is_vague = frame == "common" || frame.starts_with("unknown");
    let own = match &*frame {
        "listed" => None,
        "common" if !is_alone || has_article => return None,
        _ if is_vague => sources.siblings.draw_near(&frame, title, &is_new, random),
        _ => sources.siblings.draw(&frame, title, &is_new, random),
    };
    let is_place =
        previous.is_some_and(|previous| previous.among(LOCATIVES)) && part == run && frame != "common";
    let new: String = match old {
        _ if own.is_some() => own?.into(),
        [_] if is_a_people => stand_ins::draw("people", sources, random)?.into(),
        [code] if frame.starts_with("code") => another(&code.text, random),
        _ if frame == "person" => stand_ins::person(sources, random)?,
        [only] if is_listed(only) || sources.vectors.is_some() => {
            let mut near = names_like(only, sources.vectors);
            let pools = ["place", "last name", "first name"];
            let pool = pools
                .into_iter()
                .find(|pool| lexicon().lists(pool, &only.text))
                .filter(|_| sources.vectors.is_none());
            near.retain(|name| is_new(name) && !TITLES.contains(&&**name) && name.len() > 1);
            near.retain(|name| {
                pool.is_none_or(|pool| lexicon().lists(pool, name))
                    && (!has_article || !is_alone || name.ends_with('s') == only.text.ends_with('s'))
            });
            near.truncate(NEAREST);
            let known: Vec<_> =
                near.iter().filter(|name| sources.siblings.has("listed", title, name)).collect();
            match (known.choose(random).copied().or(near.choose(random)), pool) {
                (Some(name), _) => name.clone(),
                (None, pool) => stand_ins::draw(pool?, sources, random)?.into(),
            }
        }
        [only] if !only.text.contains(char::is_lowercase) => names_like(only, None).choose(random)?.clone(),
        _ => stand_ins::draw(if is_place { "place" } else { "name" }, sources, random)?.into(),
    };
    let is_part = run.start > 1 && text[run.start - 1].is("of") && text[run.start - 2].is_capitalised();
    let is_made_up = own.is_none() && old.iter().any(is_common);
    let is_quoted = !text[run.start].before.is_empty() || text[run.end - 1].after.contains(['"', '”']);
    let is_numbered = text.get(run.end).is_some_and(is_quantity) && part != run;
    let is_loose = is_made_up
        || is_quoted
        || is_numbered
        || (frame == "common" && sources.siblings.is_large())
        || (is_vague && old.len() > 1)
        || (part != run && run.len() > 2 && !frame.starts_with("code"))
        || (is_part && frame != "listed")
        || old[0].text.contains(['-', '\'']);
    let mut swap = Swap::of(phrase(old), new.clone()).loose(is_loose);
    if let [_, .., last] = old
        && frame == "person"
    {
        swap.pairs.push([last.text.clone(), new.rsplit(' ').next()?.into()]);
    }
    is_new(&new).then_some(swap)
}
