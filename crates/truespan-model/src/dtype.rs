//! What a local model computes in.

use serde::Serialize;
use truespan_core::options::one_of;
use truespan_core::{Error, Events, deserialize_from_text, message};
use truespan_engine::Precision;

/// What a local model computes in. It parses from `auto`, `f32`, `bf16` and `int8`.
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
    /// What the model was calibrated in. Otherwise int8 for the built-in reader on a CPU where that is fast, and else f32.
    #[default]
    Auto,
    /// The checkpoint's own answers.
    F32,
    /// A transformer's products in 16 bits. It is faster on a CPU with AVX-512 BF16 or AMX, and changes hardly any answer.
    Bf16,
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

    /// The engine's name for it. A CPU without its instructions gives the same answers slowly, and says so.
    #[doc(hidden)]
    pub fn precision(self, events: &Events) -> Precision {
        let (precision, needs) = match self {
            Self::Auto | Self::F32 => return Precision::F32,
            Self::Bf16 => (Precision::Bf16, "AVX-512 BF16 or AMX"),
            Self::Int8 => (Precision::Int8, "AVX2 or Arm's dot product"),
        };
        if !precision.is_native() {
            events.note(message!("{self} needs {needs}, which this CPU lacks, so it is emulated and slow; " [dtype] " f32 is faster here"));
        }
        precision
    }
}
