//! The model file: TOML in, TOML out.

mod read;
mod read_steps;
mod read_time;
mod write;
mod write_steps;
mod write_value;

use std::path::Path;

use tracecast_control::document::{Document, Field};
use tracecast_control::read_text;

use crate::model::check::{Fault, check};
use crate::{Balancer, Discipline, Model, ModelError};

const LARGEST_FILE: u64 = 256 << 20;

const DISCIPLINES: [(&str, Discipline); 2] =
    [("ps", Discipline::ProcessorSharing), ("fcfs", Discipline::FirstComeFirstServed)];
const BALANCERS: [(&str, Balancer); 3] = [
    ("round-robin", Balancer::RoundRobin),
    ("random", Balancer::Random),
    ("least-busy", Balancer::LeastBusy),
];

impl Model {
    /// Reads and checks a model. `file_name` is the name that errors give.
    pub fn parse(text: &str, file_name: &str) -> Result<Model, ModelError> {
        let document = Document::parse(text, file_name)?;
        let root = document.root()?;
        let model = read::model(&root)?;
        check(&model).map_err(|fault| locate(root.field(), fault))?;
        Ok(model)
    }

    /// Reads and checks a model file, in UTF-8 or UTF-16.
    pub fn read(path: &Path) -> Result<Model, ModelError> {
        Model::parse(&read_text(path, LARGEST_FILE)?, &path.display().to_string())
    }

    /// The model as a file, with its comments. [`Model::parse`] reads the same model back.
    pub fn to_toml(&self) -> String {
        write::model(self)
    }
}

/// Follows the fault's path into the file. It passes over what the file leaves out, such as a
/// default value or the name of the only load.
fn locate(root: &Field<'_>, fault: Fault) -> ModelError {
    let place = fault.path.iter().fold(root.clone(), |field, key| {
        let inner = match field.table() {
            Ok(table) => table.get(key),
            Err(_) => key.parse().ok().and_then(|index| field.items().into_iter().nth(index)),
        };
        inner.unwrap_or(field)
    });
    place.error(fault.message)
}
