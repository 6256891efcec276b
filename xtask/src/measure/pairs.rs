//! Trade's CPU time for a request, beside that of an untraced Trade under the same load at the same
//! moment. A shared host changes its speed from one minute to the next, by far more than a tracer
//! costs.

use std::thread;

use anyhow::Result;

use super::series::Series;
use crate::harness::load::{Load, Report};
use crate::harness::{App, Run, Server, start_database};

const WARM_UP_ROUND: u64 = 15;
const LEAD: f64 = 2.0;
const WINDOW: f64 = 10.0;

/// An untraced Trade, and the database that all sides share.
pub struct Pairs<'a> {
    run: &'a Run,
    rate: u32,
    flags: &'a [&'a str],
    pub plain: Server,
    database: Server,
}

impl<'a> Pairs<'a> {
    /// Every side gets these JVM flags.
    pub fn start(run: &'a Run, rate: u32, flags: &'a [&'a str]) -> Result<Self> {
        let database = start_database(run, "database", &run.support())?;
        let plain = start(run, "plain", flags, &[], &database)?;
        Ok(Self { run, rate, flags, plain, database })
    }

    pub fn start_side(&self, name: &str, flags: &[String]) -> Result<Server> {
        start(self.run, name, self.flags, flags, &self.database)
    }

    /// Loads each until its compilers take under 2% of a core, or for `most_seconds`.
    pub fn warm_up(&self, sides: &[&Server], most_seconds: u64) -> Result<()> {
        let (mut busy, mut seconds) = (sides.to_vec(), 0);
        while seconds < most_seconds && !busy.is_empty() {
            let before = busy.iter().map(|it| it.compiler_seconds()).collect::<Result<Vec<_>>>()?;
            let options = format!("--users 3 --duration {WARM_UP_ROUND}s --seed {}", seconds + 1);
            self.load_at_once(&busy, &options)?;
            for (side, before) in std::mem::take(&mut busy).into_iter().zip(before) {
                if side.compiler_seconds()? - before >= 0.02 * WARM_UP_ROUND as f64 {
                    busy.push(side);
                }
            }
            seconds += WARM_UP_ROUND;
        }
        for side in busy {
            println!("  the compilers of {} were still at work after {seconds} s", side.name);
        }
        Ok(())
    }

    /// The usual load, on that side and the untraced one.
    pub fn load(&self, side: &Server, options: &str) -> Result<Vec<Report>> {
        let options = format!("--rate {} --users 16 {options}", self.rate);
        self.load_at_once(&[side, &self.plain], &options)
    }

    fn load_at_once(&self, sides: &[&Server], options: &str) -> Result<Vec<Report>> {
        thread::scope(|scope| {
            let start = |side| scope.spawn(move || Load::on(side).with(options).run(self.run));
            let loads: Vec<_> = sides.iter().copied().map(start).collect();
            loads.into_iter().map(|load| load.join().expect("a load does not panic")).collect()
        })
    }

    /// Measures one window into `costs`. Returns the untraced side's microseconds for a request.
    pub fn measure(&self, side: &Server, costs: &mut Costs) -> Result<f64> {
        let compiled_more =
            || anyhow::Ok(side.compiler_seconds()? - self.plain.compiler_seconds()?);
        let before = compiled_more()?;
        let reports = self.load(side, &format!("--warmup {LEAD}s --duration {WINDOW}s"))?;
        let plain_cpu_ns = reports[1].cpu_ns(&self.plain)?;
        let own = reports[0].cpu_ns(side)? / reports[0].measured as f64 / 1e3;
        let plain = plain_cpu_ns / reports[1].measured as f64 / 1e3;
        costs.own.push(own);
        costs.plain.push(plain);
        costs.added.push(100.0 * (own / plain - 1.0));
        let compiled_ns = (compiled_more()? - before) * 1e9 * WINDOW / (LEAD + WINDOW);
        costs.compilers.push(100.0 * compiled_ns / plain_cpu_ns);
        Ok(plain)
    }
}

fn start(run: &Run, name: &str, all: &[&str], own: &[String], database: &Server) -> Result<Server> {
    let jvm = run.jdk.jvm().flags(["-Xms512m", "-Xmx512m"]).flags(all).flags(own);
    Server::start(run, name, &mut App::Trade.command(&jvm, Some(database)))
}

/// The windows of one side.
#[derive(Default)]
pub struct Costs {
    /// Microseconds for a request.
    own: Series,
    plain: Series,
    /// In percent of the untraced side's CPU time, and the compilers' part of that.
    added: Series,
    compilers: Series,
}

impl Costs {
    pub fn show(&self, label: &str) {
        let Self { own, plain, added, compilers } = self;
        println!(
            "  {label:<32} {:+6.1}%   ({:+.1} to {:+.1} in {} windows; compilers {:+.1}; {:.0} us beside {:.0})",
            added.median(),
            added.least(),
            added.most(),
            added.len(),
            compilers.median(),
            own.median(),
            plain.median()
        );
    }
}
