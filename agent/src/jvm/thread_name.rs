//! Masks the data in a thread's name.
//!
//! Servers name a thread after its work: a URL, a mail address, a client or a session. A pool's name
//! comes first, and is made of plain words. So a name is kept up to the first thing that is not one.

use std::net::Ipv4Addr;

const LONGEST: usize = 100;
/// The kernel keeps this many bytes of a name.
const LONGEST_IN_KERNEL: usize = 15;
/// The starts of the names that HotSpot, the JDK and the agent give to their own threads.
const JVMS_OWN: &str = "C1 |C2 |JVMCI|GC |G1 |VM |ZWorker|ZDriver|ZRuntime|RuntimeWorker|Shenandoah|\
    Gang worker|Reference Handl|Signal Dispatch|Monitor Deflati|Notification Th|Attach Listener|\
    ForkJoinPool|VirtualThread-|Tracecast";
/// What follows one of these and a colon is data.
const LABELS: &str = "token|password|secret|key|auth|session|user|account|customer|tenant|card|id";
/// What follows one of these words says whose work a thread does, as in `export for ann`.
const PREPOSITIONS: &str = "for|to|from|by|of|as";
/// So does what follows one of these, unless the name ends in a pool's number: `user-service-1`.
const OWNERS: &str = "user|customer|tenant|account|member|owner|login|token|password";
/// The usual ends of a host's name, beside a country's two letters. Any end would take packages too.
const DOMAINS: &str = "com|org|net|edu|gov|mil|int|info|biz|app|dev|cloud|xyz|tech|online|site|\
    local|localdomain|internal|intranet|corp|lan|home|svc|consul|test|example";
/// A telephone's, a card's and a social security number have at least this many.
const PERSONAL_DIGITS: usize = 9;

pub fn mask(name: &str) -> String {
    let whole_end = name.floor_char_boundary(LONGEST);
    let is_plain = |(at, letter): &(usize, char)| {
        letter.is_alphanumeric()
            || " -_.#$:,()[]".contains(*letter)
            || name[*at..].starts_with("/O ")
    };
    let odd = name.char_indices().find(|it| !is_plain(it)).map(|(at, _)| at);
    let word_start = |at: usize| name[..at].rfind(' ').map_or(0, |space| space + 1);
    let data = odd.map(|at| {
        let word = name[at..].split(' ').next().unwrap_or_default();
        // What comes before the mark is a part of an address, or a URL's scheme or host.
        if word.contains(['@', '%', '/']) { word_start(at) } else { at }
    });
    let starts = [data, first_id(name), first_number(name), first_host(name), first_labelled(name)];
    let end = starts.into_iter().chain([first_owner(name)]).flatten().fold(whole_end, usize::min);
    if end == name.len() { name.into() } else { format!("{}?", &name[..end]) }
}

/// The kernel's copy may have been cut before the mark that shows its last word to be an address.
pub fn mask_cut(name: &str) -> String {
    let masked = mask(name);
    if name.len() < LONGEST_IN_KERNEL
        || masked != name
        || JVMS_OWN.split('|').any(|start| name.starts_with(start))
    {
        return masked;
    }
    let kept = name.trim_end_matches(|it: char| it.is_alphanumeric() || "._".contains(it));
    if name[kept.len()..].bytes().all(|it| it.is_ascii_digit()) {
        masked
    } else {
        format!("{kept}?")
    }
}

/// The runs of letters, digits and `marks`, each with its start.
fn parts<'a>(name: &'a str, marks: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let parts = name.split(|it: char| !it.is_alphanumeric() && !marks.contains(it));
    parts.filter(|it| !it.is_empty()).map(|it| (it.as_ptr().addr() - name.as_ptr().addr(), it))
}

/// Where a long number begins, in one group of digits or in several.
fn first_number(name: &str) -> Option<usize> {
    let (mut start, mut end, mut digits) = (0, 0, 0);
    for (at, part) in parts(name, ".") {
        let is_group = part.chars().all(|it| it.is_ascii_digit() || it == '.')
            && part.parse::<Ipv4Addr>().is_err();
        if !is_group {
            continue;
        }
        if digits == 0 || !name[end..at].chars().all(|it| " -_()".contains(it)) {
            (start, digits) = (at, 0);
        }
        end = at + part.len();
        digits += part.bytes().filter(u8::is_ascii_digit).count();
        if digits >= PERSONAL_DIGITS {
            return Some(start);
        }
    }
    None
}

fn first_host(name: &str) -> Option<usize> {
    let is_domain = |label: &str| {
        label.len() == 2 && label.bytes().all(|it| it.is_ascii_lowercase())
            || DOMAINS.split('|').any(|it| it.eq_ignore_ascii_case(label))
    };
    // A pool may add its own words to the last label, as in `example.org-writer-1`.
    let is_host = |(_, part): &(usize, &str)| {
        let last = part.trim_end_matches('.').rsplit_once('.');
        last.and_then(|(_, last)| last.split(['-', '_']).next()).is_some_and(is_domain)
    };
    parts(name, ".-_").find(is_host).map(|(at, _)| at)
}

fn first_labelled(name: &str) -> Option<usize> {
    name.match_indices([':', ' ']).map(|(at, _)| at).find(|&at| {
        let labels = if name[at..].starts_with(':') { LABELS } else { "bearer" };
        let before = name[..at].to_ascii_lowercase();
        labels.split('|').any(|label| before.ends_with(label))
    })
}

fn first_owner(name: &str) -> Option<usize> {
    let is_among = |list: &str, word: &str| list.split('|').any(|it| it.eq_ignore_ascii_case(word));
    let is_numbered = name.ends_with(|it: char| it.is_ascii_digit());
    let mut pairs = parts(name, ".").zip(parts(name, ".").skip(1));
    let found = pairs.find(|&((_, word), (at, _))| {
        // A pool may well be called `write-to-disk-1`.
        let is_pools = is_numbered && !name[..at].ends_with(' ');
        !is_pools && (is_among(PREPOSITIONS, word) || is_among(OWNERS, word))
    });
    found.map(|(_, (at, _))| at)
}

/// Where a token, a UUID or another machine's address begins.
fn first_id(name: &str) -> Option<usize> {
    let is_id = |&(at, part): &(usize, &str)| {
        let count = |kind: fn(&u8) -> bool| part.bytes().filter(kind).count();
        let (digits, is_hex) =
            (count(u8::is_ascii_digit), count(u8::is_ascii_hexdigit) == part.len());
        let stem = part.trim_end_matches(|it: char| it.is_ascii_digit());
        let is_mixed = stem.contains(|it: char| it.is_ascii_digit());
        let rest = &name[at..];
        let begins_uuid =
            part.len() == 8 && [8, 13].map(|at| rest.as_bytes().get(at)) == [Some(&b'-'); 2];
        part.parse::<Ipv4Addr>().is_ok_and(|it| !it.is_loopback() && !it.is_unspecified())
            || is_hex && (begins_uuid || part.len() >= 12)
            || is_mixed && digits >= 3 && part.len() >= 16
    };
    parts(name, ".").find(is_id).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_pools_stay() {
        for name in [
            "main",
            "http-nio-127.0.0.1-8080-exec-12",
            "qtp1983747920-45",
            "ForkJoinPool.commonPool-worker-1",
            "I/O dispatcher 3",
            "HikariPool-1:housekeeper",
            "nioEventLoopGroup-3-1",
            "ActiveMQ Session Task-1",
            "Приёмник 2",
            "http-nio-0.0.0.0-18080-exec-200",
            "user-service-1",
            "write-to-disk-2",
            "report 2031-01-02",
            "vert.x-eventloop-thread-0",
            "shop-akka.actor.default-dispatcher-2",
            "org.springframework.kafka.KafkaListenerEndpointContainer#0-0-C-1",
        ] {
            assert_eq!(mask(name), name);
        }
    }

    #[test]
    fn a_name_ends_where_its_data_begins() {
        for (name, masked) in [
            ("mail to ann-smith+shop@example.org now", "mail to ?"),
            ("mail to ann%40example.org", "mail to ?"),
            ("qtp19-45 - /reset/kqzv?x=1", "qtp19-45 - ?"),
            ("OkHttp https://bank.example/...", "OkHttp ?"),
            ("exec-1 user=ann", "exec-1 user?"),
            ("export for ann", "export for ?"),
            ("export-for-ann", "export-for-?"),
            ("exec-1 Tenant acme step 2", "exec-1 Tenant ?"),
            ("sync[customer_ann]", "sync[customer_?"),
            ("worker 'ann'", "worker ?"),
            ("RMI TCP Connection(3)-10.1.2.3", "RMI TCP Connection(3)-?"),
            ("job-123e4567-e89b-12d3-a456-426614174000", "job-?"),
            ("session Zk3xQpLm7bTyHs9wRnCd", "session ?"),
            ("card 4111111111111111", "card ?"),
            ("job[4111-1111-1111-1111]", "job[?"),
            ("ssn 123-45-6789", "ssn ?"),
            ("ssn 123456789", "ssn ?"),
            ("call (555) 123 4567", "call (?"),
            ("call 555.123.4567", "call ?"),
            ("worker token:kqzv", "worker token?"),
            ("Bearer kqzv.abc.def", "Bearer?"),
            ("job[apiKey: kqzv]", "job[apiKey?"),
            ("OkHttp my-bank.example.org Writer", "OkHttp ?"),
            ("poll bank.co.uk:443", "poll ?"),
            ("link db.shop.internal-reader-1", "link ?"),
        ] {
            assert_eq!(mask(name), masked);
        }
    }

    #[test]
    fn the_kernels_copy_loses_a_word_that_may_have_been_cut() {
        for (name, masked) in [
            ("mail to ann.smi", "mail to ?"),
            ("mail to ann@exa", "mail to ?"),
            ("http-nio-8080-e", "http-nio-8080-?"),
            ("pool-1-thread-1", "pool-1-thread-1"),
            ("C2 CompilerThre", "C2 CompilerThre"),
            ("Finalizer", "Finalizer"),
        ] {
            assert_eq!(mask_cut(name), masked);
        }
    }
}
