//! `tracecast top`.

mod events;
mod layout;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use tracecast_control::parse_duration;
use tracecast_control::protocol::Wishes;
use tracecast_trace::Ticks;

use self::events::{Event, Events};
use self::layout::Order;
use crate::Options;
use crate::analysis::activity::{Activity, activity};
use crate::cli::arguments::Output;
use crate::cli::memory_limit;
use crate::cli::setting_flags::SettingFlags;
use crate::input::progress;
use crate::live::{self, Address, Ending, Follower, News, Process, Target};
use crate::view::screen::Screen;
use crate::view::terminal::{self, Usage};

/// The settings that are about a file.
const NOT_FOR_TOP: [&str; 6] = ["file", "overwrite", "rotate", "keep", "max-size", "paused"];
/// After each look it rests so many times as long as that took, since it shares the server's cores.
const REST: u32 = 19;

/// Show a running JVM's transactions, waits and hottest libraries, live; it writes no file
#[derive(clap::Args)]
#[command(
    mut_args(|flag| {
        let is_hidden = NOT_FOR_TOP.contains(&flag.get_id().as_str());
        flag.hide(is_hidden)
    }),
    after_help = "\
Keys: q leaves, and s changes the order.

Examples:
  tracecast top 4711
  tracecast top 4711 --window 60s --sort p95
  tracecast top 4711 -n 10 --format json"
)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// How far back the figures reach
    #[arg(short, long, value_name = "TIME", default_value = "10s", value_parser = window)]
    window: Duration,
    /// The order of the transactions
    #[arg(long, value_enum, value_name = "FIGURE", default_value = "time")]
    sort: Order,
    /// Leave after this many looks
    #[arg(short = 'n', long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    output: Output,
}

fn window(text: &str) -> Result<Duration> {
    let length = parse_duration(text)?;
    ensure!((1.0..=300.0).contains(&length.as_secs_f64()), "give a time from 1s to 5min");
    Ok(length)
}

/// Why a recording is being ended.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Leave,
    BeginAnew,
    /// The agent would wait for a suspended command in vain, so there is no recording meanwhile.
    Suspend,
}

struct Top {
    target: Target,
    wishes: Wishes,
    window: Ticks,
    order: Order,
    looks_left: u64,
    output: Output,
    events: Events,
    screen: Option<Screen>,
    latest: Option<Activity>,
    has_heading: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (mut wishes, _) = self.settings.read()?;
        if let Some((name, _)) = wishes.options.iter().find(|it| NOT_FOR_TOP.contains(&&*it.0)) {
            let fix = format!("leave out --{name}, or use `tracecast record`");
            return Err(Usage(anyhow!("top writes no file; {fix}")).into());
        }
        wishes.options.push(("max-size".into(), "off".into()));
        let target = self.address.find()?;
        let events = Events::catch()?;
        memory_limit::enforce(None)?;
        progress::disable();
        live::say_cost(terminal::during("Attaching", || target.attach())?, &wishes);
        let mut top = Top {
            target,
            wishes,
            window: Ticks::from_nanos(self.window.as_nanos() as u64),
            order: self.sort,
            looks_left: self.count.unwrap_or(u64::MAX),
            output: self.output,
            events,
            screen: None,
            latest: None,
            has_heading: false,
        };
        while !top.events.is_interrupted() {
            match top.follow()? {
                Next::Leave => break,
                Next::BeginAnew => {}
                Next::Suspend => {
                    top.screen = None;
                    events::suspend();
                }
            }
        }
        Ok(())
    }
}

impl Top {
    /// Shows one recording, to its end.
    fn follow(&mut self) -> Result<Next> {
        let (connection, wishes) = (self.target.connect()?, self.wishes.clone());
        let follower = Follower::start(connection, wishes, self.window, self.events.teller())?;
        if self.screen.is_none() {
            terminal::progress("Starting");
        }
        let (mut next, mut rests_until) = (None, Instant::now());
        loop {
            let wish = match self.events.next() {
                Event::News(News::Ended(ending)) => return self.conclude(ending, next),
                Event::Leave => Some(Next::Leave),
                Event::Suspend => Some(Next::Suspend),
                _ if next.is_some() => None,
                Event::News(News::Began(status)) => {
                    terminal::progress("");
                    if self.latest.is_none() {
                        live::say_level(status.level);
                    }
                    if self.screen.is_none() && self.output.is_text() {
                        self.screen = Screen::open();
                        self.events.read_keys(self.screen.is_some())?;
                    }
                    None
                }
                Event::News(News::Second) if follower.is_full() => Some(Next::BeginAnew),
                Event::News(News::Second) if Instant::now() >= rests_until => {
                    let before = cpu_time();
                    let goes_on = self.look(&follower)?;
                    rests_until = Instant::now() + cpu_time().saturating_sub(before) * REST;
                    (!goes_on).then_some(Next::Leave)
                }
                Event::News(News::Second) => None,
                Event::Sort => {
                    self.order = self.order.next();
                    (!self.draw()).then_some(Next::Leave)
                }
                Event::Resized => (!self.draw()).then_some(Next::Leave),
            };
            if wish.is_some() && next != Some(Next::Leave) {
                next = wish;
                follower.end();
            }
        }
    }

    /// Says whether to go on.
    fn look(&mut self, follower: &Follower) -> Result<bool> {
        let found = follower.read(&Options::default(), |traces, extent| {
            activity(traces, [&extent.first, &extent.last], &extent.running)
        })?;
        let Some(mut found) = found else { return Ok(true) };
        self.looks_left -= 1;
        self.order.sort(&mut found);
        let is_read = self.screen.is_some() || self.print(&found)?;
        self.latest = Some(found);
        Ok(is_read && self.draw() && self.looks_left > 0)
    }

    /// Says whether the terminal is still there.
    fn draw(&mut self) -> bool {
        let (Some(screen), Some(latest)) = (&mut self.screen, &mut self.latest) else {
            return true;
        };
        self.order.sort(latest);
        screen.draw(&layout::picture(latest, self.order, screen.size())).is_ok()
    }

    /// Says whether anyone still reads it.
    fn print(&mut self, activity: &Activity) -> Result<bool> {
        let shown = self.output.render(activity, "transactions", layout::plain)?;
        self.output.print_next(shown, &mut self.has_heading)
    }

    fn conclude(&self, ending: Result<Ending>, next: Option<Next>) -> Result<Next> {
        terminal::progress("");
        let is_exiting = || self.target.process().is_some_and(Process::is_exiting);
        match (ending?, next) {
            (Ending::Whole(status), _) if status.failure.is_some() => {
                bail!("tracing stopped: {}", status.failure.unwrap_or_default())
            }
            (Ending::Whole(status), Some(Next::Leave)) => live::warn_if_uncounted(&status),
            (_, Some(next)) => return Ok(next),
            (Ending::Whole(_), None) if is_exiting() => terminal::say("The JVM has exited"),
            (Ending::Whole(_), None) => {
                terminal::say("Tracing has ended: the JVM is exiting, or was told to stop")
            }
            (Ending::Cut(_), None) if is_exiting() => {
                terminal::warn(&["the JVM ended abruptly".into()])
            }
            (Ending::Cut(_), None) => bail!("the connection closed; check that the JVM still runs"),
        }
        Ok(Next::Leave)
    }
}

fn cpu_time() -> Duration {
    let stat = procfs_core::FromRead::from_file("/proc/self/stat");
    // The kernel counts these in hundredths of a second.
    let ticks = stat.map_or(0, |it: procfs_core::process::Stat| it.utime + it.stime);
    Duration::from_millis(10 * ticks)
}
