//! Whose code a class is: the application's, the JDK's or a library's.
//!
//! That is decided by where the class comes from, which the JVM keeps in its protection domain. This
//! file asks the JVM, and [`program`] has the rules.

mod archive;
mod launchers;
mod package;
mod program;
mod source;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tracecast_classfile::ClassFile;
use tracecast_trace::CodeOrigin;

use self::program::Program;
use super::jdk;
use super::methods::dotted;
use crate::jvm::{Env, Field, Getter, Global, Object, Tools};
use crate::record::thread;

const LONGEST_URL: usize = 4096;

static PROGRAM: OnceLock<Program> = OnceLock::new();

/// Reads how the JVM was started. After an attach the main class is loaded already, and is found now.
pub fn learn(env: Env<'_>) {
    let property = |name| env.tools().property(name).unwrap_or_default();
    let program = PROGRAM.get_or_init(|| match property(c"sun.java.command") {
        command
            if command.split(' ').next() == env.tools().property(c"jdk.module.main").as_deref() =>
        {
            Program::of_module(
                &property(c"jdk.module.main"),
                &env.property(c"jdk.module.path").unwrap_or_default(),
            )
        }
        command => Program::new(&command, &property(c"java.class.path")),
    });
    main_classes(env, program).iter().for_each(|class| drop(of_class(env, class)));
}

fn main_classes(env: Env<'_>, program: &Program) -> Vec<Global> {
    let tools = env.tools();
    let is_main = |class: &Object| tools.class_name(class).as_deref() == program.main_class();
    tools.loaded_classes(env, is_main).unwrap_or_default()
}

/// As with `java -version`. A program that embeds the JVM has no command either, but is not `java`.
pub fn has_no_program(tools: Tools) -> bool {
    tools.property(c"sun.java.launcher").as_deref() == Some("SUN_STANDARD")
        && tools.property(c"sun.java.command").is_none_or(|command| command.is_empty())
}

/// False if the launcher could not find it, load it, or find its `main` method.
pub fn main_class_has_run(env: Env<'_>) -> bool {
    let has_run =
        |program| main_classes(env, program).iter().any(|it| env.tools().is_initialized(it));
    PROGRAM.get().is_some_and(has_run)
}

/// It runs none of the application's code, and takes some microseconds.
pub fn of_class(env: Env<'_>, class: &Object) -> CodeOrigin {
    /// The first does not ask a security manager. Java 24 has neither it nor such a manager.
    static DOMAIN: Getter = Getter::new(&[
        (c"getProtectionDomain0", c"()Ljava/security/ProtectionDomain;"),
        (c"getProtectionDomain", c"()Ljava/security/ProtectionDomain;"),
    ]);
    let Some(name) = env.tools().class_name(class) else { return CodeOrigin::Unknown };
    if jdk::owns(env, &name, env.tools().class_loader(env, class).as_deref()) {
        return CodeOrigin::Jdk;
    }
    of_definition(env, &name, DOMAIN.object(env, class).as_deref())
}

/// For each class that passes the class-file hook, so that it can then be asked for by name.
pub fn meet(
    env: Env<'_>,
    loader: Option<&Object>,
    domain: Option<&Object>,
    name: Option<&[u8]>,
    bytes: &[u8],
) {
    // A loader need not say what it defines.
    let name = loader.and_then(|_| name.or_else(|| Some(ClassFile::parse(bytes).ok()?.name())));
    if let Some(name) = name.map(dotted).filter(|name| !jdk::owns(env, name, loader)) {
        thread::as_agent(|| of_definition(env, &name, domain));
    }
}

fn of_definition(env: Env<'_>, name: &str, domain: Option<&Object>) -> CodeOrigin {
    let url = domain.and_then(|domain| url_of(env, domain));
    PROGRAM.get().map_or(CodeOrigin::Unknown, |program| program.origin(name, url.as_deref()))
}

/// By its name alone: as the classes of its package that have been met, or else by its package's name.
pub(super) fn is_application(class: &str) -> bool {
    PROGRAM.get().is_some_and(|program| program.is_application(class))
}

/// Fields are read, since a URL's own methods run its handler, which may load classes.
fn url_of(env: Env<'_>, domain: &Object) -> Option<String> {
    static SOURCE: Field = Field::new(&[(c"codesource", c"Ljava/security/CodeSource;")]);
    static LOCATION: Field = Field::new(&[(c"location", c"Ljava/net/URL;")]);
    static PROTOCOL: Field = Field::new(&[(c"protocol", c"Ljava/lang/String;")]);
    static FILE: Field = Field::new(&[(c"file", c"Ljava/lang/String;")]);
    let url = LOCATION.object(env, &*SOURCE.object(env, domain)?)?;
    let text = |field: &Field| env.text(&*field.object(env, &url)?, LONGEST_URL);
    Some(format!("{}:{}", text(&PROTOCOL)?, text(&FILE)?))
}

/// The jar, or the class with its module, that `sun.java.command` begins with. What follows are the
/// program's arguments. With `-jar` the class path is that jar, whose name may hold spaces.
fn launched<'a>(command: &'a str, class_path: &'a str) -> Launched<'a> {
    let rest = command.strip_prefix(class_path).filter(|_| !class_path.is_empty());
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        && !Path::new(class_path).is_dir()
    {
        Launched::Jar(class_path.into())
    } else {
        Launched::Class(command.split(char::is_whitespace).next().unwrap_or_default())
    }
}

enum Launched<'a> {
    Jar(PathBuf),
    Class(&'a str),
}

/// The main class, or the name of the jar without its folders.
pub fn program_name(tools: Tools) -> String {
    let property = |name| tools.property(name).unwrap_or_default();
    match launched(&property(c"sun.java.command"), &property(c"java.class.path")) {
        Launched::Jar(jar) => jar.file_name().unwrap_or_default().display().to_string(),
        Launched::Class(class) => class.into(),
    }
}
