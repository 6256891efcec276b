//! The events that the setting `counters` can name, as `perf list` spells them.

use std::fmt;

use crate::unknown_name;

macro_rules! counters {
    ($($variant:ident $name:literal $($alias:literal)*,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Counter {
            $($variant,)*
        }

        impl Counter {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name, then the others that `perf` knows it by.
            fn names(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$name $(, $alias)*],)*
                }
            }
        }
    };
}

counters! {
    Cycles "cycles" "cpu-cycles",
    Instructions "instructions",
    Branches "branches" "branch-instructions",
    BranchMisses "branch-misses",
    CacheReferences "cache-references",
    CacheMisses "cache-misses",
    DataMisses "L1-dcache-load-misses",
    InstructionMisses "L1-icache-load-misses",
    LastLevelMisses "LLC-load-misses",
    TlbMisses "dTLB-load-misses",
    PageFaults "page-faults" "faults",
    MinorFaults "minor-faults",
    MajorFaults "major-faults",
    ContextSwitches "context-switches" "cs",
    Migrations "cpu-migrations" "migrations",
    TaskClock "task-clock",
}

const NONE: &str = "none";
/// The most wanted come first, since a processor with too few counters leaves out the last.
const SETS: [(&str, &[Counter]); 2] = {
    use Counter::*;
    [
        (
            "hardware",
            &[Cycles, Instructions, CacheMisses, BranchMisses, DataMisses, InstructionMisses],
        ),
        ("software", &[PageFaults, ContextSwitches, Migrations]),
    ]
};

impl Counter {
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name of its figures in a trace and in JSON.
    pub fn metric(self) -> String {
        let unit = if self == Self::TaskClock { "_ns" } else { "" };
        self.name().to_lowercase().replace('-', "_") + unit
    }

    /// Adds what a list names, such as `cycles;software`. An event is kept once.
    pub fn read_list(list: &str, counters: &mut Vec<Self>) -> Result<(), String> {
        for word in list.split([';', ',']).map(str::trim).filter(|word| !word.is_empty()) {
            for counter in Self::named(word)? {
                if !counters.contains(counter) {
                    counters.push(*counter);
                }
            }
        }
        Ok(())
    }

    pub fn write_list(counters: &[Self]) -> String {
        let names: Vec<_> = counters.iter().map(|counter| counter.name()).collect();
        if names.is_empty() { NONE.to_owned() } else { names.join(";") }
    }

    fn named(word: &str) -> Result<&'static [Self], String> {
        let spelled = word.replace('_', "-");
        let is_it = |name: &&str| name.eq_ignore_ascii_case(&spelled);
        if let Some(counter) = Self::ALL.iter().find(|it| it.names().iter().any(is_it)) {
            return Ok(std::slice::from_ref(counter));
        }
        let sets = || SETS.into_iter().chain([(NONE, &[][..])]);
        sets().find(|(name, _)| is_it(name)).map(|(_, set)| set).ok_or_else(|| {
            let names = sets().map(|(name, _)| name).chain(Self::ALL.iter().map(|it| it.name()));
            unknown_name("counter", word, names)
        })
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Counter::{self, *};
    use crate::Settings;

    fn counters(options: &str) -> Vec<Counter> {
        Settings::from_agent_options(options).unwrap().counters
    }

    #[test]
    fn names_sets_and_aliases_make_one_list() {
        assert_eq!(counters("counters=none"), []);
        assert_eq!(
            counters("counters= CS ;l1_dcache_load_misses;,counters=software"),
            [ContextSwitches, DataMisses, PageFaults, Migrations]
        );
        let all = format!("counters={}", Counter::write_list(Counter::ALL));
        let again = Settings::from_agent_options(&all).unwrap().to_agent_options();
        assert_eq!(counters(&again), Counter::ALL);
    }

    #[test]
    fn a_wrong_name_gets_the_nearest() {
        let error = Settings::from_agent_options("counters=cycles;instrucions").unwrap_err();
        assert!(error.message().ends_with("did you mean `instructions`?"), "{error}");
    }
}
