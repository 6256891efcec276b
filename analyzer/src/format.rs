//! Times, numbers and names as people read them, in a table or in a warning.

mod names;
mod numbers;
pub mod ranges;
mod time;

pub use names::{printable, steers_terminal, without_packages};
pub use numbers::{
    MISSING, about, estimate, grouped, hex, number, or_missing, percent, quantity, three_digits,
    utc,
};
pub use time::{Time, rfc_3339};
