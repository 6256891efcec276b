//! The first records of a trace: what was recorded, in which JVM, on which machine.

use tracecast_control::{Level, Settings};
use tracecast_trace::{Jvm, Record, Recording};

use super::machine;
use crate::clock;
use crate::instrument::origin;
use crate::jvm::Tools;

pub struct Header {
    pub(super) records: Vec<Record>,
    pub(super) settings: Settings,
}

pub fn describe(tools: Tools, settings: &Settings, level: Level) -> Header {
    let recording = Recording {
        agent_version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        started: clock::started(),
        settings: settings.describe(),
        config: settings.config.as_ref().map(|config| config.text.clone()),
    };
    let property = |name| tools.property(name).unwrap_or_default();
    let vm_version = property(c"java.vm.version");
    let jvm = Jvm {
        name: property(c"java.vm.name"),
        vendor: property(c"java.vm.vendor"),
        // Java 8's machine has version numbers of its own, which begin with 25.
        version: if tools.java_version() == 8 { format!("8 ({vm_version})") } else { vm_version },
        program: origin::program_name(tools),
    };
    let level = match level {
        Level::Stacks => tracecast_trace::Level::Stacks,
        Level::Hooks => tracecast_trace::Level::Hooks,
        Level::Calls => tracecast_trace::Level::Calls,
    };
    Header {
        records: vec![recording.into(), level.into(), jvm.into(), machine::describe().into()],
        settings: settings.clone(),
    }
}
