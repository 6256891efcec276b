//! `[[category]]` rows.

use super::{read_name, read_pattern};
use crate::document::{Field, Table};
use crate::{Pattern, SettingsError};

/// Puts methods into a service category.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CategoryRule {
    pub name: String,
    pub methods: Vec<Pattern>,
    /// Callees belong to the category too, and only outermost calls are counted.
    pub inclusive: bool,
    /// The part of a request's time split that this category's time off the CPU goes to.
    pub wait: Option<Wait>,
}

/// What a thread that is off the CPU waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    Database,
    Replication,
    Remote,
    Disk,
    Lock,
    Pool,
    Sleep,
}

const WAITS: [(&str, Wait); 7] = [
    ("database", Wait::Database),
    ("replication", Wait::Replication),
    ("remote", Wait::Remote),
    ("disk", Wait::Disk),
    ("lock", Wait::Lock),
    ("pool", Wait::Pool),
    ("sleep", Wait::Sleep),
];

/// Whether the calls of a category go to another process, which its name tells.
pub fn is_remote_category(name: &str) -> bool {
    name.as_bytes().last_chunk().is_some_and(|end: &[u8; 3]| end.eq_ignore_ascii_case(b"-io"))
}

impl CategoryRule {
    pub fn matches(&self, class: &str, method: &str) -> bool {
        self.methods.iter().any(|pattern| pattern.matches(class, method))
    }

    pub(super) fn read(row: &Table<'_>) -> Result<CategoryRule, SettingsError> {
        row.allow_only(&["name", "methods", "inclusive", "wait"])?;
        let name = read_name(&row.require("name", "\"file-io\"")?)?;
        let listed = row.require("methods", "[\"com.shop.Files::*\"]")?;
        let methods = row.list("methods", read_pattern)?;
        if methods.is_empty() {
            return Err(listed.error(format!("`{name}` has no methods; list at least one pattern")));
        }
        let is_remote = is_remote_category(&name);
        Ok(CategoryRule {
            name,
            methods,
            inclusive: row.optional("inclusive", Field::boolean)?.unwrap_or(is_remote),
            wait: row.optional("wait", |field| field.choice(&WAITS))?,
        })
    }
}
