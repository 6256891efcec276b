//! Samples are parsed one at a time, which must not show but in the memory that it takes.

use tracecast_simulator::Model;

const HEAD: &str = "[load]\nrate = 1\n[node.app]\n";
const STEP: &str = "{ node = \"app\", cpu = \"10us\" }";

fn sample(name: &str, weight: u32) -> String {
    format!("[[transaction.{name}.sample]] # [one\nweight = {weight}\nsteps = [\n  {STEP},\n]\n")
}

fn refusal(text: &str) -> String {
    Model::parse(text, "m.toml").unwrap_err().to_string()
}

#[test]
fn samples_are_the_same_in_any_order_and_spelling() {
    let inline = |weights: &[u32]| {
        Vec::from_iter(weights.iter().map(|it| format!("{{ weight = {it}, steps = [{STEP}] }}")))
            .join(", ")
    };
    let (a, b) = (inline(&[1, 2, 4]), inline(&[3]));
    let expected = format!("{HEAD}[transaction]\na.sample = [{a}]\nb.sample = [{b}]");
    let expected = Model::parse(&expected, "").unwrap();
    let plain =
        [HEAD, &sample("a", 1), &sample("a", 2), &sample("b", 3), &sample("'a'", 4)].concat();
    let nested = plain.replace(
        &format!("weight = 4\nsteps = [\n  {STEP},\n]"),
        "weight = 4\n[[transaction.a.sample.steps]]\nnode = 'app'\ncpu = '10us'",
    );
    let node_last = plain.replace("[node.app]\n", "") + "[node.app]";
    let indented = plain.replace("[[transaction.", "  [[ transaction . ");
    let saved_on_windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    for text in [plain.trim_end(), &nested, &node_last, &indented, &saved_on_windows] {
        assert_eq!(Model::parse(text, "").unwrap(), expected, "{text}");
    }
}

#[test]
fn a_mistake_in_a_later_sample_is_shown_at_its_line() {
    for (right, wrong, expected) in [
        ("\"app\"", "\"ap\"", "m.toml:17: unknown node `ap`"),
        ("\"10us\"", "10us", "m.toml:17: not valid TOML"),
        (
            "weight = 1",
            "weight = 'x'",
            "m.toml:15: `weight` must be a number such as 2 or 0.5, but is 'x'",
        ),
        (
            "steps = [\n  { node = \"app\", cpu = \"10us\" },\n]",
            "",
            "m.toml:14: `steps` is missing",
        ),
    ] {
        let text =
            [HEAD, &sample("a", 1).repeat(2), &sample("a", 1).replace(right, wrong)].concat();
        assert!(refusal(&text).starts_with(expected), "{}", refusal(&text));
    }
}

#[test]
fn what_cannot_be_parsed_in_parts_is_refused() {
    let steps = format!("steps = [\n{}]\n", format!("{STEP},\n").repeat(300_000));
    let means = refusal(&format!("{HEAD}[transaction.a]\n{steps}"));
    assert!(means.starts_with("without its samples, m.toml is larger than 8m"), "{means}");
    let one = refusal(&format!("{HEAD}[[transaction.a.sample]]\n{steps}"));
    assert!(one.starts_with("m.toml:4: this sample is larger than 8m"), "{one}");
}
