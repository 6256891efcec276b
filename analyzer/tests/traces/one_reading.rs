//! Trees, phases, exports and models take the same events to mean the same.

use serde_json::Value;
use tracecast_simulator::Model;
use tracecast_trace::{MAX_DEPTH, Recording, Untraced};

use crate::script::*;

/// A call costs 1 us inside and 3 us outside, and so a note 2 us.
fn with_phases() -> Script {
    let mut script = Script::with_probe(1000.0, 3000.0);
    let settings = vec![("phase".into(), "app.*".into())];
    script.record(Recording { settings, ..Recording::default() });
    script
}

fn hide(script: &mut Script, method: &str) {
    let methods = vec![script.method(method)];
    script.record(Untraced { at: micros(0.0), methods });
}

fn phases(saved: &Saved) -> Value {
    saved.json("phases t.tct")
}

/// The CPU time of one category in the first replayed request, in microseconds.
fn modelled(saved: &Saved, category: &str) -> f64 {
    saved.text("model t.tct -o m.toml --overwrite");
    let model = Model::read(&saved.folder().join("m.toml")).unwrap();
    let steps = model.transactions[0].samples[0].steps.iter();
    let cpu = steps.filter(|step| step.category == category).map(|step| match &step.action {
        tracecast_simulator::Action::Visit { cpu: Some(cpu), .. } => cpu.mean.as_secs_f64(),
        _ => 0.0,
    });
    (cpu.sum::<f64>() * 1e6).round()
}

fn repeated(mut script: Script, words: &str) -> Saved {
    (0..20).for_each(|index| script.request("buy", f64::from(index) * 1e4, words));
    script.save()
}

#[test]
fn a_phase_pays_for_its_probes_as_its_node_does() {
    let mut script = with_phases();
    script.request("main", 0.0, "main{ c100 work{ phase c50 ticked:50 leaf{ c10 } c40 } }");
    let saved = script.save();
    assert_eq!(rows(&saved.json("tree t.tct")["nodes"], "cpu_ns"), ["189", "93", "9"]);
    assert_eq!(fields(&phases(&saved)["program"], "cpu_ns"), "189");
    // The note that begins the phase is paid for before it.
    assert_eq!(fields(&phases(&saved)["phases"][0], "cpu_ns"), "95");
}

#[test]
fn a_category_pays_for_its_probes_in_a_model_as_in_its_profile() {
    let words = format!("run{{ c100 {EXECUTE} c50 }} c100 }}");
    let saved = repeated(Script::with_probe(1000.0, 9000.0), &words);
    assert_eq!([modelled(&saved, "db-io"), modelled(&saved, "base")], [49.0, 190.0]);
}

#[test]
fn probes_that_read_no_clock_are_taken_out_of_a_model_too() {
    let words = format!("run{{ c100 {EXECUTE} a{{ }} a{{ }} c50 }} c100 }}");
    let saved = repeated(Script::with_probe(5000.0, 5000.0), &words);
    assert_eq!([modelled(&saved, "db-io"), modelled(&saved, "base")], [25.0, 190.0]);
}

#[test]
fn a_hidden_method_has_no_category_in_a_model() {
    let mut script = Script::new();
    hide(&mut script, "writeObject");
    let saved = repeated(script, "run{ c100 writeObject{ c50 } }");
    assert_eq!([modelled(&saved, "bean-mgmt"), modelled(&saved, "base")], [0.0, 150.0]);
}

#[test]
fn what_a_hidden_call_counted_is_not_added_to_its_caller_again() {
    let mut script = Script::new();
    hide(&mut script, "tiny");
    script.request("buy", 0.0, "run{ tiny{ c5 call:cycles:10 } c5 call:cycles:30 }");
    assert_eq!(script.save().json("tree t.tct")["nodes"][0]["metrics"]["cycles"], 30.0);
}

#[test]
fn the_last_fragment_ends_a_phase_as_it_ends_any_call() {
    let mut script = with_phases();
    script.request("main", 0.0, "main{ work{ phase c50 moment");
    let saved = script.save();
    assert_eq!(rows(&saved.json("tree t.tct")["nodes"], "unfinished_calls"), ["0", "0"]);
    assert_eq!(fields(&phases(&saved)["phases"][0], "calls unfinished_calls"), "1 0");
}

#[test]
fn no_phase_is_read_past_the_depth_that_the_agent_can_write() {
    let mut script = with_phases();
    let deep = "a{ ".repeat(MAX_DEPTH as usize + 2);
    script.request("main", 0.0, &format!("main{{ c100 {deep} work{{ phase c50 }}"));
    assert_eq!(phases(&script.save())["phases"], Value::Array(Vec::new()));
}
