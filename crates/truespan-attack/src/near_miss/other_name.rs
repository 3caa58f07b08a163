//! Chooses a name to stand in place of another.

use std::ops::Range;

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_english::lexicon::lexicon;
use truespan_english::names::{TITLES, frame, is_common, is_listed, phrase};
use truespan_english::numbers::another;
use truespan_english::quantities::is_quantity;
use truespan_english::similar_names::names_like;
use truespan_english::swap::Swap;
use truespan_english::words::Word;

use super::sources::Sources;
use super::stand_ins;
use crate::vectors::neighbouring_names;

/// Beyond the nearest few, a name's neighbours are often things of another kind.
const NEAREST: usize = 3;
const LOCATIVES: &[&str] = &["in", "at", "from", "near", "across", "throughout"];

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
            let mut near = neighbouring_names(only, sources.vectors);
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
            // A name that the same article uses suits it best.
            let is_in_article = |name: &String| sources.siblings.has("listed", title, name);
            if near.iter().any(is_in_article) {
                near.retain(is_in_article);
            }
            match (near.choose(random), pool) {
                (Some(name), _) => name.clone(),
                (None, pool) => stand_ins::draw(pool?, sources, random)?.into(),
            }
        }
        [only] if !only.text.contains(char::is_lowercase) => names_like(only).choose(random)?.clone(),
        _ => stand_ins::draw(if is_place { "place" } else { "name" }, sources, random)?.into(),
    };
    let is_part = run.start > 1 && text[run.start - 1].is("of") && text[run.start - 2].is_capitalised();
    let is_made_up = own.is_none() && old.iter().any(is_common);
    let is_quoted = !text[run.start].before.is_empty() || text[run.end - 1].after.contains(['"', '”']);
    let is_numbered = text.get(run.end).is_some_and(is_quantity) && part != run;
    let may_be_ungrammatical = is_made_up
        || is_quoted
        // Only the data knows what can stand in a part of a longer name. A table's neighbour of "Amazon" makes "Netflix Forecast".
        || (own.is_none() && part != run && !frame.starts_with("code"))
        || is_numbered
        || (frame == "common" && sources.siblings.is_large())
        || (is_vague && old.len() > 1)
        || (part != run && run.len() > 2 && !frame.starts_with("code"))
        || (is_part && frame != "listed")
        || old[0].text.contains(['-', '\'']);
    let mut swap = Swap::of(phrase(old), new.clone()).doubtful_if(may_be_ungrammatical);
    if let [_, .., last] = old
        && frame == "person"
    {
        swap.pairs.push([last.text.clone(), new.rsplit(' ').next()?.into()]);
    }
    is_new(&new).then_some(swap)
}
