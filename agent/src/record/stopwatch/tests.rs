use std::cell::Cell;

use super::*;

const READ: u64 = 128;

/// A thread whose clocks move only when the test, or a question to its kernel, moves them.
#[derive(Default)]
struct Fake {
    wall: Cell<u64>,
    cpu: Cell<u64>,
    queued: Cell<u64>,
    questions: Cell<u32>,
    blocks: Cell<u32>,
    switch_in_next_read: Cell<u64>,
}

impl Fake {
    fn compute(&self, ticks: u64) {
        self.wall.update(|wall| wall + ticks);
        self.cpu.update(|cpu| cpu + ticks);
    }

    fn sleep(&self, ticks: u64) {
        self.wall.update(|wall| wall + ticks);
    }

    fn queue(&self, ticks: u64) {
        self.sleep(ticks);
        self.queued.update(|queued| queued + ticks);
    }
}

impl Clocks for &Fake {
    fn wall(&self) -> Ticks {
        Ticks(self.wall.get())
    }

    fn cpu(&self) -> Ticks {
        self.questions.update(|questions| questions + 1);
        self.compute(READ / 2);
        let answer = self.cpu.get();
        self.compute(READ / 2);
        self.queue(self.switch_in_next_read.take());
        Ticks(answer)
    }

    fn cpu_read_cost(&self) -> Ticks {
        Ticks(READ)
    }

    fn run_queue(&self) -> Option<Ticks> {
        Some(Ticks(self.queued.get()))
    }

    fn blocks(&self) -> u32 {
        self.blocks.get()
    }
}

fn started(thread: &Fake) -> Stopwatch<&Fake> {
    thread.sleep(1_000_000);
    let mut watch = Stopwatch::new(thread);
    watch.start(true, None);
    watch.event(false);
    thread.questions.set(0);
    watch
}

fn interval(wall: u64, off_cpu: u64, run_queue: u64, agent: u64) -> Interval {
    let [wall, off_cpu, run_queue, agent] = [wall, off_cpu, run_queue, agent].map(Ticks);
    Interval { wall, off_cpu, run_queue, agent }
}

#[test]
fn a_short_gap_is_cpu_time_and_asks_nothing() {
    let thread = Fake::default();
    let mut watch = started(&thread);
    thread.compute(GAP.0 - 1);
    assert_eq!(watch.quick_event(), Some(Ticks(GAP.0 - 1)));
    thread.compute(GAP.0);
    assert_eq!(watch.quick_event(), None);
    assert_eq!(thread.questions.get(), 0);
}

#[test]
fn a_long_gap_is_split_into_work_sleep_queue_and_the_question_itself() {
    let thread = Fake::default();
    let mut watch = started(&thread);
    thread.compute(1000);
    thread.sleep(50_000);
    thread.queue(7000);
    assert_eq!(watch.event(false), interval(58_000 + READ, 57_000, 7000, READ));
    thread.compute(9000);
    assert_eq!(watch.event(false), interval(9000 + READ, 0, 0, READ));
}

#[test]
fn a_switch_during_the_question_is_not_the_agents_cost() {
    let thread = Fake::default();
    let mut watch = started(&thread);
    thread.compute(100_000);
    thread.switch_in_next_read.set(400_000);
    assert_eq!(watch.event(false), interval(500_000 + READ, 400_000, 400_000, READ));
}

#[test]
fn cpu_time_never_runs_backwards_and_later_answers_make_up_for_an_excess() {
    let thread = Fake::default();
    let mut watch = started(&thread);
    // Interrupts too short for the gap rule to see: 5,000 ticks count as CPU time, wrongly.
    for _ in 0..10 {
        thread.sleep(500);
        watch.quick_event().unwrap();
    }
    thread.compute(1000);
    assert_eq!(watch.event(false).cpu(), Ticks(0));
    thread.compute(20_000);
    assert_eq!(Ticks(5000) + watch.event(false).cpu(), Ticks(21_000 + 2 * READ));
}

#[test]
fn the_agents_work_is_told_apart_from_the_applications() {
    let thread = Fake::default();
    let mut watch = started(&thread);
    thread.compute(30);
    watch.begin_agent_work();
    thread.compute(50);
    watch.end_agent_work();
    watch.charge(Ticks(2));
    thread.compute(10);
    assert_eq!(watch.quick_event(), None);
    assert_eq!(watch.event(false), interval(90, 0, 0, 52));
}

#[test]
fn a_virtual_thread_is_charged_its_carriers_time_only_while_mounted() {
    let carrier = Fake::default();
    let mut watch = started(&carrier);
    carrier.compute(100);
    watch.suspend();
    carrier.compute(70_000);
    watch.resume();
    carrier.compute(200);
    assert_eq!(watch.event(true).cpu(), Ticks(300 + READ));
}

#[test]
fn a_switch_at_the_start_is_not_taken_out_of_the_first_wait() {
    let thread = Fake::default();
    let mut watch = Stopwatch::new(&thread);
    thread.switch_in_next_read.set(40 * GAP.0);
    watch.start(true, None);
    thread.sleep(100 * GAP.0);
    let first = watch.event(false);
    assert_eq!((first.off_cpu, first.run_queue), (Ticks(100 * GAP.0), Ticks(0)));
}

#[test]
fn blocks_count_from_the_start_and_are_taken_once() {
    let thread = Fake { blocks: Cell::new(40), ..Fake::default() };
    let mut watch = started(&thread);
    thread.sleep(50_000);
    thread.blocks.set(42);
    watch.event(false);
    assert_eq!([watch.take_blocks(), watch.take_blocks()], [Some(2), Some(0)]);
    watch.start(false, None);
    assert_eq!(watch.take_blocks(), None);
}

#[test]
fn short_tasks_in_a_row_on_one_thread_ask_only_once() {
    let thread = Fake::default();
    let mut watch = Stopwatch::new(&thread);
    watch.choose(Mode::FewEvents);
    let mut task = |id, before: fn(&Fake, u64), gap| {
        before(&thread, gap);
        thread.questions.set(0);
        let (_, cpu) = watch.start(false, Some(ThreadId(id)));
        assert_eq!(cpu, Ticks(thread.cpu.get()));
        thread.compute(GAP.0 / 2);
        assert_eq!(watch.last_event(), interval(GAP.0 / 2, 0, 0, 0));
        watch.stop();
        thread.questions.get()
    };
    assert_eq!(task(1, Fake::sleep, 1_000_000), 1);
    assert_eq!(task(1, Fake::compute, GAP.0 - 1), 0);
    assert_eq!(task(1, Fake::sleep, GAP.0), 1);
    assert_eq!(task(2, Fake::compute, 1), 1, "another thread has another lag");
}
