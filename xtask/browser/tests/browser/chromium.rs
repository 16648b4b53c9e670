//! One tab of a headless Chromium, driven by the DevTools protocol.

use std::io::{self, BufRead, BufReader, Read};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::{Message, WebSocket};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-port=0",
    "--window-size=1200,900",
];

/// Ends the browser even if a test fails before it is connected.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(crate) struct Tab {
    socket: WebSocket<TcpStream>,
    session: Value,
    calls: u64,
    events: Vec<Value>,
    _browser: (Process, TempDir),
}

/// Chromium will not start as root with its sandbox. `own` is a folder that this user made.
#[cfg(unix)]
fn is_root(own: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

impl Tab {
    pub(crate) fn open(file: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args(is_root(profile.path()).then_some("--no-sandbox")).stderr(Stdio::piped());
        let started = command.spawn().expect("`chromium` is on PATH, or CHROMIUM names it");
        let mut process = Process(started);

        let mut log = BufReader::new(process.0.stderr.take().unwrap());
        let mut lines = log.by_ref().lines().map(Result::unwrap);
        let url = lines.find_map(|it| Some(it.strip_prefix("DevTools listening on ")?.to_owned()));
        let url = url.expect("Chromium starts, and says where it listens");
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let (socket, _) = tungstenite::client(url, stream).unwrap();

        let (session, events, _browser) = (Value::Null, Vec::new(), (process, profile));
        let mut tab = Self { socket, session, calls: 0, events, _browser };
        let target = tab.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        tab.session = tab.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Runtime", "Log", "Network"] {
            tab.call(&format!("{domain}.enable"), json!({}));
        }
        // A tab in the background gets no frames, and so no events of resizing or pointing.
        tab.call("Page.bringToFront", json!({}));
        tab.call("Performance.enable", json!({ "timeDomain": "threadTicks" }));
        tab.call("Page.navigate", json!({ "url": format!("file://{}", file.display()) }));
        tab.wait_for("performance.getEntriesByName('drawn').length > 0");
        tab
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        self.socket.send(Message::text(call.to_string())).unwrap();
        loop {
            let mut message: Value =
                serde_json::from_slice(&self.socket.read().unwrap().into_data()).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression, in which `all(selector)` is an array of elements.
    pub(crate) fn value(&mut self, expression: &str) -> Value {
        let expression =
            format!("{{ const all = (it) => [...document.querySelectorAll(it)]; {expression} }}");
        let params = json!({ "expression": expression, "returnByValue": true });
        let mut result = self.call("Runtime.evaluate", params);
        assert!(result["exceptionDetails"].is_null(), "{result}");
        result["result"]["value"].take()
    }

    pub(crate) fn wait_for(&mut self, condition: &str) {
        for _ in 0..600 {
            if self.value(condition) == true {
                return;
            }
            assert_eq!(self.faults(), [""; 0]);
            thread::sleep(Duration::from_millis(100));
        }
        panic!("`{condition}` never came true");
    }

    /// Presses a key on the first element that `selector` finds. `text` is what the key types.
    pub(crate) fn press(&mut self, selector: &str, (key, code, text): (&str, u8, &str)) {
        self.value(&format!("all({selector:?})[0].focus()"));
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Every exception, console message and request so far, but for that for the page itself.
    pub(crate) fn faults(&self) -> Vec<String> {
        let is_fault = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => {
                let url = event["params"]["request"]["url"].as_str().unwrap();
                !(url.starts_with("data:")
                    || url.starts_with("file:") && event["params"]["type"] == "Document")
            }
            _ => false,
        };
        self.events.iter().filter(is_fault).map(Value::to_string).collect()
    }
}
