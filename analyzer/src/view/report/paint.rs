//! What a colour in a chart stands for.

use crate::collect::{Breakdown, Doing};
use crate::walk::Cause;

use super::Html;

/// How many colours `theme.css` has for things that have none of their own.
const SERIES: usize = 9;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint {
    /// The class `k0`, `k1` and so on.
    pub colour: usize,
    pub label: String,
}

impl Paint {
    /// One of the parts of a [`Breakdown`], by its place.
    pub fn part(index: usize) -> Self {
        const COLOURS: [usize; Breakdown::LABELS.len()] = [0, 1, 2, 3, 4, 5, 6, 10, 7, 8, SERIES];
        Self { colour: COLOURS[index], label: Breakdown::LABELS[index].to_owned() }
    }

    /// One of several things, by its place among them. Neighbours differ clearly.
    pub fn series(index: usize, label: impl ToString) -> Self {
        const COLOURS: [usize; SERIES] = [0, 3, 4, 6, 2, 5, 7, 8, 1];
        Self { colour: COLOURS[index % SERIES], label: label.to_string() }
    }

    /// For what is left over.
    pub fn grey(label: impl ToString) -> Self {
        Self { colour: SERIES, label: label.to_string() }
    }
}

impl From<Doing> for Paint {
    fn from(doing: Doing) -> Self {
        Self::part(match doing {
            Doing::Cpu => 0,
            Doing::RunQueue => 1,
            Doing::Waiting(Cause::Lock) => 2,
            Doing::Waiting(Cause::Pool) => 3,
            Doing::Waiting(Cause::Database) => 4,
            Doing::Waiting(Cause::Replication) => 5,
            Doing::Waiting(Cause::Remote) => 6,
            Doing::Waiting(Cause::Disk) => 7,
            Doing::Waiting(Cause::Sleep) => 8,
            Doing::GcPause => 9,
            Doing::TaskQueue | Doing::Waiting(Cause::Signal | Cause::Unknown) => {
                return Self::grey("other wait");
            }
        })
    }
}

/// Names each colour once.
pub fn legend<'a>(paints: impl IntoIterator<Item = &'a Paint>) -> Html {
    let paints = std::collections::BTreeSet::from_iter(paints);
    let keys = paints.iter().map(|it| html!(r#"<li class="k{}">{}</li>"#, it.colour, &it.label));
    html!(r#"<ul class="legend">{}</ul>"#, Html::from_iter(keys))
}
