//! What the class of a waiting thread's caller says of the wait. Hooks and stack samples share these
//! rules, so that a wait has the same name at every level.

/// Whether a timed park in this class is for a result or a task, though it names no blocker.
pub fn parks_for_a_result(class: &str) -> bool {
    class.starts_with("java.util.concurrent.") || class.contains("Future")
}

/// Whether it only buffers bytes for another library, after which a wait is named.
pub fn is_transport(class: &str) -> bool {
    class.starts_with("okio.")
}

/// Whether it is part of a database's driver that is not for JDBC.
pub fn is_database_client(class: &str) -> bool {
    const PACKAGES: [&str; 4] = ["com.mongodb.", "com.datastax.", "org.neo4j.driver.", "io.r2dbc."];
    PACKAGES.iter().any(|package| class.starts_with(package))
}
