//! The rows that come with the agent.

use serde::Deserialize;

use super::Hook;

/// The built-in rows. A `[[hook]]` row in a settings file has the same form, and comes before these.
const BUILT_IN: &str = concat!(
    include_str!("../hooks/entry_points.toml"),
    include_str!("../hooks/hand_offs.toml"),
    include_str!("../hooks/netty.toml"),
    include_str!("../hooks/reactor.toml"),
    include_str!("../hooks/vertx.toml"),
    include_str!("../hooks/on_netty.toml"),
    include_str!("../hooks/locks.toml"),
    include_str!("../hooks/jdbc.toml"),
    include_str!("../hooks/http_clients.toml"),
    include_str!("../hooks/async_clients.toml"),
    include_str!("../hooks/io.toml"),
    include_str!("../hooks/pools.toml"),
    include_str!("../hooks/replication.toml"),
    include_str!("../hooks/undertow.toml"),
    include_str!("../hooks/jetty.toml"),
    include_str!("../hooks/helidon.toml"),
    include_str!("../hooks/grpc.toml"),
    include_str!("../hooks/consumers.toml"),
    include_str!("../hooks/jobs.toml"),
);

impl Hook {
    /// The rows that need no settings file.
    pub fn built_in() -> Result<Vec<Self>, toml::de::Error> {
        Self::parse(BUILT_IN)
    }

    /// Those that only a session which [awaits results](crate::Settings::awaits_results) needs.
    pub fn for_results() -> Result<Vec<Self>, toml::de::Error> {
        Self::parse(include_str!("../hooks/results.toml"))
    }

    fn parse(table: &str) -> Result<Vec<Self>, toml::de::Error> {
        #[derive(Deserialize)]
        struct Table {
            hook: Vec<Hook>,
        }
        toml::from_str::<Table>(table).map(|table| table.hook)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hook::Role;

    #[test]
    fn the_built_in_table_parses_and_its_roles_keep_their_names() {
        let hooks = [Hook::built_in().unwrap(), Hook::for_results().unwrap()].concat();
        assert!(hooks.iter().any(|hook| hook.role == Role::Servlet));
        for hook in hooks {
            assert_eq!(Role::from_name(hook.role.name()), Some(hook.role));
        }
    }
}
