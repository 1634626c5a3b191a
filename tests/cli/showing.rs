//! What a session did: `show`, and the filters that find sessions and items by it.

use serde_json::json;

use crate::build::claude::{answer, failure, of_session, result, tool, user};
use crate::harness::{Scratch, pluck};

fn work() -> Scratch {
    let edit = |second, id| {
        let change = json!({"file_path": "/src/shop/cart.py", "old_string": "a\nb", "new_string": "a\nc\nd"});
        tool(second, id, "Edit", change)
    };
    let bash = |second, id, command| tool(second, id, "Bash", json!({"command": command}));
    let lines = [
        user(0, "Fix the cart"),
        tool(1, "r", "Read", json!({"file_path": "/src/shop/cart.py"})),
        result(2, "r", "a\nb"),
        edit(3, "e1"),
        failure(4, "e1", "String to replace not found"),
        edit(5, "e2"),
        result(6, "e2", "updated"),
        bash(7, "t1", "pytest"),
        failure(8, "t1", "1 failed: cart"),
        bash(9, "t2", "pytest"),
        result(10, "t2", "1 passed"),
        user(20, "Ship it"),
        bash(21, "c", "git commit -am 'Mend the cart' && gh pr create --fill"),
        result(22, "c", "[main 1a2b3c4] Mend the cart\nhttps://example.org/shop/pull/7"),
    ];
    let idle = of_session("s2", &[user(50, "What is pytest?"), answer(51, "m", 1)]);
    Scratch::with(&[("s1.jsonl", &lines), ("s2.jsonl", &idle)])
}

#[test]
fn show_gives_turns_files_commands_commits_and_how_to_resume() {
    let shown = work().view("show --session s1");
    assert_eq!(pluck(&shown["turns"], "prompt calls"), json!([["Fix the cart", 5], ["Ship it", 1]]));
    let files = pluck(&shown["files"], "path reads edits added removed");
    assert_eq!(files, json!([["/src/shop/cart.py", 1, 1, 2, 1]]));
    assert_eq!(pluck(&shown["commands"], "command count failures")[0], json!(["pytest", 2, 1]));
    assert_eq!(pluck(&shown["commits"], "hash subject"), json!([["1a2b3c4", "Mend the cart"]]));
    assert_eq!(pluck(&shown["pull_requests"], "url"), json!(["https://example.org/shop/pull/7"]));
    assert_eq!(shown["resume"], "claude --resume s1");
}

#[test]
fn sessions_are_found_by_what_they_changed_or_ran() {
    let scratch = work();
    assert_eq!(scratch.rows("sessions --edited shop/cart.py", "session_id"), json!(["s1"]));
    assert_eq!(scratch.rows("sessions --edited art.py", "session_id"), json!([]));
    assert_eq!(scratch.rows("sessions --ran pytest", "session_id"), json!(["s1"]));
}

#[test]
fn a_session_that_is_found_by_a_command_shows_it_from_the_match_on() {
    let scratch = work();
    let rows = scratch.rows("sessions --ran 'pr create'", "command command_event");
    assert_eq!(rows, json!([["git commit -am 'Mend the cart' && gh pr create --fill", 13]]));
    assert!(scratch.run("sessions --ran 'pr create' .").stdout.contains("…pr create"));
}

#[test]
fn show_lists_the_longest_command_however_many_others_failed() {
    let mut lines = vec![user(0, "go")];
    for number in 1..=10 {
        let id = format!("broken-{number}");
        lines.extend([tool(2 * number, &id, "Bash", json!({"command": id})), failure(2 * number + 1, &id, "no")]);
    }
    for (id, start, end) in [("brief", 30, 30), ("lengthy", 40, 65)] {
        lines.extend([tool(start, id, "Bash", json!({"command": id})), result(end, id, "ok")]);
    }
    let scratch = Scratch::of(&lines);
    let table = scratch.run("show .").stdout;
    assert!(table.contains("broken-1 ") && table.contains("lengthy") && !table.contains("brief"), "{table}");
    assert_eq!(pluck(&scratch.view("show")["commands"], "command total_ms")[10], json!(["lengthy", 25_000]));
}

#[test]
fn items_are_chosen_by_tool_outcome_and_part() {
    let scratch = work();
    let chosen = |flags| pluck(&scratch.view(&format!("trajectory --session s1 {flags}"))["items"], "tool_id");
    assert_eq!(chosen("--failed"), json!(["e1", "t1"]));
    assert_eq!(chosen("--failed --tool Bash"), json!(["t1"]));
    assert_eq!(scratch.rows("search cart --tool Bash --in output", "match_count"), json!([2]));
    assert_eq!(scratch.rows("search cart --tool Bash --in input", "match_count"), json!([1]));
}

#[test]
fn an_id_in_the_place_of_a_path_gets_a_hint() {
    assert!(Scratch::new().run("show 7f3a9c1e").exits(2).stderr.contains("--session 7f3a9c1e"));
}
