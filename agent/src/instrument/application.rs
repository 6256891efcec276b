//! Tells the application's own classes from libraries, by name, for when there is no `include`.

use std::sync::LazyLock;

/// Sorted, so that the longest prefix of a name is found by one search.
static PREFIXES: LazyLock<Vec<(&str, bool)>> = LazyLock::new(|| {
    let lines = include_str!("libraries.txt").lines().filter(|line| !line.starts_with('#'));
    let words = lines.flat_map(str::split_whitespace);
    let mut prefixes: Vec<_> =
        words.map(|word| word.strip_prefix('!').map_or((word, true), |own| (own, false))).collect();
    prefixes.sort_unstable();
    prefixes
});

/// Marks in the names of classes that frameworks generate around the application's.
const GENERATED: [&str; 9] = [
    "$Proxy",
    "CGLIB$$",
    "$HibernateProxy",
    "$ByteBuddy$",
    "$$LocalBeanProxy",
    "$$Owb",
    "$$_Weld",
    "_$$_jvst",
    "$$EnhancerBy",
];

pub fn is_own(class: &str) -> bool {
    let candidates = &PREFIXES[..PREFIXES.partition_point(|(prefix, _)| *prefix <= class)];
    let same_start = candidates.iter().rev().take_while(|(prefix, _)| {
        prefix.as_bytes()[..2] == *class.as_bytes().get(..2).unwrap_or_default()
    });
    let is_library = same_start
        .into_iter()
        .find(|(prefix, _)| class.starts_with(prefix))
        .is_some_and(|(_, is_library)| *is_library);
    !(is_library || class.contains('$') && GENERATED.iter().any(|mark| class.contains(mark)))
}

#[cfg(test)]
mod tests {
    use super::is_own;

    #[test]
    fn libraries_and_their_proxies_are_not_the_application() {
        for class in [
            "org.springframework.web.servlet.DispatcherServlet",
            "org.apache.catalina.core.StandardWrapper",
            "org.h2.jdbc.JdbcConnection",
            "kotlin.collections.CollectionsKt",
            "com.shop.Cart$$SpringCGLIB$$0",
            "com.shop.$Proxy12",
        ] {
            assert!(!is_own(class), "{class}");
        }
    }

    #[test]
    fn the_longest_prefix_decides_and_only_whole_packages_match() {
        for class in [
            "A",
            "com.shop.Cart$Line",
            "org.apache.jsp.index_jsp",
            "org.springframework.samples.petclinic.Owner",
            "org.h2o.Model",
            "javaworld.Main",
        ] {
            assert!(is_own(class), "{class}");
        }
    }
}
