//! Walks over all steps of a model, to change them.

use super::{Action, Discipline, Distribution, Model, Node, Step};

impl Step {
    /// The steps that a hold or a group has in it.
    pub fn inner(&self) -> &[Step] {
        match &self.action {
            Action::Hold { steps, .. } | Action::Group(steps) => steps,
            _ => &[],
        }
    }
}

impl Model {
    /// Shows `change` every list of steps, in tables and samples, before the lists inside it.
    pub fn each_list(&mut self, change: &mut dyn FnMut(&mut Vec<Step>)) {
        fn walk(list: &mut Vec<Step>, change: &mut dyn FnMut(&mut Vec<Step>)) {
            change(list);
            for step in list {
                if let Action::Hold { steps, .. } | Action::Group(steps) = &mut step.action {
                    walk(steps, change);
                }
            }
        }
        self.bodies().for_each(|list| walk(list, change));
    }

    /// Shows `change` every step, after the steps inside it.
    pub fn each_step(&mut self, change: &mut dyn FnMut(&mut Step)) {
        fn walk(step: &mut Step, change: &mut dyn FnMut(&mut Step)) {
            if let Action::Hold { steps, .. } | Action::Group(steps) = &mut step.action {
                steps.iter_mut().for_each(|step| walk(step, change));
            }
            change(step);
        }
        self.bodies().flatten().for_each(|step| walk(step, change));
    }

    fn bodies(&mut self) -> impl Iterator<Item = &mut Vec<Step>> {
        self.transactions.iter_mut().flat_map(|it| {
            it.samples.iter_mut().map(|sample| &mut sample.steps).chain([&mut it.steps])
        })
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
