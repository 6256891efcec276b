//! Reads a `[[hook]]` row, and says what is wrong with one that cannot work.

use serde::Deserialize;

use super::{Hook, Reading, Role, Scope};

/// A row as it is typed.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Row {
    #[serde(rename = "type")]
    pub types: Names,
    pub annotation: Names,
    pub method: Names,
    pub descriptor: Option<String>,
    pub role: Option<Role>,
    pub category: Option<String>,
    pub arguments: Vec<u8>,
    pub scope: Scope,
    pub at: Option<String>,
    pub on_top: bool,
    pub when: Names,
    pub unless: Names,
    pub key: Names,
    pub connection: Names,
    pub owner: Names,
    pub verb: Names,
    pub path: Names,
    pub scheme: Names,
    pub trace_parent: Names,
    pub route: Names,
    pub name: Names,
    pub status: Names,
    pub error: Names,
    pub peer: Names,
    pub pool: Names,
    pub per: Names,
    pub size: Names,
    pub free: Names,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name in quotes, or a list of them")]
pub(super) enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Names {
    pub fn list(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }

    fn into_list(self) -> Vec<String> {
        self.list()
            .iter()
            .map(|name| name.trim().trim_start_matches('@').replace('/', "."))
            .collect()
    }
}

impl TryFrom<Row> for Hook {
    type Error = String;

    fn try_from(row: Row) -> Result<Self, String> {
        let (reading, arguments) = match Reading::of(&row, row.role.unwrap_or(Role::Call))? {
            Some((reading, arguments)) => (Some(Box::new(reading)), arguments),
            None => (None, row.arguments),
        };
        let (types, annotations) = (row.types.into_list(), row.annotation.into_list());
        let mut methods = row.method.into_list();
        if types.is_empty() == annotations.is_empty() {
            return Err("a hook needs either `type` or `annotation`, such as \
                        type = \"com.shop.Job\""
                .into());
        }
        let misfit = |name: &&String| {
            name.is_empty()
                || name.contains([':', '(', ' '])
                || name.contains('*') && row.scope != Scope::Declared
        };
        if let Some(name) = types.iter().chain(&annotations).find(misfit) {
            return Err(format!(
                "`{name}` is no class name: write it in full, such as \"com.shop.Job\"; \
                 its subtypes are found without a `*`"
            ));
        }
        if let Some(name) =
            methods.iter().find(|name| name.is_empty() || name.contains(['.', ':', '(']))
        {
            return Err(format!(
                "`{name}` is no method name: write the name alone, such as \"run\""
            ));
        }
        if methods.is_empty() {
            if annotations.is_empty() {
                return Err(
                    "a hook with a `type` needs a `method`, such as method = \"run\"".into()
                );
            }
            methods.push("*".into());
        }
        if row.role.is_none() && row.category.is_none() {
            return Err("a hook needs role = \"entry\" to start requests, or a `category`".into());
        }
        if arguments.len() > 2 {
            return Err(format!("a hook reads at most 2 arguments, not {}", arguments.len()));
        }
        Ok(Self {
            types,
            annotations,
            methods,
            descriptor: row.descriptor.unwrap_or_else(|| "*".into()),
            role: row.role.unwrap_or(Role::Call),
            category: row.category,
            arguments: [arguments.first().copied(), arguments.get(1).copied()],
            scope: row.scope,
            reading,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(row: &str) -> String {
        toml::from_str::<Hook>(row).unwrap_err().message().to_owned()
    }

    #[test]
    fn a_row_with_only_a_category_records_calls() {
        let row = "type = 'com/shop/Cache'\nmethod = ['get', 'put*']\ncategory = 'cache-io'";
        let hook: Hook = toml::from_str(row).unwrap();
        assert_eq!(hook.types, ["com.shop.Cache"]);
        assert_eq!((hook.role, hook.descriptor.as_str()), (Role::Call, "*"));
    }

    #[test]
    fn a_row_with_chains_knows_its_arguments_and_says_what_it_lacks() {
        let row = |rest: &str| format!("type = 'a.B'\nmethod = 'run'\n{rest}");
        let end = row("role = 'end'\nkey = '2.call'\nstatus = '0.code'\nerror = 'thrown'");
        let hook: Hook = toml::from_str(&end).unwrap();
        assert_eq!(hook.arguments, [Some(0), Some(2)]);
        assert!(hook.acts_outside_requests() && hook.reading.unwrap().at_return);
        for (rest, message) in [
            ("role = 'resume'", "needs a `key`"),
            ("role = 'describe'", "needs a fact"),
            ("role = 'begin'\nkey = 'key.id'", "so the row needs one"),
            ("role = 'entry'\nname = '0.id'", "reads no chains"),
            ("role = 'begin'\npath = '0.uri'", "both `verb` and `path`"),
            ("role = 'begin'\nkey = ['0', '1', '2']", "at most 2 arguments"),
            ("role = 'begin'\nkey = 'result'\nat = 'entry'", "need at = \"return\""),
            ("role = 'begin'\nat = 'exit'", "not \"exit\""),
            ("role = 'begin'\ntrace-parent = '0.get(x)'", "in `trace-parent`, `0.get(x)` goes"),
        ] {
            assert!(error(&row(rest)).contains(message), "{rest}: {}", error(&row(rest)));
        }
    }

    #[test]
    fn a_row_that_cannot_work_says_what_it_lacks() {
        assert!(error("method = 'run'\nrole = 'entry'").contains("`type` or `annotation`"));
        assert!(error("type = 'a.B'\nrole = 'entry'").contains("needs a `method`"));
        assert!(error("type = 'a.B'\nmethod = 'run'").contains("role = \"entry\""));
        assert!(
            error("type = 'a.*'\nmethod = 'run'\nrole = 'entry'").contains("`a.*` is no class")
        );
        assert!(
            error("type = 'a.B'\nmethod = 'run()'\nrole = 'entry'")
                .contains("`run()` is no method")
        );
    }
}
