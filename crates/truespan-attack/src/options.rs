//! The choices that a user makes about attacks.

use serde::Deserialize;
use truespan_core::{Error, Result, message};

use crate::edit::Position;

/// How attacks are made. Start from the default, and set the fields that you need.
#[derive(Clone, Copy, Debug, clap::Args, Deserialize)]
#[command(next_help_heading = "Attack", about = None, long_about = None)]
#[serde(default)]
pub struct AttackOptions {
    /// Fixes every random choice
    #[arg(skip)]
    pub seed: u64,
    /// Where added text goes: end, start, random, or auto, which is random for nearmiss and else end
    #[arg(long, default_value_t)]
    pub position: Position,
    /// For nearmiss: the most sentences for one question
    #[arg(long, value_name = "N", default_value_t = Self::default().variants)]
    pub variants: usize,
    /// For unanswerable: the part of all rows that has no answer
    #[arg(long, value_name = "FRACTION", value_parser = fraction, default_value = "1/3")]
    pub share: f64,
    /// For addany and addcommon: the most queries for one question
    #[arg(long, value_name = "N", default_value_t = Self::default().query_budget)]
    pub query_budget: usize,
}

impl Default for AttackOptions {
    fn default() -> Self {
        Self { seed: 0, position: Position::Auto, variants: 4, share: 1.0 / 3.0, query_budget: 1000 }
    }
}

impl AttackOptions {
    /// Fails if an option is out of its bounds.
    pub fn check(&self) -> Result<()> {
        if !(0.0..1.0).contains(&self.share) {
            return Err(Error::usage(
                message!([share] " must be a fraction from 0 to below 1, such as 0.25"),
            ));
        }
        truespan_core::options::at_least_one("variants", self.variants)?;
        truespan_core::options::at_least_one("query_budget", self.query_budget)
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let (part, whole) = text.split_once('/').unwrap_or((text, "1"));
    match (part.parse::<f64>(), whole.parse::<f64>()) {
        (Ok(part), Ok(whole)) => Ok(part / whole),
        _ => Err("give a fraction such as 0.25 or 1/3"),
    }
}
