//! Just enough of the WebDriver protocol to drive a headless Chromium through `chromedriver`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::list;

pub struct Browser {
    driver: Child,
    client: ureq::Agent,
    url: String,
    profile: TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("chromedriver is on PATH");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port =
            lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        let client = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let url = format!("http://127.0.0.1:{}/session", port.unwrap());
        let mut browser = Browser { driver, client, url, profile: TempDir::new().unwrap() };
        let quiet = "--headless --window-size=1300,1200 --disable-gpu --disable-quic --no-first-run --disable-sync \
            --disable-background-networking --disable-component-update";
        let profile = format!("--user-data-dir={}", browser.profile.path().display());
        // Chromium refuses to start its sandbox as root.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let arguments: Vec<_> = quiet.split(' ').chain([&*profile]).chain(is_root.then_some("--no-sandbox")).collect();
        let wanted = json!({"goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({"url": "about:blank"}));
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut response = self.client.post(format!("{}{path}", self.url)).send(body.to_string()).unwrap();
        let answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        assert!(response.status().is_success(), "{answer}");
        answer["value"].clone()
    }

    pub fn open(&self, page: &Path) {
        self.post("/url", json!({"url": "about:blank"}));
        self.complaints();
        self.post("/url", json!({"url": format!("file://{}", page.display())}));
    }

    /// Opens the page's present address afresh, as someone would who was sent it.
    pub fn reopen(&self) {
        let address = self.evaluate("location.href");
        self.open(Path::new(address.as_str().unwrap().strip_prefix("file://").unwrap()));
    }

    pub fn back(&self) {
        self.post("/back", json!({}));
    }

    pub fn become_a_phone(&self) {
        self.resize(390);
    }

    pub fn resize(&self, width: u32) {
        let screen = json!({"width": width, "height": 700, "deviceScaleFactor": 2, "mobile": false});
        self.post("/goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": screen}));
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.evaluate(&format!("document.querySelector(`{selector}`).scrollIntoView({{block: 'center'}})"));
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/click"), json!({}));
    }

    /// Whether an element is drawn, and starts on the screen.
    pub fn shows(&self, selector: &str) -> bool {
        let test = "(it, {top, left} = it.getBoundingClientRect()) => it.checkVisibility() && top >= 0 && top < innerHeight && left < innerWidth";
        self.evaluate(&format!("({test})(document.querySelector(`{selector}`))")) == true
    }

    /// The value of an expression, once the page has drawn what it was about to.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!(
            "new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => ({expression})).then(arguments[0], (error) => arguments[0](`${{error}}`))"
        );
        self.post("/execute/async", json!({"script": script, "args": []}))
    }

    pub fn text(&self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector(`{selector}`).innerText")).as_str().unwrap().to_owned()
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.act("key", strokes.collect());
    }

    pub fn holding(&self, key: &str, action: impl FnOnce()) {
        self.act("key", json!([{"type": "keyDown", "value": key}]));
        action();
        self.act("key", json!([{"type": "keyUp", "value": key}]));
    }

    /// `place` is a `pointerMove`.
    pub fn tap_at(&self, place: Value) {
        let actions = json!([place, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]);
        let finger =
            json!({"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}, "actions": actions});
        self.post("/actions", json!({"actions": [finger]}));
    }

    /// `device` is `key`, `pointer` or `wheel`.
    pub fn act(&self, device: &str, actions: Value) {
        self.post("/actions", json!({"actions": [{"type": device, "id": device, "actions": actions}]}));
    }

    /// What the console has shown, and what the page has requested besides itself, since it was opened.
    pub fn complaints(&self) -> Vec<Value> {
        let log = |kind| list(&self.post("/se/log", json!({"type": kind}))).to_vec();
        let events = log("performance")
            .into_iter()
            .map(|entry| serde_json::from_str::<Value>(entry["message"].as_str().unwrap()).unwrap());
        let requests = events.filter(|event| event["message"]["method"] == "Network.requestWillBeSent");
        let requests = requests.map(|event| event["message"]["params"]["request"]["url"].clone());
        log("browser").into_iter().chain(requests.skip(1)).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.client.delete(&self.url).call().ok();
        self.driver.kill().ok();
        self.driver.wait().ok();
    }
}
