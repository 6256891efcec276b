//! The speed of the class-file rewriter.

use anyhow::Result;

use super::{Options, cargo, show_indented};
use crate::harness::{Run, scripts};

pub fn run(_: &Run, _: &Options) -> Result<()> {
    println!("Parsing and rewriting the libraries of Trade, on one core");
    let mut example = cargo("run --release -p tracecast-classfile --example throughput --");
    for jar in scripts::harness("trade/target/lib").read_dir()? {
        example.arg(jar?.path());
    }
    show_indented(&mut example)
}
