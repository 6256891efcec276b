//! Every later version must read the stored settings file, and take it to mean the same.

use std::time::Duration;

use tracecast_control::hook::{Role, Scope};
use tracecast_control::{FullGc, Naming, Rotation, Settings, Task, Timing, Wait};

fn stored() -> Settings {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/v1-settings.toml");
    Settings::from_pairs([("config", path)]).unwrap()
}

#[test]
fn the_settings_of_version_1_are_read() {
    let it = stored();
    assert_eq!((&*it.file, it.task, it.timing), ("stall-%p.tct", Task::Memory, Timing::Sampled));
    assert!(it.overwrite && it.paused && !it.exact);
    assert_eq!((it.budget, it.sample), (Some(0.05), Some(7)));
    assert_eq!((it.slow, it.buffer), (Some(Duration::from_millis(250)), 8 << 20));
    assert_eq!(it.rotate, Some(Rotation::Time(Duration::from_secs(600))));
    assert_eq!((it.keep, &it.watch[..]), (Some(2 << 30), &[("database".to_owned(), 4712)][..]));
    assert_eq!((it.allocation_interval(), it.memory.full_gc), (Some(16 << 10), FullGc::Never));
    let described = it.describe();
    for (name, list) in [
        ("include", "Stall*;@com.shop.Timed"),
        ("exclude", "*::toString"),
        ("root", "com.shop.Job::run"),
        ("counters", "page-faults;cycles"),
        ("alloc-class", "byte[]"),
    ] {
        assert!(described.contains(&(name.into(), list.into())), "{name} in {described:?}");
    }
}

#[test]
fn the_hooks_and_rules_of_version_1_are_read() {
    let Settings { hooks, rules, .. } = stored();
    let [cache, scheduled] = &hooks[..] else { panic!("not two hooks: {hooks:?}") };
    assert_eq!(cache.types, ["com.shop.Cache"]);
    assert_eq!(cache.methods, ["get", "put"]);
    assert_eq!((&*cache.descriptor, cache.scope), ("(Ljava/lang/String;*", Scope::Application));
    assert_eq!((cache.role, cache.category.as_deref()), (Role::Call, Some("cache-io")));
    assert_eq!((&*scheduled.annotations[0], scheduled.role), ("com.shop.Scheduled", Role::Entry));

    let packing = rules.category_of("Stall", "pack").unwrap();
    assert_eq!((&*packing.name, packing.inclusive), ("packing", true));
    assert_eq!(packing.wait, Some(Wait::Remote));
    let name = |verb, path| rules.name_request(verb, path, |_| Some("pay"));
    assert_eq!(name("GET", "/health/live"), Some(Naming::Ignore));
    assert_eq!(name("GET", "/till"), Some(Naming::Name("till pay".into())));
    assert_eq!(name("POST", "/till"), None);
    assert_eq!(rules.name_method("Stall", "look"), Some(Naming::Name("Stall::look".into())));
}
