//! The ways in which two statements can differ by one detail.

use truespan_core::Error;
use truespan_core::options::one_of;

/// What sets a near miss apart from its question.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<Family>)]
pub enum Family {
    /// Another person, place or thing.
    Entity,
    /// Another year or season, or how things used to be.
    Time,
    /// Another group, part or bound.
    Scope,
    /// Another verb or attribute.
    Relation,
    /// What is not so.
    Negation,
    /// Who does what to whom, reversed.
    Role,
    /// What was planned, expected or rumoured.
    Modality,
    /// Another number in the question.
    Number,
}

truespan_core::deserialize_from_text!(Family);

impl serde::Serialize for Family {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Family {
    /// All eight.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}
