//! Runs classes on a JVM with a probe class that records what it is told.
//!
//! In the record, `+m` is the entry to the method `m`, `-m` its return, `!m` an exception that
//! leaves it, and `^m` one that it catches. Hooks add `(self,first,second)` and `=result`.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use tracecast_classfile::{ClassFile, Method, Options, Plan, SkipReason, decode_name, rewrite};

use crate::class_files;
use crate::jdk::{JDKS, Jdk, run, scratch};
use crate::selection::Selection;

pub const OPTIONS: Options = Options { probe_class: "Probe", allow_huge: false };

/// Just below the largest id that fits an instruction, so that ids take both forms.
const FIRST_ID: i32 = i16::MAX as i32 - 10;

static RUNNER: LazyLock<Program> = LazyLock::new(|| Program::compile("runner", &[]));
pub static JAVAC_CODE: LazyLock<Program> = LazyLock::new(|| Program::compile("programs", &["-g"]));

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub classes: Vec<Vec<u8>>,
    pub skipped: Vec<(String, SkipReason)>,
    /// By method id.
    names: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Scenario {
    pub outcome: String,
    pub events: String,
}

/// By `Class.method`, or by `Class` if the JVM rejected it.
pub type Scenarios = BTreeMap<String, Scenario>;

impl Program {
    pub fn of(classes: impl IntoIterator<Item = Vec<u8>>) -> Self {
        Self { classes: classes.into_iter().collect(), ..Self::default() }
    }

    pub fn compile(folder: &str, flags: &[&str]) -> Self {
        let out = scratch();
        Jdk::newest().compile(folder, flags, out.path());
        Self::of(class_files::read(out.path()).unwrap())
    }

    pub fn class(&self, name: &str) -> &[u8] {
        self.classes.iter().find(|class| name_of(class) == name).unwrap()
    }

    pub fn with(&self, selection: Selection) -> Self {
        self.with_plans(|_, id| selection.plan(id))
    }

    pub fn with_plans(&self, plan: impl Fn(&Method, i32) -> Plan) -> Self {
        let mut probed = Self::default();
        for bytes in &self.classes {
            let class = ClassFile::parse(bytes).unwrap();
            let first = probed.names.len();
            let ids = FIRST_ID + first as i32..;
            let plans: Vec<_> =
                class.methods().iter().zip(ids).map(|(m, id)| plan(m, id)).collect();
            probed.names.extend(class.methods().iter().map(|m| decode_name(m.name).into_owned()));
            let result = rewrite(&class, &OPTIONS, &plans).unwrap();
            let named = |(nth, reason): (usize, _)| (probed.names[first + nth].clone(), reason);
            probed.skipped.extend(result.skipped.into_iter().map(named));
            probed.classes.push(result.bytes.unwrap_or_else(|| bytes.clone()));
        }
        probed
    }

    /// What the JVM prints. See `Run.java` for the modes.
    pub fn output(&self, jdk: &Jdk, flags: &[&str], mode: &str, classes: &[&str]) -> String {
        let named = self.classes.iter().map(|class| (name_of(class), &class[..]));
        output(named, &self.names, jdk, flags, &[&[mode], classes].concat())
    }

    pub fn run(&self, jdk: &Jdk, mode: &str, classes: &[&str]) -> Scenarios {
        scenarios(&self.output(jdk, &[], mode, classes))
    }

    /// Checks on every JDK that each scenario ends as it does in `original`, whether the probes
    /// work or fail, and that the listed scenarios give these events.
    pub fn check(&self, original: &Self, classes: &[&str], expected: &[(&str, &str)]) {
        for jdk in JDKS.iter() {
            let before = original.run(jdk, "record", classes);
            let after = self.run(jdk, "record", classes);
            for (name, Scenario { outcome, .. }) in before.iter().chain(&after) {
                assert!(!outcome.starts_with("rejected"), "{name} on {}: {outcome}", jdk.version);
                assert_eq!(after[name].outcome, before[name].outcome, "{name} on {}", jdk.version);
            }
            assert!(!before.is_empty());
            for &(name, events) in expected {
                assert_eq!(after[name].events, events, "{name} on {}", jdk.version);
            }
            let failing = self.run(jdk, "fail", classes);
            for (name, scenario) in &after {
                assert_eq!(
                    &failing[name], scenario,
                    "{name} with failing probes on {}",
                    jdk.version
                );
            }
        }
    }
}

/// Runs `Run` in a folder that has these classes, which may be too damaged to tell their names.
pub fn output<'c>(
    classes: impl Iterator<Item = (String, &'c [u8])>,
    method_names: &[String],
    jdk: &Jdk,
    flags: &[&str],
    arguments: &[&str],
) -> String {
    let folder = scratch();
    for (name, bytes) in
        classes.chain(RUNNER.classes.iter().map(|class| (name_of(class), &class[..])))
    {
        fs::write(folder.path().join(name + ".class"), bytes).unwrap();
    }
    fs::write(folder.path().join("method-names"), method_names.join("\n")).unwrap();
    let mut java = jdk.java();
    java.current_dir(folder.path()).arg(format!("-DfirstId={FIRST_ID}")).args(flags);
    run(java.args(["-cp", ".", "Run"]).args(arguments))
}

pub fn scenarios(output: &str) -> Scenarios {
    let parse = |line: &str| {
        let [name, outcome, events] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        Some((name.into(), Scenario { outcome: outcome.into(), events: events.trim().into() }))
    };
    output.lines().filter_map(parse).collect()
}

pub fn name_of(class: &[u8]) -> String {
    decode_name(ClassFile::parse(class).unwrap().name()).into()
}
