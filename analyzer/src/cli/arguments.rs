//! The arguments that several commands share.

mod output;
mod reading;

use anyhow::{Result, anyhow};
use clap::Args;
use tracecast_control::{Glob, parse_duration};
use tracecast_trace::Ticks;

pub use self::output::Output;
pub use self::reading::{Fleet, Input, Reading};

pub fn moment(text: &str) -> Result<Ticks> {
    Ok(Ticks::from_nanos(parse_duration(text)?.as_nanos().try_into()?))
}

/// Reads `5%` or `0.05`.
pub fn share(text: &str) -> Result<f64> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    (share.filter(|share| (0.0..=1.0).contains(share)))
        .ok_or_else(|| anyhow!("write a share from 0% to 100%, such as 5% or 0.05"))
}

#[derive(Args)]
pub struct Selection {
    /// Only the transactions of this name, in which `*` stands for any text
    #[arg(short, long, value_name = "NAME")]
    transaction: Option<String>,
}

impl Selection {
    pub fn glob(&self) -> Option<Glob> {
        self.transaction.as_deref().map(Glob::new)
    }
}
