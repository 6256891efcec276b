//! Follows a wait from request to request.
//!
//! Each step has some requests, each with the moments that matter: at first, the slow request and
//! all its life. The step finds what they mostly did in those moments. If that was waiting for a
//! lock or a pool, the next step has the requests that held it during those waits. A lock or pool
//! is followed once only, so every chain ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::{CodeOrigin, RequestId, Resource};

use super::places;
use super::witness::{Activity, Owner, Period, Witness, length, union, within};
use crate::Time;
use crate::collect::Doing;
use crate::input::TraceFile;
use crate::input::names::Names;
use crate::walk::Cause;

/// Beside the largest, whatever took this share of the request is explained too.
const WORTH_EXPLAINING: f64 = 0.2;
/// Each link takes a look at every request that held something meanwhile.
const MOST_LINKS: usize = 32;
/// These have no owner, so the agent records the waits for them and no holds, unless it has
/// found a semaphore to be a pool.
const OWNERLESS: [&str; 2] =
    ["java.util.concurrent.Semaphore", "java.util.concurrent.locks.StampedLock"];

#[derive(Clone, Debug, Serialize)]
pub struct Chain {
    pub ending: Ending,
    /// The first is the slow request's. Each other is that of holders of the resource before it.
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The last link waited for no other request.
    Cause,
    /// It waited for a resource that an earlier link waited for.
    Cycle,
    /// The trace does not tell who held its resource, or what they did meanwhile.
    UnknownHolder,
    /// A thread outside any request held its lock.
    OutsideRequests,
    /// Its resource is of a class whose holds are never recorded.
    HoldsNotRecorded,
    /// It goes on, and was not followed further.
    TooLong,
}

#[derive(Clone, Debug, Serialize)]
pub struct Link {
    pub doing: Doing,
    /// The lock or pool, by class and identity hash.
    pub resource: Option<String>,
    /// The method that waited, or that has the most CPU time in its request.
    pub method: Option<Arc<str>>,
    /// The application's method at or above it.
    pub site: Option<Arc<str>>,
    /// The library that `method` is in, if the stack samples tell of one.
    pub library: Option<String>,
    /// The thread that held the lock, if no request is known to have, and what it mostly ran.
    pub holder_thread: Option<String>,
    pub holder_method: Option<Arc<str>>,
    /// Summed over the requests.
    pub time_ns: Time,
    /// That time's share of all that the holders spent while they were waited for.
    pub share: f64,
    /// The share of this link's wait in which some holder is known.
    pub holders_known: Option<f64>,
    /// How many other requests held the resource before it, and mostly did something else.
    pub other_holders: usize,
    /// For a wait that may be run queue: a request that measured about as long a wait for a CPU at
    /// the same time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued_meanwhile: Option<Party>,
    /// Those that spent longest first.
    pub requests: Vec<Party>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Party {
    pub id: RequestId,
    pub transaction: Arc<str>,
    pub time_ns: Time,
}

/// Requests, each with the moments that matter.
type Suspects<'a> = Vec<(&'a Witness, Vec<Period>)>;

/// The time that went to one activity, and who spent it when.
#[derive(Default)]
struct Spent {
    time: Time,
    /// By place among the suspects.
    by: BTreeMap<usize, Time>,
    periods: Vec<Period>,
    /// The place in the code that had the most of it.
    places: BTreeMap<Activity, Time>,
}

pub fn chains(names: &Names, trace: &TraceFile, slow: &Witness, others: &[Witness]) -> Vec<Chain> {
    let suspects = vec![(slow, vec![slow.period])];
    let least = length(slow.period) * WORTH_EXPLAINING;
    let worthy = rank(&suspects).into_iter().enumerate();
    let worthy = worthy.take_while(|(index, spent)| *index == 0 || spent.time >= least);
    let follower = Follower { names, trace, witnesses: others.iter().chain([slow]).collect() };
    worthy.map(|(_, spent)| follower.follow(suspects.clone(), spent)).collect()
}

struct Follower<'a> {
    names: &'a Names,
    trace: &'a TraceFile,
    witnesses: Vec<&'a Witness>,
}

impl<'a> Follower<'a> {
    fn follow(&self, mut suspects: Suspects<'a>, mut spent: Spent) -> Chain {
        let (mut links, mut followed) = (Vec::new(), Vec::new());
        let mut queued = Time::ZERO;
        let ending = loop {
            let activity = spent.main_activity();
            let link = links.push_mut(self.link(&suspects, &spent, activity, queued));
            let resource =
                match (activity.resource.or(activity.owner.map(|it| it.lock)), activity.doing) {
                    (Some(resource), _) if followed.contains(&resource) => break Ending::Cycle,
                    (Some(resource), _) => resource,
                    (None, Doing::Waiting(Cause::Lock | Cause::Pool)) => {
                        break Ending::UnknownHolder;
                    }
                    (None, _) => break Ending::Cause,
                };
            if OWNERLESS.contains(&self.names.text(self.trace, resource.class))
                && !self.trace.pool_sizes.contains_key(&resource)
            {
                break Ending::HoldsNotRecorded;
            }
            followed.push(resource);
            if followed.len() == MOST_LINKS {
                break Ending::TooLong;
            }
            let waits = union(spent.periods);
            let aliases = [Some(resource), activity.owner.map(|it| it.lock)];
            suspects = self.holders(&aliases, &waits);
            let held = union(suspects.iter().flat_map(|(_, held)| held.clone()).collect());
            link.holders_known = total(&held).share_of(total(&waits));
            // A hold that a sample shows has rough ends, and may cover its holder's own wait for the lock.
            let (queues, deeds): (Vec<_>, Vec<_>) =
                rank(&suspects).into_iter().partition(|it| it.awaits_lock(&aliases));
            queued = queues.iter().map(|it| it.time).sum();
            match (deeds.into_iter().next(), activity.owner) {
                (Some(largest), _) => spent = largest,
                (None, Some(owner)) => break self.name_thread(link, owner, &waits),
                (None, None) => break Ending::UnknownHolder,
            }
        };
        Chain { ending, links }
    }

    fn name_thread(&self, link: &mut Link, owner: Owner, waits: &[Period]) -> Ending {
        let outside = self.trace.stack_samples.of(None).iter().filter(|it| {
            it.thread == owner.thread && within(waits, (it.at, it.at + it.weight)).next().is_some()
        });
        let busiest =
            places::busiest(self.names, outside).map(|(method, site)| site.unwrap_or(method));
        link.holder_thread = Some(self.names.text(self.trace, owner.name).to_owned());
        link.holder_method = busiest.map(|method| self.names.methods[method].full_name.clone());
        if owner.is_in_request { Ending::UnknownHolder } else { Ending::OutsideRequests }
    }

    /// `aliases` are what one resource is known by.
    fn holders(&self, aliases: &[Option<Resource>], waits: &[Period]) -> Suspects<'a> {
        let holders = self.witnesses.iter().map(|&witness| {
            let holds = witness.holds.iter().filter(|hold| aliases.contains(&Some(hold.resource)));
            (witness, union(holds.flat_map(|hold| within(waits, (hold.start, hold.end))).collect()))
        });
        holders.filter(|(_, held)| !held.is_empty()).collect()
    }

    /// `queued` is the part of the suspects' moments in which they did not hold the lock yet.
    fn link(
        &self,
        suspects: &Suspects<'_>,
        spent: &Spent,
        activity: Activity,
        queued: Time,
    ) -> Link {
        let mut requests = Vec::from_iter(spent.by.iter().map(|(&index, &time_ns)| {
            let Witness { id, transaction, .. } = suspects[index].0;
            Party { id: *id, transaction: transaction.clone(), time_ns }
        }));
        requests.sort_by(|a, b| a.time_ns.descending(b.time_ns).then(a.id.cmp(&b.id)));
        let name = |method| self.names.methods[method].full_name.clone();
        let all = suspects.iter().map(|(_, periods)| total(periods)).sum::<Time>().less(queued);
        Link {
            doing: activity.doing,
            resource: activity.resource.map(|it| self.names.resource(self.trace, it)),
            method: activity.place.map(|(method, _)| name(method)),
            site: activity.place.map(|(_, site)| name(site)),
            library: activity.place.and_then(|(method, _)| {
                match &self.names.methods[method].origin {
                    CodeOrigin::Library(name) => Some(name.clone()),
                    _ => None,
                }
            }),
            holder_thread: None,
            holder_method: None,
            time_ns: spent.time,
            share: spent.time.share_of(all).unwrap_or(0.0).min(1.0),
            holders_known: None,
            other_holders: suspects.len() - requests.len(),
            queued_meanwhile: None,
            requests,
        }
    }
}

impl Spent {
    fn awaits_lock(&self, aliases: &[Option<Resource>]) -> bool {
        let Activity { doing, resource, owner, .. } = self.main_activity();
        let lock = resource.or(owner.map(|it| it.lock));
        doing == Doing::Waiting(Cause::Lock) && lock.is_some() && aliases.contains(&lock)
    }

    fn main_activity(&self) -> Activity {
        let largest = self.places.iter().min_by(|a, b| a.1.descending(*b.1));
        largest.map_or(Activity::of(Doing::Waiting(Cause::Unknown)), |(activity, _)| *activity)
    }
}

/// What the suspects did in the moments that matter, the largest first. Waits for one resource
/// count together, from wherever in the code they came.
fn rank(suspects: &Suspects<'_>) -> Vec<Spent> {
    let mut all: BTreeMap<(Doing, Option<Resource>), Spent> = BTreeMap::new();
    for (index, (witness, moments)) in suspects.iter().enumerate() {
        for &(activity, period, share) in &witness.activities {
            for part in within(moments, period) {
                let (spent, time) = (
                    all.entry((activity.doing, activity.resource)).or_default(),
                    length(part) * share,
                );
                spent.time += time;
                *spent.by.entry(index).or_default() += time;
                *spent.places.entry(activity).or_default() += time;
                spent.periods.push(part);
            }
        }
    }
    let mut ranked: Vec<Spent> = all.into_values().collect();
    ranked.sort_by(|a, b| a.time.descending(b.time));
    ranked
}

fn total(periods: &[Period]) -> Time {
    periods.iter().copied().map(length).sum()
}
