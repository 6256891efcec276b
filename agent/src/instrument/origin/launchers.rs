//! Main classes that start an application and are no part of it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// It finds the application where that is deployed. What is on its class path is its own.
    Container,
    /// The application is on its class path, or packed into one jar with it.
    Framework,
}

/// The starts of the classes' names.
const CONTAINERS: [&str; 21] = [
    "org.apache.catalina.startup.",
    "org.apache.tomee.",
    "org.apache.openejb.cli.",
    "org.eclipse.jetty.start.",
    "org.eclipse.jetty.runner.",
    "org.eclipse.jetty.xml.",
    "org.springframework.boot.loader.",
    "io.quarkus.bootstrap.",
    "org.jboss.modules.",
    "org.wildfly.core.jar.",
    "com.sun.enterprise.",
    "org.glassfish.",
    "fish.payara.",
    "com.ibm.ws.",
    "com.ibm.wsspi.",
    "weblogic.",
    "org.apache.karaf.main.",
    "org.apache.felix.main.",
    "org.eclipse.equinox.launcher.",
    "org.apache.maven.surefire.",
    "org.codehaus.plexus.classworlds.",
];

const FRAMEWORKS: [&str; 13] = [
    "io.vertx.core.Launcher",
    "io.vertx.launcher.",
    "io.ktor.server.",
    "io.quarkus.runner.",
    "io.helidon.Main",
    "io.helidon.microprofile.",
    "play.core.server.",
    "clojure.main",
    "groovy.ui.",
    "org.codehaus.groovy.tools.",
    "org.junit.",
    "org.testng.",
    "com.intellij.rt.",
];

pub fn of(main_class: &str) -> Option<Launcher> {
    let is_in = |starts: &[&str]| starts.iter().any(|start| main_class.starts_with(start));
    let container = is_in(&CONTAINERS).then_some(Launcher::Container);
    container.or(is_in(&FRAMEWORKS).then_some(Launcher::Framework))
}

/// The main class that Quarkus's launcher, in the jar `runner`, goes on to, if that is the application's.
pub fn behind_quarkus(runner: &Path) -> Option<String> {
    let mut index = File::open(runner.with_file_name("quarkus/quarkus-application.dat")).ok()?;
    // A magic number and a version come before the name's length.
    let mut header = [0; 10];
    index.read_exact(&mut header).ok()?;
    let length = u16::from_be_bytes([header[8], header[9]]);
    std::io::read_to_string(index.take(length.into())).ok().filter(|class| of(class).is_none())
}
