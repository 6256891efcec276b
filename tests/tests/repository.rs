//! The manual names only what exists.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let paths = docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| root().join(name)));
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
