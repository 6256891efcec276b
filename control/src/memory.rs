//! The settings of allocation sampling.

use std::time::Duration;

use crate::document::choose;
use crate::{Glob, Pattern, format_size, parse_duration, parse_size};

const PRIMITIVES: [(&str, &str); 8] = [
    ("B", "byte"),
    ("C", "char"),
    ("D", "double"),
    ("F", "float"),
    ("I", "int"),
    ("J", "long"),
    ("S", "short"),
    ("Z", "boolean"),
];
const FULL_GC: [(&str, FullGc); 3] =
    [("auto", FullGc::Auto), ("always", FullGc::Always), ("never", FullGc::Never)];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemorySettings {
    /// The mean of the bytes from one sample to the next.
    pub interval: Option<u64>,
    /// Empty for all.
    pub classes: Vec<Glob>,
    pub full_gc: FullGc,
}

/// When the agent has the whole heap collected, to tell live objects from dead ones that the
/// collector has not yet looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FullGc {
    /// At the end of the trace, if the pause will be short.
    #[default]
    Auto,
    /// At the end of the trace.
    Always,
    /// This often, and at the end.
    Every(Duration),
    Never,
}

impl MemorySettings {
    /// HotSpot's own.
    pub const DEFAULT_INTERVAL: u64 = 512 << 10;

    pub fn takes(&self, class: &str) -> bool {
        self.classes.is_empty() || self.classes.iter().any(|glob| glob.matches(class))
    }

    pub(crate) fn get_interval(&self) -> String {
        self.interval.map(format_size).unwrap_or_default()
    }

    pub(crate) fn set_interval(&mut self, size: &str) -> Result<(), String> {
        let bytes = parse_size(size).map_err(|error| error.to_string())?;
        if !(1 << 10..=1 << 30).contains(&bytes) {
            return Err(format!(
                "`{size}` is {bytes} bytes; give a size from 1k to 1g, such as 64k"
            ));
        }
        self.interval = Some(bytes);
        Ok(())
    }

    pub(crate) fn get_classes(&self) -> String {
        Vec::from_iter(self.classes.iter().map(Glob::to_string)).join(";")
    }

    /// Takes a class pattern, with `[]` after it for arrays. `[B` is taken for `byte[]`, as a
    /// heap histogram prints it.
    pub(crate) fn add_class(&mut self, typed: &str) -> Result<(), String> {
        let typed = typed.trim();
        let name = array_name(typed).or_else(|| array_name(&format!("{typed};")));
        let name = name.as_deref().unwrap_or(typed);
        let element = name.trim_end_matches("[]");
        let pattern = element.parse::<Pattern>().map_err(|error| error.to_string())?;
        if pattern.names_method() || pattern.annotation().is_some() {
            return Err(format!(
                "`{typed}` is no class; write com.shop.Order, com.shop.* or byte[]"
            ));
        }
        self.classes.push(Glob::new(&format!("{pattern}{}", &name[element.len()..])));
        Ok(())
    }

    pub(crate) fn get_full_gc(&self) -> String {
        match self.full_gc {
            FullGc::Every(period) => format!("{}ms", period.as_millis()),
            plain => FULL_GC.iter().filter(|it| it.1 == plain).map(|it| it.0).collect(),
        }
    }

    pub(crate) fn set_full_gc(&mut self, when: &str) -> Result<(), String> {
        self.full_gc = if when.trim().starts_with(|first: char| first.is_ascii_digit()) {
            let period = parse_duration(when).map_err(|error| error.to_string())?;
            if period < Duration::from_secs(1) {
                return Err(format!("`{when}` is too often; give a time from 1s, such as 10min"));
            }
            FullGc::Every(period)
        } else {
            choose("value", when, &FULL_GC)?
        };
        Ok(())
    }
}

/// `int[][]` for `[[I`. Whatever follows the descriptor, such as `.class`, stays.
pub fn array_name(name: &str) -> Option<String> {
    let descriptor = name.strip_prefix('[')?.trim_start_matches('[');
    let (element, rest) = match descriptor.split_at_checked(1)? {
        ("L", class) => class.split_once(';')?,
        (letter, rest) => (PRIMITIVES.iter().find(|it| it.0 == letter)?.1, rest),
    };
    Some(format!("{element}{}{rest}", "[]".repeat(name.len() - descriptor.len())))
}

#[cfg(test)]
mod tests {
    use crate::Settings;

    #[test]
    fn classes_are_named_as_in_source_or_in_a_histogram() {
        let options = "alloc-class=com/shop/*;[B;java.lang.String[][];[Ljava.util.Map$Entry;";
        let memory = Settings::from_agent_options(options).unwrap().memory;
        let taken = ["com.shop.Order[]", "byte[]", "java.lang.String[][]", "java.util.Map$Entry[]"];
        assert!(taken.iter().all(|class| memory.takes(class)));
        assert!(!["byte[][]", "java.lang.String"].iter().any(|class| memory.takes(class)));
    }

    #[test]
    fn the_task_or_any_choice_of_samples_turns_sampling_on() {
        for (options, interval) in [
            ("full-gc=never", None),
            ("task=memory,full-gc=90s", Some(512 << 10)),
            ("alloc-class=byte[]", Some(512 << 10)),
            ("task=program,alloc-interval=64k", Some(64 << 10)),
        ] {
            let settings = Settings::from_agent_options(options).unwrap();
            assert_eq!(settings.allocation_interval(), interval, "{options}");
            let again = Settings::from_agent_options(&settings.to_agent_options()).unwrap();
            assert_eq!(again.memory, settings.memory);
        }
    }

    #[test]
    fn a_mistake_is_told_with_its_fix() {
        for (options, fix) in [
            ("alloc-interval=512", "from 1k to 1g"),
            ("alloc-class=com.shop.Cart::add", "is no class"),
            ("full-gc=10ms", "from 1s"),
            ("full-gc=nevr", "never"),
        ] {
            let message = Settings::from_agent_options(options).unwrap_err().to_string();
            assert!(message.contains(fix), "{options}: {message}");
        }
    }
}
