//! The manual's examples of a new entry point, a new category and a new framework.

use tracecast_tests::{QUICK, on_newest_jdk, repository};

use crate::harness::run_program;
use crate::recording::{Recording, row};

#[test]
fn a_new_entry_point_and_a_new_category_are_one_row_each() {
    let page = std::fs::read_to_string(repository().join("docs/reference/requests.md")).unwrap();
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("toml\n"));
    let rows = Vec::from_iter(blocks.filter(|block| block.starts_with("[[hook]]")));
    assert_eq!(rows.len(), 3);
    on_newest_jdk(8, |jdk| {
        let recording = Recording::with_settings(&rows.concat().replace("com.shop.", "Jobs$"));
        run_program(jdk, "Jobs", &QUICK, &recording);
        let name = "Jobs$Reindex::perform";
        assert_eq!(recording.fates(), [((name.to_owned(), None, None), 5)].into());
        let profiles = recording.json("profile", &[]);
        let categories = &row(&profiles["profiles"], "name", name)["categories"];
        assert_eq!(row(categories, "category", "cache-io")["count"], 2.0);
    });
}
