//! One HTML file that needs nothing else.
//!
//! [`figures`] runs the analyses, and each file of [`sections`] lays some of them out as
//! sentences, tables and charts. All of that is plain markup. Only the tree of calls, which can be
//! far larger than a page may be, travels as data and is drawn by the page's script.

#[macro_use]
mod html;

mod axis;
mod document;
mod figures;
mod graph;
mod lanes;
mod latency;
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
