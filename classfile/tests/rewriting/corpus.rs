//! Every class of the JDKs and of some large libraries, rewritten and put to HotSpot's verifier.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, io, iter, thread};

use tracecast_classfile::{ClassFile, SkipReason, decode_name, reassemble, rename_class};
use zip::write::SimpleFileOptions;

use crate::class_files;
use crate::jdk::{JDKS, Jdk, run, run_for_bytes, scratch};
use crate::program::name_of;
use crate::selection::Selection;

const PROBE: &str = "java/lang/CountingProbe";

/// Class files by the name of their module or jar.
type Corpus = BTreeMap<String, Vec<Vec<u8>>>;

/// The kind and message of the error for each class that does not link.
type Failures = BTreeMap<String, (String, String)>;

#[test]
fn jdk_classes_still_verify() {
    let tools = compile_tools();
    // Two at a time, since each holds several copies of its classes in memory.
    let queue = Mutex::new(JDKS.iter());
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| iter::from_fn(next).for_each(|jdk| check_jdk(jdk, &tools)));
        }
    });
}

fn check_jdk(jdk: &Jdk, tools: &tempfile::TempDir) {
    let corpus = jdk_classes(jdk, tools.path());
    let title = format!("JDK {}", jdk.version);
    check_round_trip(&corpus);
    let probe = fs::read(tools.path().join(format!("{PROBE}.class"))).unwrap();
    let broken = broken_classes(&corpus, ["java/util/Observable", "java/util/Comparator"]);
    let extras = [&broken[..], &[probe]].concat();

    // Each pass takes a quarter of a minute, so the older JDKs have one each, in turns.
    let own = if [8, 17].contains(&jdk.version) { Selection::Timed } else { Selection::Everything };
    let is_newest = jdk.home == Jdk::newest().home;
    for selection in Selection::ALL.into_iter().filter(|&it| is_newest || it == own) {
        let folder = scratch();
        let mut rewritten = rewrite_all(&title, &corpus, selection);
        rewritten.get_mut("java.base").unwrap().extend_from_slice(&extras);
        let write = |(module, classes): (String, Vec<_>)| {
            let jar = write_jar(&folder.path().join(format!("{module}.jar")), &classes);
            (module, jar)
        };
        let jars: Vec<_> = rewritten.into_iter().map(write).collect();
        let java = |jars: &[(String, PathBuf)]| {
            let mut java = jdk.java();
            java.arg("-cp").arg(tools.path());
            if jdk.version > 8 {
                java.arg("--add-modules=ALL-SYSTEM");
            }
            for (module, jar) in jars {
                java.arg(match jdk.version {
                    8 => format!("-Xbootclasspath/p:{}", jar.display()),
                    _ => format!("--patch-module={module}={}", jar.display()),
                });
            }
            java
        };
        let probes_ran = compare(&title, &corpus, &broken, java(&[]), java(&jars));
        assert!(probes_ran, "{title} did not run on the rewritten classes");
    }
}

#[test]
fn library_classes_still_verify() {
    check_libraries("libraries", &LIBRARIES, &[Selection::Timed, Selection::Everything]);
}

/// Few libraries are old enough for the JVM's old verifier, so this test ages some.
#[test]
fn library_classes_without_frames_still_verify() {
    let newer_features =
        ["BootstrapMethods", "NestHost", "NestMembers", "Record", "PermittedSubclasses"];
    let mut corpus = LIBRARIES.clone();
    for bytes in corpus.values_mut().flatten() {
        let class = ClassFile::parse(bytes).unwrap();
        let is_plain = !newer_features.iter().any(|name| class.mentions(name.as_bytes()));
        // Old versions also forbid calls of an interface's code, as `$init$` in Scala is.
        if is_plain && !class.access().is_interface() && !class.mentions(b"$init$") {
            bytes[6..8].copy_from_slice(&49_u16.to_be_bytes());
        }
    }
    check_libraries("libraries as version 49", &corpus, &[Selection::Everything]);
}

fn check_libraries(title: &str, corpus: &Corpus, selections: &[Selection]) {
    let tools = compile_tools();
    check_round_trip(corpus);
    let broken = broken_classes(corpus, ["org/apache/log4j/NDC", "scala/Product"]);
    let java = |jar: &Path| {
        let mut java = Jdk::newest().java();
        java.arg("-cp").arg(env::join_paths([tools.path(), jar]).unwrap());
        java.arg(format!("-Xbootclasspath/a:{}", tools.path().display()));
        java
    };
    let originals = write_jar(&tools.path().join("originals.jar"), corpus.values().flatten());
    for &selection in selections {
        let rewritten = rewrite_all(title, corpus, selection);
        let jar = write_jar(
            &tools.path().join("rewritten.jar"),
            rewritten.values().flatten().chain(&broken),
        );
        compare(title, corpus, &broken, java(&originals), java(&jar));
    }
}

fn compile_tools() -> tempfile::TempDir {
    let tools = scratch();
    Jdk::newest().compile("corpus", &[], tools.path());
    tools
}

fn jdk_classes(jdk: &Jdk, tools: &Path) -> Corpus {
    if jdk.version == 8 {
        let classes = class_files::read(&jdk.home.join("jre/lib/rt.jar")).unwrap();
        return Corpus::from([("java.base".into(), classes)]);
    }
    let dump = run_for_bytes(jdk.java().arg("-cp").arg(tools).arg("DumpModules"));
    let mut rest = &dump[..];
    let mut corpus = Corpus::new();
    while !rest.is_empty() {
        let [module, class] = [2, 4].map(|width| {
            let length = rest.split_off(..width).unwrap();
            rest.split_off(..length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
                .unwrap()
        });
        corpus.entry(decode_name(module).into()).or_default().push(class.to_vec());
    }
    corpus
}

static LIBRARIES: LazyLock<Corpus> = LazyLock::new(fetch_libraries);

fn fetch_libraries() -> Corpus {
    let folder = scratch();
    let list = folder.path().join("class-path");
    let pom = Path::new(env!("CARGO_MANIFEST_DIR")).join("../java-harness/corpus/pom.xml");
    let mut maven = Command::new("mvn");
    maven.args(["-q", "-B", "dependency:build-classpath", "-f"]).arg(pom);
    run(maven.arg(format!("-Dmdep.outputFile={}", list.display())));
    let read = |jar: PathBuf| (jar.display().to_string(), class_files::read(&jar).unwrap());
    env::split_paths(fs::read_to_string(list).unwrap().trim()).map(read).collect()
}

/// Prints past the test runner's capture.
fn report(line: String) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn check_round_trip(corpus: &Corpus) {
    for bytes in corpus.values().flatten() {
        let copy = reassemble(&ClassFile::parse(bytes).unwrap());
        let copy = copy.unwrap_or_else(|error| panic!("{}: {error}", name_of(bytes)));
        assert_eq!(copy.skipped, [], "{}", name_of(bytes));
        assert!(copy.bytes.as_ref() == Some(bytes), "{} changed", name_of(bytes));
    }
}

/// Renamed copies of a class and an interface that hand the exit probe an `int` for a `float`.
fn broken_classes(corpus: &Corpus, names: [&str; 2]) -> [Vec<u8>; 2] {
    names.map(|name| {
        let bytes = corpus.values().flatten().find(|bytes| name_of(bytes) == name).unwrap();
        let probed = Selection::Timed.apply(&ClassFile::parse(bytes).unwrap(), PROBE, 0).unwrap();
        let renamed = rename_class(&probed.bytes.unwrap(), name, &format!("{name}Broken")).unwrap();
        rename_class(&renamed, "(I)V", "(F)V").unwrap()
    })
}

fn write_jar<'c>(path: &Path, classes: impl IntoIterator<Item = &'c Vec<u8>>) -> PathBuf {
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut jar = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    for class in classes {
        jar.start_file(name_of(class) + ".class", stored).unwrap();
        jar.write_all(class).unwrap();
    }
    fs::write(path, jar.finish().unwrap().into_inner()).unwrap();
    path.into()
}

fn rewrite_all(title: &str, corpus: &Corpus, selection: Selection) -> Corpus {
    let (mut methods, mut next_id) = (0, 0);
    let mut skipped = BTreeMap::<SkipReason, usize>::new();
    let mut rewritten = corpus.clone();
    for bytes in rewritten.values_mut().flatten() {
        let class = ClassFile::parse(bytes).unwrap();
        let name = decode_name(class.name());
        let result = selection.apply(&class, PROBE, next_id);
        let result = result.unwrap_or_else(|error| panic!("{name}: {error}"));
        let with_code = class.methods().iter().filter(|method| method.has_code()).count();
        assert!(result.bytes.is_some() || result.skipped.len() == with_code, "{name}");
        methods += with_code;
        next_id += class.methods().len() as i32;
        result.skipped.iter().for_each(|&(_, reason)| *skipped.entry(reason).or_default() += 1);
        if let Some(new) = result.bytes {
            *bytes = new;
        }
    }
    let total: usize = skipped.values().sum();
    report(format!("{title}, {selection:?}: {total} of {methods} methods skipped {skipped:?}"));
    assert!(total * 1000 < methods, "0.1% or more of the methods were skipped");
    rewritten
}

/// Links the whole corpus after rewriting, and what fails there as it was before. Says whether any
/// probe ran.
fn compare(
    title: &str,
    corpus: &Corpus,
    broken: &[Vec<u8>],
    before: Command,
    after: Command,
) -> bool {
    let dotted = |class: &Vec<u8>| name_of(class).replace('/', ".");
    let (mut failures, probes_ran) =
        link(after, corpus.values().flatten().chain(broken).map(dotted));
    for name in broken.iter().map(dotted) {
        let kind = failures.remove(&name).map(|(kind, _)| kind);
        assert_eq!(kind.as_deref(), Some("VerifyError"), "{title} did not verify {name}");
    }
    let (old_failures, _) = link(before, failures.keys().cloned());
    let is_new = |(name, (kind, _)): &(&String, &(String, String))| {
        old_failures.get(*name).is_none_or(|(old_kind, _)| old_kind != kind)
    };
    let new: Vec<_> = failures.iter().filter(is_new).collect();
    assert!(
        new.is_empty(),
        "{title}: {} classes broke, such as {:#?}",
        new.len(),
        &new[..new.len().min(5)]
    );

    let (total, failed) = (corpus.values().map(Vec::len).sum::<usize>(), failures.len());
    report(format!(
        "{title}: {} of {total} classes link; {failed} did not before either",
        total - failed
    ));
    assert!(failed * 10 < total, "{title}: too few classes link for the check to mean much");
    probes_ran
}

fn link(mut java: Command, names: impl Iterator<Item = String>) -> (Failures, bool) {
    let folder = scratch();
    let list = folder.path().join("names");
    fs::write(&list, names.map(|name| name + "\n").collect::<String>()).unwrap();
    let output = run(java.args(["-XX:TieredStopAtLevel=1", "Link"]).arg(list));
    let failures = output.lines().filter_map(|line| {
        let [name, kind, message] = line.splitn(3, '\t').collect::<Vec<_>>().try_into().ok()?;
        Some((name.into(), (kind.into(), message.into())))
    });
    (failures.collect(), output.lines().any(|line| line == "probes ran"))
}
