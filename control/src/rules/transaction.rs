//! `[[transaction]]` rows.

use super::{PathPattern, read_name, read_pattern};
use crate::document::{Field, Table};
use crate::{Pattern, SettingsError};

/// Stands in a rule's `name` for the value of its `parameter`.
const VALUE: &str = "{value}";

/// Names requests, or leaves them out. A rule has either `method`, or some of `path`, `verb` and
/// `parameter`, all of which must then match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TransactionRule {
    /// The first call of such a method names the request; a nested one is a called transaction.
    pub method: Option<Pattern>,
    pub path: Option<PathPattern>,
    /// The HTTP method, in upper case.
    pub verb: Option<String>,
    /// The query parameter whose value names the request.
    pub parameter: Option<String>,
    pub name: Option<String>,
    pub ignore: bool,
}

/// What a matching rule does with a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Naming {
    Name(String),
    Ignore,
}

/// Whether a method is like those among which a servlet divides its requests, as `doBuy(request)` is.
pub fn looks_dispatched(name: &str, descriptor: &str) -> bool {
    const HTTP_VERBS: [&str; 9] =
        ["Get", "Head", "Post", "Put", "Patch", "Delete", "Options", "Trace", "Connect"];
    let Some(action) = name.strip_prefix("do") else { return false };
    let parameters = descriptor.split(')').next().unwrap_or_default();
    action.starts_with(|first: char| first.is_ascii_uppercase())
        && !HTTP_VERBS.contains(&action)
        && !action.starts_with("Filter")
        && ["/servlet/ServletRequest;", "/servlet/http/HttpServletRequest;"]
            .iter()
            .any(|request| parameters.contains(request))
}

impl TransactionRule {
    /// Applies a `method` rule. The default name is `Class::method`, without the package.
    pub fn name_method(&self, class: &str, method: &str) -> Option<Naming> {
        self.method.as_ref().filter(|pattern| pattern.matches(class, method))?;
        let simple_name = class.rsplit('.').next().unwrap_or(class);
        Some(self.naming(|| format!("{simple_name}::{method}")))
    }

    /// Applies an HTTP rule. The default name is the parameter's value, or else the verb and the
    /// rule's path.
    pub fn name_request<'v>(
        &self,
        verb: &str,
        path: &str,
        parameter: impl Fn(&str) -> Option<&'v str>,
    ) -> Option<Naming> {
        let applies = self.method.is_none()
            && self.verb.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(verb))
            && self.path.as_ref().is_none_or(|pattern| pattern.matches(path));
        if !applies {
            return None;
        }
        if let Some(key) = &self.parameter {
            let value = parameter(key).filter(|value| !value.is_empty())?;
            return Some(Naming::Name(self.name.as_deref().unwrap_or(VALUE).replace(VALUE, value)));
        }
        Some(self.naming(|| match &self.path {
            Some(pattern) => format!("{verb} {pattern}"),
            None => verb.to_owned(),
        }))
    }

    fn naming(&self, default: impl FnOnce() -> String) -> Naming {
        if self.ignore {
            Naming::Ignore
        } else {
            Naming::Name(self.name.clone().unwrap_or_else(default))
        }
    }

    pub(super) fn read(row: &Table<'_>) -> Result<TransactionRule, SettingsError> {
        row.allow_only(&["method", "path", "verb", "parameter", "name", "ignore"])?;
        let rule = TransactionRule {
            method: row.optional("method", read_method)?,
            path: row.optional("path", |field| field.parse_with(str::parse))?,
            verb: row.optional("verb", |field| field.parse_with(parse_verb))?,
            parameter: row.optional("parameter", read_parameter)?,
            name: row.optional("name", read_name)?,
            ignore: row.optional("ignore", Field::boolean)?.unwrap_or(false),
        };
        match rule.conflict() {
            Some((key, why)) => Err(row.get(key).as_ref().unwrap_or(row.field()).error(why)),
            None => Ok(rule),
        }
    }

    /// The key at fault and why, if the keys make no sense together.
    fn conflict(&self) -> Option<(&'static str, &'static str)> {
        let is_http = self.path.is_some() || self.verb.is_some() || self.parameter.is_some();
        let uses_value = self.name.as_ref().map(|name| name.contains(VALUE));
        Some(match (self.method.is_some(), is_http, self.parameter.is_some(), uses_value) {
            (false, false, ..) => {
                ("", "this rule matches nothing; add `method`, `path`, `verb` or `parameter`")
            }
            (true, true, ..) => {
                ("method", "`method` cannot go with `path`, `verb` or `parameter`; write two rules")
            }
            (_, _, true, _) | (.., Some(_)) if self.ignore => {
                ("ignore", "an ignored request gets no name; remove `name` and `parameter`")
            }
            (_, _, true, Some(false)) => {
                ("name", "this name leaves out the parameter's value; put {value} in it")
            }
            (_, _, false, Some(true)) => {
                ("name", "{value} stands for a query parameter's value; add `parameter`")
            }
            _ => return None,
        })
    }
}

fn read_method(field: &Field<'_>) -> Result<Pattern, SettingsError> {
    const VERBS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
    let text = field.text()?;
    if VERBS.contains(&text.as_str()) {
        return Err(field.error(format!("`method` is a Java method; write verb = \"{text}\"")));
    }
    read_pattern(field)
}

fn read_parameter(field: &Field<'_>) -> Result<String, SettingsError> {
    let name = read_name(field)?;
    if name.contains(['?', '=', '&']) {
        return Err(field.error(format!("`{name}` is more than a name; write it like \"action\"")));
    }
    Ok(name)
}

fn parse_verb(verb: &str) -> Result<String, String> {
    if verb.is_empty() || !verb.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-') {
        return Err(format!("`{verb}` is not an HTTP method; write one, such as GET"));
    }
    Ok(verb.to_ascii_uppercase())
}
