//! What the names of two packages say of their authors.
//!
//! By convention a package begins with its organization's reversed domain, and goes on with a project:
//! `com.shop.billing`. A Maven group is named in the same way.

/// Domains under which unrelated projects publish. There the project stands for the organization.
const SHARED_DOMAINS: &str = "com.github io.github com.gitlab io.gitlab net.sf net.sourceforge \
    org.apache org.eclipse org.codehaus org.jboss org.glassfish org.springframework org.jetbrains \
    com.google com.ibm com.microsoft com.oracle com.sun com.alibaba com.amazonaws com.netflix";
/// As in `uk.co.shop` and `br.com.loja`.
const COUNTRY_LEVELS: [&str; 8] = ["ac", "co", "com", "edu", "gov", "ne", "net", "org"];
const GENERIC_DOMAINS: [&str; 8] = ["com", "dev", "edu", "gov", "info", "net", "org", "software"];
/// Runtimes that have no domain in their packages.
const LANGUAGES: [&str; 6] = ["clojure", "groovy", "jakarta", "javax", "kotlin", "scala"];

/// Empty for the unnamed package.
pub fn of_class(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

fn first_parts(package: &str, count: usize) -> &str {
    package.match_indices('.').nth(count - 1).map_or(package, |(at, _)| &package[..at])
}

fn has_domain(package: &str) -> bool {
    let first = first_parts(package, 1);
    first.len() == 2 || GENERIC_DOMAINS.contains(&first)
}

/// How many parts name the organization, and how many the project.
fn depths(package: &str) -> (usize, usize) {
    let domain = first_parts(package, 2);
    match domain.split_once('.') {
        _ if !has_domain(package) => (1, 2),
        Some((country, level)) if country.len() == 2 && COUNTRY_LEVELS.contains(&level) => (3, 4),
        _ if SHARED_DOMAINS.split(' ').any(|shared| shared == domain) => (3, 3),
        _ => (2, 3),
    }
}

pub fn organization(package: &str) -> &str {
    first_parts(package, depths(package).0)
}

pub fn project(package: &str) -> &str {
    first_parts(package, depths(package).1)
}

pub fn is_within(package: &str, outer: &str) -> bool {
    package.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether it is named as code that is made for others to use.
pub fn looks_published(package: &str) -> bool {
    has_domain(package) || LANGUAGES.contains(&first_parts(package, 1))
}
