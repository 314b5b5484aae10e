//! The flags that every command takes.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::OnceLock;

use hashgrove::Device;
use indicatif::ProgressBar;

use crate::number::parse_number;
use crate::stderr::{self, Unit, complain};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Where the work runs
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Backend::Auto)]
    pub backend: Backend,
    /// Which GPU to use; bench also takes a list such as 0,2, or `all` [default: 0]
    #[arg(long = "device", global = true, value_name = "N")]
    pub cards: Option<Cards>,
    /// Print the result as JSON, with details
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no notes, progress bars or OK lines
    #[arg(long, short, global = true)]
    pub quiet: bool,
    #[arg(skip)]
    opened: OnceLock<Device>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// Whichever is faster for the job
    Auto,
    /// The GPU, or an error
    Cuda,
    /// Every core of the CPU
    Cpu,
}

/// The value of `--device`.
#[derive(Clone)]
pub enum Cards {
    One(u32),
    Several(BTreeSet<u32>),
    All,
}

impl FromStr for Cards {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let ordinals = text.split(',').map(|item| parse_number(item.trim())).collect::<Result<Vec<_>, _>>()?;
        Ok(if let [ordinal] = ordinals[..] {
            Self::One(ordinal)
        } else {
            Self::Several(ordinals.into_iter().collect())
        })
    }
}

impl Global {
    /// Whether `--device` is a list or `all`.
    pub fn names_several_cards(&self) -> bool {
        matches!(self.cards, Some(Cards::Several(_) | Cards::All))
    }

    /// The GPU of a command that uses one.
    pub fn ordinal(&self) -> u32 {
        if let Some(Cards::One(ordinal)) = self.cards { ordinal } else { 0 }
    }

    /// The device that the flags name.
    pub fn device(&self) -> anyhow::Result<Device> {
        if let Some(device) = self.opened.get() {
            return Ok(device.clone());
        }
        let device = match self.backend {
            Backend::Auto => Device::auto_on(self.ordinal()),
            Backend::Cuda => Device::cuda(self.ordinal())?,
            Backend::Cpu => Device::cpu(),
        };
        Ok(self.opened.get_or_init(|| device).clone())
    }

    /// Prints a note to standard error, unless `--quiet` was given.
    pub fn note(&self, note: impl Display) {
        if !self.quiet {
            complain(format_args!("note: {note}"));
        }
    }

    /// Prints why `auto` used no GPU, if this build can use one.
    pub fn explain_fallback(&self) {
        if cfg!(feature = "cuda")
            && self.backend == Backend::Auto
            && let Some(reason) = self.opened.get().and_then(Device::fallback_reason)
        {
            self.note(format_args!("used the CPU: {reason}"));
        }
    }

    /// A bar on standard error, if that is a terminal. It clears itself when dropped.
    pub fn progress(&self, total: Option<u64>, unit: Unit) -> ProgressBar {
        stderr::bar(total, unit, self.quiet)
    }
}
