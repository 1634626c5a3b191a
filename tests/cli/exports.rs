//! Perfetto traces and ATIF documents.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Scratch, files_under, finished, list, pluck, read_json, repository};
use crate::real::real;

/// Runs a script with the Python that `ABYSS_PYTHON` names, and returns what it prints.
#[track_caller]
pub fn python(scratch: &Scratch, script: &str) -> String {
    let python = std::env::var_os("ABYSS_PYTHON").expect("ABYSS_PYTHON names a Python with duckdb and atif");
    finished(Command::new(python).current_dir(scratch.path("")).args(["-c", script])).exits(0).stdout
}

fn events<'t>(trace: &'t Value, phase: &'t str) -> impl Iterator<Item = &'t Value> {
    list(&trace["traceEvents"]).iter().filter(move |event| event["ph"] == phase)
}

/// Perfetto drops a span that partly overlaps another on its thread, and an arrow that no span holds.
#[track_caller]
pub fn assert_nested(trace: &Value) {
    let thread = |event: &Value| (event["pid"].as_u64().unwrap(), event["tid"].as_u64().unwrap());
    let mut threads: BTreeMap<_, Vec<(i64, i64)>> = BTreeMap::new();
    for span in events(trace, "X") {
        let start = span["ts"].as_i64().unwrap();
        threads.entry(thread(span)).or_default().push((start, start + span["dur"].as_u64().unwrap() as i64));
    }
    for spans in threads.values_mut() {
        spans.sort_by_key(|(start, end)| (*start, -end));
        let mut open = Vec::new();
        for &(start, end) in spans.iter() {
            open.retain(|outer_end| *outer_end > start);
            assert!(open.last().is_none_or(|outer_end| end <= *outer_end), "{start}..{end} in {spans:?}");
            open.push(end);
        }
    }
    for arrow in events(trace, "s").chain(events(trace, "f")) {
        let at = arrow["ts"].as_i64().unwrap();
        assert!(threads[&thread(arrow)].iter().any(|(start, end)| (*start..*end).contains(&at)), "{arrow}");
    }
}

fn assert_traces_hold_every_span(archive: &Path) {
    let (scratch, archive) = (Scratch::new(), archive.display());
    scratch.run(&format!("timeline --format perfetto --out-dir traces '{archive}'")).exits(0);
    let traces: Vec<_> = files_under(&scratch.path("traces")).iter().map(|file| read_json(file)).collect();
    traces.iter().for_each(assert_nested);
    let timelines = scratch.json(&format!("timeline '{archive}'"));
    for kind in ["turn", "call", "tool", "job", "host"] {
        let spans = list(&timelines["sessions"]).iter().flat_map(|timeline| list(&timeline[format!("{kind}s")]));
        let drawn = traces.iter().flat_map(|trace| events(trace, "X")).filter(|span| span["cat"] == kind);
        assert_eq!(
            drawn.count(),
            spans.filter(|span| span["start"].is_string() && span["end"].is_string()).count(),
            "{kind}"
        );
    }
}

/// The prompt and completion tokens of a document's steps, its subagents' included.
fn step_tokens(document: &Value) -> u64 {
    let counters = list(&document["steps"])
        .iter()
        .flat_map(|step| ["prompt_tokens", "completion_tokens"].map(|key| &step["metrics"][key]));
    let children = document["subagent_trajectories"].as_array().into_iter().flatten();
    counters.filter_map(Value::as_u64).chain(children.map(step_tokens)).sum()
}

/// Writes a document for each session into `atif/`.
fn export_atif(archive: &Path) -> Scratch {
    let (scratch, archive) = (Scratch::new(), archive.display());
    scratch.run(&format!("trajectory --format atif --out-dir atif '{archive}'")).exits(0);
    let exported: u64 = files_under(&scratch.path("atif")).iter().map(|file| step_tokens(&read_json(file))).sum();
    assert_eq!(scratch.json(&format!("summary '{archive}'"))["total"]["total_tokens"], exported);
    scratch
}

#[test]
fn a_trace_holds_every_span_and_none_overlaps_another_in_part() {
    assert_traces_hold_every_span(&repository("testdata"));
}

#[test]
#[ignore = "needs ABYSS_REAL"]
fn traces_of_real_sessions_hold_every_span() {
    assert_traces_hold_every_span(&real());
}

#[test]
fn a_trace_has_an_arrow_for_each_spawn_and_return_and_counters() {
    let scratch = Scratch::new();
    scratch.run("timeline -o session.trace.json @testdata/cortex/archive").exits(0);
    let trace = read_json(&scratch.path("session.trace.json"));
    let arrows = |name| ["s", "f"].map(|phase| events(&trace, phase).filter(|arrow| arrow["name"] == name).count());
    assert_eq!((arrows("spawn"), arrows("return")), ([5, 5], [6, 6]));
    assert_eq!(events(&trace, "C").last().unwrap()["args"], json!({"usd": 0.09201}));
}

#[test]
fn atif_embeds_each_subagent_where_it_was_spawned_and_its_metrics_add_up() {
    export_atif(&repository("testdata"));
    let root = Scratch::new().run("trajectory --format atif @testdata/cortex/archive").exits(0).json();
    let results = list(&root["steps"]).iter().filter_map(|step| step["observation"]["results"].as_array()).flatten();
    let spawns: Value = results.filter(|result| result["subagent_trajectory_ref"].is_array()).cloned().collect();
    assert_eq!(pluck(&spawns, "source_call_id"), json!(["toolu_03", "toolu_10", "toolu_12", "toolu_15"]));
    let embedded = pluck(&root["subagent_trajectories"], "trajectory_id");
    assert_eq!(list(&pluck(&spawns, "subagent_trajectory_ref/0/trajectory_id")), &list(&embedded)[..4]);
}

#[test]
#[ignore = "needs ABYSS_REAL and ABYSS_PYTHON"]
fn the_atif_package_accepts_every_session() {
    let script = "import atif, pathlib\n\
        print(len([atif.Trajectory.model_validate_json(file.read_text()) for file in pathlib.Path('atif').iterdir()]))";
    let containers = files_under(&repository("testdata/abyss-events/containers"));
    let reduced = ["session.summary.jsonl", "export.ndjson"].map(|name| repository("testdata/cortex").join(name));
    for archive in [real(), repository("testdata")].into_iter().chain(containers).chain(reduced) {
        let scratch = export_atif(&archive);
        let sessions = scratch.json(&format!("sessions '{}'", archive.display()))["total_sessions"].to_string();
        assert_eq!(python(&scratch, script).trim(), sessions);
    }
}
