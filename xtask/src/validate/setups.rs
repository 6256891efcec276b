//! The servers of the experiment, and their mixes of requests.

use std::fs;

use anyhow::{Context, Result};

use super::experiment::{Basis, Setup};
use crate::harness::load::Load;
use crate::harness::{App, Execute, Server, jdbc_url, scripts, start_database, start_relay};
use crate::measure::pinned::Pinned;

const POOL: u32 = 10;
const LATENCY: &str = "5ms";

/// A request's name, and its weights in the usual mix and in the other.
const TRADE: [(&str, [u32; 2]); 8] = [
    ("quote", [40, 15]),
    ("home", [20, 15]),
    ("portfolio", [12, 30]),
    ("account", [10, 10]),
    ("buy", [5, 12]),
    ("sell", [5, 12]),
    ("accountUpdate", [4, 4]),
    ("logout", [4, 2]),
];
/// The same, with its path and its route.
const SPRING: [(&str, [u32; 2], &str, &str); 4] = [
    ("owner", [50, 25], "/owners/{1..10}", "/owners/{id}"),
    ("pet", [25, 15], "/owners/{1..10}/pets/dog", "/owners/{id}/pets/{kind}"),
    ("cats", [15, 15], "/cats", "/cats"),
    ("owners", [10, 45], "/owners", "/owners"),
];

/// The other mix, in the transactions' names.
pub fn other_mix_what_if(app: App) -> String {
    let weights: Vec<_> = if app == App::Trade {
        // A login follows each logout.
        let logins = TRADE.iter().filter(|it| it.0 == "logout").map(|it| ("login", it.1));
        let method = |name: &str| format!("do{}{}", name[..1].to_uppercase(), &name[1..]);
        TRADE.into_iter().chain(logins).map(|(name, [_, weight])| (method(name), weight)).collect()
    } else {
        SPRING.iter().map(|(_, [_, weight], _, route)| (format!("GET {route}"), *weight)).collect()
    };
    let sum = f64::from(weights.iter().map(|it| it.1).sum::<u32>());
    let shares = weights.iter().map(|(name, it)| format!("mix.{name}={:.5}", f64::from(*it) / sum));
    shares.collect::<Vec<_>>().join(",")
}

pub struct Servers {
    app: App,
    /// The application's JVMs.
    pub jvms: Vec<Server>,
    relay: Option<Server>,
    sessions: Option<Server>,
}

impl Servers {
    pub fn start(pinned: &Pinned, setups: &[Setup]) -> Result<Self> {
        let (run, support) = (pinned.run, &pinned.support_jvm);
        let database = pinned.database.as_ref().context("the application has no database")?;
        let mut watched =
            format!("watch=database:{};client:{}", database.pid(), pinned.generator.pid());
        let mut servers = Self { app: pinned.app, jvms: Vec::new(), relay: None, sessions: None };
        // A traced one has the default settings.
        let mut start = |name: &str, watched: Option<&str>, options: &[&str]| {
            let agent =
                watched.map(|it| run.tracecast.agent_flag(&run.file(&format!("{name}.tct")), it));
            let mut command = pinned.command(agent);
            command.args(["--pool", &POOL.to_string()]).args(options);
            Server::start(run, name, &mut command).map(|server| servers.jvms.push(server))
        };
        start(Setup::Usual.name(), None, &[])?;
        start(Basis::Light.server(), Some(&watched), &[])?;
        if setups.contains(&Setup::Pool) {
            start(Setup::Pool.name(), None, &["--pool", &(POOL / 2).to_string()])?;
        }
        if setups.contains(&Setup::Latency) {
            let once = run.empty_folder("relay")?.join("warm");
            let relay = start_relay(
                run,
                support,
                database,
                &["--delay", LATENCY, "--once", once.as_str()],
            )?;
            start(Setup::Latency.name(), None, &["--jdbc-url", &jdbc_url(&relay)])?;
            servers.relay = Some(relay);
        }
        if setups.contains(&Setup::Replication) {
            let sessions = start_database(run, "sessions", support)?;
            let options = ["--session-jdbc-url", &jdbc_url(&sessions)];
            watched += &format!(";replication:{}", sessions.pid());
            start(Setup::Replication.name(), None, &options)?;
            start(Basis::Replicated.server(), Some(&watched), &options)?;
            servers.sessions = Some(sessions);
        }
        Ok(servers)
    }

    pub fn named(&self, name: &str) -> Result<&Server> {
        self.jvms.iter().find(|it| it.name == name).with_context(|| format!("no server is {name}"))
    }

    /// It has no length or rate yet.
    pub fn load(&self, pinned: &Pinned, server: &Server, is_other_mix: bool) -> Load {
        let mix = usize::from(is_other_mix);
        let requests = if self.app == App::Trade {
            format!("--mix {}", TRADE.map(|(name, it)| format!("{name}={}", it[mix])).join(","))
        } else {
            SPRING.map(|(name, it, path, _)| format!("--get {name}={}:{path}", it[mix])).join(" ")
        };
        let support = [&pinned.database, &self.sessions, &self.relay].into_iter().flatten();
        support
            .fold(Load::on(server), |load, it| load.watching(it))
            .with(requests)
            .with("--timeout 20s")
    }

    /// The relay adds nothing until this is called, so that its server warms up at full speed.
    /// Returns the nanoseconds that it then adds to a round trip.
    pub fn begin_latency(&self, pinned: &Pinned) -> Result<Option<u64>> {
        let Some((relay, database)) = self.relay.as_ref().zip(pinned.database.as_ref()) else {
            return Ok(None);
        };
        fs::write(pinned.run.file("relay/warm"), "")?;
        let [driver, program] =
            ["database/target/lib/*", "bench/RoundTrip.java"].map(scripts::harness);
        let mut java = pinned.server_jvm.class(driver, program.as_str());
        java.args([database, relay].map(jdbc_url)).json()
    }

    pub fn compiler_seconds(&self) -> Result<f64> {
        self.jvms.iter().map(Server::compiler_seconds).sum()
    }
}
