//! Where in the code one request's stack samples found it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::collect::{Doing, Request};
use crate::input::StackSample;
use crate::input::names::{MethodRef, Names};

const MOST_PLACES: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub doing: Doing,
    /// The innermost method outside the JDK.
    pub method: Arc<str>,
    pub library: String,
    /// The application's method at or above it.
    pub site: Option<Arc<str>>,
    pub samples: u64,
    /// Of all the request's samples.
    pub share: f64,
}

type Key = (Doing, MethodRef, Option<MethodRef>);

pub fn of(names: &Names, request: &Request<'_>) -> Vec<Place> {
    let place = |((doing, method, site), samples): (Key, u64)| Place {
        doing,
        method: names.methods[method].full_name.clone(),
        library: names.methods[method].library().to_owned(),
        site: site.map(|site| names.methods[site].full_name.clone()),
        samples,
        share: samples as f64 / request.samples().len() as f64,
    };
    let places = ranked(names, request.samples().iter(), Doing::of);
    places.into_iter().take(MOST_PLACES).map(place).collect()
}

/// The method that the running samples are in most often, within the library that they are in most
/// often, and its site. A library's time may be spread over many methods.
pub fn busiest<'a>(
    names: &Names,
    samples: impl Iterator<Item = &'a StackSample>,
) -> Option<(MethodRef, Option<MethodRef>)> {
    let places = ranked(names, samples.filter(|sample| sample.cpu().is_some()), |_| Doing::Cpu);
    let mut libraries = BTreeMap::<&str, u64>::new();
    for &((_, method, _), samples) in &places {
        *libraries.entry(names.methods[method].library()).or_default() += samples;
    }
    let weight = |((_, method, _), _): &&(Key, u64)| libraries[names.methods[*method].library()];
    places.iter().rev().max_by_key(weight).map(|&((_, method, site), _)| (method, site))
}

fn ranked<'a>(
    names: &Names,
    samples: impl Iterator<Item = &'a StackSample>,
    doing: fn(&StackSample) -> Doing,
) -> Vec<(Key, u64)> {
    let mut counts = BTreeMap::<Key, u64>::new();
    for sample in samples {
        let stack = &names.stacks[sample.stack];
        *counts.entry((doing(sample), stack.charged(), stack.site)).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
    counts
}
