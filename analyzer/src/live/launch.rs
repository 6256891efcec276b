//! How a JVM was started: its options, from all the places that they come from, and its main class.

use std::collections::VecDeque;
use std::path::Path;

/// The launcher's options whose value is the next argument.
const WITH_VALUE: [&str; 15] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
    "--describe-module",
];

#[derive(Debug, Default)]
pub struct Launch {
    /// Of two that disagree, the later one counts.
    options: Vec<String>,
    /// The main class, module or jar, if the `java` launcher started it.
    pub main: Option<String>,
}

impl Launch {
    /// Takes the texts of `/proc/PID/cmdline` and `environ`, and a way to read the files they name.
    pub fn read(command: &str, environment: &str, file: impl Fn(&Path) -> Option<String>) -> Self {
        let variable = |name: &str| {
            let value = |entry| str::strip_prefix(entry, name)?.strip_prefix('=');
            words(environment.split('\0').find_map(value).unwrap_or_default())
        };
        let file_words = |path: &str| {
            let text = file(Path::new(path)).unwrap_or_default();
            text.lines()
                .filter(|line| !line.trim_start().starts_with('#'))
                .flat_map(words)
                .collect()
        };
        let mut arguments = command.split_terminator('\0').map(str::to_owned);
        let is_java = arguments.next().is_some_and(|program| Path::new(&program).ends_with("java"));
        let mut launch = Self { options: variable("JAVA_TOOL_OPTIONS"), main: None };
        if is_java {
            let arguments = variable("JDK_JAVA_OPTIONS").into_iter().chain(arguments);
            launch.read_arguments(arguments.collect(), file_words);
        } else {
            // The JDK's other tools pass on what follows -J.
            let options = arguments.map(|it| it.strip_prefix("-J").unwrap_or(&it).to_owned());
            launch.options.extend(options);
        }
        launch.options.extend(variable("_JAVA_OPTIONS"));
        for option in std::mem::take(&mut launch.options) {
            if let Some(path) = option.strip_prefix("-XX:VMOptionsFile=") {
                launch.options.extend(file_words(path));
            } else if let Some(path) = option.strip_prefix("-XX:Flags=") {
                let flags: Vec<String> = file_words(path);
                launch.options.splice(..0, flags.iter().map(|flag| format!("-XX:{flag}")));
            } else {
                launch.options.push(option);
            }
        }
        launch
    }

    /// Stops at the main class: what follows is the application's.
    fn read_arguments(&mut self, mut rest: VecDeque<String>, file: impl Fn(&str) -> Vec<String>) {
        let mut expanded = VecDeque::new();
        let mut next = || loop {
            if let Some(word) = expanded.pop_front() {
                return Some(word);
            }
            let argument = rest.pop_front()?;
            match argument.strip_prefix('@') {
                Some(path) => expanded.extend(file(path)),
                None => return Some(argument),
            }
        };
        while self.main.is_none()
            && let Some(argument) = next()
        {
            if WITH_VALUE.contains(&argument.as_str()) {
                next();
            } else if let Some(module) = argument.strip_prefix("--module=") {
                self.main = Some(module.to_owned());
            } else if argument.starts_with('-') {
                self.options.push(argument);
            } else {
                self.main = Some(argument);
            }
        }
    }

    /// The value that `-XX:+NAME` or `-XX:-NAME` gave.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.options.iter().rev().find_map(|option| {
            let option = if option == "-Xrs" { "-XX:+ReduceSignalUsage" } else { option };
            match option.strip_prefix("-XX:")?.strip_suffix(name)? {
                "+" => Some(true),
                "-" => Some(false),
                _ => None,
            }
        })
    }
}

/// Splits at white space outside quotes of either kind.
fn words(text: &str) -> Vec<String> {
    let mut quote = None;
    let mut words = vec![String::new()];
    for c in text.chars() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, _) if c.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(c)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(command: &str, environment: &str) -> Launch {
        let file = |path: &Path| match path.to_str()? {
            "arguments" => Some("# -XX:-A\n-cp 'a b' -XX:+A\nshop.Main".to_owned()),
            "options" => Some("-XX:+A".to_owned()),
            "flags" => Some("+A".to_owned()),
            _ => None,
        };
        Launch::read(&command.replace(' ', "\0"), environment, file)
    }

    #[test]
    fn the_main_class_is_no_option_and_no_argument() {
        for (command, main) in [
            ("java -cp lib --add-opens a/b=c -Dx=1 shop.Main secret", Some("shop.Main")),
            ("/usr/bin/java -jar -Xmx1g shop.jar secret", Some("shop.jar")),
            ("java -p mods -m shop/shop.Main secret", Some("shop/shop.Main")),
            ("java --module=shop secret", Some("shop")),
            ("java @arguments secret", Some("shop.Main")),
            ("jsvc -user secret", None),
        ] {
            assert_eq!(launch(command, "").main.as_deref(), main, "{command}");
        }
    }

    #[test]
    fn a_switch_is_found_wherever_it_was_set_and_the_last_counts() {
        for (command, environment, value) in [
            ("java Main -XX:+A", "X_JAVA_OPTIONS=-XX:+A", None),
            ("java Main", "B=1\0JAVA_TOOL_OPTIONS=-Dx='a b' -XX:+A\0", Some(true)),
            ("java Main", "JDK_JAVA_OPTIONS=-XX:+A", Some(true)),
            ("java -XX:-A Main", "JAVA_TOOL_OPTIONS=-XX:+A", Some(false)),
            ("java -XX:-A Main", "_JAVA_OPTIONS=-XX:+A", Some(true)),
            ("java @arguments", "", Some(true)),
            ("java -XX:VMOptionsFile=options Main", "", Some(true)),
            ("java -XX:Flags=flags Main", "", Some(true)),
            ("java -XX:-A -XX:Flags=flags Main", "", Some(false)),
            ("jshell -J-XX:+A", "", Some(true)),
        ] {
            assert_eq!(launch(command, environment).switch("A"), value, "{command} {environment}");
        }
    }
}
