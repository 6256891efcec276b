//! The applications that are measured, and their databases.

use std::fmt;
use std::ops::RangeInclusive;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::load::Load;
use super::{Jvm, Run, Server, scripts};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum App {
    Spring,
    Fuseki,
    Trade,
    Keycloak,
    /// Only its own benchmark uses it.
    #[value(skip)]
    WebFlux,
}

impl App {
    pub fn module(self) -> &'static str {
        match self {
            Self::Spring => "spring",
            Self::Fuseki => "fuseki",
            Self::Trade => "trade",
            Self::Keycloak => "keycloak",
            Self::WebFlux => "webflux",
        }
    }

    /// The versions of Java that it runs on.
    pub fn jdks(self) -> RangeInclusive<u32> {
        match self {
            Self::Trade => 8..=u32::MAX,
            Self::Spring | Self::Fuseki | Self::WebFlux => 17..=u32::MAX,
            Self::Keycloak => 17..=21,
        }
    }

    /// Keycloak has its own, within its JVM.
    pub fn has_database(self) -> bool {
        matches!(self, Self::Spring | Self::Trade)
    }

    /// More of its options can be added.
    pub fn command(self, jvm: &Jvm, database: Option<&Server>) -> Command {
        if self == Self::Keycloak {
            return jvm.script(&scripts::harness("keycloak/start"), "JAVA_OPTS");
        }
        // Fuseki takes a large direct buffer for each response. Under a limit as small as our heaps,
        // the JDK would force a full collection every hundred requests or so to free them.
        let room = (self == Self::Fuseki).then_some("-XX:MaxDirectMemorySize=4g");
        let mut command = jvm.flags(room).module(self.module());
        command.args(database.into_iter().flat_map(|it| ["--jdbc-url".to_owned(), jdbc_url(it)]));
        command
    }

    /// What its server needs in order to answer [`Self::load`].
    pub fn options_for_load(self) -> &'static [&'static str] {
        if self == Self::Spring { &["--pages"] } else { &[] }
    }

    /// Its usual mix of requests.
    pub fn load(self, server: &Server) -> Load {
        match self {
            Self::Trade => Load::on(server),
            Self::Keycloak => {
                let load = Load::on(server).option("--bearer-file", server.token_file());
                self.add_mix(load, "usual")
            }
            _ => self.add_mix(Load::on(server), "usual"),
        }
    }

    /// The same, and requests that spend their time in Commons Text. The others have none.
    pub fn load_with_hot_spot(self, server: &Server) -> Option<Load> {
        matches!(self, Self::Spring | Self::Fuseki)
            .then(|| self.add_mix(self.load(server), "hot-spot"))
    }

    fn add_mix(self, load: Load, mix: &str) -> Load {
        load.option("--get-file", scripts::harness(&format!("{}/{mix}.mix", self.module())))
    }
}

impl fmt::Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Spring => "Spring Boot",
            Self::Fuseki => "Fuseki",
            Self::Trade => "Trade",
            Self::Keycloak => "Keycloak",
            Self::WebFlux => "WebFlux",
        })
    }
}

/// An empty H2 server.
pub fn start_database(run: &Run, name: &str, jvm: &Jvm) -> Result<Server> {
    Server::start(run, name, jvm.module("database").args(["--lifetime", "1440m"]))
}

/// Of an H2 server.
pub fn jdbc_url(database: &Server) -> String {
    format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", database.port)
}
