//! The timeline on a session's page: what a click picks, its axis, its keys, and the browser's history.

use serde_json::{Value, json};

use super::driver::Browser;
use super::{click, one_long_tool, onto_the_tool, open};
use crate::build::claude::*;
use crate::build::{With, cortex};
use crate::harness::{Scratch, list};

const TAB: &str = "\u{e004}";
const END: &str = "\u{e010}";
const LEFT: &str = "\u{e012}";
const UP: &str = "\u{e013}";
const RIGHT: &str = "\u{e014}";
const HOUR: i32 = 3600;

/// A move of the pointer to the `[x, y]` on the canvas that an expression gives, which can name `view` and `data`.
fn onto(browser: &Browser, point: &str) -> Value {
    let corner = "charts[0].canvas.getBoundingClientRect()";
    let place = browser.evaluate(&format!(
        "(({{view, data}}, [x, y] = {point}) => [x + {corner}.x, y + {corner}.y].map(Math.round))(charts[0])"
    ));
    json!({"type": "pointerMove", "x": place[0], "y": place[1]})
}

/// The texts that one drawing puts on the axis, each with its left edge.
fn axis_labels(browser: &Browser) -> Vec<(f64, String)> {
    let drawn = browser.evaluate(
        "((drawn, pen = charts[0].canvas.getContext('2d')) => (
            pen.fillText = (text, x, y) => y < 20 && drawn.push([x, text]), charts[0].draw(), delete pen.fillText, drawn
        ))([])",
    );
    list(&drawn).iter().map(|label| (label[0].as_f64().unwrap(), label[1].as_str().unwrap().to_owned())).collect()
}

/// Twelve turns of a minute, ten hours apart, none of which holds a round time.
fn days_of_short_turns() -> Scratch {
    let turn = |number: i32| {
        let start = number * (10 * HOUR + 7);
        [user(start, "go"), answer(start + 60, &format!("m{number}"), 1)]
    };
    Scratch::of(&(0..12).flat_map(turn).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs chromedriver"]
fn a_request_to_a_host_leads_to_the_one_command_that_was_running_or_nowhere() {
    let mut events = vec![cortex::request(0, "a", &["go"]), cortex::asking(2, "a", &[("t1", "Bash")])];
    events.extend(cortex::failed_dial(4, "during.example"));
    events.push(cortex::answering(10, "b", &[("t1", "first output")]));
    events.extend(cortex::failed_dial(11, "between.example"));
    events.push(cortex::asking(12, "b", &[("t2", "Bash"), ("t3", "Bash")]));
    events.extend(cortex::failed_dial(14, "either.example"));
    events.extend([cortex::answering(20, "c", &[("t2", "two"), ("t3", "three")]), cortex::response(22, "c")]);
    let scratch = Scratch::of(&events);
    let browser = open(&scratch, "timeline s1.jsonl");
    let select = |host: &str| {
        let lane = format!("data.lanes.findIndex((lane) => lane.label.startsWith('{host}'))");
        let point = format!("[view.x(data.lanes[{lane}].spans[0].start), view.rowBox({lane}, 0)[0] + 4]");
        click(&browser, onto(&browser, &point));
        assert!(browser.text(".details").starts_with(host));
    };
    for host in ["between", "either"] {
        select(host);
        assert_eq!(browser.evaluate("document.querySelector('.details a')"), Value::Null, "{host}");
    }
    select("during");
    browser.click(".details a");
    assert_eq!(browser.text(".current .result"), "first output");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_click_picks_the_nearest_of_arrowheads_that_touch() {
    let spawn = |id| tool_use(id, "Agent", json!({"description": id, "prompt": id}));
    let mut lines = vec![user(0, "go"), saying(1, "m", json!([spawn("one"), spawn("two")]))];
    for (id, start, end) in [("one", 2, 500), ("two", 4, 505)] {
        lines.extend(of_agent(id, &[user(start, id), answer(end - 1, id, 1)]));
        lines.push(result(end, id, "done").with(json!({"toolUseResult": {"agentId": id, "status": "completed"}})));
    }
    lines.push(answer(1000, "last", 1));
    let browser = open(&Scratch::of(&lines), "timeline s1.jsonl");
    for (second, name) in [(505, "two"), (500, "one")] {
        // Both heads are within reach of a point between them.
        let aim = second * 1000 + if name == "one" { 1000 } else { -1000 };
        click(&browser, onto(&browser, &format!("[view.x({aim}), view.rowBox(0, 0)[0] + 19]")));
        let details = browser.text(".details");
        assert!(details.starts_with(&format!("{name} returned to main")), "{details}");
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn the_axis_has_labels_all_along_and_they_differ_at_every_zoom() {
    let scratch = days_of_short_turns();
    let browser = open(&scratch, "timeline s1.jsonl");
    for is_phone in [false, true] {
        if is_phone {
            browser.become_a_phone();
        }
        // The whole, a second of the last turn, and an hour within a fold.
        for view in ["", "#view=396080000-396081000", "#view=3600000-7200000"] {
            browser.open(&scratch.path(&format!("page.html{view}")));
            let labels = axis_labels(&browser);
            assert!(!labels.is_empty() && labels.windows(2).all(|pair| pair[0].1 != pair[1].1), "{view}: {labels:?}");
            if view.is_empty() {
                let width = browser.evaluate("charts[0].view.width").as_f64().unwrap();
                let edges: Vec<f64> = labels.iter().map(|(x, _)| *x).chain([width]).collect();
                assert!(edges.windows(2).all(|pair| pair[1] - pair[0] < 160.0), "{labels:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn the_script_writes_durations_as_the_tables_do() {
    let browser = open(&one_long_tool("make"), "timeline s1.jsonl");
    assert_eq!(
        browser.evaluate("[0, 340, 4290, 552000, 7500000, 163680000].map((ms) => duration(ms))"),
        json!(["0s", "340ms", "4.2s", "9m 12s", "2h 05m", "1d 21h"])
    );
}

#[test]
#[ignore = "needs chromedriver"]
fn the_chart_is_one_tab_stop_whose_arrow_keys_give_each_value() {
    let browser = open(&one_long_tool("make all"), "timeline s1.jsonl");
    browser.evaluate("document.querySelector('[data-key=n]').focus()");
    for (key, expected) in
        [(TAB, "context 10 "), (RIGHT, "main · at 10.0s · 1m 20s"), (END, "at 1m 30s"), (LEFT, "Bash"), (UP, "turn 1")]
    {
        browser.press(key);
        let details = browser.text(".details");
        assert!(details.contains(expected), "{expected}: {details}");
    }
    browser.press(TAB);
    assert_eq!(browser.evaluate("document.activeElement.closest('.details') != null"), true);
}

#[test]
#[ignore = "needs chromedriver"]
fn a_tap_gives_the_context_at_that_time_and_selects_a_span() {
    let browser = open(&one_long_tool("make all"), "timeline s1.jsonl");
    browser.become_a_phone();
    browser.tap_at(onto(&browser, "[view.x(50000), 35]"));
    assert!(browser.shows(".tip") && browser.text(".tip").contains("context 10 "));
    browser.tap_at(onto_the_tool(&browser));
    assert!(browser.shows(".details.chosen") && browser.text(".details").contains("make all"));
    assert!(!browser.shows(".tip"));
}

#[test]
#[ignore = "needs chromedriver"]
fn back_restores_the_zoom_the_selection_and_the_place() {
    let mut lines = vec![user(0, "go")];
    for number in 1..60 {
        let id = format!("t{number}");
        lines.extend([tool(number * 10, &id, "Bash", json!({"command": id})), result(number * 10 + 8, &id, "ok")]);
    }
    let browser = open(&Scratch::of(&lines), "show s1.jsonl");
    let state = || (browser.text(".chart output"), browser.text(".details"), browser.evaluate("Math.round(scrollY)"));
    let there_and_back = |link: &str| {
        browser.evaluate(&format!("document.querySelector(`{link}`).scrollIntoView({{block: 'center'}})"));
        let before = state();
        browser.click(link);
        assert!(state().0 != before.0 && browser.shows("canvas"), "{link}");
        browser.back();
        assert_eq!(state(), before, "{link}");
    };
    there_and_back(".waits td a");
    browser.evaluate("scrollTo(0, 0)");
    browser.press("nn+");
    there_and_back("#e60 a[href*=span]");
    // From here on the address is about the conversation, and says nothing of the chart.
    browser.click(".details a");
    there_and_back("#e80 a[href*=span]");
}

#[test]
#[ignore = "needs chromedriver"]
fn the_plain_wheel_scrolls_the_page_over_a_zoomed_chart() {
    let browser = open(&one_long_tool("make"), "show s1.jsonl");
    browser.become_a_phone();
    browser.press("+");
    let zoomed = browser.text(".chart output");
    browser.act("wheel", json!([onto_the_tool(&browser).with(json!({"type": "scroll", "deltaX": 0, "deltaY": 100}))]));
    assert!(browser.evaluate("scrollY").as_f64() > Some(0.0));
    assert_eq!(browser.text(".chart output"), zoomed);
}

#[test]
#[ignore = "needs chromedriver"]
fn the_chart_has_the_whole_width_and_stays_in_place_when_a_span_is_selected() {
    let browser = open(&one_long_tool("make all"), "timeline s1.jsonl");
    let place = || browser.evaluate("JSON.stringify(charts[0].canvas.getBoundingClientRect())");
    let before = place();
    assert_eq!(browser.evaluate("charts[0].view.plotWidth > 0.75 * innerWidth"), true);
    click(&browser, onto_the_tool(&browser));
    assert!(browser.shows(".details.chosen"));
    assert_eq!(place(), before);
}

#[test]
#[ignore = "needs chromedriver"]
fn over_a_tall_chart_the_details_are_in_sight_and_beside_the_selection() {
    let browser = open(&Scratch::new(), "timeline @testdata/cortex/archive");
    browser.resize(1280);
    browser.evaluate("charts[0].canvas.focus()");
    for key in [RIGHT, END] {
        browser.press(key);
        let is_beside = "(({view, selected, panel, canvas}, {left, right} = panel.getBoundingClientRect(),
            x = canvas.getBoundingClientRect().x + view.x(selected.span.end)) => x < left || x > right)(charts[0])";
        assert!(browser.shows(".details.floating") && browser.evaluate(is_beside) == true);
    }
}
