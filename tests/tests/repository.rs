//! The manual names only what exists, and the source keeps the order that the manual gives.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = files(&root().join("docs"), "md").into_iter();
    let paths =
        docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name)));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let text = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        text.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for (path, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = |page: String| anchors(&page).iter().any(|known| known == anchor);
            links += 1;
            if !file.exists()
                || !anchor.is_empty() && !fs::read_to_string(&file).is_ok_and(has_anchor)
            {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_is_in_the_table_of_contents() {
    let docs = root().join("docs");
    let contents = fs::read_to_string(docs.join("README.md")).unwrap();
    for page in files(&docs, "md").iter().filter(|page| !page.ends_with("README.md")) {
        let link = format!("]({})", page.strip_prefix(&docs).unwrap().display());
        assert!(contents.contains(&link), "docs/README.md lacks {link}");
    }
}

#[test]
fn every_path_into_the_source_exists() {
    let is_source = |word: &&str| {
        let top =
            word.split_once('/').map(|(top, _)| top).filter(|top| !["", ".", ".."].contains(top));
        let is_plain =
            !word.contains([' ', '*']) && !word.contains("target") && !word.contains("NAME");
        is_plain && top.is_some_and(|top| root().join(top).is_dir())
    };
    let pages = pages();
    let quoted = pages
        .iter()
        .flat_map(|(_, text)| text.lines())
        .flat_map(|line| line.split('`').skip(1).step_by(2));
    let paths: Vec<_> = quoted.filter(is_source).collect();
    let missing: Vec<_> = paths.iter().filter(|path| !root().join(path).exists()).collect();
    assert!(!paths.is_empty() && missing.is_empty(), "{missing:#?}");
}

/// The listings of the architecture page: a folder of source, and its parts from the top down.
fn layers() -> Vec<(PathBuf, Vec<String>)> {
    let page = fs::read_to_string(root().join("docs/internals/architecture.md")).unwrap();
    let (mut listings, mut lines) = (Vec::new(), page.lines());
    while let Some(folder) = lines.find(|line| line.ends_with("/src") && !line.contains(' ')) {
        let rows = lines.clone().take_while(|line| line.starts_with("  "));
        let names = rows.filter_map(|row| row[2..].split([' ', '/', '.']).next());
        let names = names.filter(|name| !name.is_empty()).map(String::from);
        listings.push((root().join(folder), names.collect()));
    }
    listings
}

fn files(path: &Path, ending: &str) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path(), ending)).collect(),
        Err(_) if path.extension().is_some_and(|found| found == ending) => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The crate's top modules that a file names. `depth` is how many `super::` lead to the root.
fn top_modules(source: &str, depth: usize) -> Vec<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join(" ");
    // In a module of tests, `super` is the file itself.
    let outside_tests = code.split("#[cfg(test)]").next().unwrap_or_default();
    let upwards = "super::".repeat(depth);
    let paths = code.split("crate::").skip(1).chain(outside_tests.split(&upwards).skip(1));
    let word = |path: &str| path.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names = Vec::new();
    for path in paths {
        names.push(word(path));
        let mut braces = 0;
        for (at, c) in path.char_indices() {
            braces += i32::from(c == '{') - i32::from(c == '}');
            match (braces, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(word(path[at + 1..].trim_start())),
                _ => {}
            }
        }
    }
    names.retain(|name: &String| !name.is_empty());
    names
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source =
        "use crate::{a::{x, y}, b};\n// crate::c\nfn f() { super::super::d::g(crate::e::H) }";
    assert_eq!(top_modules(source, 2), ["a", "b", "e", "d"]);
}

#[test]
fn a_folder_uses_only_those_below_it() {
    let (listings, mut faults) = (layers(), Vec::new());
    assert!(listings.iter().any(|(folder, _)| folder.ends_with("agent/src")));
    for (folder, order) in listings {
        for file in files(&folder, "rs") {
            let module = file.strip_prefix(&folder).unwrap().with_extension("");
            let top = module.iter().next().unwrap().to_str().unwrap();
            let Some(rank) = order.iter().position(|name| name == top) else {
                if !["lib", "main"].contains(&top) {
                    faults.push(format!("{} is in no layer", file.display()));
                }
                continue;
            };
            let depth = module.iter().filter(|part| *part != "mod").count();
            let used = top_modules(&fs::read_to_string(&file).unwrap(), depth);
            let above = used.iter().filter(|name| order[..rank].contains(name));
            faults.extend(above.map(|name| format!("{} uses `{name}`", file.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
