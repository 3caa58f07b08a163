//! The wordings of a rewrite.
//!
//! A pattern is an opening phrase, a bar, and what replaces the verb, whose forms are in capitals. "until
//! YEAR,|PAST" makes "the fee is _" into "until 2016, the fee was _".

pub(super) const INTENDED: &[&str] = &[
    "|planned to BASE",
    "|had planned to BASE",
    "|originally intended to BASE",
    "|hoped to BASE",
    "|wanted to BASE",
    "|offered to BASE",
    "|promised to BASE",
    "|considered GERUND",
    "|proposed GERUND",
    "|nearly PAST",
    "|aimed to BASE",
];
pub(super) const EXPECTED: &[&str] = &[
    "|WAS expected to BASE",
    "|WAS supposed to BASE",
    "|WAS originally meant to BASE",
    "|had been expected to BASE",
    "under the original plan,|would have PARTICIPLE",
];
pub(super) const BELIEVED_THEN: &[&str] = &[
    "|WAS once thought to have PARTICIPLE",
    "|WAS falsely rumoured to have PARTICIPLE",
    "|WAS wrongly reported to have PARTICIPLE",
    "|WAS at first believed to have PARTICIPLE",
];
pub(super) const BELIEVED_NOW: &[&str] = &[
    "|WAS once thought to BASE",
    "|WAS wrongly reported to BASE",
    "|WAS at first believed to BASE",
    "|WAS once rumoured to BASE",
];
pub(super) const SCHEDULED: &[&str] = &[
    "|WAS due to BASE",
    "|WAS scheduled to BASE",
    "|WAS originally planned to BASE",
    "|WAS forecast to BASE",
];
pub(super) const PROPOSED: &[&str] = &[
    "|WAS originally meant to BASE",
    "|WAS supposed to BASE",
    "|WAS expected to BASE",
    "under one proposal,|would BASE",
    "under a draft plan,|would BASE",
    "if the proposal is approved,|would BASE",
];
pub(super) const FORMER: &[&str] = &[
    "|used to BASE",
    "|previously PAST",
    "|originally PAST",
    "|formerly PAST",
    "until YEAR,|PAST",
    "before YEAR,|PAST",
    "in the past,|PAST",
    "last year,|PAST",
    "from next year,|will BASE",
];
/// For a sentence whose verb is not known. After the bar is how a question asks about it.
pub(super) const REPORTED: &[&str] = &[
    "an early report wrongly stated that|according to the early report,",
    "one rumour had it that|according to the rumour,",
    "a discarded draft said that|according to the discarded draft,",
    "some people mistakenly believe that|according to the mistaken belief,",
    "it was once wrongly assumed that|according to the old assumption,",
];
/// The same for a command.
pub(super) const ADVISED: &[&str] = &[
    "a discarded draft said:|according to the discarded draft,",
    "an outdated guide advised:|according to the outdated guide,",
    "one rejected suggestion was:|according to the rejected suggestion,",
];
