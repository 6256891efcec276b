//! JDBC calls are found by interface, with no pattern that names them.

use tracecast_tests::{Jdk, Tree, number, on_each_jdk};

use crate::languages::class_path;

fn query_through(jdk: &'static Jdk, layers: &str) -> Tree {
    let program = jdk.jvm(["Database", layers]).class_path(class_path());
    let trace = program.trace("root=Database::request,include=Database::request");
    let statements = trace.list(&["summary"], "statements");
    assert_eq!(statements.len(), 1, "{statements:?}");
    assert_eq!(number(&statements[0], "executions"), 3);
    trace.tree()
}

#[test]
fn a_driver_and_an_inherited_method_are_found_and_lookalikes_are_not() {
    on_each_jdk(8, |jdk| {
        query_through(jdk, "0").assert_is(
            "
            Database::request 3
              Database$Opener::getConnection 3
                java.sql.DriverManager::getConnection 3
              org.h2.jdbc.JdbcConnection::close 3
              org.h2.jdbc.JdbcConnection::prepareStatement 3
              org.h2.jdbc.JdbcPreparedStatement::executeQuery 3
              org.h2.jdbc.JdbcResultSet::next 9
            ",
        );
    });
}

#[test]
fn a_call_through_layers_of_wrappers_counts_once() {
    on_each_jdk(8, |jdk| {
        let mut tree = query_through(jdk, "2");
        // Each JDK names its proxies in its own way.
        for node in tree.nodes.iter_mut().filter(|node| node.method.contains("$Proxy")) {
            node.method = format!("Proxy::{}", node.method.rsplit("::").next().unwrap());
        }
        tree.assert_is(
            "
            Database::request 3
              Database$Opener::getConnection 3
                java.sql.DriverManager::getConnection 3
              Proxy::close 3
              Proxy::executeQuery 3
              Proxy::next 9
              Proxy::prepareStatement 3
            ",
        );
    });
}
