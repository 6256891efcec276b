//! Access logs in the common and combined formats, as Tomcat, Jetty, Apache and nginx write them.

use anyhow::Result;
use chrono::DateTime;

use super::cells::{Numbers, number, status};
use super::text::{Fault, Text};
use super::{Hints, Moment, Sent, Visit};

/// The time stamp, the request line and what follows it. A virtual host or a list of proxies may
/// come before them.
fn parts(line: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = line.split_once("] \"")?;
    let mut is_escaped = false;
    let end = rest.find(|c| {
        let is_end = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_end
    })?;
    Some((before.rsplit_once('[')?.1, &rest[..end], &rest[end + 1..]))
}

pub fn is_entry(line: &str) -> bool {
    parts(line).is_some()
}

pub fn read(text: Text, hints: Hints, visit: Visit<'_>) -> Result<Option<usize>> {
    // Many lines in a row have one stamp.
    let mut latest: Option<(String, Moment)> = None;
    text.each_line(|line| {
        let misshapen = || {
            let form = r#"host - - [30/Dec/2026:08:41:12 +0000] "GET / HTTP/1.1" 200 512"#;
            Fault::new(line, format!("this line does not begin like `{form}`; mend or delete it"))
        };
        let (stamp, request, rest) = parts(line).ok_or_else(misshapen)?;
        let at = match &latest {
            Some((known, at)) if known == stamp => *at,
            _ => latest.insert((stamp.to_owned(), moment(stamp, hints)?)).1,
        };
        let mut fields = rest.split_ascii_whitespace();
        let code = fields.next().filter(|it| it.bytes().all(|byte| b"-0123456789".contains(&byte)));
        let status = status(Some(code.ok_or_else(misshapen)?));
        // The first is the size.
        let last = fields.skip(1).last().unwrap_or_default().trim_matches('"');
        let elapsed = hints.elapsed_unit.map(|unit| {
            let why = "this line does not end with a response time; leave out --load-elapsed";
            let count = number(last, Numbers::DecimalPoint).ok_or_else(|| Fault::new(last, why))?;
            Ok(unit * count)
        });
        // What a scanner or a TLS client sent in place of a request line has neither.
        let mut words = request.split(' ');
        let verb = words.next().filter(|it| it.bytes().all(|byte| byte.is_ascii_uppercase()));
        let url = verb.and(words.next());
        let has_failed = status.is_none_or(|status| status >= 500);
        let elapsed = elapsed.transpose()?;
        visit(&Sent {
            at,
            verb: url.and(verb),
            url,
            status,
            has_failed,
            elapsed,
            ..Sent::default()
        });
        Ok(())
    })
}

fn moment(stamp: &str, hints: Hints) -> Result<Moment, Fault> {
    let usual = DateTime::parse_from_str(stamp, "%d/%b/%Y:%H:%M:%S%.f %z");
    usual.map(Moment::from).or_else(|_| Moment::parse(Some(stamp), hints.dates))
}
