//! Loads from JMeter's and k6's results and from access logs. `loads/README.md` describes the files.

use std::fmt::Write as _;
use std::io::Write as _;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use tracecast_simulator::Model;

use crate::script::*;

const JMETER: &str = include_str!("loads/jmeter.csv");
const COMMON: &str = include_str!("loads/tomcat-common.log");
const SHOP: [&str; 6] = [
    "GET /shop/",
    "GET /shop/cart",
    "GET /shop/items/{id}",
    "GET /shop/thanks",
    "POST /shop/order",
    "(not found)",
];

/// A model in `m.toml` in which each of these takes 1 ms of one core.
fn model(names: &[&str]) -> Saved {
    let mut text = "load.rate = 60\nnode.app.cores = 1\n".to_owned();
    for name in names {
        writeln!(text, "transaction.'{name}'.steps = [{{ node = 'app', cpu = '1ms' }}]").unwrap();
    }
    let saved = Saved::of(b"");
    saved.write("m.toml", text);
    saved
}

fn traffic(saved: &Saved, file: impl AsRef<[u8]>, flags: &str) -> Value {
    saved.write("f", file);
    saved.json(&format!("simulate m.toml --requests 200 --load f{flags}"))["traffic"].take()
}

fn mix(traffic: &Value) -> Vec<String> {
    let row = |it: &Value| {
        format!("{} {}", it["name"].as_str().unwrap(), it["requests"].as_f64().unwrap())
    };
    let mut rows = Vec::from_iter(traffic["mix"].as_array().unwrap().iter().map(row));
    rows.sort();
    rows
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut out = GzEncoder::new(Vec::new(), Compression::fast());
    out.write_all(text.as_bytes()).unwrap();
    out.finish().unwrap()
}

/// A line of an access log for each request: a second from Friday 2026-12-25 on, and a request line.
fn log<S: AsRef<str>>(requests: impl IntoIterator<Item = (u32, S)>) -> String {
    let line = |(second, request): (u32, S)| {
        let (day, hour, minute) = (25 + second / 86_400, second / 3600 % 24, second / 60 % 60);
        let stamp = format!("{day}/Dec/2026:{hour:02}:{minute:02}:{:02} +0100", second % 60);
        format!("127.0.0.1 - - [{stamp}] \"{} HTTP/1.1\" 200 5\n", request.as_ref())
    };
    requests.into_iter().map(line).collect()
}

fn steady(seconds: std::ops::Range<u32>, rate: usize) -> impl Iterator<Item = (u32, &'static str)> {
    seconds.flat_map(move |second| std::iter::repeat_n((second, "GET /shop/cart"), rate))
}

/// The requests of Tomcat's log, as k6 writes them with `--out json` and with `--out csv`.
fn as_k6_writes() -> [String; 2] {
    let mut lines =
        json!({"type": "Metric", "data": {"type": "trend"}, "metric": "http_req_duration"})
            .to_string()
            + "\n";
    let mut table = "metric_name,timestamp,metric_value,check,error,error_code,expected_response,group,\
                     method,name,proto,scenario,service,status,subproto,tls_version,url,extra_tags,metadata\n"
        .to_owned();
    for (index, line) in COMMON.lines().enumerate() {
        let words = Vec::from_iter(line.split(' '));
        let (method, url, status) =
            (&words[5][1..], format!("http://127.0.0.1{}", words[6]), words[8]);
        let (expected, time) = (
            (status != "404").to_string(),
            format!("2026-12-30T09:44:{:06.3}+01:00", 1.01 + index as f64 / 10.0),
        );
        let tags = json!({"method": method, "name": url, "url": url, "status": status, "expected_response": expected});
        for (metric, value) in
            [("http_reqs", 1.0), ("http_req_duration", 2.5), ("http_req_waiting", 2.0)]
        {
            let data = json!({"time": time, "value": value, "tags": tags});
            writeln!(lines, "{}", json!({"metric": metric, "type": "Point", "data": data}))
                .unwrap();
            let second = 1_798_620_241 + index / 10;
            writeln!(table, "{metric},{second},{value:.6},,,,{expected},,{method},{url},HTTP/1.1,default,,{status},,,{url},,").unwrap();
        }
    }
    [lines, table]
}

#[test]
fn every_tool_gives_the_requests_that_the_server_got() {
    let (saved, [k6_json, k6_csv]) = (model(&SHOP), as_k6_writes());
    let mut expected = SHOP.map(|name| format!("{name} 18"));
    expected.sort();
    for (file, format, unmatched) in [
        (JMETER, "jmeter", "/shop/logo.png 18"),
        (include_str!("loads/jmeter-headless.csv"), "jmeter", "/shop/logo.png 18"),
        (include_str!("loads/jmeter-dated.csv"), "jmeter", "/shop/logo.png 18"),
        // As with `subresults.disable_renaming`.
        (
            &JMETER.replace("-0,", ",").replace("Order-1", "Order").replace("Home-1", "Home"),
            "jmeter",
            "/shop/logo.png 18",
        ),
        // As with no messages saved.
        (&JMETER.replace("Number of samples in transaction", ""), "jmeter", "/shop/logo.png 18"),
        (COMMON, "access_log", "GET /shop/logo.png 18"),
        (include_str!("loads/tomcat-combined.log"), "access_log", "GET /shop/logo.png 18"),
        (&k6_json, "k6", "GET /shop/logo.png 18"),
        (&k6_csv, "k6", "GET /shop/logo.png 18"),
    ] {
        let found = traffic(&saved, file, "");
        assert_eq!((mix(&found), &found["format"]), (expected.to_vec(), &json!(format)));
        assert_eq!(rows(&found["unmatched"], "name requests"), [unmatched]);
    }
    let warning = saved.complaint("simulate m.toml --requests 200 --load f", 0);
    assert_has(&warning, "no transaction for 18 requests of the period (14.3%)");
}

#[test]
fn a_file_that_was_saved_again_gives_the_same_result() {
    let saved = model(&SHOP);
    let against = |file: &[u8]| {
        saved.write("f", file);
        saved.json("validate m.toml --requests 200 --against f")
    };
    let respelled = |delimiter, cell: fn(&str) -> String| {
        let mut out = csv::WriterBuilder::new();
        out.delimiter(delimiter)
            .terminator(csv::Terminator::CRLF)
            .quote_style(csv::QuoteStyle::Always);
        let mut out = out.from_writer(Vec::new());
        for row in
            csv::ReaderBuilder::new().has_headers(false).from_reader(JMETER.as_bytes()).records()
        {
            out.write_record(row.unwrap().iter().map(cell)).unwrap();
        }
        String::from_utf8(out.into_inner().unwrap()).unwrap()
    };
    let german = |cell: &str| match cell {
        "true" => "WAHR".to_owned(),
        "false" => "FALSCH".to_owned(),
        _ if cell.len() == 13 && cell.starts_with("179") => {
            [&cell[..1], &cell[1..4], &cell[4..7], &cell[7..10], &cell[10..]].join(".")
        }
        _ => cell.to_owned(),
    };
    let utf16 = format!("\u{feff}{}", respelled(b'\t', str::to_owned));
    let (header, rest) = JMETER.split_at(JMETER.find('\n').unwrap() + 1);
    let expected = against(JMETER.as_bytes());
    assert_eq!(fields(&expected, "requests errors users"), "108 18 3");
    for (index, file) in [
        format!("\u{feff}sep=;\r\nFriday's test;;\r\n\r\n{};;;\r\n", respelled(b';', german))
            .into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        JMETER.replace('\n', "\r").into_bytes(),
        format!("{header}{header}{}", rest.trim_end()).into_bytes(),
        [gzipped(header), gzipped(rest)].concat(),
        include_bytes!("loads/jmeter-dated.csv").to_vec(),
    ]
    .iter()
    .enumerate()
    {
        assert_eq!(against(file), expected, "file {index}");
    }
}

#[test]
fn a_bad_file_gets_its_line_and_its_cause() {
    let (saved, [k6_json, k6_csv]) = (model(&SHOP), as_k6_writes());
    let with_line = |file: &str, number: usize, new: &str| {
        let lines = file.lines().zip(1..).map(|(line, at)| if at == number { new } else { line });
        Vec::from_iter(lines).join("\r\n") + "\r\n"
    };
    let row = |stamp: &str| {
        with_line(JMETER, 7, &format!("{stamp},5,a,200,,t,,true,,1,1,1,1,null,0,0,0"))
    };
    let rounded = JMETER.lines().skip(1).map(|line| format!("1798620000000{}\n", &line[13..]));
    for (file, place, cause) in [
        (row("1.79862E+12"), "f:7:", "was rounded by a spreadsheet"),
        (row("1.7E+12").replace(",5,a,", ",5,\"a\r\nb\","), "f:7:", "was rounded by a spreadsheet"),
        (row("44:33.5"), "f:7:", "lacks its date or its seconds"),
        (row("30.12.2026 08:44"), "f:7:", "lacks its date or its seconds"),
        (row("01/02/2026 08:44:33"), "f:7:", "--load-dates"),
        (row("46386.36"), "f:7:", "no known form"),
        (rounded.collect(), "in f", "a spreadsheet has rounded them"),
        (with_line(JMETER, 199, "1798620273527,5,a"), "f:199:", "3 cells for 17 columns"),
        (with_line(JMETER, 3, &format!("\"{}", "x".repeat(2 << 20))), "line 3", "over 1 MiB"),
        (with_line(COMMON, 9, "java.lang.Error"), "f:9:", "does not begin like"),
        (
            with_line(&k6_json, 3, "{\"metric\":\"http_req_duration\""),
            "f:3:",
            "no line of k6's JSON",
        ),
        (k6_csv.replace("2.500000", "2.500.000"), "f:3:", "no response time"),
        ("{\n  \"metrics\": {}\n}\n".into(), "f:1:", "--out json"),
        ("<?xml version=\"1.0\"?>\n<testResults>".into(), "f has", "output_format=csv"),
        ("a,b\n1,2\n".into(), "f:1:", "not JMeter's CSV"),
        (String::new(), "f has", "no HTTP requests"),
        (log([(0, "GET /other/7?token=secret")]), "GET /other/{id},", "--load-rewrite"),
    ] {
        saved.write("f", file);
        let complaint = saved.complaint("simulate m.toml --load f", 1);
        assert_has(&complaint, place);
        assert_has(&complaint, cause);
    }
    assert_has(&saved.complaint("simulate m.toml --load-peak 5s", 2), "give --load FILE");
    assert_has(
        &saved.complaint("simulate m.toml --load f --load-times 2 --rate 5", 2),
        "one of them",
    );
    // A file that is still being written loses only its last line.
    for file in [JMETER, COMMON, &k6_json] {
        saved.write("f", &file[..file.len() - 45]);
        assert_has(
            &saved.complaint("simulate m.toml --requests 200 --load f", 0),
            "breaks off in line",
        );
    }
}

#[test]
fn the_last_fridays_busiest_minute_is_found_among_rotated_logs() {
    const DAY: u32 = 86_400;
    let saved = model(&SHOP);
    // The peak lies across two files. An earlier Friday and the Saturday have higher ones.
    saved.write("access.log.3.gz", gzipped(&log(steady(0..60, 30)).replace("25/Dec", "18/Dec")));
    saved.write(
        "access.log.2.gz",
        gzipped(&log(steady(3000..3610, 2).chain(steady(3610..3640, 10)))),
    );
    saved.write(
        "access.log.1",
        log(steady(3640..3670, 10).chain(steady(3670..3700, 2)).chain(steady(DAY..DAY + 90, 20))),
    );
    saved.write("access.log", "");
    let found = |flags: &str| {
        let all = saved.json(&format!(
            "simulate m.toml --requests 20000 --load access.log* --load access.log.1{flags}"
        ));
        (fields(&all["traffic"], "started_at requests rate burst_rate"), all)
    };
    let (period, forecast) = found(" --load-during friday --load-times 2");
    assert_eq!(period, "2026-12-25T01:00:10+01:00 600 10.0 null");
    assert_near(&forecast["throughput"], 20.0, 0.03);
    assert_has(
        &forecast["assumptions"].to_string(),
        "access.log.1, access.log.2.gz, from 2026-12-25",
    );
    assert_eq!(found("").0, "2026-12-18T00:00:00+01:00 1800 30.0 null");
    let period = " --load-during 2026-12-25T00:00..2026-12-25T01:00 --load-peak 5min";
    assert_eq!(found(period).0, "2026-12-25T00:50:00+01:00 600 2.0 null");
    let complaint =
        saved.complaint("simulate m.toml --load access.log.1 --load-during 2026-01-01", 1);
    assert_has(&complaint, "they run from 2026-12-25 01:00:40");
}

#[test]
fn bursts_reach_the_forecast_and_the_model_file() {
    let mut script = Script::new();
    (0..50).for_each(|at| script.request("GET /shop/cart", f64::from(at) * 1e4, "run{ c1000 }"));
    let saved = model(&SHOP);
    saved.write("f", log(steady(0..30, 50).chain(steady(30..32, 450)).chain(steady(32..60, 50))));
    let run = |flags: &str| saved.json(&format!("simulate m.toml --requests 20000 {flags}"));
    let (bursty, even) = (run("--load f --load-times 4"), run("--rate 253.3"));
    assert_near(&bursty["traffic"]["burst_rate"], 450.0, 0.1);
    assert_near(&bursty["throughput"], 253.3, 0.03);
    // For two seconds the core is asked for 1.8 times what it has.
    let p95 = |it: &Value| it["response"]["p95_ns"].as_u64().unwrap();
    assert!(p95(&even) < 10_000_000 && p95(&bursty) > 500_000_000, "{bursty:#}");

    saved.write("t.tct", script.bytes());
    let model = Model::parse(&saved.text("model t.tct --load f --rate 80"), "m").unwrap();
    assert_eq!((model.rate(), model.loads[0].bursts.as_ref().unwrap().rates.len()), (80.0, 60));
    let capacity = saved.json("capacity t.tct --load f --requests 200");
    assert_eq!(capacity["traffic"]["requests"], 3800);
    saved.write("g", log([(0, "GET /elsewhere")]));
    let report = saved.text("report t.tct --load f --load g --simulate 200 -o -");
    assert!(report.contains("GET /elsewhere (1)"), "the report does not list what is unmatched");
}

#[test]
fn a_url_gets_the_name_that_a_trace_would_give_it() {
    let names = [
        "GET /a/{id}",
        "GET /a/new",
        "POST /a/new",
        "GET /files/**",
        "GET /café",
        "doBuy",
        "com.shop.Orders::onMessage",
    ];
    let saved = model(&names);
    let requests = [
        "GET /a/7;jsessionid=1",
        "GET /a/8/?x=1",
        "GET /proxy/a/new",
        "POST /a/new",
        "GET /files",
        "GET /files/x/y.png",
        "GET /caf%C3%A9",
        "POST /app?action=buy",
        "DELETE /a/7",
        "GET /a/7/more",
    ];
    let found = traffic(&saved, log(requests.map(|it| (0, it))), " --load-rewrite /proxy=/");
    let expected = [
        "GET /a/new 1",
        "GET /a/{id} 2",
        "GET /café 1",
        "GET /files/** 2",
        "POST /a/new 1",
        "doBuy 1",
    ];
    assert_eq!(mix(&found), expected);
    assert_eq!(rows(&found["unmatched"], "name"), ["DELETE /a/{id}", "GET /a/{id}/more"]);
    // The consumer keeps its seventh of the model's 60 a second.
    let loads = saved.json("simulate m.toml --requests 20000 --load f")["loads"].take();
    assert_near(&loads[1]["throughput"], 60.0 / 7.0, 0.05);

    // JMeter saves no verb, but a label may have one.
    let rows = ["Form,http://h/a/new", "POST form,http://h/a/new", "doBuy,null"];
    let rows = rows.map(|row| format!("1798620273527,1,{row}\n")).concat();
    let found = traffic(&saved, format!("timeStamp,elapsed,label,URL\n{rows}"), "");
    assert_eq!(mix(&found), ["GET /a/new 0.5", "POST /a/new 1.5", "doBuy 1"]);
    assert_has(
        &saved.complaint("simulate m.toml --requests 200 --load f", 0),
        "does not tell GET /a/new and POST",
    );
}

#[test]
fn a_traces_rules_name_and_ignore_a_logs_requests() {
    let mut script = Script::new();
    script.config("[[transaction]]\npath = '/pay/*'\nname = 'check out'\n[[transaction]]\npath = '/health'\nignore = true");
    (0..50).for_each(|at| script.request("check out", f64::from(at) * 1e4, "run{ c1000 }"));
    let saved = script.save();
    saved.write("f", log([(0, "POST /pay/card"), (0, "GET /health"), (1, "GET /health")]));
    let found = saved.json("simulate t.tct --requests 200 --load f")["traffic"].take();
    assert_eq!(mix(&found), ["check out 1"]);
    assert_eq!(fields(&found, "ignored_requests unmatched_requests"), "1 0");
}

#[test]
fn a_forecast_stands_beside_the_test_that_it_is_of() {
    // Two users, who each wait 2 ms for an answer and then pause for 18 ms.
    let row =
        |at: u64| format!("{},2,GET /shop/cart,user {}\n", 1_798_620_273_000 + at * 10, at % 2);
    let saved = model(&SHOP);
    saved.write(
        "f",
        "timeStamp,elapsed,label,threadName\n".to_owned() + &String::from_iter((0..1000).map(row)),
    );
    let found = saved.json("validate m.toml --against f --requests 50000");
    assert_eq!(fields(&found, "users think_ns throughput"), "2 18000 100.0");
    // By mean value analysis, a request finds the other user at the core for 1 ms in 19.
    let response = 1.0 + 1.0 / 19.0;
    assert_near(&found["wall"]["modelled_ns"], response * 1e6, 0.02);
    assert_near(&found["modelled_throughput"], 2e3 / (18.0 + response), 0.02);
    assert_eq!(fields(&found["transactions"][0]["wall"], "measured_ns in_range"), "2000 false");
    assert_has(
        &saved.text("validate m.toml --against f --requests 200"),
        "outside the forecast's range",
    );

    // Paced arrivals do not queue as random ones would, for a mean of 2 ms.
    saved.write("f", log(steady(0..20, 500)));
    let paced = saved.json("validate m.toml --against f --requests 50000");
    assert_near(&paced["wall"]["modelled_ns"], 1.255e6, 0.05);
    assert_has(&paced["warnings"].to_string(), "--load-elapsed");

    let timed = include_str!("loads/tomcat-timed.log");
    saved.write("f", timed);
    let served = timed.lines().filter(|line| !line.contains("logo"));
    let millis: f64 =
        served.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum();
    let found = saved.json("validate m.toml --against f --load-elapsed ms --requests 200");
    assert_near(&found["wall"]["measured_ns"], millis / 108.0 * 1e6, 1e-6);
}
