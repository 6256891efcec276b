//! Walks over all steps of a model, to change them.

use super::{Action, Discipline, Distribution, Model, Node, Step, Time, Transaction};

impl Step {
    /// The steps that a hold, a group or a parallel step has in it.
    pub fn inner(&self) -> &[Step] {
        match &self.action {
            Action::Hold { steps, .. } | Action::Group(steps) | Action::Parallel(steps) => steps,
            _ => &[],
        }
    }

    fn inner_mut(&mut self) -> &mut [Step] {
        match &mut self.action {
            Action::Hold { steps, .. } | Action::Group(steps) | Action::Parallel(steps) => steps,
            _ => &mut [],
        }
    }

    /// For a visit to `node`.
    pub(crate) fn scale_cpu(&mut self, node: &Node, factor: f64) {
        if let Action::Visit { cpu, .. } = &mut self.action {
            let time = cpu.take().or_else(|| node.cpu.clone());
            *cpu = time.map(|time| Time { mean: time.mean.mul_f64(factor), ..time });
        }
    }
}

/// Makes the steps `factor` times as much work. Those that cannot be shorter run less often: calls,
/// and visits to other nodes than `home`, which may bring a disk or a delay with them.
pub(crate) fn scale(steps: &mut [Step], factor: f64, home: &str) {
    for step in steps {
        match &mut step.action {
            Action::Visit { node, cpu: Some(cpu), allocate } if node == home => {
                cpu.mean = cpu.mean.mul_f64(factor);
                *allocate = (*allocate as f64 * factor) as u64;
            }
            Action::Delay(time) => time.mean = time.mean.mul_f64(factor),
            Action::Visit { .. } | Action::Call(_) => step.count *= factor,
            _ => scale(step.inner_mut(), factor, home),
        }
    }
}

impl Transaction {
    /// The steps of each sample, and the table of means.
    pub(crate) fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Step>> {
        self.samples.iter_mut().map(|sample| &mut sample.steps).chain([&mut self.steps])
    }

    /// Shows `change` every step, after the steps inside it.
    pub fn each_step(&mut self, change: &mut dyn FnMut(&mut Step)) {
        fn walk(step: &mut Step, change: &mut dyn FnMut(&mut Step)) {
            step.inner_mut().iter_mut().for_each(|step| walk(step, change));
            change(step);
        }
        self.lists().flatten().for_each(|step| walk(step, change));
    }
}

impl Model {
    /// Shows `change` every list of steps that run in order, before the lists inside it.
    pub fn each_list(&mut self, change: &mut dyn FnMut(&mut Vec<Step>)) {
        fn walk(step: &mut Step, change: &mut dyn FnMut(&mut Vec<Step>)) {
            if let Action::Hold { steps, .. } | Action::Group(steps) = &mut step.action {
                change(steps);
            }
            step.inner_mut().iter_mut().for_each(|step| walk(step, change));
        }
        for list in self.transactions.iter_mut().flat_map(Transaction::lists) {
            change(list);
            list.iter_mut().for_each(|step| walk(step, change));
        }
    }

    /// Shows `change` every step, after the steps inside it.
    pub fn each_step(&mut self, change: &mut dyn FnMut(&mut Step)) {
        self.transactions.iter_mut().for_each(|it| it.each_step(change));
    }

    /// The same system in fewer steps, for runs whose categories nobody reads. Fixed CPU times that
    /// follow one another on a shared CPU are one visit, since nothing can get in between.
    pub(crate) fn compacted(&self) -> Model {
        let is_plain = |node: &&Node| {
            node.discipline == Discipline::ProcessorSharing
                && (node.disk.is_none() && node.delay.is_none() && node.capacity.is_none())
        };
        let plain: Vec<&String> = self.nodes.iter().filter(is_plain).map(|it| &it.name).collect();
        let mut model = self.clone();
        model.each_list(&mut |steps| {
            steps.dedup_by(|next, first| {
                let (
                    Action::Visit { node, cpu: Some(cpu), allocate },
                    Action::Visit { node: next_node, cpu: Some(more), allocate: more_bytes },
                ) = (&mut first.action, &next.action)
                else {
                    return false;
                };
                let joins = node == next_node
                    && plain.contains(&&*node)
                    && [first.count, next.count] == [1.0; 2]
                    && [&*cpu, more]
                        .iter()
                        .all(|it| it.distribution == Distribution::Deterministic);
                if joins {
                    cpu.mean += more.mean;
                    *allocate = allocate.saturating_add(*more_bytes);
                }
                joins
            });
        });
        model
    }
}
