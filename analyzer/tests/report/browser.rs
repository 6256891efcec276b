//! Drives Chromium over the DevTools protocol, through a pair of pipes. No port is opened.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Far more than any step needs, even on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(300);
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    commands: u64,
    events: Vec<Value>,
    folder: TempDir,
}

/// The program in `TRACECAST_TEST_CHROMIUM`, or else the one on the path.
fn chromium() -> Option<PathBuf> {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
    let names = ["chromium", "chromium-browser"].into_iter();
    let mut found = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    env::var_os("TRACECAST_TEST_CHROMIUM")
        .map(PathBuf::from)
        .or_else(|| found.find(|it| it.is_file()))
}

impl Browser {
    /// `None` if Chromium is not installed.
    pub fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        // It reads commands from descriptor 3, and answers on 4.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
            .arg(chromium()?)
            .args(FLAGS)
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let (sender, messages) = mpsc::channel();
        let answers = BufReader::new(child.stdout.take().unwrap()).split(0).map_while(Result::ok);
        thread::spawn(move || {
            answers
                .map(|it| serde_json::from_slice(&it).unwrap())
                .try_for_each(|it| sender.send(it))
        });
        let mut browser =
            Self { child, messages, session: None, commands: 0, events: Vec::new(), folder };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.resize(1280, 900);
        Some(browser)
    }

    fn receive(&mut self) -> Value {
        self.messages.recv_timeout(TIMEOUT).unwrap_or_else(|error| {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            panic!("Chromium does not answer ({error}):\n{log}")
        })
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.commands += 1;
        let mut command = json!({"id": self.commands, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{command}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.commands {
                assert!(message["error"].is_null(), "{command}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// Returns once the page's script has done its work.
    pub fn open(&mut self, file: &Path, fragment: &str) {
        let url = format!("file://{}#{fragment}", file.display());
        self.load("Page.navigate", json!({"url": url}));
    }

    pub fn reload(&mut self) {
        self.assert_quiet();
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, params: Value) {
        self.events.clear();
        self.call(method, params);
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        self.until("!document.querySelector('[aria-busy]')");
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select elements.
    pub fn ask(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": expression,
            "returnByValue": true,
            "awaitPromise": true,
            "includeCommandLineAPI": true,
        });
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    pub fn until(&mut self, condition: &str) {
        let start = Instant::now();
        while self.ask(condition) != true {
            assert!(start.elapsed() < TIMEOUT, "waited in vain for {condition}");
            self.assert_quiet();
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Waits until what has changed is on the screen.
    pub fn settle(&mut self) {
        self.ask("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    /// What a reader sees of each such element, with white space as single blanks.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let visible = format!("$$({}).filter(it => it.checkVisibility())", json!(selector));
        let texts = self.ask(&format!("{visible}.map(it => it.innerText)"));
        let plain =
            |text: &Value| Vec::from_iter(text.as_str().unwrap().split_whitespace()).join(" ");
        texts.as_array().unwrap().iter().map(plain).collect()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    pub fn click(&mut self, selector: &str) {
        self.click_at(selector, 0.5, 8.0);
    }

    /// At a share of an element's width, and some pixels under its top.
    pub fn click_at(&mut self, selector: &str, across: f64, down: f64) {
        let element = format!("$({})", json!(selector));
        self.ask(&format!("{element}.scrollIntoView({{block: 'nearest'}})"));
        let top = format!("{element}.getClientRects()[0].top + {down}");
        self.ask(&format!("({top} < 0 || {top} > innerHeight - 100) && scrollBy(0, {top} - 200)"));
        let [left, top, width, _] = self.place_of(&element);
        self.move_pressed([(left + width * across, top + down); 2]);
    }

    /// Between two points, each as shares of an element's width and height.
    pub fn drag(&mut self, selector: &str, from: (f64, f64), to: (f64, f64)) {
        let element = format!("$({})", json!(selector));
        self.ask(&format!("{element}.scrollIntoView({{block: 'nearest'}})"));
        let [left, top, width, height] = self.place_of(&element);
        self.move_pressed([from, to].map(|(x, y)| (left + width * x, top + height * y)));
    }

    fn place_of(&mut self, element: &str) -> [f64; 4] {
        let place = self.ask(&format!("{element}.getClientRects()[0].toJSON()"));
        ["left", "top", "width", "height"].map(|key| place[key].as_f64().unwrap())
    }

    fn move_pressed(&mut self, [from, to]: [(f64, f64); 2]) {
        let steps = [
            ("mouseMoved", from),
            ("mousePressed", from),
            ("mouseMoved", to),
            ("mouseReleased", to),
        ];
        for (kind, (x, y)) in steps {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    /// Keys by their names, joined by blanks. Each may come after `Shift+`.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (modifiers, key) = key.strip_prefix("Shift+").map_or((0, key), |key| (8, key));
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "PageUp" => (33, ""),
                "PageDown" => (34, ""),
                "End" => (35, ""),
                "Home" => (36, ""),
                "ArrowLeft" => (37, ""),
                "ArrowUp" => (38, ""),
                "ArrowRight" => (39, ""),
                "ArrowDown" => (40, ""),
                _ => (0, key),
            };
            for (kind, text) in [("keyDown", text), ("keyUp", "")] {
                let event = json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text, "modifiers": modifiers});
                self.call("Input.dispatchKeyEvent", event);
            }
        }
        self.settle();
    }

    pub fn write(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
        self.settle();
    }

    /// The page has said nothing on the console, and asked for nothing but itself.
    #[track_caller]
    pub fn assert_quiet(&self) {
        let is_noise = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => {
                let url = event["params"]["request"]["url"].as_str().unwrap();
                let is_page = url.starts_with("file:") && event["params"]["type"] == "Document";
                !is_page && url != "data:,"
            }
            _ => false,
        };
        let noise = Vec::from_iter(self.events.iter().filter(is_noise).map(Value::to_string));
        assert!(noise.is_empty(), "{noise:#?}");
    }
}

impl Drop for Browser {
    /// It ends with all its processes once its pipe is closed.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let start = Instant::now();
        while self.child.try_wait().is_ok_and(|it| it.is_none()) && start.elapsed() < TIMEOUT / 10 {
            thread::sleep(Duration::from_millis(10));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
