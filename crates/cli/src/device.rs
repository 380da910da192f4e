//! `--device`. It is no setting: a model does not depend on where it was made.

use prefrank::Result;
use prefrank::device::Device;
use prefrank_cuda::Cuda;
use serde::{Deserialize, Serialize};

/// Where the arithmetic runs.
#[derive(clap::Args, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct DeviceFlags {
    /// Where factors are trained and scored [default: cpu]
    #[arg(long, help_heading = "Resources")]
    device: Option<Kind>,
}

#[derive(clap::ValueEnum, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Cpu,
    Cuda,
}

impl DeviceFlags {
    /// Like [`Self::open`], for lists in a process that goes on.
    pub fn shared(self) -> Result<Option<&'static dyn Device>> {
        Ok(match self.device {
            None | Some(Kind::Cpu) => None,
            Some(Kind::Cuda) => Some(Cuda::shared()?),
        })
    }

    /// The accelerator that was asked for; `None` stands for the CPU.
    pub fn open(self) -> Result<Option<Box<dyn Device>>> {
        Ok(match self.device {
            None | Some(Kind::Cpu) => None,
            Some(Kind::Cuda) => Some(Box::new(Cuda::open()?)),
        })
    }
}
