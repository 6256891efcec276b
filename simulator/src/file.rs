//! The model file: TOML in, TOML out.

mod code;
mod read;
mod read_steps;
mod read_time;
mod sections;
mod traced;
mod write;
mod write_steps;
mod write_value;

use std::path::Path;

use tracecast_text::document::Field;
use tracecast_text::read_text;

use self::sections::Sections;
use crate::model::check::check;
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
        let sections = Sections::of(text, file_name)?;
        let document = sections.rest()?;
        let root = document.root()?;
        let model = read::model(&root, &sections)?;
        check(&model)
            .map_err(|fault| locate(root.field(), &fault.path, &fault.message, &sections))?;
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
fn locate(
    field: &Field<'_>,
    path: &[String],
    message: &str,
    sections: &Sections<'_>,
) -> ModelError {
    let [key, rest @ ..] = path else { return field.error(message) };
    let inner = match (field.table(), key.parse::<usize>()) {
        (Ok(table), _) => table.get(key),
        (_, Ok(index)) if field.key() == "sample" => {
            let mut places = 0..;
            let mut find = |sample: &Field<'_>| match places.next() == Some(index) {
                true => Err(locate(sample, rest, message, sections)),
                false => Ok(()),
            };
            let found = field.items().iter().try_for_each(|it| sections.each_sample(it, &mut find));
            return found.err().unwrap_or_else(|| field.error(message));
        }
        (_, index) => index.ok().and_then(|index| field.items().into_iter().nth(index)),
    };
    locate(inner.as_ref().unwrap_or(field), rest, message, sections)
}
