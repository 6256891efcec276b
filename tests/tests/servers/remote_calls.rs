//! Beans, listeners, IIOP and RMI: requests that are named after a method.

use tracecast_tests::{Jdk, on_each_jdk, on_newest_jdk, run};

use crate::harness::java;
use crate::recording::Recording;

/// `expected` has each method, its requests, and the exception that leaves it.
fn check(
    jdk: &Jdk,
    module: &str,
    output: &str,
    expected: &[(&str, usize, Option<&str>)],
) -> Recording {
    let recording = Recording::with_no_settings();
    assert_eq!(run(&mut java(jdk, module, Some(&recording))).assert_success().stdout, output);
    recording.summary();
    let expected = expected.iter().map(|&(method, count, exception)| {
        ((format!("sample.{module}.{method}"), None, exception.map(str::to_owned)), count)
    });
    assert_eq!(recording.fates(), expected.collect());
    recording
}

#[test]
fn a_bean_is_a_request_and_an_inner_one_a_called_transaction() {
    on_newest_jdk(17, |jdk| {
        let expected = [
            ("CheckoutBean::checkout", 10, None),
            ("CheckoutBean::reserve", 1, Some("sample.ejb.OutOfStock")),
            ("TillBean::pay", 10, None),
            ("PaymentBean::onMessage", 10, None),
            ("LedgerBean::total", 1, None),
        ];
        let recording =
            check(jdk, "ejb", "charged: 275\nreservation refused\npaid: 55\n", &expected);
        for (outer, inner) in [
            ("CheckoutBean::checkout", "PriceBean::price"),
            ("PaymentBean::onMessage", "LedgerBean::add"),
        ] {
            let called = recording.called_by(&format!("sample.ejb.{outer}"));
            assert_eq!(called, [(format!("sample.ejb.{inner}"), 1.0)]);
        }
    });
}

#[test]
fn a_listener_is_a_request_whether_class_or_lambda() {
    let expected =
        [("OrderListener::onMessage", 10, None), ("Listeners::lambda$exchange$0", 10, None)];
    on_each_jdk(8, |jdk| {
        check(jdk, "jms", "orders: 55\nrefunds: 55\n", &expected);
    });
}

#[test]
fn an_iiop_call_is_named_after_its_servant() {
    let expected = [
        ("BankServant::deposit", 10, None),
        ("BankServant::withdraw", 1, Some("org.omg.CORBA.BAD_PARAM")),
    ];
    on_each_jdk(8, |jdk| {
        check(jdk, "iiop", "balance: 55\nwithdrawal refused\n", &expected);
    });
}

#[test]
fn an_rmi_call_is_named_after_its_target_and_the_jdks_own_are_left_out() {
    let expected = [
        ("RemoteCalculator::square", 10, None),
        ("RemoteCalculator::divide", 1, Some("java.lang.ArithmeticException")),
    ];
    on_each_jdk(8, |jdk| {
        check(jdk, "rmi", "sum of squares: 385\ndivision refused\n", &expected);
    });
}
