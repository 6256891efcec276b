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
    let end = data.into_iter().chain(first_id(name)).fold(whole_end, usize::min);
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

/// Where a token, a UUID or another machine's address begins.
fn first_id(name: &str) -> Option<usize> {
    let is_id = |part: &&str| {
        let count = |kind: fn(&u8) -> bool| part.bytes().filter(kind).count();
        let (digits, is_hex) =
            (count(u8::is_ascii_digit), count(u8::is_ascii_hexdigit) == part.len());
        let stem = part.trim_end_matches(|it: char| it.is_ascii_digit());
        let is_mixed = stem.contains(|it: char| it.is_ascii_digit());
        let rest = &name[part.as_ptr().addr() - name.as_ptr().addr()..];
        let begins_uuid =
            part.len() == 8 && [8, 13].map(|at| rest.as_bytes().get(at)) == [Some(&b'-'); 2];
        part.parse::<Ipv4Addr>().is_ok_and(|it| !it.is_loopback() && !it.is_unspecified())
            || is_hex && (begins_uuid || part.len() >= 12)
            || is_mixed && digits >= 3 && part.len() >= 16
    };
    let id = name.split(|it: char| !it.is_alphanumeric() && it != '.').find(is_id)?;
    Some(id.as_ptr().addr() - name.as_ptr().addr())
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
            ("worker 'ann'", "worker ?"),
            ("RMI TCP Connection(3)-10.1.2.3", "RMI TCP Connection(3)-?"),
            ("job-123e4567-e89b-12d3-a456-426614174000", "job-?"),
            ("session Zk3xQpLm7bTyHs9wRnCd", "session ?"),
            ("card 4111111111111111", "card ?"),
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
