//! What the structs of options share, whose values come as flags or as keywords.

use std::fmt;
use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::message::Message;

/// Lets a type that parses from text be deserialised from that text, so that a flag and a keyword
/// take the same values.
#[macro_export]
macro_rules! deserialize_from_text {
    ($type:ty) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

/// The error for a word that names no variant of `T`: "use end, start or random".
pub fn one_of<T: strum::VariantNames>(_given: &str) -> Error {
    let (last, others) = T::VARIANTS.split_last().unwrap_or((&"", &[]));
    Error::usage(format!("use {} or {last}", others.join(", ")))
}

/// Options from their values by name. An error names the option.
pub fn from_keywords<T: serde::de::DeserializeOwned>(values: impl Into<serde_json::Value>) -> Result<T> {
    serde_path_to_error::deserialize(values.into()).map_err(|cause| {
        let name = cause.path().iter().next_back().map(ToString::to_string).unwrap_or_default();
        Error::usage(format!("{name}: {}", cause.inner())).because(cause)
    })
}

/// Fails unless the option called `name` is unset or within `bounds`.
pub fn within<T: PartialOrd + fmt::Display>(
    name: &'static str,
    value: Option<T>,
    bounds: RangeInclusive<T>,
) -> Result<()> {
    match value {
        Some(value) if !bounds.contains(&value) => {
            let bounds = format!(" is {value}; give one from {} to {}", bounds.start(), bounds.end());
            Err(Error::usage(Message::option(name).then(bounds)))
        }
        _ => Ok(()),
    }
}

/// Fails if the count called `name` is 0.
pub fn at_least_one(name: &'static str, count: usize) -> Result<()> {
    if count == 0 { Err(Error::usage(Message::option(name).then(" must be at least 1"))) } else { Ok(()) }
}
