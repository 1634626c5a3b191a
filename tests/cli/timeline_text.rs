//! What the views of a session choose to show where room is short.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::harness::{Scratch, pluck};

fn running(command: &str) -> [Value; 3] {
    [user(0, "go"), tool(1, "a", "Bash", json!({"command": command})), result(9, "a", "ok")]
}

#[test]
fn people_see_a_command_without_its_leading_cd_and_programs_see_it_whole() {
    for command in ["cd /work/app && make all", "cd '/work/my app'&&make all"] {
        let scratch = Scratch::of(&running(command));
        for view in ["show", "timeline", "timeline --spans", "time", "tools --slowest 1", "outline"] {
            let shown = scratch.run(&format!("{view} s1.jsonl")).exits(0).stdout;
            assert!(shown.contains("make all") && !shown.contains("/work/"), "{view}: {shown}");
        }
        assert_eq!(scratch.rows("tools --slowest 1", "preview"), json!([command]));
        assert_eq!(pluck(&scratch.view("timeline")["tools"], "preview"), json!([command]));
    }
    let shown = Scratch::of(&running("cd a; make && ls")).run("timeline s1.jsonl").exits(0).stdout;
    assert!(shown.contains("cd a; make && ls"), "{shown}");
}

#[test]
fn an_outline_shows_the_command_or_the_path_of_a_call() {
    let mut lines = running(&format!("echo \"hi\" {}", "x".repeat(300))).to_vec();
    lines.push(tool(10, "b", "Edit", json!({"all": false, "file_path": "src/a.rs", "old_string": "x"})));
    let shown = Scratch::of(&lines).run("outline s1.jsonl").exits(0).stdout;
    assert!(shown.contains("Bash echo \"hi\" x") && shown.contains("Edit src/a.rs") && !shown.contains('{'), "{shown}");
}

#[test]
fn the_longest_of_idle_gaps_that_are_close_together_has_the_label() {
    let turn = |start: i32, seconds: i32| [user(start, "go"), answer(start + seconds, &format!("m{start}"), 1)];
    let lines = [turn(0, 600), turn(4200, 1), turn(4201 + 20 * 3600, 600)].concat();
    let shown = Scratch::of(&lines).run("timeline s1.jsonl").exits(0).stdout;
    assert!(shown.contains("┆20h"), "{shown}");
}

#[test]
fn the_heading_names_the_person() {
    let shown = Scratch::with(&[("ana/s1.jsonl", &running("make"))]).run("show .").exits(0).stdout;
    assert!(shown.contains("\nana · claude-code · "), "{shown}");
}

#[test]
fn the_legend_of_a_page_has_only_what_is_drawn() {
    let scratch = Scratch::of(&running("make"));
    scratch.run("timeline s1.jsonl -o page.html").exits(0);
    let page = scratch.read("page.html");
    let legend = page.split("<ul class=\"legend\">").nth(1).unwrap().split("</ul>").next().unwrap();
    let labels: Vec<_> = legend.split("</i>").skip(1).map(|rest| rest.split('<').next().unwrap()).collect();
    assert_eq!(labels, ["model", "tools"]);
}
