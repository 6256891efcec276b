//! What requests wait for: clients of other servers, files, and pools of any kind.

use serde_json::Value;
use tracecast_tests::{assert_contains, number, on_each_jdk, on_newest_jdk};

use crate::truth::{Traced, program};

/// Every stub answers after 20 ms. On a busy machine a thread may come late to its wait.
const LEAST_WAIT: u64 = 10_000_000;

/// Each route, with the kind of its wait, and the start of its library's name.
const CLIENTS: [(&str, &str, &str); 18] = [
    ("/send", "remote", "java.net.http"),
    ("/sendasync", "remote", "java.net.http"),
    ("/callback", "remote", "java.net.http"),
    ("/restclient", "remote", "java.net.http"),
    ("/socket", "remote", "(application)"),
    ("/apache5", "remote", "httpcore5"),
    ("/apache4", "remote", "httpcore"),
    ("/okhttp", "remote", "okhttp"),
    ("/multiplexed", "remote", "okhttp"),
    ("/enqueue", "remote", "okhttp"),
    ("/webclient", "remote", "reactor-netty"),
    ("/jedis", "remote", "jedis"),
    ("/lettuce", "remote", "lettuce"),
    ("/grpc", "remote", "grpc"),
    ("/kafka", "remote", "kafka-clients"),
    ("/mongo", "database", "mongodb-driver"),
    ("/reactivemongo", "database", "mongodb-driver"),
    ("/r2dbc", "database", "r2dbc-postgresql"),
];

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn route<'a>(traced: &'a Traced, path: &str) -> &'a Value {
    traced.transaction(&format!("GET {path}"))
}

/// Gives the peer of the route's longest wait of that kind.
#[track_caller]
fn assert_waits<'a>(traced: &'a Traced, path: &str, kind: &str, library: &str) -> &'a Value {
    let it = route(traced, path);
    let is_its = |row: &&Value| {
        row["kind"] == kind && row["library"].as_str().is_some_and(|it| it.starts_with(library))
    };
    let rows = Vec::from_iter(list(&it["waits"]).iter().filter(is_its));
    let named: u64 = rows.iter().map(|row| number(row, "wall_ns")).sum();
    assert!(named >= LEAST_WAIT, "{path}: {}", it["waits"]);
    &rows[0]["peer"]
}

#[track_caller]
fn pool<'a>(traced: &'a Traced, class: &str, size: u64) -> &'a Value {
    let mut pools = list(&traced.summary["pools"]).iter();
    let found = pools.find(|it| it["pool"].as_str().unwrap().contains(class) && it["size"] == size);
    found.unwrap_or_else(|| panic!("no {class} has size {size}: {}", traced.summary["pools"]))
}

/// The sizes of the model's pools, by their names.
fn modelled(traced: &Traced) -> Vec<(String, i64)> {
    let model = traced.trace.command(&["model"]);
    let pool = |table: &str| {
        let size = table.lines().find_map(|line| line.strip_prefix("size = "))?;
        Some((table.split(']').next()?.to_owned(), size.split(' ').next()?.parse().ok()?))
    };
    model.assert_success().stdout.split("\n[pool.").skip(1).filter_map(pool).collect()
}

#[test]
fn each_clients_wait_has_its_library_and_peer_and_each_pool_its_size() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::from_the_start(program(jdk, "clients"), "budget=off");
        for (path, kind, library) in CLIENTS {
            let peer = Some(traced.run.value(path)).filter(|_| path != "/kafka");
            assert_eq!(assert_waits(&traced, path, kind, library).as_str(), peer, "{path}");
            let it = route(&traced, path);
            assert!(number(&it["split"], "remainder_ns") < number(it, "mean_wall_ns") / 4, "{it}");
            assert_eq!(it["split"]["sleep_ns"], 0, "{it}");
        }
        assert!(!traced.summary.to_string().contains("s3cret"));
        let finding = "`shop.Main::block` sleeps there";
        assert_contains(&traced.trace.command(&["summary"]).stdout, finding);

        for (path, class, size) in [
            ("/jedis", "jedis.ConnectionPool", 2),
            ("/apache5", "PoolingHttpClientConnectionManager", 3),
            ("/apache4", "CPool", 4),
            ("/enqueue", "okhttp3.Dispatcher", 5),
            ("/webclient", "SimpleDequePool", 6),
            ("/mongo", "ConcurrentPool", 7),
            ("/reactivemongo", "ConcurrentPool", 70),
        ] {
            let (pool, requests) = (pool(&traced, class, size), &route(&traced, path)["requests"]);
            assert_eq!(&pool["borrows"], requests, "{pool}");
            assert!(number(pool, "mean_hold_ns") >= LEAST_WAIT, "{pool}");
        }
        let sizes = Vec::from_iter(modelled(&traced).into_iter().map(|(_, size)| size));
        assert!([2, 3, 4, 5, 6, 7, 16].iter().all(|size| sizes.contains(size)), "{sizes:?}");
    });
}

#[test]
fn samples_name_the_clients_that_are_on_the_waiting_threads_stack() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::after_an_attach(program(jdk, "clients"), &["--level", "stacks"]);
        let unseen =
            ["/sendasync", "/callback", "/enqueue", "/webclient", "/reactivemongo", "/r2dbc"];
        for (path, kind, library) in CLIENTS.into_iter().filter(|it| !unseen.contains(&it.0)) {
            let library = if library == "java.net.http" { "" } else { library };
            assert!(assert_waits(&traced, path, kind, library).is_null());
        }
        let model = modelled(&traced);
        for (name, size) in [("threads", 16), ("remote-connections", 2)] {
            assert!(model.contains(&(name.to_owned(), size)), "{model:?}");
        }
    });
}

#[test]
fn semaphores_executors_and_the_servers_threads_are_pools_of_the_model() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::from_the_start(program(jdk, "limits"), "budget=off");
        let permits = pool(&traced, "Semaphore", 2);
        assert_eq!(permits["borrows"], 18);
        assert!(number(permits, "mean_hold_ns") >= LEAST_WAIT, "{permits}");
        let threads = list(&traced.summary["thread_pools"]).iter();
        let threads = threads.map(|it| (it["kind"].as_str().unwrap(), number(it, "size")));
        assert_eq!(Vec::from_iter(threads), [("server", 9), ("executor", 3)]);
        let model = modelled(&traced);
        for (name, size) in [("semaphore", 2), ("executor", 3), ("threads", 9)] {
            assert!(model.contains(&(name.to_owned(), size)), "{model:?}");
        }

        assert_eq!(route(&traced, "/result")["split"]["sleep_ns"], 0);
        assert_eq!(route(&traced, "/settings")["jdbc_calls"]["other"], 3.0);
        // A file system in memory has nothing to wait for.
        let force = &route(&traced, "/force")["split"];
        let [disk, rest] = ["disk_ns", "remainder_ns"].map(|key| number(force, key));
        assert!(rest <= disk.max(number(force, "cpu_ns")), "{force}");
    });
}

#[test]
fn a_request_without_calls_keeps_its_long_fetches_and_its_sleep_after_an_interrupt() {
    // Before Java 21 a sleep has its probes at the call.
    on_each_jdk(17, |jdk| {
        if jdk.version == 17 || std::ptr::eq(jdk, tracecast_tests::Jdk::newest()) {
            let options = "level=hooks,sample=1000000,interval=off";
            let traced = Traced::from_the_start(program(jdk, "limits"), options);
            assert!(assert_waits(&traced, "/fetch", "database", "h2").is_string());
            let slept = number(&route(&traced, "/interrupted")["split"], "sleep_ns");
            assert!(slept >= LEAST_WAIT, "{slept}");
            assert_eq!(route(&traced, "/result")["split"]["sleep_ns"], 0);
        }
    });
}
