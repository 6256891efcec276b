//! One HTML file that needs nothing else.
//!
//! [`figures`] runs the analyses, and each file of [`sections`] lays some of them out as
//! sentences, tables and charts. All of that is plain markup. Only the trees of calls and the heat
//! map, which can be far larger than a page may be, travel as data and are drawn by the page's script.

#[macro_use]
mod html;

mod axis;
mod document;
mod figures;
mod graph;
mod heat_map;
mod lanes;
mod paint;
mod plot;
mod section;
mod sections;
mod waterfall;

pub use document::Document;
pub use figures::Figures;
pub use graph::{CallGraph, Frame, Metric, Tint, Unit};
pub use html::{Escaper, Html};
pub use section::Section;
pub use sections::{Forecast, report};
