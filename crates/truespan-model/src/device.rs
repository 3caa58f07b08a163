//! Where a local model computes.

use std::fmt;
use std::str::FromStr;

use truespan_core::{Error, Result, deserialize_from_text};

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
        let text = text.to_lowercase();
        let number = text.strip_prefix("gpu:").and_then(|number| number.parse::<u8>().ok());
        match text.as_str() {
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(None)),
            _ if number.is_some() => Ok(Self::Gpu(number.map(usize::from))),
            _ => Err(Error::usage("use cpu, gpu or gpu:N")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Gpu(None) => formatter.write_str("gpu"),
            Self::Gpu(Some(number)) => write!(formatter, "gpu:{number}"),
        }
    }
}

impl serde::Serialize for Device {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

deserialize_from_text!(Device);

impl Device {
    /// Burn's device. A GPU can be opened only once in a process, so each is kept.
    #[cfg(feature = "nn")]
    #[doc(hidden)]
    pub fn open(self, events: &truespan_core::Events) -> Result<truespan_nn::Device> {
        use std::sync::{Mutex, PoisonError};

        static OPENED: Mutex<Vec<(Device, truespan_nn::Device)>> = Mutex::new(Vec::new());
        let Self::Gpu(number) = self else { return Ok(truespan_nn::Device::cpu()) };
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = opened.iter().find(|(asked, _)| *asked == self) {
            return Ok(device.clone());
        }
        let device = truespan_nn::Device::gpu(number)?;
        events.note(format!("computing on {}", device.name()));
        opened.push((self, device.clone()));
        Ok(device)
    }
}
