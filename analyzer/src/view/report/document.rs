//! The page around the sections, and the file that it goes to.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use askama::Template;
use tracecast_control::Place;
use tracecast_trace::ChunkReader;

use super::Section;
use crate::view::export::Destination;
use crate::view::terminal;

/// How every page begins.
const SIGNATURE: &str = "<!DOCTYPE html>\n<!-- Written by Tracecast. -->";

const STYLES: [&str; 6] = [
    include_str!("styles/theme.css"),
    include_str!("styles/page.css"),
    include_str!("styles/tables.css"),
    include_str!("styles/charts.css"),
    include_str!("styles/calls.css"),
    include_str!("styles/time.css"),
];

/// Each after those that it imports.
const MODULES: [&str; 20] = [
    include_str!("scripts/dom.js"),
    include_str!("scripts/units.js"),
    include_str!("scripts/address.js"),
    include_str!("scripts/graph.js"),
    include_str!("scripts/folding.js"),
    include_str!("scripts/view.js"),
    include_str!("scripts/colours.js"),
    include_str!("scripts/flames.js"),
    include_str!("scripts/tree.js"),
    include_str!("scripts/selection.js"),
    include_str!("scripts/recording.js"),
    include_str!("scripts/explorer.js"),
    include_str!("scripts/relatives.js"),
    include_str!("scripts/methods.js"),
    include_str!("scripts/contrast.js"),
    include_str!("scripts/requests.js"),
    include_str!("scripts/heat.js"),
    include_str!("scripts/sorting.js"),
    include_str!("scripts/navigation.js"),
    include_str!("scripts/main.js"),
];

#[derive(Template)]
#[template(path = "document.html")]
pub struct Document {
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section>,
}

impl Document {
    /// An earlier page is replaced, another file only with `overwrite`, and a trace never.
    pub fn check_destination(path: &Path, overwrite: bool) -> Result<()> {
        if path == "-" || Place::find(path)?.is_stream || !path.is_file() {
            return Ok(());
        }
        let shown = path.display();
        let open = || File::open(path).with_context(|| format!("{shown} cannot be replaced"));
        let is_trace = ChunkReader::open(open()?).is_ok();
        ensure!(!is_trace, "{shown} is a trace; give the page another name, such as shop.html");
        let mut start = Vec::new();
        open()?.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
        ensure!(
            overwrite || SIGNATURE.as_bytes().starts_with(&start),
            "{shown} exists, and Tracecast did not write it; choose another name with -o, or \
             replace it with --overwrite"
        );
        Ok(())
    }

    /// `-` is standard output.
    pub fn save(&self, path: &Path, overwrite: bool) -> Result<()> {
        Self::check_destination(path, overwrite)?;
        let page = format!("{SIGNATURE}\n{}\n", self.render()?);
        if path == "-" {
            return terminal::print(page);
        }
        let file = Destination::File { path: path.to_owned(), overwrite: true };
        file.write(|out| Ok(out.write_all(page.as_bytes())?))
    }

    fn style(&self) -> String {
        STYLES.concat()
    }

    /// The modules as one. So an import takes one line, and no two modules declare the same name.
    fn script(&self) -> String {
        let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
        let lines = lines.filter(|line| !line.starts_with("import "));
        lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect()
    }
}
