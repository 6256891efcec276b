//! Writes stack samples into one file, after the methods, nodes and threads that it still lacks.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashSet;
use tracecast_trace::{
    Record, SampledMethod, SampledMethodId, StackNode, StackNodeId, StackNodes, StackSample,
    StackSamples, Thread, ThreadId,
};

use crate::record::stack_table::StackTable;

/// Past this many, threads are named again as they come.
const MOST_THREADS: usize = 16_384;

/// A file numbers its methods and nodes from 1, whatever their ids in the sampler's tables.
#[derive(Default)]
struct Numbering {
    /// By index in the table. 0 for one that the file lacks.
    ids: Vec<u32>,
    last: u32,
}

impl Numbering {
    fn get(&self, table_id: u32) -> Option<u32> {
        let Some(index) = table_id.checked_sub(1) else { return Some(0) };
        self.ids.get(index as usize).copied().filter(|&id| id != 0)
    }

    fn add(&mut self, table_id: u32) -> u32 {
        self.last += 1;
        self.ids.resize(self.ids.len().max(table_id as usize), 0);
        self.ids[table_id as usize - 1] = self.last;
        self.last
    }
}

#[derive(Default)]
pub(super) struct FileStacks {
    table: Weak<StackTable>,
    methods: Numbering,
    nodes: Numbering,
    threads: FxHashSet<ThreadId>,
    /// What [`Self::take_records`] will give.
    names: Vec<Record>,
    new_nodes: Vec<StackNode>,
    samples: Vec<StackSample>,
}

impl FileStacks {
    pub fn add(&mut self, table: &Arc<StackTable>, sample: StackSample, thread: Option<&Thread>) {
        if self.table.as_ptr() != Arc::as_ptr(table) {
            self.table = Arc::downgrade(table);
            (self.methods.ids, self.nodes.ids) = Default::default();
        }
        if self.threads.len() == MOST_THREADS {
            self.threads.clear();
        }
        if let Some(thread) = thread.filter(|thread| self.threads.insert(thread.id)) {
            self.names.push(thread.clone().into());
        }
        let stack = self.stack(table, sample.stack);
        self.samples.push(StackSample { stack, ..sample });
    }

    fn stack(&mut self, table: &StackTable, innermost: StackNodeId) -> StackNodeId {
        let (mut missing, mut next) = (Vec::new(), innermost);
        let known = loop {
            if let Some(known) = self.nodes.get(next.0) {
                break StackNodeId(known);
            }
            let node = table.nodes[next.0 as usize - 1];
            missing.push(node);
            next = node.parent;
        };
        missing.into_iter().rfold(known, |parent, node| {
            let (id, method) = (self.nodes.add(node.id.0), self.method(table, node.method));
            self.new_nodes.push(StackNode { id: StackNodeId(id), parent, method });
            StackNodeId(id)
        })
    }

    fn method(&mut self, table: &StackTable, method: SampledMethodId) -> SampledMethodId {
        self.methods.get(method.0).map(SampledMethodId).unwrap_or_else(|| {
            let id = SampledMethodId(self.methods.add(method.0));
            let named = table.methods[method.0 as usize - 1].clone();
            self.names.push(SampledMethod { id, ..named }.into());
            id
        })
    }

    /// The records for what has been added, each after those that it refers to.
    pub fn take_records(&mut self) -> impl Iterator<Item = Record> + use<> {
        /// Keeps a record far below the size of a chunk.
        const AT_A_TIME: usize = 4096;
        let mut records = std::mem::take(&mut self.names);
        let (nodes, samples) =
            (std::mem::take(&mut self.new_nodes), std::mem::take(&mut self.samples));
        records.extend(nodes.chunks(AT_A_TIME).map(|it| StackNodes { nodes: it.into() }.into()));
        records
            .extend(samples.chunks(AT_A_TIME).map(|it| StackSamples { samples: it.into() }.into()));
        records.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One stack: the methods, from the outermost.
    fn table_of(names: &[&str]) -> Arc<StackTable> {
        let table = StackTable::default();
        for (name, id) in names.iter().zip(1..) {
            let (method, parent) = (SampledMethodId(id), StackNodeId(id - 1));
            let name = name.to_string();
            table.methods.push(SampledMethod { id: method, name, ..SampledMethod::default() });
            table.nodes.push(StackNode { id: StackNodeId(id), parent, method });
        }
        Arc::new(table)
    }

    #[test]
    fn a_file_gets_each_frame_once_and_never_the_same_id_for_two_tables() {
        let (first, second) = (table_of(&["a", "b", "unused"]), table_of(&["c"]));
        let mut file = FileStacks::default();
        for (table, node) in [(&first, 2), (&first, 1), (&second, 1)] {
            file.add(table, StackSample { stack: StackNodeId(node), ..Default::default() }, None);
        }
        let describe = |record| match record {
            Record::SampledMethod(it) => vec![format!("{}={}", it.id.0, it.name)],
            Record::StackNodes(it) => {
                let link = |it: &StackNode| format!("{}:{}>{}", it.id.0, it.parent.0, it.method.0);
                it.nodes.iter().map(link).collect()
            }
            Record::StackSamples(it) => {
                it.samples.iter().map(|it| it.stack.0.to_string()).collect()
            }
            other => panic!("{other:?}"),
        };
        let words: Vec<_> = file.take_records().flat_map(describe).collect();
        assert_eq!(words.join(" "), "1=a 2=b 3=c 1:0>1 2:1>2 3:0>3 2 1 3");
    }
}
