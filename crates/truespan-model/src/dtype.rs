//! What a local model computes in.

use serde::Serialize;
use truespan_core::options::one_of;
use truespan_core::{Error, deserialize_from_text};

/// What a local model computes in. It parses from `auto`, `f32` and `int8`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<Dtype>)]
#[non_exhaustive]
pub enum Dtype {
    /// What the model was calibrated in, or else f32.
    #[default]
    Auto,
    /// The checkpoint's own answers.
    F32,
    /// A transformer's linear layers in eight bits, on the CPU. It is faster, and changes a few answers.
    Int8,
}

deserialize_from_text!(Dtype);

impl Dtype {
    /// `other`, if this is left to the model.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self == Self::Auto { other } else { self }
    }
}
