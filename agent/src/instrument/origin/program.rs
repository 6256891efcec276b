//! The rules that tell the application from its libraries.
//!
//! The application's **own** sources are the main class's, a deployed application's classes, and any
//! folder of classes: libraries come in jars. Each names a [`Project`]. Another jar is the application's
//! if it is a module of such a project, by its Maven group or its packages. In a jar into which
//! libraries have been merged, only the project's packages are.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::CodeOrigin;
use walkdir::WalkDir;

use super::launchers::{self, Launcher};
use super::source::{self, Source};
use super::{Launched, launched, package};

/// Of each table. Scripts and redeployments can bring new names without end.
const MOST_KNOWN: usize = 1 << 15;

/// Marks in the names of classes that frameworks generate around the application's.
const GENERATED: [&str; 11] = [
    "$Proxy",
    "CGLIB$$",
    "$HibernateProxy",
    "$ByteBuddy$",
    "$$LocalBeanProxy",
    "$$Owb",
    "$$_Weld",
    "_$$_jvst",
    "$$EnhancerBy",
    "$quarkusrestinvoker$",
    "_ClientProxy",
];

/// Folders in which a container finds jars that are applications.
const DEPLOY_FOLDERS: [&str; 6] = ["app", "apps", "content", "deploy", "deployments", "dropins"];

pub struct Program {
    main_class: Option<String>,
    launcher: Option<Launcher>,
    class_path: Vec<PathBuf>,
    main: OnceLock<MainSource>,
    /// Never held while a file is read.
    known: RwLock<Known>,
}

struct MainSource {
    path: PathBuf,
    /// Not all of it is the application's.
    is_mixed: bool,
}

#[derive(Default)]
struct Known {
    sources: FxHashMap<String, Arc<Source>>,
    projects: Vec<Project>,
    /// By [`key`]: whether any class of it was the application's.
    packages: FxHashMap<String, bool>,
    library_organizations: FxHashSet<String>,
}

#[derive(PartialEq)]
struct Project {
    /// One of its packages.
    package: Option<String>,
    groups: Vec<String>,
    is_published: bool,
}

impl Project {
    fn new(source: &Source, package: Option<&str>) -> Self {
        let is_lone_without_classes = |group: &str| {
            let is_its =
                |project: &String| package::is_within(project, package::organization(group));
            source.artifacts.len() == 1 && !source.projects.keys().any(is_its)
        };
        let is_own = |(group, artifact): &&(String, String)| {
            package.is_some_and(|it| package::organization(it) == package::organization(group))
                || source.name() == *artifact
                || is_lone_without_classes(group)
        };
        Self {
            package: package.filter(|it| !it.is_empty()).map(str::to_owned),
            groups: source.artifacts.iter().filter(is_own).map(|it| it.0.clone()).collect(),
            is_published: source.is_published,
        }
    }

    fn has_group(&self, group: &str) -> bool {
        self.groups.iter().any(|own| package::project(own) == package::project(group))
    }

    /// The organization's other projects count too, unless they are published and this one is not:
    /// then it is an application that has taken a name under a vendor's domain.
    fn has_package(&self, other: &str, is_published: bool) -> bool {
        self.package.as_deref().is_some_and(|own| {
            package::project(own) == package::project(other)
                || package::organization(own) == package::organization(other)
                    && (!is_published || self.is_published)
        })
    }
}

/// Without the part that makes the name of a lambda or another hidden class unique.
fn plain_name(class: &str) -> &str {
    ["$$Lambda", ".0x"].iter().fold(class, |name, mark| name.split(mark).next().unwrap_or(name))
}

/// Its package. In the unnamed one, which says nothing, its outermost class.
fn key(class: &str) -> &str {
    match package::of_class(class) {
        "" => class.split('$').next().unwrap_or(class),
        package => package,
    }
}

fn is_generated(class: &str) -> bool {
    class.contains(['$', '_']) && GENERATED.iter().any(|mark| class.contains(mark))
}

impl Program {
    pub fn new(command: &str, class_path: &str) -> Self {
        let main_class = match launched(command, class_path) {
            Launched::Jar(jar) => Source::read(&jar).header("Main-Class").map(str::to_owned),
            Launched::Class(class) => Some(class.to_owned()),
        };
        // `module/class`, or a class that is written with slashes.
        let main_class = main_class.map(|name| match name.split_once('/') {
            Some((_, class)) if class.contains('.') => class.to_owned(),
            _ => name.replace('/', "."),
        });
        Self {
            launcher: main_class.as_deref().and_then(launchers::of),
            main_class,
            class_path: std::env::split_paths(class_path).collect(),
            main: OnceLock::new(),
            known: RwLock::default(),
        }
    }

    /// For `java -m` with no class, which leaves that to the module's descriptor. A module is named
    /// after its packages, and its jar's manifest has the main class too.
    pub fn of_module(module: &str, module_path: &str) -> Self {
        let folders =
            std::env::split_paths(module_path).flat_map(|it| WalkDir::new(it).max_depth(1));
        let mut sources = folders.flatten().map(|entry| Source::read(entry.path()));
        let is_its = |source: &Source, class: &str| {
            package::is_within(package::of_class(class), module)
                || source.name().replace('-', ".") == module
        };
        let main_class = sources.find_map(|source| {
            source.header("Main-Class").filter(|class| is_its(&source, class)).map(str::to_owned)
        });
        let program = Self { main_class, ..Self::new("", "") };
        program.add(Project {
            package: Some(module.into()),
            groups: Vec::new(),
            is_published: false,
        });
        program
    }

    pub fn main_class(&self) -> Option<&str> {
        self.main_class.as_deref()
    }

    /// `url` is the class's code source, if it has one.
    pub fn origin(&self, class: &str, url: Option<&str>) -> CodeOrigin {
        if ["jrt:/java.", "jrt:/jdk."].iter().any(|it| url.is_some_and(|url| url.starts_with(it))) {
            return CodeOrigin::Jdk;
        }
        if is_generated(class) {
            let is_jdks = class.rsplit('.').next().is_some_and(|it| it.starts_with("$Proxy"));
            return if is_jdks { CodeOrigin::Jdk } else { CodeOrigin::Library("proxies".into()) };
        }
        let class = plain_name(class);
        let package = package::of_class(class);
        let source = url.map(|url| self.source(url));
        if let Some(source) = &source {
            self.learn_from(class, source);
        }
        let origin = match &source {
            Some(source) => self.origin_in(source, package),
            None if self.known.read().is_librarys(class) => library_by_name(package),
            None => CodeOrigin::Application,
        };
        self.remember(class, origin == CodeOrigin::Application);
        origin
    }

    pub fn is_application(&self, class: &str) -> bool {
        let (known, plain) = (self.known.read(), plain_name(class));
        let by_name = || known.has_package(package::of_class(plain), false);
        !is_generated(class) && known.packages.get(key(plain)).copied().unwrap_or_else(by_name)
    }

    fn source(&self, url: &str) -> Arc<Source> {
        if let Some(source) = self.known.read().sources.get(url) {
            return Arc::clone(source);
        }
        let path = source::path_of(url);
        // Its jars may well be loaded before its own classes.
        if let Some(classes) = source::deployed_classes(&path).filter(|it| *it != path) {
            self.source(&classes.to_string_lossy().replace('%', "%25"));
        }
        let source =
            if url.starts_with("jrt:") { Source::module(path) } else { Source::read(&path) };
        if self.is_deployed(&source) {
            self.add(Project::new(&source, source.largest_project()));
        }
        let (source, mut known) = (Arc::new(source), self.known.write());
        if known.sources.len() >= MOST_KNOWN {
            known.sources.clear();
        }
        known.sources.insert(url.into(), Arc::clone(&source));
        source
    }

    fn is_deployed(&self, source: &Source) -> bool {
        let is_in_deploy_folder = |folder: &Path| {
            folder.extension().is_some_and(|it| it == "ear")
                || DEPLOY_FOLDERS.iter().any(|name| folder.ends_with(name))
        };
        let is_on_class_path =
            || self.class_path.iter().any(|it| it.file_name() == source.path.file_name());
        source::deployed_classes(&source.path).as_ref() == Some(&source.path)
            || self.launcher == Some(Launcher::Container)
                && self.main.get().is_some()
                && source.path.parent().is_some_and(is_in_deploy_folder)
                && !is_on_class_path()
    }

    fn learn_from(&self, class: &str, source: &Source) {
        let package = package::of_class(class);
        if Some(class) == self.main_class() && self.main.get().is_none() {
            let is_mixed = match self.launcher {
                None => self.add_main(source, package),
                Some(Launcher::Framework) => {
                    self.started_by(package, source).into_iter().for_each(|it| self.add(it));
                    true
                }
                Some(Launcher::Container) => {
                    // Such an application's own code may all be in jars among its libraries.
                    let runner = self.class_path.first();
                    if let Some(main) = runner.and_then(|it| launchers::behind_quarkus(it)) {
                        let package = Some(package::of_class(&main).to_owned());
                        self.add(Project { package, groups: Vec::new(), is_published: true });
                    }
                    true
                }
            };
            self.main.get_or_init(|| MainSource { path: source.path.clone(), is_mixed });
        } else if source.projects.is_empty()
            && self.is_deployed(source)
            && !self.known.read().projects.iter().any(|it| it.package.is_some())
        {
            // The container keeps it in a file system of its own.
            self.add(Project::new(source, Some(package)));
        }
    }

    /// Returns whether libraries have been merged into the source.
    fn add_main(&self, source: &Source, package: &str) -> bool {
        let named = Some(package).filter(|it| !it.is_empty());
        let project = Project::new(source, named.or(source.first_package.as_deref()));
        let has_foreign_artifact = source.artifacts.iter().any(|it| !project.has_group(&it.0));
        // Gradle's jars name no artifact. One that needs no other may hold its libraries.
        let is_alone = self.class_path.len() == 1 && source.header("Class-Path").is_none();
        let is_foreign =
            |it: &String| package::looks_published(it) && !project.has_package(it, false);
        let is_mixed = has_foreign_artifact || is_alone && source.projects.keys().any(is_foreign);
        // A merged jar has its libraries' licences.
        self.add(Project { is_published: project.is_published && !is_mixed, ..project });
        is_mixed
    }

    /// The application that a framework's main class starts.
    fn started_by(&self, framework: &str, source: &Source) -> Option<Project> {
        let is_other = |it: &&str| package::organization(it) != package::organization(framework);
        let named = source.header("Main-Verticle").map(package::of_class);
        if let Some(package) = named.or(source.first_package.as_deref().filter(is_other)) {
            return Some(Project { is_published: false, ..Project::new(source, Some(package)) });
        }
        let first = Source::read(self.class_path.iter().find(|it| it.is_file())?);
        let package = first.largest_project().filter(is_other).filter(|_| !first.is_published)?;
        Some(Project::new(&first, Some(package)))
    }

    fn add(&self, project: Project) {
        let projects = &mut self.known.write().projects;
        if !projects.contains(&project) {
            projects.push(project);
        }
    }

    fn origin_in(&self, source: &Source, package: &str) -> CodeOrigin {
        let main = self.main.get().filter(|main| main.path == source.path);
        if main.is_some_and(|main| main.is_mixed) {
            let known = self.known.read();
            let is_foreign = |(group, _): &(String, String)| {
                package::is_within(package, group) && !known.has_group(group)
            };
            let is_own = known.has_package(package, source.artifacts.iter().any(is_foreign))
                || self.launcher.is_none() && self.main_is_beside(package);
            return if is_own { CodeOrigin::Application } else { library_by_name(package) };
        }
        if main.is_some() || !source.is_packed || self.is_deployed(source) {
            return CodeOrigin::Application;
        }
        let known = self.known.read();
        let is_module = match &source.artifacts[..] {
            [(group, _)] => known.has_group(group),
            _ => false,
        };
        if is_module || known.has_package(package, source.is_published) {
            CodeOrigin::Application
        } else if source.has_merged(package) {
            library_by_name(package)
        } else {
            CodeOrigin::Library(source.name())
        }
    }

    /// For a main class in the unnamed package, which is no project's.
    fn main_is_beside(&self, package: &str) -> bool {
        self.main_class().is_some_and(|main| package::of_class(main) == package)
    }

    fn remember(&self, class: &str, is_application: bool) {
        let key = key(class);
        if self.known.read().packages.get(key).is_some_and(|&known| known || !is_application) {
            return;
        }
        let mut known = self.known.write();
        if known.packages.len() >= MOST_KNOWN {
            known.packages.clear();
        }
        *known.packages.entry(key.into()).or_default() |= is_application;
        if !is_application && known.library_organizations.len() < MOST_KNOWN {
            known.library_organizations.insert(package::organization(key).into());
        }
    }
}

impl Known {
    fn has_package(&self, package: &str, is_published: bool) -> bool {
        self.projects.iter().any(|project| project.has_package(package, is_published))
    }

    fn has_group(&self, group: &str) -> bool {
        self.projects.iter().any(|project| project.has_group(group))
    }

    /// For a class that was made at run time. Libraries make theirs in their own packages, and
    /// languages make the application's.
    fn is_librarys(&self, class: &str) -> bool {
        let package = package::of_class(class);
        self.packages.get(key(class)).map(|is_application| !is_application).unwrap_or_else(|| {
            self.library_organizations.contains(package::organization(package))
                && !self.has_package(package, false)
        })
    }
}

fn library_by_name(package: &str) -> CodeOrigin {
    CodeOrigin::Library(package::organization(package).into())
}
