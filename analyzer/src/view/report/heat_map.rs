//! A heat map, packed for the script that draws it and sums its cells.

use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::graph::{number, packed};
use super::{CallGraph, Html};
use crate::analysis::heat_map::{Cell, CellKey, Evidence, HeatMap, ROWS_IN_DECADE};
use crate::analysis::slow::RequestRow;
use crate::format::printable;
use crate::input::names::Names;
use crate::view::explanation::outcome;

const MOST_NODES: usize = 150_000;

/// The `PackedMap` type of `selection.js`. `columns` and `rows` are those that are drawn.
pub fn data(names: &Names, map: &HeatMap, columns: Range<usize>, rows: Range<u16>) -> Result<Html> {
    let (mut graph, places) = CallGraph::of_trees(names, &map.trees, true);
    let folded = graph.fold(MOST_NODES);
    graph.forget_figures();
    // The script's nodes count from 1.
    let node = |transaction: usize, index: usize| (folded[places[transaction][index]] + 1) as f64;

    let mut items = FxHashMap::<CellKey, u64>::default();
    map.evidence.iter().for_each(|it| *items.entry(it.cell).or_default() += 1);
    let of_cells = |figure: &dyn Fn(&CellKey, &Cell) -> f64| {
        Vec::from_iter(map.cells.iter().map(|(key, cell)| number(figure(key, cell).round())))
    };
    let of_slowest = |fact: &dyn Fn(&RequestRow) -> Value| {
        Vec::from_iter(map.cells.iter().map(|(_, cell)| cell.slowest.as_ref().map(fact)))
    };
    let of_evidence = |figure: &dyn Fn(&Evidence) -> f64| {
        Vec::from_iter(map.evidence.iter().map(|it| number(figure(it).round())))
    };
    let text = |text: Option<String>| json!(printable(&text.unwrap_or_default()));
    packed(&json!({
        "start": map.start.0,
        "step": map.step.0,
        "rows_in_decade": ROWS_IN_DECADE,
        "columns": [columns.start, columns.end],
        "rows": [rows.start, rows.end],
        "is_thinned": map.is_thinned,
        "traces": Vec::from_iter(map.traces.iter().map(|(path, _)| printable(path))),
        "graph": graph.columns(),
        "cells": {
            "transaction": of_cells(&|key, _| node(key.transaction, 0)),
            "row": of_cells(&|key, _| key.row.into()),
            "column": of_cells(&|key, _| key.column as f64),
            "items": of_cells(&|key, _| items.get(key).copied().unwrap_or(0) as f64),
            "requests": of_cells(&|_, it| it.requests as f64),
            "with_calls": of_cells(&|_, it| it.with_calls as f64),
            "wall": of_cells(&|_, it| it.wall.0),
            "running": of_cells(&|_, it| it.running.0),
            "paused": of_cells(&|_, it| it.paused.0),
            "cpu": of_cells(&|_, it| it.cpu.0),
            "off_cpu": of_cells(&|_, it| it.off_cpu.0),
        },
        "slowest": {
            "id": of_slowest(&|it| json!(it.id.0)),
            "trace": of_slowest(&|it| json!(map.locate(it).unwrap_or_default().0)),
            "at": of_slowest(&|it| json!(map.locate(it).unwrap_or_default().1.to_string())),
            "wall": of_slowest(&|it| json!(it.wall_ns)),
            "mostly": of_slowest(&|it| text(it.mostly())),
            "outcome": of_slowest(&|it| text(outcome(it))),
        },
        "evidence": {
            "source": of_evidence(&|it| (it.source as u8).into()),
            "node": of_evidence(&|it| node(it.cell.transaction, it.node.index())),
            "above": of_evidence(&|it| {
                let transaction = it.cell.transaction;
                node(transaction, it.node.index()) - node(transaction, it.owner.index())
            }),
            "cpu": of_evidence(&|it| it.amount.cpu.0),
            "queued": of_evidence(&|it| it.amount.queued.0),
            "waited": of_evidence(&|it| it.amount.waited.0),
            "count": of_evidence(&|it| it.amount.count),
        },
    }))
}
