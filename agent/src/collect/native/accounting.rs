//! What a thread does as it crosses between Java and native code: its time goes to another account,
//! and in a request the call becomes an event too.
//!
//! The event is always written on the Java side of the transition, where the analysis takes the
//! recorder's cost out. The application may have an exception pending, so nothing here calls Java.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use tracecast_trace::{Action, MethodId, Place, Ticks};

use super::book::{Book, Frame, Known};
use super::signature::Signature;
use super::totals::{AccountId, By};
use super::{period, threads};
use crate::instrument::methods::{self, Probe};
use crate::instrument::wrappers;
use crate::jvm::{Env, MethodHandle};
use crate::record::{CallDepth, StackMark, thread};

/// The depth of an open transition, which its end gives back. 0 if it is not counted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ticket(pub u32);

impl Ticket {
    pub const NONE: Self = Self(0);
}

/// How a native method's call was noticed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Through {
    Stub,
    Wrapper,
}

thread_local! {
    // With no destructor to register, reaching it takes no check. The thread's end empties it.
    static BOOK: ManuallyDrop<RefCell<Option<Book>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Runs `work` if the transition is the application's and is to be counted.
#[inline]
fn counting<T>(env: Env<'_>, work: impl FnOnce(&mut Book) -> Option<T>) -> Option<T> {
    let period = period().filter(|_| !thread::is_agent_at_work())?;
    BOOK.with(|cell| {
        let mut held = cell.try_borrow_mut().ok()?;
        if held.is_none() {
            *held = threads::enrol(env);
        }
        let book = held.as_mut()?;
        book.turn_to(period);
        work(book)
    })
}

pub(super) fn open_book(env: Env<'_>) {
    counting(env, |_| Some(()));
}

/// Gives the book that the thread had.
pub(super) fn swap_book(book: Option<Book>) -> Option<Book> {
    BOOK.with(|cell| std::mem::replace(&mut *cell.try_borrow_mut().ok()?, book))
}

#[inline]
pub fn enter_native(env: Env<'_>, method: MethodId, through: Through) -> Ticket {
    let ticket = counting(env, |book| {
        while book.frames.pop_if(|it| it.stack.is_some_and(StackMark::has_been_left)).is_some() {}
        let depth = record_entry(method);
        let (account, by) = match book.usual_account(method) {
            Some(account) => (account, By::Call),
            None => (sample_caller(book, env, method, through), By::SampledCall),
        };
        let stack = (through == Through::Wrapper).then(StackMark::here);
        book.frames.push(Frame { account, native: Some(method), depth, stack });
        cross(book, account, by);
        Some(Ticket(book.frames.len() as u32))
    });
    ticket.unwrap_or_default()
}

/// Gives the method's signature too, by which a variadic call is passed on.
#[inline]
pub fn enter_upcall(env: Env<'_>, method: MethodHandle<'_>) -> Option<(Ticket, Signature)> {
    counting(env, |book| {
        let known = book.known(method.number()).or_else(|| meet_callee(book, env, method))?;
        if book.frames.is_empty() && !book.knows_base {
            learn_base(book, env);
        }
        let caller = book.frames.last().and_then(|frame| frame.native);
        let account = book.account(Place::Upcall { method: known.id, caller });
        cross(book, account, By::SampledCall);
        let depth = if known.records_itself { CallDepth::NONE } else { record_entry(known.id) };
        book.frames.push(Frame { account, native: None, depth, stack: None });
        Some((Ticket(book.frames.len() as u32), known.signature))
    })
}

/// Ends a native method's call or an upcall, with whatever is still open above it. It does so after
/// counting has ended too, or the next session would find the thread in a call that is long over.
#[inline]
pub fn leave(ticket: Ticket, threw: impl FnOnce() -> bool) {
    BOOK.with(|cell| {
        let mut held = cell.try_borrow_mut().ok()?;
        let (book, index) = (held.as_mut()?, (ticket.0 as usize).checked_sub(1)?);
        let frame = *book.frames.get(index)?;
        book.frames.truncate(index);
        if frame.native.is_some() {
            cross(book, book.innermost(), By::Return);
            record_exit(frame.depth, threw);
        } else {
            record_exit(frame.depth, threw);
            cross(book, book.innermost(), By::Return);
        }
        Some(())
    });
}

#[inline]
fn cross(book: &Book, to: AccountId, by: By) {
    #[cold]
    fn own_up(book: &Book, spent: Ticks) {
        let mut is_charged = false;
        thread::if_recording(|recorder| {
            recorder.charge(spent);
            is_charged = true;
        });
        if !is_charged {
            book.totals.lock().agent_cpu += spent;
        }
    }
    let spent = book.cross(to, by);
    if spent > Ticks(0) {
        own_up(book, spent);
    }
}

#[inline]
fn record_entry(method: MethodId) -> CallDepth {
    thread::enter_quickly(method.into()).unwrap_or_else(|| {
        let mut depth = CallDepth::NONE;
        thread::if_keeping_calls(|recorder| depth = recorder.ordinarily(|it| it.enter(method)));
        depth
    })
}

#[inline]
fn record_exit(depth: CallDepth, threw: impl FnOnce() -> bool) {
    if depth == CallDepth::NONE {
        return;
    }
    if threw() {
        thread::exit(depth, Action::Throw);
    } else if !thread::exit_quickly(depth) {
        thread::exit(depth, Action::Return);
    }
}

/// Leaves the thread in the agent's account, as the next two do.
#[cold]
fn sample_caller(book: &mut Book, env: Env<'_>, method: MethodId, through: Through) -> AccountId {
    cross(book, AccountId::AGENT, By::Return);
    // Above the caller is the native method, or else the wrapper and its probe.
    let depth = if through == Through::Stub { 1 } else { 2 };
    // A carrier between two virtual threads may be in a state in which its stack cannot be walked.
    let may_walk = thread::identity(env).is_some_and(|thread| !thread.is_carrier);
    let caller = may_walk.then(|| env.tools().method_at(env, depth)).flatten();
    let caller = caller.and_then(|it| book.known(it.number()).or_else(|| meet(book, env, it)));
    book.sample(method, caller.map(|caller| caller.id))
}

#[cold]
fn meet_callee(book: &mut Book, env: Env<'_>, method: MethodHandle<'_>) -> Option<Known> {
    cross(book, AccountId::AGENT, By::Return);
    let known = meet(book, env, method);
    if known.is_none() {
        cross(book, book.innermost(), By::Return);
    }
    known
}

/// A thread with no Java frame below its upcall has been attached by native code.
#[cold]
fn learn_base(book: &mut Book, env: Env<'_>) {
    book.knows_base = true;
    cross(book, AccountId::AGENT, By::Return);
    let is_own_thread = thread::identity(env).is_some_and(|it| !it.is_carrier && !it.is_virtual);
    if is_own_thread && !threads::is_launcher() && env.tools().method_at(env, 0).is_none() {
        book.totals.lock().set_base(Place::Host);
    }
}

fn meet(book: &mut Book, env: Env<'_>, method: MethodHandle<'_>) -> Option<Known> {
    let name = env.tools().method_name(env, method)?;
    let has_probe = match methods::probe(&name) {
        Some(Probe::Timed(_)) => true,
        Some(Probe::Hook(id)) => id.site().is_some_and(|site| site.plain().is_some()),
        None => false,
    };
    let id = methods::id(&name, None)?;
    let records_itself = has_probe || env.tools().is_native(method) || wrappers::is_wrapper(id);
    let known = Known { id, signature: Signature::of(&name.descriptor), records_itself };
    book.learn(method.number(), known);
    Some(known)
}
