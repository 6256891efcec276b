//! What the name of a step's category says about a remote server.
//!
//! A service, such as `db`, has up to three categories: `db-io` for the round trips, `db-queue` for
//! the wait at its server, and `db-server` for that server's work.

use crate::WhatIf;

pub const DATABASE: &str = "db-";
pub const REPLICATION: &str = "repl-";
/// The paper's remote servers, with the prefix of the categories that wait for each.
pub const SERVERS: [(&str, &str); 2] = [("database", DATABASE), ("replication", REPLICATION)];

/// The service, if the category is its round trips.
pub fn trips_to(category: &str) -> Option<&str> {
    category.strip_suffix("-io")
}

/// The service, if the category or the pool is its queue.
pub fn queue_of(name: &str) -> Option<&str> {
    name.strip_suffix("-queue")
}

/// The service, if the category is its server's work.
pub fn work_of(category: &str) -> Option<&str> {
    category.strip_suffix("-server")
}

pub fn queue(service: &str) -> String {
    format!("{service}-queue")
}

/// The server that the steps of a category wait for. One that has no name is known by the category.
pub fn server_of(category: &str) -> Option<&str> {
    let category = WhatIf::parts_of_category(category).0;
    let named = SERVERS.iter().find(|(_, prefix)| category.starts_with(prefix));
    named.map(|(server, _)| *server).or_else(|| trips_to(category).and(Some(category)))
}
