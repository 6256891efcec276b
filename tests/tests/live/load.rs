//! Keeps a server busy for as long as a test needs.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, sleep};
use std::time::Duration;

use crate::operator::eventually;

const USERS: usize = 2;
const THINK: Duration = Duration::from_millis(3);

#[derive(Default)]
pub struct Load {
    visits: AtomicU64,
    is_over: AtomicBool,
}

/// Ends the load when the test or one of its users ends, by a panic too.
struct Ending<'a>(&'a Load);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
    }
}

impl Load {
    /// Each user asks for `paths` in turn, again and again, with its number in place of `#`. Every
    /// request must succeed.
    pub fn during<T>(port: u16, paths: &[&str], test: impl FnOnce(&Self) -> T) -> T {
        let load = &Self::default();
        thread::scope(|scope| {
            for user in 1..=USERS {
                scope.spawn(move || {
                    let (_ending, mut cookie) = (Ending(load), String::new());
                    while !load.is_over.load(Relaxed) {
                        for path in paths {
                            get(port, &path.replace('#', &user.to_string()), &mut cookie);
                            sleep(THINK);
                        }
                        load.visits.fetch_add(1, Relaxed);
                    }
                });
            }
            let _ending = Ending(load);
            test(load)
        })
    }

    pub fn await_visits(&self, count: u64) {
        let goal = self.visits.load(Relaxed) + count;
        eventually("the visits are made", || {
            assert!(!self.is_over.load(Relaxed), "a request failed");
            self.visits.load(Relaxed) >= goal
        });
    }
}

fn get(port: u16, path: &str, cookie: &mut String) {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    server.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    server
        .write_all(format!("GET {path} HTTP/1.0\r\nCookie: {cookie}\r\n\r\n").as_bytes())
        .unwrap();
    let mut response = String::new();
    server.read_to_string(&mut response).unwrap();
    assert_eq!(response.split(' ').nth(1), Some("200"), "{path} gave {response}");
    if let Some(set) = response.lines().find_map(|line| line.strip_prefix("Set-Cookie: ")) {
        set.split(';').next().unwrap().clone_into(cookie);
    }
}
