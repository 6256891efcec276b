//! The program `LiveDesk`, which serves requests when it is told to.

use std::ops::Deref;

use tracecast_tests::{Jdk, Jvm, Run, Running, Trace};

use crate::operator::Operator;

/// The flags that trace its requests.
pub const SHOP: &str = "--root LiveDesk$Shop::request --include LiveDesk$Shop --exact";
pub const SHOP_OPTIONS: &str = "root=LiveDesk$Shop::request,include=LiveDesk$Shop,exact";

pub fn program(jdk: &'static Jdk) -> Jvm {
    jdk.program("LiveDesk").unchecked().flags(["-XX:TieredStopAtLevel=1"])
}

pub struct Desk {
    pub jvm: Running,
    operator: Operator,
    orders: usize,
}

impl Desk {
    /// With no agent.
    pub fn on(jdk: &'static Jdk) -> Self {
        Self::start(&program(jdk))
    }

    /// With no agent, and with the JVM's checks.
    pub fn checked(jdk: &'static Jdk) -> Self {
        Self::start(&jdk.program("LiveDesk").flags(["-XX:TieredStopAtLevel=1"]))
    }

    /// Returns once it has served a request.
    pub fn start(jvm: &Jvm) -> Self {
        let mut desk = Self::begin(jvm);
        desk.serve(1);
        desk
    }

    /// Returns at once.
    pub fn begin(jvm: &Jvm) -> Self {
        let jvm = jvm.start();
        Self { operator: Operator::of(jvm.id()), jvm, orders: 0 }
    }

    pub fn order(&mut self, order: &str) -> String {
        self.orders += 1;
        self.jvm.send_line(&format!("#{} {order}", self.orders));
        self.jvm.await_line(&format!("#{} ", self.orders))
    }

    pub fn serve(&mut self, requests: u64) {
        assert_eq!(self.order(&format!("serve {requests}")), requests.to_string());
    }

    /// Records exactly these requests, and checks their tree.
    #[track_caller]
    pub fn assert_recordable(&mut self, by: &Operator) {
        let recording = by.begin_recording(&format!("{SHOP} -o desk.tct --overwrite"));
        self.serve(10);
        recording.interrupt().assert_success();
        assert_served(&by.trace("desk.tct"), 10);
    }

    /// It must still serve, end well, and have printed nothing but its answers.
    #[track_caller]
    pub fn assert_unharmed(mut self) -> Run {
        self.serve(1);
        let run = self.jvm.wait();
        run.assert_success();
        assert_eq!(run.stdout.lines().count(), self.orders, "{}", *run);
        run
    }
}

impl Deref for Desk {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

#[track_caller]
pub fn assert_served(trace: &Trace, requests: u64) {
    let prices = 2 * requests;
    trace
        .tree()
        .assert_is(&format!("LiveDesk$Shop::request {requests}\n  LiveDesk$Shop::price {prices}"));
    assert_eq!(trace.info()["truncated"], false);
}
