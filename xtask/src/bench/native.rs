//! What `task=native` adds to javac, which is nearly all bytecode, and to a zip job, which is nearly
//! all native.

use std::fs;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Options;
use crate::harness::{Execute, Jdk, Run, Timed};
use crate::measure::series::{Series, show_figure};

#[derive(Deserialize)]
struct Native {
    native_cpu_share: f64,
    methods: Vec<Method>,
}

#[derive(Deserialize)]
struct Method {
    calls: u64,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let Some(jdk) = Jdk::find(25).filter(|jdk| jdk.home.join("lib/src.zip").exists()) else {
        println!("SKIPPED: native: it needs a JDK 25 with its lib/src.zip; set JAVA_HOME to one");
        return Ok(());
    };
    let module = &options.native_module;
    println!(
        "Native accounting: whole launches on JDK 25, which compile and zip the sources of {module}"
    );
    let (sources, list) = (run.empty_folder("sources")?, run.file("sources.txt"));
    let mut jar =
        command!(jdk.tool("jar"), "xvf", jdk.home.join("lib/src.zip"), format!("{module}/"));
    let unpacked = jar.current_dir(&sources).read()?;
    let files = unpacked.split_whitespace();
    let files = files.filter(|it| it.ends_with(".java") && !it.ends_with("module-info.java"));
    fs::write(&list, files.map(|it| format!("\"{sources}/{it}\"\n")).collect::<String>())?;
    run.compile("ZipRounds")?;

    let (patch, classes) = (format!("{module}={sources}/{module}"), run.file("classes"));
    let javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-nowarn", "-proc:none"];
    let input = ["--patch-module", &patch, "-d", classes.as_str(), &format!("@{list}")];
    compare(run, options, &jdk, "javac", &[&javac[..], &input].concat())?;
    let archive = run.file("sources.zip");
    let zip = ["-cp", run.folder.as_str(), "ZipRounds", sources.as_str(), archive.as_str(), "20"];
    compare(run, options, &jdk, "zip", &zip)
}

fn compare(run: &Run, options: &Options, jdk: &Jdk, name: &str, program: &[&str]) -> Result<()> {
    let trace = run.file("native.tct");
    let agent = |settings| jdk.jvm().flag(run.tracecast.agent_flag(&trace, settings));
    let jvms = [jdk.jvm(), agent("task=native,exclude=*"), agent("task=native")];
    let (mut launches, mut share) = (<[Vec<Timed>; 3]>::default(), Series::default());
    for _ in 0..options.launches() {
        for (jvm, times) in jvms.iter().zip(&mut launches) {
            times.push(jvm.command().args(program).time()?);
        }
        let native: Native = run.tracecast.json("native", &trace)?;
        ensure!(
            native.methods.iter().any(|it| it.calls > 0),
            "no native call of {name} was counted"
        );
        share.push(100.0 * native.native_cpu_share);
    }
    let show = |clock: &str, time: fn(&Timed) -> f64| {
        let [plain, alone, traced] =
            launches.each_ref().map(|it| Series::from_iter(it.iter().map(time)));
        plain.show(&format!("{name}, {clock} time: without the agent"), "ms");
        alone.show("  accounting alone (exclude=*)", "ms");
        traced.show("  task=native, with its tree", "ms");
        show_figure("  accounting alone over without", alone.over(&plain));
        show_figure("  with its tree over without", traced.over(&plain));
    };
    show("wall", |it| it.wall_ms);
    show("CPU", |it| it.cpu_ms);
    share.show(&format!("{name}: native share of Java threads' CPU"), "%");
    Ok(())
}
