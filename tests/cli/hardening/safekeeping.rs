//! No file of the input is replaced, and nothing leaks through a link or from an earlier run.

use std::fs;

use serde_json::json;

use crate::build::claude::*;
use crate::harness::{Scratch, files_under, jsonl, pluck};

const SAVED: &str = "in/p/s1/tool-results/b1.txt";

/// A session whose tool's output was saved as [`SAVED`].
fn with_saved_output() -> Scratch {
    let notice = "<persisted-output>\nOutput too large (40KB). Full output saved to: /x/s1/tool-results/b1.txt\n\n\
                  Preview (first 2KB):\nstart\n</persisted-output>";
    let lines = [user(0, "go"), tool(1, "t", "Bash", json!({"command": "make"})), result(2, "t", notice)];
    Scratch::with(&[("in/p/s1.jsonl", &lines)])
}

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let files = files_under(&scratch.path(folder));
    files.iter().map(|file| file.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

#[test]
fn no_file_of_the_input_is_replaced() {
    let scratch = with_saved_output();
    let files = [
        SAVED,
        "in/p/memory/MEMORY.md",
        "in/people.csv",
        "in/g/.project_root",
        "in/index.html",
        "in/p/index.html",
        "in/c-journal",
    ];
    files.iter().for_each(|name| scratch.write(name, "# only copy"));
    let mut commands: Vec<String> = files.iter().map(|name| format!("summary in --csv -o {name}")).collect();
    commands.extend([format!("summary in/p/s1.jsonl -o {SAVED}"), format!("summary in --catalog {SAVED}")]);
    commands.extend(["site in --out-dir in", "show in --format html --out-dir in/p"].map(str::to_owned));
    commands.extend(["summary in --catalog in/c", "pack in --into kept -o in/people.csv"].map(str::to_owned));
    for command in commands {
        assert!(scratch.run(&command).exits(2).stderr.contains("refusing"), "{command}");
    }
    files.iter().for_each(|name| assert_eq!(scratch.read(name), "# only copy"));
    scratch.write("beside.txt", "old");
    scratch.run("summary in -o in/../beside.txt").exits(0);
}

#[test]
fn a_result_inside_the_input_can_be_written_again() {
    let scratch = with_saved_output();
    let commands = "summary,sessions,calls,tools,time,spend,cache,limits,check,report,search go,show,outline,\
                    timeline,trajectory,pack --into kept,summary --since 2030-01-01,search nothing,\
                    tools --until 2020-01-01,tools --since 2020-01-01,sessions --agent codex";
    for (number, command) in commands.split(',').enumerate() {
        for extension in ["txt", "md", "csv", "json", "jsonl"] {
            let line = format!("{command} in -o in/{number}.{extension}");
            let code = scratch.run(&line).code;
            let again = scratch.run(&line);
            assert!(again.code == code && code != Some(2), "{line}: {}", again.stderr);
            fs::remove_file(scratch.path(&format!("in/{number}.{extension}"))).unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_a_session_brings_in_no_other_file() {
    let links = [
        ("in/p/s1/tool-results", "outside"),
        (SAVED, "outside/b1.txt"),
        ("in/p/s1/subagents/agent-a.meta.json", "outside/package.json"),
    ];
    for (link, target) in links {
        let scratch = with_saved_output();
        scratch.write("outside/b1.txt", "quokka");
        scratch.write("outside/package.json", r#"{"description": "quokka"}"#);
        scratch.shell(&format!("mkdir -p $(dirname {link}); ln -s $PWD/{target} {link}")).exits(0);
        for input in ["in", "in/p/s1.jsonl"] {
            let shown = scratch.json(&format!("trajectory --strict --full {input}"));
            assert!(!shown.to_string().contains("quokka"));
            assert_eq!(pluck(&shown["diagnostics"]["problems"], "path kind"), json!([[link, "unsupported"]]));
            assert!(scratch.run(&format!("pack {input} --into kept")).exits(0).stderr.contains(link));
        }
        assert_eq!(names(&scratch, "kept"), ["s1.jsonl.gz", "s1.jsonl.gz"]);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_folder_gives_its_sessions_with_their_saved_output() {
    let scratch = with_saved_output();
    scratch.write(SAVED, "quokka");
    scratch.write("in/diary.txt", "private");
    scratch.shell("mkdir team; ln -s ../in team/ana").exits(0);
    assert!(scratch.run("trajectory --full team").exits(0).stdout.contains("quokka"));
    assert!(scratch.run("pack team --into kept").exits(0).stderr.contains("Left 1 file behind the link team/ana"));
    assert_eq!(names(&scratch, "kept"), ["b1.txt.gz", "s1.jsonl.gz"]);
}

fn two_sessions() -> Scratch {
    let session = |id| of_session(id, &[user(0, "ask ana@shop.org about quokka"), answer(1, id, 1)]);
    let own_ids = |id| jsonl(&session(id)).replace("\"uuid\":\"", &format!("\"uuid\":\"{id}"));
    let scratch = Scratch::new();
    ["old", "new"].into_iter().for_each(|id| scratch.write(&format!("in/{id}.jsonl"), own_ids(id)));
    scratch
}

#[test]
fn a_masked_site_keeps_only_the_pages_that_show_no_more() {
    let cases = [
        ("", "--redact", false),
        ("", "--no-text", false),
        ("--redact", "--no-text", false),
        ("--redact", "--redact-pattern quokka", false),
        ("--redact-pattern ask", "--redact-pattern quokka", false),
        ("--redact-pattern quokka", "--redact-pattern quokka", true),
        ("--redact", "--redact", true),
        ("--no-text", "--redact", true),
        ("--redact", "", true),
    ];
    for (first, second, stays) in cases {
        let scratch = two_sessions();
        scratch.write("site/my_page.html", "<!DOCTYPE html><p>mine");
        scratch.run(&format!("site in --out-dir site {first}")).exits(0);
        for _ in 0..2 {
            scratch.run(&format!("site in/new.jsonl --out-dir site {second}")).exits(0);
        }
        assert_eq!(scratch.path("site/claude-code_old.html").exists(), stays, "{first} then {second}");
        assert!(scratch.path("site/my_page.html").exists() && scratch.path("site/claude-code_new.html").exists());
    }
}

#[test]
fn a_masked_view_removes_unmasked_files_of_every_format() {
    let scratch = two_sessions();
    for format in ["table", "markdown", "json", "jsonl", "csv", "html", "atif"] {
        scratch.run(&format!("trajectory in --out-dir out --format {format}")).exits(0);
    }
    for view in ["timeline --format perfetto", "timeline --json", "show --json", "outline --csv", "outline --json"] {
        scratch.run(&format!("{view} in --out-dir out")).exits(0);
    }
    scratch.run("calls in -o out/my_ledger.csv").exits(0);
    scratch.run("show in/new.jsonl --redact --out-dir out --format markdown").exits(0);
    assert_eq!(names(&scratch, "out"), [".abyss-masked", "claude-code_new.show.md", "my_ledger.csv"]);
}

#[test]
fn xcode_and_the_windows_store_build_are_read_by_default() {
    use crate::build::codex::{count, meta};
    let xcode = "home/Library/Developer/Xcode/CodingAssistant";
    let store = "local/Packages/Claude_x1/LocalCache/Roaming/Claude/local-agent-mode-sessions/a/o/s/.claude";
    let scratch = Scratch::with(&[
        (&format!("{xcode}/ClaudeAgentConfig/projects/p/a.jsonl"), &of_session("a", &[answer(1, "m1", 1)])),
        (&format!("{xcode}/codex/sessions/b.jsonl"), &[meta(0, "b", json!({})), count(1, 10, 10)]),
        (&format!("{store}/projects/p/c.jsonl"), &of_session("c", &[answer(2, "m2", 1)])),
    ]);
    let ran = crate::harness::finished(scratch.command("summary --json").env("LOCALAPPDATA", scratch.path("local")));
    assert_eq!(ran.exits(0).json()["total"]["sessions"], 3);
}

#[test]
fn the_github_recipe_publishes_nothing() {
    let manual = fs::read_to_string(crate::harness::repository("man/nightly.md")).unwrap();
    let recipe = manual.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    assert!(recipe.contains("upload-artifact") && !recipe.contains("pages") && !recipe.contains(": write"), "{recipe}");
}
