//! Changing a model's load from outside.

use std::time::Duration;

use tracecast_simulator::{Arrivals, Load, LoadOverride};

use crate::parse;

const SECOND: Duration = Duration::from_secs(1);
const NONE: LoadOverride = LoadOverride { rate: None, users: None, think: None };

fn changed(loads: &str, change: LoadOverride) -> Result<Vec<Arrivals>, String> {
    let before = parse(&format!("{loads}\ntransaction.t.steps = [{{ delay = '1s' }}]"));
    let mut model = before.clone();
    model.override_load(&change).map_err(|error| {
        assert_eq!(model, before);
        error.to_string()
    })?;
    Ok(model.loads.into_iter().map(|load| load.arrivals).collect())
}

fn open(rate: f64) -> Arrivals {
    Load::open(rate).arrivals
}

fn closed(users: u32, think: Duration) -> Arrivals {
    Load::closed(users, think).arrivals
}

#[test]
fn a_load_changes_its_kind() {
    let rate = LoadOverride { rate: Some(9.0), ..NONE };
    assert_eq!(changed("load.users = 4", rate), Ok(vec![open(9.0)]));
    let users = LoadOverride { users: Some(3), think: Some(SECOND), ..NONE };
    assert_eq!(changed("load.rate = 4", users), Ok(vec![closed(3, SECOND)]));
}

#[test]
fn classes_keep_their_proportions() {
    let loads = "load.a = { users = 30, think = '1s' }\nload.b = { users = 10, think = '1s' }";
    let users = LoadOverride { users: Some(10), ..NONE };
    assert_eq!(changed(loads, users), Ok(vec![closed(8, SECOND), closed(2, SECOND)]));
    let rate = LoadOverride { rate: Some(100.0), ..NONE };
    assert_eq!(changed(loads, rate), Ok(vec![open(75.0), open(25.0)]));
    let mixed = "load.a = { users = 30, think = '1s' }\nload.b.rate = 5";
    assert_eq!(changed(mixed, rate), Ok(vec![closed(30, SECOND), open(100.0)]));
}

#[test]
fn a_senseless_change_is_refused_and_changes_nothing() {
    for (change, why) in [
        (LoadOverride { rate: Some(1.0), users: Some(1), ..NONE }, "either a rate or users"),
        (LoadOverride { think: Some(SECOND), ..NONE }, "no think time"),
        (LoadOverride { rate: Some(f64::NAN), ..NONE }, "`rate` is NaN"),
        (LoadOverride { rate: Some(-1.0), ..NONE }, "`rate` is -1"),
        (LoadOverride { users: Some(0), ..NONE }, "the load is 0"),
    ] {
        let error = changed("load.rate = 4", change).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
}
