//! Builds the programs in `java-harness/frameworks`, each with its own libraries.
//! `docs/internals/harness.md` describes a program's folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use crate::programs::{cache_folder, cached, compile_with, java_files};
use crate::{Jdk, repository, run, scratch};

const CLASS_PATH: &str = "class-path";
const BUILD_CLASS_PATH: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
/// These warnings are about the libraries' jars, not about the program.
const JAVAC: [&str; 2] = ["-Xlint:-path,-classfile,-processing", "-proc:none"];

/// The classes of a program, its folder as resources, the package `truth`, and its libraries.
pub fn framework_class_path(jdk: &Jdk, name: &str) -> Vec<PathBuf> {
    let folder = frameworks().join(name);
    let libraries = [vec![truth()], libraries(&folder)].concat();
    let own_options = fs::read_to_string(folder.join("javac.txt")).unwrap_or_default();
    let options: Vec<_> = JAVAC.into_iter().chain(own_options.split_whitespace()).collect();
    let classes = compile_with(&options, &java_files(&folder), jdk.version, &libraries);
    [vec![classes, folder], libraries].concat()
}

/// The jar that starts the program on Quarkus, which only its Maven plugin can build.
pub fn quarkus_jar() -> PathBuf {
    let (folder, truth) = (frameworks().join("quarkus"), truth());
    let mut inputs = java_files(&folder);
    inputs.extend(["pom.xml", "application.properties"].map(|name| folder.join(name)));
    let texts: Vec<_> = inputs.iter().map(|input| fs::read(input).unwrap()).collect();
    let mut built = cache_folder((&truth, &texts));
    // Outside `cached`, whose lock would make other tests wait for the downloads.
    if !built.is_dir() {
        let (mut maven, output) = (maven(&folder), scratch());
        maven.env("JAVA_HOME", &Jdk::seventeen_or_newest().home).arg("process-classes");
        maven.arg(format!("-Dtruth={}", truth.display()));
        run(maven.arg(format!("-Doutput={}", output.path().display()))).assert_success();
        let application = output.path().join("quarkus-app");
        let keep = |out: &Path| fs::rename(application, out.join("quarkus-app")).unwrap();
        built = cached((&truth, &texts), keep);
    }
    built.join("quarkus-app/quarkus-run.jar")
}

/// The classes that all programs share.
fn truth() -> PathBuf {
    let launch = repository().join("java-harness/launch/src/main/java/harness/launch");
    let mut shared = java_files(&frameworks().join("truth"));
    shared.extend(["Idle.java", "ProcessStat.java"].map(|name| launch.join(name)));
    compile_with(&JAVAC, &shared, 17, &[])
}

fn frameworks() -> PathBuf {
    repository().join("java-harness/frameworks")
}

fn libraries(folder: &Path) -> Vec<PathBuf> {
    static RESOLVING: Mutex<()> = Mutex::new(());
    let Some(wanted) = dependencies(folder) else { return Vec::new() };
    let _turn = RESOLVING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(jars) = resolved(&wanted) {
        return jars;
    }
    // Maven is slow to start, so a run of all tests resolves all programs at once.
    let is_filtered = env::args().skip(1).any(|word| !word.starts_with('-'));
    let folders = fs::read_dir(frameworks()).unwrap().map(|entry| entry.unwrap().path());
    let mut missing: Vec<_> = folders
        .filter(|other| !is_filtered || other == folder)
        .filter_map(|other| dependencies(&other))
        .filter(|xml| resolved(xml).is_none())
        .collect();
    missing.sort();
    missing.dedup();
    let log = resolve(&missing);
    resolved(&wanted).unwrap_or_else(|| panic!("cannot fetch the libraries of {folder:?}: {log}"))
}

/// A program's `dependencies.txt`, as the body of a POM.
fn dependencies(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(folder.join("dependencies.txt")).ok()?;
    let (mut imports, mut jars) = (String::new(), String::new());
    let elements = |coordinates: &str| -> String {
        let tags = ["groupId", "artifactId", "version", "classifier"].into_iter();
        tags.zip(coordinates.split(':')).map(|(tag, it)| format!("<{tag}>{it}</{tag}>")).collect()
    };
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["import", bom] => {
                let bom = elements(bom) + "<type>pom</type><scope>import</scope>";
                imports += &format!("<dependency>{bom}</dependency>");
            }
            [jar, ref without @ ..] => {
                let exclusion = |it: &&str| {
                    format!("<exclusion>{}</exclusion>", elements(it.trim_start_matches('-')))
                };
                let (jar, without) =
                    (elements(jar), String::from_iter(without.iter().map(exclusion)));
                jars +=
                    &format!("<dependency>{jar}<exclusions>{without}</exclusions></dependency>");
            }
        }
    }
    Some(format!(
        "<dependencyManagement><dependencies>{imports}</dependencies></dependencyManagement>\
         <dependencies>{jars}</dependencies>"
    ))
}

/// The jars of an earlier run, if Maven's repository still has them.
fn resolved(dependencies: &str) -> Option<Vec<PathBuf>> {
    let text = fs::read_to_string(cache_folder(dependencies).join(CLASS_PATH)).ok()?;
    let mut jars: Vec<_> = env::split_paths(text.trim()).collect();
    jars.retain(|jar| jar.extension().is_some_and(|extension| extension == "jar"));
    jars.iter().all(|jar| jar.is_file()).then_some(jars)
}

/// Runs Maven once, with a module for each list of dependencies, and gives its output.
fn resolve(lists: &[String]) -> String {
    let project = scratch();
    let write_pom = |folder: &Path, name: &str, body: &str| {
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>tracecast</groupId>\
             <artifactId>{name}</artifactId><version>1</version><packaging>pom</packaging>\
             {body}</project>"
        );
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("pom.xml"), pom).unwrap();
    };
    let names: Vec<_> = (0..lists.len()).map(|number| format!("program{number}")).collect();
    for (name, list) in names.iter().zip(lists) {
        write_pom(&project.path().join(name), name, list);
    }
    let modules = String::from_iter(names.iter().map(|name| format!("<module>{name}</module>")));
    write_pom(project.path(), "frameworks", &format!("<modules>{modules}</modules>"));
    let mut maven = maven(project.path());
    maven.args(["--fail-at-end", BUILD_CLASS_PATH]);
    let output = run(maven.arg(format!("-Dmdep.outputFile={CLASS_PATH}")));
    for (name, list) in names.iter().zip(lists) {
        if let Ok(text) = fs::read(project.path().join(name).join(CLASS_PATH)) {
            cached(list, |out| fs::write(out.join(CLASS_PATH), text).unwrap());
        }
    }
    output.to_string()
}

/// A short build is faster without C2.
fn maven(project: &Path) -> Command {
    let mut maven = Command::new("mvn");
    let options = env::var("MAVEN_OPTS").unwrap_or_default();
    maven.env("MAVEN_OPTS", format!("-XX:TieredStopAtLevel=1 {options}"));
    maven.args(["-q", "-B"]).current_dir(project);
    maven
}
