//! Interned texts: SQL, paths, classes and the like.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_trace::Extent;

/// A text, the same in every trace that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// No text at all.
    pub const NONE: Self = Self(0);
    /// A text that the trace does not hold.
    pub const UNKNOWN: Self = Self(1);
}

#[derive(Debug)]
pub struct Symbols {
    texts: Vec<Arc<str>>,
    by_text: FxHashMap<Arc<str>, Symbol>,
}

impl Default for Symbols {
    fn default() -> Self {
        Self { texts: vec!["".into(), "(unknown)".into()], by_text: FxHashMap::default() }
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        *self.by_text.entry(text.into()).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            Symbol(self.texts.len() as u32 - 1)
        })
    }
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.0 as usize]
    }
}

/// Something that calls use, beside time: instructions, page faults, bytecodes, bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Metric {
    pub name: Symbol,
    pub extent: Extent,
}
