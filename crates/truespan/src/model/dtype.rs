//! What a local model computes in.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// What a local model computes in. It parses from `f32` and `int8`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dtype {
    /// The checkpoint's own answers.
    #[default]
    F32,
    /// A transformer's linear layers in eight bits, on the CPU. It is faster, and changes a few answers.
    Int8,
}

impl fmt::Display for Dtype {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::F32 => "f32",
            Self::Int8 => "int8",
        })
    }
}

impl FromStr for Dtype {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |dtype: &Self| dtype.to_string().eq_ignore_ascii_case(text);
        [Self::F32, Self::Int8].into_iter().find(named).ok_or_else(|| Error::usage("use f32 or int8"))
    }
}
