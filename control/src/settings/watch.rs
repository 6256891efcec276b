//! The setting `watch`: `database:4712;client:4790`.

use super::Settings;

/// What a process id with no name is taken for.
const USUAL_NAME: &str = "database";
const MOST_WATCHED: usize = 16;

pub(super) fn get(settings: &Settings) -> String {
    let items = settings.watch.iter().map(|(name, pid)| format!("{name}:{pid}"));
    items.collect::<Vec<_>>().join(";")
}

pub(super) fn set(settings: &mut Settings, list: &str) -> Result<(), String> {
    for item in list.split(';').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, pid) = item.split_once([':', '=']).unwrap_or((USUAL_NAME, item));
        let name = name.trim().to_ascii_lowercase();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let pid = pid.trim().parse::<u32>().ok().filter(|&pid| pid > 0);
        let Some(pid) = pid.filter(|_| !name.is_empty() && name.chars().all(is_plain)) else {
            return Err(format!("`{item}` is no name and process id; write one as database:4712"));
        };
        if settings.watch.iter().any(|known| known.0 == name || known.1 == pid) {
            return Err(format!("`{item}` repeats a name or a process id; give each once"));
        }
        if settings.watch.len() == MOST_WATCHED {
            return Err(format!("at most {MOST_WATCHED} processes can be watched; give fewer"));
        }
        settings.watch.push((name, pid));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Settings;

    #[test]
    fn processes_read_back_the_same_and_mistakes_say_the_fix() {
        let settings = Settings::from_agent_options("watch=7; Client : 8,watch=cache=9").unwrap();
        assert_eq!(settings.to_agent_options(), "watch=database:7;client:8;cache:9");
        for (wrong, fix) in [("db:x", "as database:4712"), (":7", "as database"), ("7;8", "once")] {
            let error = Settings::from_agent_options(&format!("watch={wrong}")).unwrap_err();
            assert!(error.message().contains(fix), "{error}");
        }
    }
}
