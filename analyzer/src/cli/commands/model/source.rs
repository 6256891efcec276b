//! The model that a command runs: from a file, or from traces.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tracecast_control::Rules;
use tracecast_simulator::{Model, WhatIf};
use tracecast_trace::{ChunkReader, OpenError};

use super::flags::{LoadFlags, ServerFlags};
use crate::analysis::model::headroom::{Headroom, headroom};
use crate::analysis::model::{Knowledge, Measured, derive};
use crate::analysis::traffic::Traffic;
use crate::cli::arguments::Reading;
use crate::view::terminal::Usage;

#[derive(clap::Args)]
pub struct Source {
    /// A model file, or traces or folders of them
    #[arg(required = true, value_name = "MODEL_OR_TRACE")]
    paths: Vec<PathBuf>,
    /// A variant to show beside it, such as app.cores=4,pool.size=20; repeat it for more
    #[arg(long = "what-if", value_name = "CHANGES", long_help = CHANGES)]
    pub what_ifs: Vec<WhatIf>,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    servers: ServerFlags,
    #[command(flatten)]
    reading: Reading,
}

const CHANGES: &str = "\
A variant to show beside it, on the same random numbers. Join changes with commas, and repeat the \
option for more variants. A value may also be a step (+2) or a factor (x0.5).

  app.cores=4  app.speed=1.2  app.nodes=3  app.quota=1.5
  pool.size=20  threads=200  mix.doBuy=30%  rate=800  users=200  think=1s
  database.latency=+5ms  replication=off  db-io.count=x0.5
  com.shop.Cart::add.speed=2  library.jackson-databind.speed=2
  batch=select-holding  Cart.hold=x0.5  app.allocation=x0.5  replay=off";

pub struct Loaded {
    pub model: Model,
    pub measured: Option<Measured>,
    pub warnings: Vec<String>,
    /// Those by which the traces' requests were named. A model file has none.
    pub rules: Rules,
    pub traffic: Option<Traffic>,
}

impl Source {
    /// The model at the load that the options give, and its variants.
    pub fn load(&self) -> Result<(Loaded, Vec<Model>)> {
        let Self { paths, what_ifs, load: flags, servers, reading } = self;
        let mut loaded = load(paths, reading, servers, what_ifs)?;
        loaded.traffic = flags.apply(&mut loaded.model, &loaded.rules)?;
        loaded.warnings.extend(loaded.traffic.iter().flat_map(|it| it.warnings.clone()));
        let variants =
            what_ifs.iter().map(|it| changed(&loaded.model, it)).collect::<Result<_>>()?;
        Ok((loaded, variants))
    }

    /// For traces in which nothing counted requests. `None` if they lack stack samples too, or if a
    /// load is given, which there is nothing to compare with.
    pub fn headroom(&self) -> Result<Option<Headroom>> {
        let traces = self.reading.open(&self.paths)?;
        let mut totals = traces.files.iter().flat_map(|file| &file.samples);
        let is_fit = traces.has_samples() && totals.all(|it| it.requests == 0);
        let answer = || headroom(&traces, &self.what_ifs, &methods(&self.what_ifs));
        (is_fit && self.load == LoadFlags::default()).then(answer).transpose()
    }
}

pub fn changed(model: &Model, what_if: &WhatIf) -> Result<Model> {
    Ok(what_if.apply(model).map_err(|error| Usage(error.into()))?)
}

pub fn load(
    paths: &[PathBuf],
    reading: &Reading,
    servers: &ServerFlags,
    what_ifs: &[WhatIf],
) -> Result<Loaded> {
    if let [path] = paths
        && is_model(path)
    {
        if *reading != Reading::default() || *servers != ServerFlags::default() {
            let why = "is a model, and the options for reading, clients and servers apply to \
                       traces; leave them out, and edit the model";
            return Err(Usage(anyhow!("{} {why}", path.display())).into());
        }
        let (measured, warnings, rules, traffic) = Default::default();
        return Ok(Loaded { model: Model::read(path)?, measured, warnings, rules, traffic });
    }
    let methods = methods(what_ifs);
    let mut traces = reading.open(paths)?;
    let derived = derive(&mut traces, &Knowledge { methods, ..servers.knowledge()? })?;
    let (measured, warnings) = (Some(derived.measured), derived.tally.warnings);
    Ok(Loaded {
        model: derived.model,
        measured,
        warnings,
        rules: traces.names.rules.clone(),
        traffic: None,
    })
}

fn methods(what_ifs: &[WhatIf]) -> Vec<String> {
    let mut methods = Vec::from_iter(what_ifs.iter().flat_map(WhatIf::methods).map(str::to_owned));
    methods.sort();
    methods.dedup();
    methods
}

/// The ending decides, or else the content. A pipe can only be a model.
fn is_model(path: &Path) -> bool {
    match path.extension().and_then(|ending| ending.to_str()) {
        _ if path.is_dir() => false,
        Some("tct") => false,
        Some("toml") => true,
        _ if !path.is_file() => true,
        _ => File::open(path)
            .is_ok_and(|file| matches!(ChunkReader::open(file), Err(OpenError::NotATrace))),
    }
}
