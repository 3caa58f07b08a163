//! A model's weights, by the names that its checkpoint gives them.

use indexmap::IndexMap;

use crate::device::values;
use crate::{Matrix, NnError};

/// Named tensors. A clone shares their memory.
#[derive(Clone, Default)]
pub struct Parameters(pub(crate) IndexMap<String, Matrix>);

impl Parameters {
    /// A model asks only for names that it loaded.
    pub(crate) fn get(&self, name: &str) -> Matrix {
        self.0[name].clone()
    }

    /// Each tensor's values, row by row.
    pub fn to_values(&self) -> Result<IndexMap<String, Vec<f32>>, NnError> {
        self.0.iter().map(|(name, tensor)| Ok((name.clone(), values(tensor.clone())?))).collect()
    }

    pub(crate) fn map(&self, change: impl Fn(&str, Matrix) -> Matrix) -> Self {
        Self(self.0.iter().map(|(name, tensor)| (name.clone(), change(name, tensor.clone()))).collect())
    }

    /// These tensors, with `newer`'s in place of those of the same name.
    pub fn with(&self, newer: &Self) -> Self {
        self.map(|name, tensor| newer.0.get(name).cloned().unwrap_or(tensor))
    }

    /// These tensors, moved `share` of the way to their namesakes in `other`.
    pub fn averaged(&self, other: &Self, share: f32) -> Self {
        self.map(|name, tensor| tensor * (1.0 - share) + other.get(name) * share)
    }
}
