//! Reading a class, and keeping what describes it.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use tracecast_classfile::{CallKind, ClassFile, Method, ParameterNames, decode_name, rename_class};

use crate::builder::*;
use crate::jdk::{JDKS, Jdk, run, scratch};
use crate::program::Program;
use crate::selection::Selection;

static ANNOTATED: LazyLock<Program> = LazyLock::new(|| Program::compile("annotated", &["-g"]));

fn texts<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
    names.into_iter().map(|name| decode_name(name).into()).collect()
}

#[test]
fn the_view_describes_a_class() {
    let class = ClassFile::parse(ANNOTATED.class("Annotated")).unwrap();
    assert_eq!((class.super_name(), class.major_version()), (Some(&b"java/lang/Object"[..]), 52));
    assert_eq!(texts(class.interfaces()), ["java/lang/Comparable", "java/lang/Cloneable"]);
    assert!(class.access().is_final() && !class.access().is_interface());
    assert_eq!(texts(class.annotations()), ["LAnnotated$Visible;", "LAnnotated$Invisible;"]);
    assert!(class.mentions(b"hashCode") && !class.mentions(b"hashCod"));

    let those = |keep: &dyn Fn(&Method) -> bool| {
        texts(class.methods().iter().filter(|m| keep(m)).map(|m| m.name))
    };
    assert_eq!(those(&|m| !m.has_code()), ["hasNoCode"]);
    assert_eq!(those(&|m| class.uses_monitors(m)), ["locks", "locksInside"]);
    assert_eq!(those(&|m| class.method_annotations(m) == [b"LAnnotated$Visible;"]), ["typeUses"]);
    assert_eq!(those(&|m| class.is_trivial(m)), ["<init>", "getter", "setter", "compareTo"]);
    assert_eq!(those(&|m| class.is_trivial(m) && m.access.is_bridge()), ["compareTo"]);

    let compare = class.methods().iter().find(|method| method.name == b"compareTo").unwrap();
    let calls: Vec<_> = class
        .calls(compare)
        .map(|call| (texts([call.class, call.name, call.descriptor]).join(" "), call.kind))
        .collect();
    let expected = [
        ("Annotated getter ()I".into(), CallKind::Virtual),
        ("java/lang/Integer compare (II)I".into(), CallKind::Static),
    ];
    assert_eq!(calls, expected);
}

/// What each of the tables in `typeUses` points at, by `javap`.
fn pointed_at(class: &[u8]) -> Vec<String> {
    let folder = scratch();
    let path = folder.path().join("Annotated.class");
    fs::write(&path, class).unwrap();
    let listing = run(Command::new(Jdk::newest().home.join("bin/javap")).arg("-v").arg(path));
    let method = listing.split("\n\n").find(|part| part.contains(" typeUses(")).unwrap();
    let rows: Vec<Vec<&str>> =
        method.lines().map(|line| line.split_whitespace().collect()).collect();
    let at = |pc: usize| {
        let row = rows.iter().find(|row| row[0] == format!("{pc}:"));
        row.map_or("the end".into(), |row| row[1].split('_').next().unwrap().to_owned())
    };
    let handlers: Vec<_> = rows.iter().skip_while(|row| row[0] != "from").skip(1).collect();
    let number = |line: &str, key: &str| {
        line.split_once(key)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let describe = |(line, row): (&str, &Vec<&str>)| match row[..] {
        ["line", line, pc] => Some(format!("line {line} {}", at(pc.parse().unwrap()))),
        [start, _, _, "hash", "I"] => Some(format!("hash {}", at(start.parse().unwrap()))),
        _ => (number(line, "offset=").or(number(line, "start_pc=")).map(at))
            .or_else(|| Some(handlers[number(line, "exception_index=")?].last()?.to_string())),
    };
    method.lines().zip(&rows).filter_map(describe).collect()
}

#[test]
fn lines_variables_and_type_annotations_follow_their_instructions() {
    let before = pointed_at(ANNOTATED.class("Annotated"));
    for target in ["instanceof", "new", "hash iload", "java/lang/IllegalStateException"] {
        assert!(before.contains(&target.into()), "{target} in {before:?}");
    }
    let after = pointed_at(ANNOTATED.with(Selection::Timed).class("Annotated"));
    // The entry probe shares the first line.
    assert_eq!(after[0].split(':').next(), before[0].split(':').next());
    assert_eq!(after[1..], before);
}

#[test]
fn lost_parameter_names_are_restored() {
    let named = Program::compile("annotated", &["-parameters"]);
    let named = ClassFile::parse(named.class("Annotated")).unwrap();
    let nameless = ClassFile::parse(ANNOTATED.class("Annotated")).unwrap();
    let names = ParameterNames::of(&named);
    assert!(ParameterNames::of(&nameless) != names && !names.is_empty());
    assert_eq!(names.restore(&named), Ok(None));

    let restored = names.restore(&nameless).unwrap().unwrap();
    assert_eq!(names.restore(&ClassFile::parse(&restored).unwrap()), Ok(None));
    for jdk in JDKS.iter() {
        let scenarios = Program::of([restored.clone()]).with(Selection::Timed).run(
            jdk,
            "quiet",
            &["Annotated"],
        );
        assert_eq!(scenarios["Annotated.parameterNames"].outcome, "[final int newValue]");
    }
}

#[test]
fn unknown_attributes_odd_names_and_future_versions_are_kept() {
    let contents = b"opaque \x00\xff contents";
    let lone_surrogate = b"odd\xed\xa0\x80";
    let build = |version| {
        let body = Body::of([ICONST_1, IRETURN]).attribute("Vendor", *contents);
        let body = body.attribute("RuntimeVisibleTypeAnnotations", [0, 1, 0x43, 0xff, 0xff]);
        let mut class = ClassBuilder::new("Odd", version);
        let other = class.method(0x08, lone_surrogate, "()I", body.clone());
        Program::of([other.scenario("plain", body).build()])
    };
    build(52).with(Selection::Timed).check(&build(52), &["Odd"], &[("Odd.plain", "+plain -plain")]);

    let future = build(200).with(Selection::Timed);
    let class = ClassFile::parse(future.class("Odd")).unwrap();
    assert!(
        class.major_version() == 200 && class.mentions(b"enter") && class.mentions(lone_surrogate)
    );
    assert_eq!(
        future.class("Odd").windows(contents.len()).filter(|part| part == contents).count(),
        2
    );
}

#[test]
fn names_decode() {
    assert_eq!(decode_name("caf\u{e9}\u{4e16}".as_bytes()), "caf\u{e9}\u{4e16}");
    assert_eq!(decode_name(b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80"), "a\0\u{1f600}");
    assert_eq!(decode_name(b"\xed\xa0\x80z\xff"), "\u{fffd}z\u{fffd}");
}

#[test]
fn renaming_reaches_descriptors_and_can_be_undone() {
    let original = ANNOTATED.class("Annotated");
    let renamed = rename_class(original, "Annotated", "a/\u{1f600}").unwrap();
    let class = ClassFile::parse(&renamed).unwrap();
    assert_eq!(decode_name(class.name()), "a/\u{1f600}");
    assert!(
        class.methods().iter().any(|method| decode_name(method.descriptor) == "(La/\u{1f600};)I")
    );
    assert_eq!(rename_class(&renamed, "a/\u{1f600}", "Annotated").unwrap(), original);
    assert!(rename_class(original, "Annotated", &"long".repeat(20_000)).is_err());
}
