//! The spelling of settings after `-agentpath:libtracecast.so=`.

use super::{Setting, SettingKind};
use crate::SettingsError;

/// Splits options into names and values.
pub(super) fn split(options: &str) -> Result<Vec<(String, String)>, SettingsError> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for item in split_at_commas(options).iter().filter(|item| !item.trim().is_empty()) {
        let (name, value) = item.split_once('=').unwrap_or((item, ""));
        let name = name.trim();
        if !item.contains('=') && name.contains(['.', '/', '*', ':', '@']) {
            return Err(stray_value(name, pairs.last().map(|(name, _)| name.as_str())));
        }
        pairs.push((name.to_owned(), value.to_owned()));
    }
    Ok(pairs)
}

/// The error for a path or pattern that stands where a setting's name should.
fn stray_value(value: &str, previous: Option<&str>) -> SettingsError {
    let fix = match previous.and_then(|name| Setting::find(name).ok()) {
        Some(setting) if setting.kind == SettingKind::List => {
            format!("join the items of `{}` with `;`, or repeat the setting", setting.name)
        }
        Some(setting) if setting.value_name == "FILE" => {
            format!("write a comma in the path of `{}` as `\\,`", setting.name)
        }
        _ => "write name=value, as in file=shop.tct or include=com.shop.*".to_owned(),
    };
    SettingsError::new(format!("`{value}` is not a setting; {fix}"))
}

/// A backslash escapes a comma or a backslash, and otherwise stands for itself.
fn split_at_commas(options: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let mut chars = options.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            ',' => items.push(std::mem::take(&mut item)),
            '\\' => item.push(chars.next_if(|next| matches!(next, ',' | '\\')).unwrap_or('\\')),
            _ => item.push(c),
        }
    }
    items.push(item);
    items
}

pub(super) fn join(values: impl Iterator<Item = (&'static Setting, String)>) -> String {
    let escaped = values.map(|(setting, value)| {
        format!("{}={}", setting.name, value.replace('\\', "\\\\").replace(',', "\\,"))
    });
    escaped.collect::<Vec<_>>().join(",")
}
