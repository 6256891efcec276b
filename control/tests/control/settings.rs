use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use tempfile::NamedTempFile;
use tracecast_control::protocol::Wishes;
use tracecast_control::{Level, Probes, Rules, SETTINGS, Settings, SettingsError, Task};

use crate::{assert_says, seeded};

/// The file must outlive any second reading of the settings.
fn with_file(bytes: &[u8], options: &str) -> (NamedTempFile, Result<Settings, SettingsError>) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = format!("{options},config={}", file.path().display());
    (file, Settings::from_agent_options(&options))
}

#[test]
fn options_set_every_field() {
    let options = "file=a\\,b.tct,task=program,include=a.*;b.*,include=c.*,exclude=d.*,root=e.F::g,\
                   exact,buffer=64 MB,probes=events,overwrite=yes,timing=full,";
    let settings = Settings::from_agent_options(options).unwrap();
    assert_eq!(
        (&*settings.file, settings.task, settings.probes),
        ("a,b.tct", Task::Program, Probes::Events)
    );
    assert_eq!((settings.exact, settings.overwrite, settings.buffer), (true, true, 64 << 20));
    assert_eq!(
        settings.to_agent_options(),
        "file=a\\,b.tct,overwrite=on,task=program,include=a.*;b.*;c.*,exclude=d.*,root=e.F::g,\
         exact=on,buffer=64m,probes=events"
    );
}

#[test]
fn counting_bytecodes_leaves_nothing_to_timing() {
    let settings = Settings::from_agent_options("bytecodes,exact=off,root=a.B::c").unwrap();
    assert!(settings.exact && settings.budget_in_force().is_none() && !settings.reveals());
}

#[test]
fn the_table_agrees_with_the_defaults() {
    let defaults = Settings::from_agent_options("").unwrap();
    assert_eq!(defaults.to_agent_options(), "");
    for (name, value) in defaults.describe() {
        assert_eq!(SETTINGS.iter().find(|it| it.name == name).unwrap().default, value);
    }
}

#[test]
fn a_wrong_option_gets_one_line_with_the_fix() {
    for (options, words) in [
        ("inclde=a.*", "unknown setting `inclde`; did you mean `include`?"),
        ("zzz", "use one of: file,"),
        ("include=a.*,b.*", "join the items of `include` with `;`"),
        ("file=a,b.tct", "as `\\,`"),
        ("shop.tct", "file=shop.tct"),
        ("include=", "the value is empty"),
        ("file", "write file=FILE"),
        ("exact=maybe\nnot", "neither on nor off"),
        ("budget=3", "write 3%"),
        ("interval=10", "write \"10ms\""),
        ("interval=0", "no time from 1ms to 10s"),
        ("interval=1min", "no time from 1ms to 10s"),
        ("budget=0%", "no share from 0.01% to 100%"),
        ("sample=10%", "for one request in ten, write 10"),
        ("sample=2.5", "no whole number"),
        ("slow=50", "has no unit"),
        ("slow=50ms,exact", "remove one or the other"),
        ("sample=10,task=program", "a program has none"),
        ("timing=sample", "`sampled`?"),
        ("bytecodes,probes=events", "remove `probes=events`"),
        ("bytecodes,sample=10", "`bytecodes` counts every request"),
        ("buffer=32", "32 bytes"),
        ("task=progam", "`program`?"),
        ("config=/no/such.toml", "cannot read /no/such.toml"),
    ] {
        assert_says(Settings::from_agent_options(options).unwrap_err(), words);
    }
}

#[test]
fn options_override_the_file_and_still_do_after_a_round_trip() {
    let text = "exact = true\ninclude = ['a.*']\nexclude = 'x.*'\nbuffer = 1_048_576
                [[hook]]\ntype = 'a.Job'\nmethod = 'run'\nrole = 'entry'";
    let (_file, settings) = with_file(text.as_bytes(), "exact=off,include=b.*");
    let first = settings.unwrap();
    for settings in [Settings::from_agent_options(&first.to_agent_options()).unwrap(), first] {
        assert_eq!((settings.exact, settings.buffer), (false, 1 << 20));
        assert_eq!(settings.include, ["b.*".parse().unwrap()]);
        assert_eq!(settings.exclude, ["x.*".parse().unwrap()]);
        assert_eq!(settings.hooks[0].types, ["a.Job"]);
        assert_eq!(settings.config.unwrap().text, text);
    }
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let text = "\u{feff}file = 'é.tct'\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(with_file(&bytes, "").1.unwrap().file, "é.tct");
    }
    assert_says(with_file(b"\nfile = '\xe9'", "").1.unwrap_err(), ":2: this is not UTF-8");
}

#[test]
fn an_error_in_a_file_shows_its_line() {
    let error = with_file(b"exact = true\ninclude = ['a.*', 'Cart.add()']\n", "").1.unwrap_err();
    assert_says(&error, ":2: `include`: the pattern `Cart.add()`");
    let underlined = "2 | include = ['a.*', 'Cart.add()']\n  |                   ^^^^^^^^^^^^";
    assert!(error.render(false).contains(underlined), "{}", error.render(false));
    let error = with_file(b"[[hook]]\ntype = 'a.B'\nrol = 'entry'", "").1.unwrap_err();
    assert_says(error, ":3: `hook`: unknown field `rol`");
}

#[test]
fn the_trace_s_path_gets_the_pid_and_the_time() {
    let settings = Settings::from_pairs([("file", "%%p/%p-%t.tct")]).unwrap();
    let path = settings.trace_path(42, UNIX_EPOCH + Duration::from_secs(1_709_251_199));
    assert_eq!(path, Path::new("%p/42-20240229-235959.tct"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_path_survives_agent_options(path in "[a,\\\\= ;%é]{0,8}[a,\\\\]") {
        let options = Settings::from_pairs([("file", &*path), ("exact", "")]).unwrap().to_agent_options();
        let settings = Settings::from_agent_options(&options).unwrap();
        prop_assert_eq!((settings.file, settings.exact), (path, true));
    }

    #[test]
    fn any_error_in_a_file_can_be_shown(text in "(exact|=|\\[|\\]|'|\"|é|界|\t|\n|\r| |1){0,12}") {
        if let Err(error) = Rules::from_toml(&text, "s.toml") {
            prop_assert!(error.to_string().starts_with("s.toml:"));
            prop_assert!(error.render(false).starts_with("error: "));
        }
    }
}

#[test]
fn shares_and_samples_are_read_as_people_write_them() {
    let read = |options| {
        let settings = Settings::from_agent_options(options).unwrap();
        let again = Settings::from_agent_options(&settings.to_agent_options()).unwrap();
        assert_eq!(settings.describe(), again.describe());
        (settings.budget_in_force(), settings.one_in())
    };
    assert_eq!(read(""), (Some(0.03), 1));
    assert_eq!(read("budget=0.5 %,sample=1/20"), (Some(0.005), 20));
    assert_eq!(read("budget=0.05,sample=1_000"), (Some(0.05), 1000));
    assert_eq!(read("budget=Off,slow=10 ms"), (None, 100));
    assert_eq!(read("exact"), (None, 1));
}

#[test]
fn a_level_that_the_agent_was_loaded_with_yields_to_what_a_client_needs() {
    let loaded = Settings::from_agent_options("level=hooks").unwrap();
    let with = |name, value| loaded.clone().with(&Wishes::read([(name, value)]).unwrap()).unwrap();
    assert_eq!(with("buffer", "1m").level, Some(Level::Hooks));
    assert_eq!(with("level", "auto").level, None);
    let exact = with("exact", "on");
    assert_eq!((exact.level, exact.needed_level()), (None, Some((Level::Calls, "`exact`"))));
}
