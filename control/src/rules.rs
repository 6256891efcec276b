//! The user's rules for service categories and transaction names.
//!
//! They are applied when a trace is analyzed, so a stored trace can be read again under new ones.

mod category;
mod path_pattern;
mod transaction;

pub use category::{CategoryRule, Wait, is_remote_category};
pub use path_pattern::PathPattern;
pub use transaction::{Naming, TransactionRule, looks_dispatched};

use crate::document::{Document, Field, Table};
use crate::{Pattern, SettingsError, settings};

/// The `[[category]]` and `[[transaction]]` rows of a settings file. The first match wins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub categories: Vec<CategoryRule>,
    pub transactions: Vec<TransactionRule>,
}

impl Rules {
    /// Reads the rules out of a whole settings file. Of its other keys, only the names are checked.
    pub fn from_toml(text: &str, file_name: &str) -> Result<Rules, SettingsError> {
        let document = Document::parse(text, file_name)?;
        let root = document.root()?;
        settings::check_file_keys(&root)?;
        Rules::read(&root)
    }

    pub(crate) fn read(root: &Table<'_>) -> Result<Rules, SettingsError> {
        Ok(Rules {
            categories: root.list("category", |row| CategoryRule::read(&row.table()?))?,
            transactions: root.list("transaction", |row| TransactionRule::read(&row.table()?))?,
        })
    }

    /// The first category that lists the method.
    pub fn category_of(&self, class: &str, method: &str) -> Option<&CategoryRule> {
        self.categories.iter().find(|rule| rule.matches(class, method))
    }

    /// What the first matching `method` rule makes of a call.
    pub fn name_method(&self, class: &str, method: &str) -> Option<Naming> {
        self.transactions.iter().find_map(|rule| rule.name_method(class, method))
    }

    /// What the first matching HTTP rule makes of a request. `parameter` looks up a query value.
    pub fn name_request<'v>(
        &self,
        verb: &str,
        path: &str,
        parameter: impl Fn(&str) -> Option<&'v str>,
    ) -> Option<Naming> {
        self.transactions.iter().find_map(|rule| rule.name_request(verb, path, &parameter))
    }

    /// The only query parameters whose values may be recorded, sorted and without repeats.
    pub fn query_parameters(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.transactions.iter().filter_map(|rule| rule.parameter.as_deref()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn read_name(field: &Field<'_>) -> Result<String, SettingsError> {
    field.parse_with(|name| match name {
        "" => Err("it is empty; write a name between the quotes"),
        _ => Ok(name.to_owned()),
    })
}

fn read_pattern(field: &Field<'_>) -> Result<Pattern, SettingsError> {
    let pattern: Pattern = field.parse_with(str::parse)?;
    if pattern.annotation().is_some() {
        return Err(field.error(format!(
            "a rule cannot use `{pattern}`, because a trace holds no annotations; \
             name the methods, as in com.shop.Cart::add"
        )));
    }
    Ok(pattern)
}
