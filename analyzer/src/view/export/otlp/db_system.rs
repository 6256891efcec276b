//! The semantic conventions' name for the database behind a JDBC call.

use std::collections::BTreeSet;

use tracecast_control::hook::Role;

use crate::input::TraceFile;
use crate::input::names::Names;

const OTHER: &str = "other_sql";

/// By the package of its driver.
const SYSTEMS: [(&str, &str); 20] = [
    ("com.amazon.redshift.", "aws.redshift"),
    ("com.clickhouse.", "clickhouse"),
    ("com.google.cloud.spanner.", "gcp.spanner"),
    ("com.ibm.as400.", "ibm.db2"),
    ("com.ibm.db2.", "ibm.db2"),
    ("com.impossibl.postgres.", "postgresql"),
    ("com.informix.", "ibm.informix"),
    ("com.microsoft.sqlserver.", "microsoft.sql_server"),
    ("com.mysql.", "mysql"),
    ("com.sap.db.", "sap.hana"),
    ("com.teradata.", "teradata"),
    ("io.trino.", "trino"),
    ("oracle.jdbc.", "oracle.db"),
    ("org.apache.derby.", "derby"),
    ("org.firebirdsql.", "firebirdsql"),
    ("org.h2.", "h2database"),
    ("org.hsqldb.", "hsqldb"),
    ("org.mariadb.", "mariadb"),
    ("org.postgresql.", "postgresql"),
    ("org.sqlite.", "sqlite"),
];

pub fn of_driver(class: &str) -> Option<&'static str> {
    SYSTEMS.iter().find(|(package, _)| class.starts_with(package)).map(|(_, system)| *system)
}

/// For a call that was recorded at a pool's wrapper: that of the only driver in the trace.
pub fn of_trace(names: &Names, trace: &TraceFile) -> &'static str {
    let methods = trace.methods.methods().map(|method| &names.methods[method]);
    let executing = methods.filter(|method| method.role == Some(Role::Execute));
    let systems = BTreeSet::from_iter(executing.filter_map(|method| of_driver(&method.class)));
    systems.first().filter(|_| systems.len() == 1).unwrap_or(&OTHER)
}
