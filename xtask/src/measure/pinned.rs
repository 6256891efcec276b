//! Servers that have one core to themselves. Their database and their load share another.

use std::collections::VecDeque;
use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use camino::Utf8Path;
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use super::series::Series;
use crate::harness::load::{Generator, Load, Report};
use crate::harness::{App, Execute, Jdk, Jvm, Run, Server, scripts, start_database};

pub const SATURATING_USERS: u32 = 64;
/// With one core the JVM would choose this collector anyway. A fixed heap that is touched at the
/// start costs the same all along.
const STEADY: [&str; 4] = ["-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"];

/// One application on one JDK, with all that its servers need.
pub struct Pinned<'a> {
    pub run: &'a Run,
    pub app: App,
    pub server_core: usize,
    pub support_core: usize,
    pub server_jvm: Jvm,
    pub generator: Generator,
    pub database: Option<Server>,
}

impl<'a> Pinned<'a> {
    /// Every JVM gets these flags.
    pub fn new(run: &'a Run, app: App, jdk: &Jdk, flags: &[&str]) -> Result<Self> {
        scripts::build_harness(&["trade", app.module()])?;
        let allowed = sched_getaffinity(Pid::this())?;
        let mut cores = (0..CpuSet::count()).filter(|&core| allowed.is_set(core) == Ok(true));
        let (Some(server_core), Some(support_core)) = (cores.next(), cores.next()) else {
            bail!("this needs two cores, and may use only one");
        };
        let server_jvm = jdk.jvm().flags(STEADY).flags(flags).pinned_to(server_core);
        let support_jvm = run.jdk.jvm().flags(STEADY).flags(flags).pinned_to(support_core);
        let generator = Generator::start(run, &support_jvm)?;
        let database = app.has_database().then(|| start_database(run, "database", &support_jvm));
        let database = database.transpose()?;
        Ok(Self { run, app, server_core, support_core, server_jvm, generator, database })
    }

    /// The command of a server, to which its options can be added.
    pub fn command(&self, agent: Option<String>) -> Command {
        let mut command = self.app.command(&self.server_jvm.flags(agent), self.database.as_ref());
        command.args(["--lifetime", "1440m"]);
        command
    }

    /// Starts a server, with the agent if that has settings, and warms it up.
    pub fn start_warm(&mut self, name: &str, agent: Option<&str>, seconds: u64) -> Result<Server> {
        let trace = self.run.file(&format!("{name}.tct"));
        let agent = agent.map(|settings| self.run.tracecast.agent_flag(&trace, settings));
        let mut command = self.command(agent);
        let server = Server::start(self.run, name, command.args(self.app.options_for_load()))?;
        self.warm_up(&[(&server, self.app.load(&server))], seconds)?;
        Ok(server)
    }

    /// Loads each server in turn until its compilers take under 3% of a core, or the time is up.
    /// Meanwhile the compilers may use both cores. A few users leave them one, and many take the
    /// paths that only contention does.
    pub fn warm_up(&mut self, servers: &[(&Server, Load)], most_seconds: u64) -> Result<()> {
        let (began, mut cold, mut turns) = (Instant::now(), VecDeque::from_iter(servers), 0);
        while (turns < servers.len() || began.elapsed().as_secs() < most_seconds)
            && let Some(entry @ (server, load)) = cold.pop_front()
        {
            turns += 1;
            pin_compilers(server, &[self.server_core, self.support_core])?;
            let (load, before) = (load.option("--seed", turns), server.compiler_seconds()?);
            self.generator.run(&load.with(format!("--users {SATURATING_USERS} --duration 1s")))?;
            self.generator.run(&load.with("--users 3 --duration 4s"))?;
            if server.compiler_seconds()? - before >= 0.03 * 5.0 {
                cold.push_back(entry);
            }
        }
        for (server, _) in servers {
            pin_compilers(server, &[self.server_core])?;
        }
        for (server, _) in cold {
            let seconds = began.elapsed().as_secs();
            println!("  the compilers of {} were still at work after {seconds} s", server.name);
        }
        Ok(())
    }

    /// Requests a second at saturation, in each of three short loads.
    pub fn top_throughputs(&mut self, load: &Load) -> Result<Vec<f64>> {
        let load = load.with(format!("--users {SATURATING_USERS} --warmup 500ms --duration 2s"));
        let mut measure = |_| Ok(self.generator.run(&load)?.flawless()?.throughput.unwrap_or(0.0));
        (0..3).map(&mut measure).collect()
    }

    pub fn top_throughput(&mut self, load: &Load) -> Result<f64> {
        Ok(Series::from_iter(self.top_throughputs(load)?).median())
    }

    /// Keeps up the load, with no break, from a little before `work` until its end.
    pub fn during<T>(
        &mut self,
        load: &Load,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Report)> {
        let end = self.run.file("end-of-load");
        self.generator.begin(&load.option("--until", &end).with("--duration 60m"))?;
        // The users connect and log in.
        sleep(Duration::from_secs(2));
        let outcome = work();
        fs::write(&end, "")?;
        let report = self.generator.finish()?;
        fs::remove_file(end)?;
        Ok((outcome?, report))
    }

    /// Gives the work of a `tracecast record`, which stays off the server's core.
    pub fn record(
        &self,
        server: &Server,
        trace: &Utf8Path,
        seconds: u64,
        level: Option<&str>,
    ) -> impl FnOnce() -> Result<()> + use<> {
        let mut record = command!("taskset", "-c", self.support_core, self.run.tracecast.binary);
        record.args(["record", &server.pid().to_string(), "-d", &format!("{seconds}s")]);
        record.args(["--overwrite", "-o", trace.as_str()]);
        record.args(level.into_iter().flat_map(|level| ["--level", level]));
        move || record.read().map(drop)
    }
}

/// Poisson arrivals, at a percentage of the top throughput.
pub fn at_load(load: &Load, top: f64, percent: u32) -> Load {
    load.option("--rate", format!("{:.1}", top * f64::from(percent) / 100.0))
}

fn pin_compilers(server: &Server, cores: &[usize]) -> Result<()> {
    let mut set = CpuSet::new();
    cores.iter().try_for_each(|&core| set.set(core))?;
    for thread in server.compilers()? {
        // The JVM ends compiler threads that it does not need.
        sched_setaffinity(Pid::from_raw(thread.pid), &set).ok();
    }
    Ok(())
}
