//! One thread's time, by the place where it was spent.
//!
//! The time between two transitions is an *interval*. Its wall time is cheap to read, but its CPU
//! time takes a system call, which would add a tenth to a native call of 10 us. As in the
//! recorder's stopwatch, an interval under [`SHORT`] was all CPU, and the kernel is asked after
//! longer ones. But only totals are kept here, so the kernel can also be asked late. A place whose
//! intervals have been all CPU [`TRUSTED`] times in a row runs *on credit*, until [`LONG`] has
//! gathered. Whatever time off the CPU the next question reveals is then shared among those
//! intervals, and their places lose the trust.

use tracecast_trace::{NativeAccount, Place, Ticks};

use crate::clock::cpu::ThreadClock;
use crate::clock::{self, cpu};

/// No switch away and back fits into this.
const SHORT: Ticks = Ticks::from_nanos(5_000);
/// A question after this much adds half a percent.
const LONG: Ticks = Ticks::from_nanos(200_000);
/// Less time off the CPU than this is the noise of reading two clocks. It is carried forward.
const NOISE: Ticks = Ticks(SHORT.0 / 2);
const TRUSTED: u8 = 8;

pub trait Clocks {
    fn wall(&self) -> Ticks;
    /// `None` once the thread is gone.
    fn cpu(&self) -> Option<Ticks>;
    fn cpu_read_cost(&self) -> Ticks;
}

impl Clocks for ThreadClock {
    #[inline]
    fn wall(&self) -> Ticks {
        clock::now()
    }

    fn cpu(&self) -> Option<Ticks> {
        self.read()
    }

    fn cpu_read_cost(&self) -> Ticks {
        cpu::read_cost()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccountId(usize);

impl AccountId {
    /// Where the thread is below all its transitions.
    pub const BASE: Self = Self(0);
    pub const AGENT: Self = Self(1);
}

/// How a thread comes into a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Return,
    Call,
    /// A call whose caller has been looked up.
    SampledCall,
}

#[derive(Default)]
struct Account {
    totals: NativeAccount,
    trust: u8,
}

pub struct ThreadTotals<C = ThreadClock> {
    accounts: Vec<Account>,
    current: AccountId,
    /// Where the open interval began.
    mark: Ticks,
    /// How far the thread's CPU clock was behind the wall clock at the last question.
    lag: i64,
    /// The intervals since then that were long enough to hide a switch, and their sum.
    on_credit: Vec<(AccountId, Ticks)>,
    credit: Ticks,
    /// The agent's own time, as far as no request's events tell of it.
    pub agent_cpu: Ticks,
    clocks: C,
}

impl<C: Clocks> ThreadTotals<C> {
    pub fn new(clocks: C) -> Self {
        let (cpu, mark) = (clocks.cpu().unwrap_or_default(), clocks.wall());
        Self {
            accounts: vec![Account::default(), Account::default()],
            current: AccountId::BASE,
            mark,
            lag: mark.0 as i64 - (cpu.0 + clocks.cpu_read_cost().0 / 2) as i64,
            on_credit: Vec::new(),
            credit: Ticks(0),
            agent_cpu: Ticks(0),
            clocks,
        }
    }

    pub fn open(&mut self, place: Place) -> AccountId {
        let totals = NativeAccount { place, ..NativeAccount::default() };
        self.accounts.push(Account { totals, trust: 0 });
        AccountId(self.accounts.len() - 1)
    }

    pub fn set_base(&mut self, place: Place) {
        self.accounts[AccountId::BASE.0].totals.place = place;
    }

    /// Ends the open interval and begins one in `to`. Gives the CPU time that the agent has taken.
    #[inline]
    pub fn cross(&mut self, to: AccountId, by: By) -> Ticks {
        let mut spent = self.end_interval(false).unwrap_or_default();
        if std::mem::replace(&mut self.current, to) == AccountId::AGENT {
            spent += std::mem::take(&mut self.accounts[AccountId::AGENT.0].totals).cpu;
        }
        let totals = &mut self.accounts[to.0].totals;
        totals.transitions += 1;
        totals.calls += u64::from(by != By::Return);
        totals.sampled_calls += u64::from(by == By::SampledCall);
        spent
    }

    /// Takes the totals out, with the open interval so far: a native method may never return.
    /// Any thread may do that. The second result is whether their thread is still there.
    pub fn drain(&mut self) -> (Vec<NativeAccount>, bool) {
        let is_alive = self.end_interval(true).is_some();
        let accounts = self.accounts.iter_mut().enumerate();
        let drained = accounts.filter_map(|(index, Account { totals, .. })| {
            let empty = NativeAccount { place: totals.place, ..NativeAccount::default() };
            // The time in Java follows from the thread's own.
            let is_news = totals.transitions > 0 || *totals != empty && totals.place != Place::Java;
            let taken = (index != AccountId::AGENT.0).then(|| std::mem::replace(totals, empty))?;
            is_news.then_some(taken)
        });
        (drained.collect(), is_alive)
    }

    /// Gives the cost of the question, if there was one.
    #[inline]
    fn end_interval(&mut self, must_ask: bool) -> Option<Ticks> {
        let now = self.clocks.wall().max(self.mark);
        let length = now.since(std::mem::replace(&mut self.mark, now));
        let account = &mut self.accounts[self.current.0];
        account.totals.wall += length;
        if length < SHORT && !must_ask {
            account.totals.cpu += length;
            return Some(Ticks(0));
        }
        let is_trusted = account.trust >= TRUSTED && length < LONG;
        self.on_credit.push((self.current, length));
        self.credit += length;
        if is_trusted && self.credit < LONG && !must_ask {
            return Some(Ticks(0));
        }
        self.ask(is_trusted)
    }

    /// Settles the intervals on credit. The last is suspected first, unless it was trusted too.
    #[cold]
    fn ask(&mut self, last_is_trusted: bool) -> Option<Ticks> {
        let typical = self.clocks.cpu_read_cost();
        let (Some(cpu), after) = (self.clocks.cpu(), self.clocks.wall().max(self.mark)) else {
            (self.on_credit, self.credit) = Default::default();
            return None;
        };
        // A read that took far too long was itself switched out, and that is no place's time.
        let cost = Some(after.since(self.mark)).filter(|&cost| cost < typical + SHORT);
        let half = (cost.unwrap_or(typical).0 / 2) as i64;
        let growth = self.mark.0 as i64 + half - cpu.0 as i64 - self.lag;
        let mut off =
            Some(Ticks(growth.max(0) as u64)).filter(|&it| it >= NOISE).unwrap_or_default();
        if off > Ticks(0) || cost.is_none() || growth < -(NOISE.0 as i64) {
            self.lag = after.0 as i64 - half - cpu.0 as i64;
        }
        self.mark = after;

        let mut takes_all = !last_is_trusted;
        while let Some((id, length)) = self.on_credit.pop() {
            let share = match std::mem::take(&mut takes_all) {
                true => off,
                false => Ticks(off.0.saturating_mul(length.0) / self.credit.0.max(1)),
            };
            let share = share.min(length);
            (off, self.credit) = (off.since(share), self.credit.since(length));
            let account = &mut self.accounts[id.0];
            account.totals.cpu += length.since(share);
            // A long interval is never taken on credit, so it says nothing of those that are.
            if (SHORT..LONG).contains(&length) {
                account.trust = if share > Ticks(0) { 0 } else { account.trust.saturating_add(1) };
            }
        }
        Some(cost.unwrap_or(typical))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tracecast_trace::MethodId;

    use super::*;

    #[derive(Default)]
    struct Script {
        wall: Cell<u64>,
        cpu: Cell<u64>,
        questions: Cell<u64>,
    }

    impl Script {
        fn pass(&self, running_us: u64, waiting_us: u64) {
            self.wall.set(self.wall.get() + (running_us + waiting_us) * 1000);
            self.cpu.set(self.cpu.get() + running_us * 1000);
        }
    }

    impl Clocks for &Script {
        fn wall(&self) -> Ticks {
            Ticks::from_nanos(self.wall.get())
        }

        fn cpu(&self) -> Option<Ticks> {
            self.questions.set(self.questions.get() + 1);
            Some(Ticks::from_nanos(self.cpu.get()))
        }

        fn cpu_read_cost(&self) -> Ticks {
            Ticks(0)
        }
    }

    /// Each round calls the methods in turn; `times` gives a call's microseconds on and off the CPU.
    fn play<const N: usize>(times: impl Fn(u64) -> [(u64, u64); N]) -> ([u64; N], u64) {
        let script = Script::default();
        let mut totals = ThreadTotals::new(&script);
        let place = |id| Place::Native { method: MethodId(id as u32), caller: None };
        let accounts: [_; N] = std::array::from_fn(|id| totals.open(place(id)));
        for (account, (on, off)) in
            (0..1000).flat_map(|round| accounts.into_iter().zip(times(round)))
        {
            totals.cross(account, By::Call);
            script.pass(on, off);
            totals.cross(AccountId::BASE, By::Return);
            script.pass(1, 0);
        }
        let (drained, _) = totals.drain();
        let cpu_us =
            |id| drained.iter().find(|it| it.place == place(id)).unwrap().cpu.nanos().0 / 1000;
        (std::array::from_fn(cpu_us), script.questions.get())
    }

    #[test]
    fn a_method_that_only_computes_is_seldom_asked_about() {
        let (cpu_us, questions) = play(|_| [(10, 0)]);
        assert_eq!(cpu_us, [10_000]);
        assert!(questions < 70, "{questions}");
    }

    #[test]
    fn short_waits_go_to_the_method_that_waits() {
        assert_eq!(play(|_| [(10, 0), (4, 20)]).0, [10_000, 4_000]);
    }

    #[test]
    fn a_long_wait_of_a_trusted_method_is_its_own() {
        let waits = |round| if round % 100 == 99 { 3000 } else { 0 };
        assert_eq!(play(|round| [(10, 0), (20, waits(round))]).0, [10_000, 20_000]);
    }

    #[test]
    fn a_method_that_begins_to_wait_loses_its_trust() {
        let ([busy, waiting], _) = play(|round| [(10, 0), (10, if round < 500 { 0 } else { 30 })]);
        assert!(busy > 9_950 && waiting < 10_050, "{busy} {waiting}");
    }

    #[test]
    fn a_call_that_has_not_returned_is_drained_as_far_as_it_has_got() {
        let script = Script::default();
        let mut totals = ThreadTotals::new(&script);
        let account = totals.open(Place::Native { method: MethodId(2), caller: None });
        totals.cross(account, By::Call);
        let mut next = || {
            script.pass(400, 600);
            totals.drain().0.iter().map(|it| (it.calls, it.cpu.nanos().0)).collect::<Vec<_>>()
        };
        assert_eq!([next(), next()], [[(1, 400_000)], [(0, 400_000)]]);
    }
}
