//! Where a local model computes.

use std::str::FromStr;

use crate::{Error, Result};

/// Where a local model computes. It parses from `cpu`, `gpu` and `gpu:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// truespan's own engine.
    #[default]
    Cpu,
    /// The discrete GPU of this number, from 0, or the best adapter of any kind.
    Gpu(Option<usize>),
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "cpu" => Some(Self::Cpu),
            "gpu" => Some(Self::Gpu(None)),
            other => other
                .strip_prefix("gpu:")
                .and_then(|number| number.parse::<u8>().ok())
                .map(|number| Self::Gpu(Some(number.into()))),
        }
        .ok_or_else(|| Error::usage("use cpu, gpu or gpu:N"))
    }
}

impl Device {
    /// Burn's device. A GPU can be opened only once in a process, so each is kept.
    #[cfg(feature = "train")]
    pub(crate) fn open(self, status: crate::status::Status) -> Result<truespan_train::Device> {
        use std::sync::{Mutex, PoisonError};

        use crate::error::OrError;
        static OPENED: Mutex<Vec<(Device, truespan_train::Device)>> = Mutex::new(Vec::new());
        let Self::Gpu(number) = self else { return Ok(truespan_train::Device::cpu()) };
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = opened.iter().find(|(asked, _)| *asked == self) {
            return Ok(device.clone());
        }
        let device = truespan_train::Device::gpu(number).or_error()?;
        status.note(format!("computing on {}", device.name()));
        opened.push((self, device.clone()));
        Ok(device)
    }
}
