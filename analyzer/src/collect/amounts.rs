//! The amounts of named metrics that a request's notes give.

use tracecast_trace::Extent;

use super::Request;
use crate::collect::calls::{Amount, Amounts, NodeId};
use crate::input::names::Metric;

impl Request<'_> {
    pub fn has_amounts(&self) -> bool {
        self.segments.iter().any(|segment| !segment.amounts().is_empty())
    }

    /// By the places of [`Request::calls`].
    pub fn amounts(&self) -> Amounts {
        let mut amounts = Amounts::default();
        for segment in self.segments {
            for (node, metric, amount) in segment.amounts().iter() {
                let call = segment.call(node);
                amounts.add(call, metric, amount);
                // No span on the thread that handed the work off covers it.
                if metric.extent == Extent::Call && self.calls[call.index()].frame.handed_off {
                    let parent = self.calls[call.index()].parent;
                    amounts.add(parent, metric, Amount::own(amount.spanned));
                }
            }
        }
        amounts
    }

    /// What it used in all, on all threads. A metric of whole calls that some segment lacks is
    /// left out, since its sum would be too low.
    pub fn total_amounts(&self) -> Vec<(Metric, f64)> {
        let mut sums = Amounts::default();
        for segment in self.segments {
            for (node, metric, amount) in segment.amounts().iter() {
                let call = &self.calls[segment.call(node).index()];
                if metric.extent == Extent::Own
                    || call.parent == NodeId::ROOT
                    || call.frame.handed_off
                {
                    sums.add(NodeId::ROOT, metric, amount);
                }
            }
        }
        let segments = self.segments.iter().map(|segment| segment.count).sum::<u64>() as f64;
        (sums
            .iter()
            .filter(|(_, metric, sum)| metric.extent == Extent::Own || sum.spans >= segments))
        .map(|(_, metric, sum)| (metric, sum.own + sum.spanned))
        .collect()
    }
}
