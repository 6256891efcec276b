//! Statistics of requests: overall, and by class, transaction and category.

use super::batches::Batches;
use super::spread::Spread;
use crate::engine::{Account, Departure};
use crate::{CategoryCost, CategoryForecast, Forecast, Model, RequestForecast};

/// Everything measured about the requests that have left.
pub(crate) struct Requests<'a> {
    model: &'a Model,
    accounts: &'a [Account],
    all: Group,
    /// Empty if there is only one class, since `all` then says the same.
    classes: Vec<Group>,
    transactions: Vec<Group>,
    /// With the index of each one's wall-time account.
    categories: Vec<(usize, Spread)>,
    throughput: Batches,
}

/// Some of the requests.
struct Group {
    response: Spread,
    rejected: u64,
    /// The completed ones' time in each account.
    spent: Vec<f64>,
}

impl Group {
    #[inline]
    fn record(&mut self, departure: &Departure<'_>) {
        let Some(response) = departure.response else {
            self.rejected += 1;
            return;
        };
        self.response.record(response);
        self.spent.iter_mut().zip(departure.spent).for_each(|(sum, time)| *sum += time);
    }
}

impl<'a> Requests<'a> {
    pub fn new(model: &'a Model, accounts: &'a [Account]) -> Requests<'a> {
        let group =
            || Group { response: Spread::new(), rejected: 0, spent: vec![0.0; accounts.len()] };
        let walls = (0..accounts.len()).filter(|&at| accounts[at].node.is_none());
        let classes = if model.loads.len() > 1 { model.loads.len() } else { 0 };
        Requests {
            model,
            accounts,
            all: group(),
            classes: (0..classes).map(|_| group()).collect(),
            transactions: model.transactions.iter().map(|_| group()).collect(),
            categories: walls.map(|at| (at, Spread::new())).collect(),
            throughput: Batches::default(),
        }
    }

    #[inline]
    pub fn record(&mut self, departure: &Departure<'_>) {
        self.all.record(departure);
        self.transactions[departure.transaction].record(departure);
        if let Some(class) = self.classes.get_mut(departure.class) {
            class.record(departure);
        }
        if departure.response.is_some() {
            for (account, spread) in &mut self.categories {
                if departure.spent[*account] > 0.0 {
                    spread.record(departure.spent[*account]);
                }
            }
        }
    }

    /// Ends a batch that took `elapsed` nanoseconds.
    pub fn end_batch(&mut self, elapsed: f64) {
        let before = self.all.response.count();
        let groups = self.classes.iter_mut().chain(&mut self.transactions).chain([&mut self.all]);
        groups.for_each(|group| group.response.end_batch());
        self.categories.iter_mut().for_each(|(_, spread)| spread.end_batch());
        self.throughput.push(Some((self.all.response.count() - before) as f64 * 1e9 / elapsed));
    }

    pub fn batches_are_correlated(&self) -> bool {
        self.all.response.means().are_correlated()
    }

    /// Fills in the figures of a run that took `elapsed` nanoseconds.
    pub fn report(&self, elapsed: f64, forecast: &mut Forecast) {
        let all = self.group("", &self.all, elapsed);
        forecast.throughput = all.throughput;
        forecast.throughput_ci = all.throughput.and_then(|rate| self.throughput.interval(rate));
        forecast.rejected_share = all.rejected_share;
        forecast.response = all.response;
        for (index, load) in self.model.loads.iter().enumerate() {
            let class = self.classes.get(index).unwrap_or(&self.all);
            forecast.loads.push(self.group(&load.name, class, elapsed));
        }
        for index in arriving(self.model) {
            let name = &self.model.transactions[index].name;
            forecast.transactions.push(self.group(name, &self.transactions[index], elapsed));
        }
        for (account, spread) in self.categories.iter().filter(|it| self.uses(&self.all, it.0)) {
            let cost = self.cost(&self.all, *account);
            let (requests, response) = (spread.count(), spread.response());
            forecast.categories.push(CategoryForecast { cost, requests, response });
        }
    }

    fn group(&self, name: &str, group: &Group, elapsed: f64) -> RequestForecast {
        let requests = group.response.count();
        let all = requests + group.rejected;
        let used = self.categories.iter().filter(|(account, _)| self.uses(group, *account));
        RequestForecast {
            name: name.to_owned(),
            requests,
            throughput: Some(requests as f64 * 1e9 / elapsed),
            rejected_share: (all > 0).then(|| group.rejected as f64 / all as f64),
            response: group.response.response(),
            categories: used.map(|(account, _)| self.cost(group, *account)).collect(),
            response_range: None,
        }
    }

    /// A branch that never ends last has CPU time, and no wall time.
    fn uses(&self, group: &Group, wall: usize) -> bool {
        let mut accounts = self.accounts.iter().zip(&group.spent);
        accounts.any(|(it, &total)| total > 0.0 && it.category == self.accounts[wall].category)
    }

    fn cost(&self, group: &Group, wall: usize) -> CategoryCost {
        let mean = |total: f64| (total / group.response.count() as f64).round() as u64;
        let name = &self.accounts[wall].category;
        let cpu = self.accounts.iter().zip(&group.spent).filter_map(|(account, &total)| {
            let node = account.node.filter(|_| account.category == *name && total > 0.0)?;
            Some((self.model.nodes[node].name.clone(), mean(total)))
        });
        CategoryCost {
            name: name.clone(),
            mean_wall_ns: mean(group.spent[wall]),
            mean_cpu_ns: cpu.collect(),
        }
    }
}

/// The transactions that have a share in some load.
pub(crate) fn arriving(model: &Model) -> impl Iterator<Item = usize> {
    let weights: Vec<Vec<f64>> = model.loads.iter().map(|load| model.weights(load)).collect();
    (0..model.transactions.len()).filter(move |&at| weights.iter().any(|load| load[at] > 0.0))
}
