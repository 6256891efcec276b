//! Folded stacks, which flame graph tools read: frames joined by `;`, a blank, and a number.

use std::borrow::Cow;

use anyhow::{Result, bail};
use tracecast_control::Glob;

use super::stacks::Stacks;
use super::{Destination, Exported, Format};
use crate::Traces;
use crate::format::printable;
use crate::input::fleet::By;

pub struct Folded {
    pub to: Destination,
    pub metric: String,
    pub by: Option<By>,
}

impl Format for Folded {
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported> {
        self.to.write(|out| {
            let stacks = Stacks::of(traces, only, self.by)?;
            let Some(column) = stacks.metrics.iter().position(|it| **it == *self.metric) else {
                bail!("the traces have no `{}`, but: {}", self.metric, stacks.metrics.join(", "));
            };
            let mut lines = 0;
            stacks.each(|stack| {
                if stack.values[column] > 0 {
                    let frames = Vec::from_iter(stack.frames.iter().map(|it| escaped(it.name)));
                    writeln!(out, "{} {}", frames.join(";"), stack.values[column])?;
                    lines += 1;
                }
                Ok(())
            })?;
            Ok(stacks.exported(lines))
        })
    }
}

/// The format has no quoting. A `;` would split the frame, a `#` at the start make the line a
/// comment, and a number at the end pass for the first count of a differential profile.
fn escaped(name: &str) -> Cow<'_, str> {
    let mut name = printable(name);
    if name.trim().is_empty() {
        return "(no name)".into();
    }
    if name.contains(';') {
        name = name.replace(';', r"\u{3b}").into();
    }
    if let Some(rest) = name.trim_start().strip_prefix('#') {
        name = format!(r"\u{{23}}{rest}").into();
    }
    if let Some((start, last)) = name.trim_end().rsplit_once(char::is_whitespace)
        && last.parse::<f64>().is_ok()
    {
        name = format!(r"{start}\u{{20}}{last}").into();
    }
    name
}
