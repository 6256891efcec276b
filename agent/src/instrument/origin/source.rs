//! A place that classes are loaded from, and what it says of itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::archive::Archive;
use super::package;

/// Where a web application or a Spring Boot jar has its own classes, beside a folder `lib`.
const DEPLOYED_CLASSES: [&str; 2] = ["WEB-INF/classes", "BOOT-INF/classes"];
/// A folder is read no further.
const MOST_FILES: usize = 5000;
/// Where Maven, Gradle, Ivy and Coursier keep what they download.
const DOWNLOADS: [&str; 4] =
    ["/.m2/repository/", "/.gradle/caches/", "/.ivy2/cache/", "/coursier/"];

#[derive(Debug, Default)]
pub struct Source {
    /// An archive counts as a folder: `/srv/shop.jar/BOOT-INF/lib/h2.jar`.
    pub path: PathBuf,
    /// A jar or a module. Anything else is a folder of classes, or a script.
    pub is_packed: bool,
    /// The group and the name of each Maven artifact in it. A shaded jar has several.
    pub artifacts: Vec<(String, String)>,
    /// How many classes each project has in it.
    pub projects: BTreeMap<String, usize>,
    /// Of its first class that has one. Tools that merge jars begin with the application's.
    pub first_package: Option<String>,
    /// It has a licence, or was downloaded.
    pub is_published: bool,
    manifest: Vec<(String, String)>,
}

/// From any server's form of URL, such as `jar:nested:/shop.jar/!BOOT-INF/lib/h2.jar!/`.
pub fn path_of(url: &str) -> PathBuf {
    let path = url.find('/').map_or(url, |at| &url[at..]);
    let flat = path.replace("/!", "/").replace("!/", "/").replace("*/", "/");
    Path::new(&*percent_decode_str(&flat).decode_utf8_lossy()).components().collect()
}

/// The folder of the own classes of the deployed application that `path` is a part of.
pub fn deployed_classes(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|folder| {
        let name = folder.file_name()?;
        let classes = DEPLOYED_CLASSES.iter().find(|it| Path::new(it).starts_with(name))?;
        Some(folder.parent()?.join(classes))
    })
}

impl Source {
    pub fn module(path: PathBuf) -> Self {
        Self { path, is_packed: true, ..Self::default() }
    }

    /// What cannot be read stays empty.
    pub fn read(path: &Path) -> Self {
        let text = path.to_string_lossy();
        let mut source = Self {
            path: path.to_owned(),
            is_packed: path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jar")),
            is_published: DOWNLOADS.iter().any(|it| text.contains(it))
                && !text.contains("SNAPSHOT"),
            ..Self::default()
        };
        let file = path.ancestors().find(|it| it.is_file());
        match file.and_then(|file| Some((Archive::open(file)?, path.strip_prefix(file).ok()?))) {
            Some((outer, inner)) => source.read_archive(outer, &inner.to_string_lossy()),
            None => source.read_folder(),
        }
        source
    }

    fn read_archive(&mut self, outer: Archive, inner: &str) {
        self.is_packed |= inner.is_empty();
        let (archive, folder) = match inner {
            "" => (Some(outer), String::new()),
            _ if self.is_packed => (outer.nested(inner), String::new()),
            _ => (Some(outer), format!("{inner}/")),
        };
        let Some(archive) = archive else { return };
        archive.for_each_name(|name| self.add(name.strip_prefix(&folder), name));
        let manifest = archive.manifest().unwrap_or_default();
        let headers = manifest.lines().map_while(|line| line.split_once(": "));
        self.manifest = headers.map(|(name, value)| (name.into(), value.trim().into())).collect();
        self.is_published |= self.header("Bundle-License").is_some();
    }

    /// Any folder may be on a class path, even `/`. So only a deployed application's is walked.
    fn read_folder(&mut self) {
        let path = self.path.clone();
        let is_deployed = deployed_classes(&path).as_ref() == Some(&path);
        let root = path.ancestors().nth(if is_deployed { 2 } else { 0 }).unwrap_or(&path);
        let folders = [root.join("META-INF/maven")].into_iter();
        let files =
            folders.chain(is_deployed.then(|| path.clone())).flat_map(walkdir::WalkDir::new);
        for file in files.flatten().take(MOST_FILES) {
            let within = |folder: &Path| file.path().strip_prefix(folder).ok()?.to_str();
            self.add(within(&path), within(root).unwrap_or_default());
        }
    }

    /// A file, by its path from where the classes begin, and from the root.
    fn add(&mut self, among_classes: Option<&str>, name: &str) {
        if let Some(about) = name.strip_prefix("META-INF/") {
            if let ["maven", group, artifact, "pom.properties"] =
                Vec::from_iter(about.split('/'))[..]
            {
                self.artifacts.push((group.into(), artifact.into()));
            }
        } else if let Some(class) = among_classes.and_then(|it| it.strip_suffix(".class"))
            && class != "module-info"
        {
            let class = class.replace('/', ".");
            let package = package::of_class(&class);
            if self.first_package.is_none() && !package.is_empty() {
                self.first_package = Some(package.into());
            }
            *self.projects.entry(package::project(package).into()).or_default() += 1;
            return;
        }
        let start = name.trim_start_matches("META-INF/").get(..7).unwrap_or_default();
        self.is_published |= ["license", "licence"].iter().any(|it| start.eq_ignore_ascii_case(it));
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.manifest.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub fn largest_project(&self) -> Option<&str> {
        self.projects.iter().max_by_key(|(_, classes)| **classes).map(|(name, _)| name.as_str())
    }

    /// Whether `package` is of another library, which has been merged into this one's jar.
    pub fn has_merged(&self, package: &str) -> bool {
        let is_own = |(_, artifact): &&(String, String)| *artifact == self.name();
        let own = self.artifacts.iter().find(is_own).map(|(group, _)| package::organization(group));
        let other = package::organization(package);
        own != Some(other)
            && self.artifacts.len() > 1
            && self.artifacts.iter().any(|(group, _)| package::organization(group) == other)
    }

    /// The file's, without its version and extension.
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".jar").unwrap_or(&name);
        let mut marks = name.match_indices(['-', '_']).map(|(at, _)| at);
        let version = marks.find(|at| name[at + 1..].starts_with(|it: char| it.is_ascii_digit()));
        name[..version.unwrap_or(name.len())].into()
    }
}
