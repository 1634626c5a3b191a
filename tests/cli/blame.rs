//! `abyss blame`: the commit, session, prompt and edit behind each line.

use serde_json::{Value, json};

use crate::build::at;
use crate::build::claude::{of_agent, of_session, result, saying, text, tool, user};
use crate::harness::{Scratch, finished, jsonl, list, pluck};
use crate::repos::{Repo, lines, run_with_git};

fn write(second: i32, path: &str, content: &str) -> [Value; 2] {
    let (id, input) = (format!("t{second}"), json!({"file_path": format!("/src/shop/{path}"), "content": content}));
    [tool(second, &id, "Write", input), result(second + 1, &id, "done")]
}

fn append(second: i32, path: &str, added: &str) -> [Value; 2] {
    let id = format!("t{second}");
    let input =
        json!({"file_path": format!("/src/shop/{path}"), "old_string": "}", "new_string": format!("}}\n{added}")});
    [tool(second, &id, "Edit", input), result(second + 1, &id, "done")]
}

fn save(scratch: &Scratch, person: &str, session: &str, records: &[&[Value]]) {
    scratch.write(&format!("archive/{person}/{session}.jsonl"), jsonl(&of_session(session, &records.concat())));
}

fn rows(scratch: &Scratch, place: &str, keys: &str) -> Value {
    pluck(&run_with_git(scratch, &format!("blame {place} archive --json")).exits(0).json()["rows"], keys)
}

/// Ana's session writes lines 1 to 3 of `cart.rs`, Ben's lines 4 and 5, and he types line 6. No session has line 7.
fn shop() -> (Scratch, Repo, [String; 3]) {
    let scratch = Scratch::new();
    let (cart, tax) = (lines("cart", 2) + "}\n", lines("tax", 2));
    save(&scratch, "ana", "s1", &[&[user(0, "Write a shopping cart for the store")], &write(10, "cart.rs", &cart)]);
    let proposal = saying(110, "m1", json!([text("I could add the tax. Shall I?")]));
    let talk = [user(100, "What is missing from the cart?"), proposal, user(120, "yes, do that")];
    save(&scratch, "ben", "s2", &[&talk, &append(130, "cart.rs", &tax)]);
    let repo = Repo::new(&scratch, "shop");
    let first = repo.commit(50, "Add a cart", &[("cart.rs", &cart)]);
    let taxed = cart + &tax + &lines("typed", 1);
    let second = repo.commit(200, "Add tax", &[("cart.rs", &taxed)]);
    let third = repo.commit(9000, "Add more", &[("cart.rs", &(taxed + &lines("later", 1)))]);
    (scratch, repo, [first, second, third])
}

#[test]
fn a_line_gets_its_edit_or_else_only_its_commits_session() {
    let (scratch, _, [first, second, third]) = shop();
    let asked = "Write a shopping cart for the store";
    assert_eq!(
        rows(&scratch, "shop/cart.rs", "line commit evidence session_id folder agent_id turn prompt event"),
        json!([
            [1, first, "edit", "s1", "ana", "main", 1, asked, 2],
            [2, first, "edit", "s1", "ana", "main", 1, asked, 2],
            [3, first, "commit", "s1", "ana", null, null, null, null],
            [4, second, "edit", "s2", "ben", "main", 2, "yes, do that", 4],
            [5, second, "edit", "s2", "ben", "main", 2, "yes, do that", 4],
            [6, second, "commit", "s2", "ben", null, null, null, null],
            [7, third, null, null, null, null, null, null, null],
        ])
    );
    let row = &rows(&scratch, "shop/cart.rs:4-4", "text agent at")[0];
    assert_eq!((&row[0], &row[1]), (&json!("let tax_1 = compute(1);"), &json!("claude-code")));
    assert_eq!(row[2].as_str().unwrap()[..19], at(130)[..19]);
}

#[test]
fn only_an_assent_comes_with_the_answer_before_it() {
    let (scratch, ..) = shop();
    let answers = rows(&scratch, "shop/cart.rs:2-4", "answer_before");
    assert_eq!(answers, json!([null, null, "I could add the tax. Shall I?"]));
}

#[test]
fn neighbouring_lines_are_grouped_and_the_command_opens_their_edit() {
    let (scratch, _, [first, second, third]) = shop();
    let shown = run_with_git(&scratch, "blame shop/cart.rs archive --width 80").exits(0).stdout;
    let groups: Vec<&str> = shown.split("\n\n").collect();
    assert_eq!(
        Vec::from_iter(groups[..4].iter().map(|it| &it[..8])),
        [&first, &second, &second, &third].map(|it| &it[..8])
    );
    assert!(groups[0].contains("ana") && groups[0].ends_with("2 │ let cart_2 = compute(2);\n3 · }"), "{shown}");
    assert!(groups[1].contains("Shall I?\nPrompt   yes, do that"), "{shown}");
    assert!(groups[2].contains("only the commit's sessions") && !groups[2].contains("Prompt"), "{shown}");
    assert!(groups[3].contains("none found"), "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    let command = groups[1].lines().find_map(|line| line.split_once("abyss ")).unwrap().1;
    assert!(scratch.run(command).exits(0).stdout.contains("tax_2"));
}

#[test]
fn a_renamed_file_with_a_colon_is_found_from_any_folder() {
    let (scratch, repo, _) = shop();
    repo.write("src/keep", "");
    repo.git(9100, "mv cart.rs src/cart:2");
    repo.commit(9100, "Move the cart", &[]);
    assert_eq!(list(&rows(&scratch, "shop/src/cart:2", "line")).len(), 7);
    assert_eq!(rows(&scratch, "shop/src/cart:2:4", "line session_id evidence"), json!([[4, "s2", "edit"]]));
    let mut command = scratch.command("blame cart:2:1-2 ../../archive --json");
    command.current_dir(scratch.path("shop/src")).env("PATH", std::env::var_os("PATH").unwrap());
    let document = finished(&mut command).exits(0).json();
    assert_eq!(document["file"], "src/cart:2");
    assert_eq!(pluck(&document["rows"], "session_id"), json!(["s1", "s1"]));
}

#[test]
fn a_subagents_edit_goes_back_to_the_persons_prompt() {
    let scratch = Scratch::new();
    let spawn = tool(5, "spawn", "Task", json!({"prompt": "Write pay.rs with two lines"}));
    save(&scratch, "ana", "s1", &[&[user(0, "Let customers pay by card"), spawn, result(30, "spawn", "done")]]);
    let work = [&[user(6, "Write pay.rs with two lines")][..], &write(10, "pay.rs", &lines("pay", 2))].concat();
    scratch.write("archive/ana/s1/subagents/agent-a1.jsonl", jsonl(&of_agent("a1", &work)));
    Repo::new(&scratch, "shop").commit(50, "Pay", &[("pay.rs", &lines("pay", 2))]);
    assert_eq!(rows(&scratch, "shop/pay.rs:1", "agent_id prompt"), json!([["a1", "Let customers pay by card"]]));
}

#[test]
fn a_line_that_a_person_brings_back_is_not_the_sessions_again() {
    let scratch = Scratch::new();
    let cart = lines("cart", 3);
    save(&scratch, "ana", "s1", &[&[user(0, "Write a shopping cart")], &write(10, "cart.rs", &cart)]);
    let repo = Repo::new(&scratch, "shop");
    repo.commit(50, "Add a cart", &[("cart.rs", &cart)]);
    repo.commit(1000, "Empty the cart", &[("cart.rs", "")]);
    let back = repo.commit(2000, "Bring it back", &[("cart.rs", &cart)]);
    assert_eq!(rows(&scratch, "shop/cart.rs:1", "commit evidence"), json!([[back, null]]));
}

#[test]
fn a_repeated_line_goes_to_the_edit_that_wrote_its_neighbours() {
    let scratch = Scratch::new();
    let [cart, tax] = ["cart", "tax"].map(|name| lines(name, 2) + "return total;\n}\n");
    let edits = [write(10, "cart.rs", &cart), append(20, "cart.rs", &tax)].concat();
    save(&scratch, "ana", "s1", &[&[user(0, "Write a shopping cart")], &edits]);
    let both = format!("{}{}{tax}", cart, lines("typed", 2));
    Repo::new(&scratch, "shop").commit(50, "Add a cart", &[("cart.rs", &both)]);
    assert_eq!(rows(&scratch, "shop/cart.rs:3", "event"), json!([2]));
    assert_eq!(rows(&scratch, "shop/cart.rs:9-", "event"), json!([4, null]));
}

#[test]
fn an_earlier_commit_of_another_file_counts_as_it_does_in_commits() {
    let scratch = Scratch::new();
    let (big, cart) = (lines("big", 30), lines("cart", 1));
    let edits = [write(10, "big.rs", &big), write(20, "cart.rs", &cart)].concat();
    save(&scratch, "ana", "s1", &[&[user(0, "Write a shopping cart")], &edits]);
    let repo = Repo::new(&scratch, "shop");
    repo.commit(50, "Add the big file", &[("big.rs", &big)]);
    repo.commit(1000, "Empty it", &[("big.rs", "")]);
    // The 30 lines have landed before, and the one line that is left is too few for a link.
    let last = repo.commit(2000, "Bring it back", &[("big.rs", &big), ("cart.rs", &cart)]);
    assert_eq!(rows(&scratch, "shop/cart.rs", "commit session_id"), json!([[last, null]]));
    let commits = run_with_git(&scratch, "commits --git shop archive --json").exits(0).json();
    assert!(list(&pluck(&commits["rows"], "commit sessions")).contains(&json!([last, []])));
}

#[test]
fn filters_choose_lines_and_change_no_link() {
    let (scratch, ..) = shop();
    assert_eq!(rows(&scratch, "shop/cart.rs --folder ben", "line"), json!([4, 5, 6]));
}

#[test]
fn a_changed_working_file_is_told_and_the_commit_is_blamed() {
    let (scratch, repo, _) = shop();
    let blame = || run_with_git(&scratch, "blame shop/cart.rs:1 archive --json").exits(0);
    let committed = scratch.read("shop/cart.rs");
    repo.write("cart.rs", committed.replace('\n', "\r\n"));
    assert_eq!((&blame().json()["working_file_differs"], &*blame().stderr), (&json!(false), ""));
    repo.write("cart.rs", committed + "// more\n");
    let ran = blame();
    assert!(ran.stderr.contains("uncommitted changes"), "{}", ran.stderr);
    assert_eq!(ran.json()["working_file_differs"], true);
    assert_eq!(ran.json()["rows"][0]["text"], "let cart_1 = compute(1);");
}

#[test]
fn a_shallow_clone_gives_no_commit_to_lines_from_before_its_start() {
    let (scratch, repo, [.., third]) = shop();
    repo.git(0, &format!("clone -q --depth 2 'file://{}' ../shallow", repo.root.display()));
    assert_eq!(rows(&scratch, "shallow/cart.rs:6-7", "commit evidence"), json!([[null, null], [third, null]]));
    let ran = run_with_git(&scratch, "blame shallow/cart.rs:1 archive").exits(0);
    assert!(ran.stdout.contains("Session  unknown") && ran.stderr.contains("shallow clone"), "{}", ran.stdout);
}

#[test]
fn bad_input_exits_with_its_cause() {
    let (scratch, repo, _) = shop();
    repo.write("new.rs", "fn main() {}\n");
    scratch.write("loose/file.rs", "fn main() {}\n");
    for (place, cause) in [
        ("shop/cart.rs:8", "only 7 lines"),
        ("shop/cart.rs:3-8", "only 7 lines"),
        ("shop/cart.rs:0", "from 1"),
        ("shop/cart.rs:5-2", "comes after"),
        ("shop/cart.rs:x", "FROM-TO"),
        ("shop/cart.rs:99999999999", "FROM-TO"),
        ("shop/gone.rs", "gone.rs"),
        ("shop/new.rs", "new.rs"),
        ("shop", "folder"),
        ("loose/file.rs", "repository"),
    ] {
        let ran = run_with_git(&scratch, &format!("blame {place} archive")).exits(2);
        assert!(ran.stderr.contains(cause) && ran.stdout.is_empty(), "{place}: {}", ran.stderr);
    }
    run_with_git(&scratch, "blame shop/cart.rs archive -o shop/cart.rs").exits(2);
    assert!(scratch.read("shop/cart.rs").starts_with("let cart_1"));
}

#[test]
fn text_stays_text_and_secrets_are_redacted_in_every_format() {
    let scratch = Scratch::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let body = "MIIEowIBAAKCAQEA7c1Zq9Lw".repeat(2);
    let kind = "RSA PRIVATE KEY";
    let file = format!("-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\nprint('\x1b[2J```')\n");
    let prompt = user(0, format!("Use the token {token} for <b>uploads</b> \x1b[2J"));
    save(&scratch, "ana", "s1", &[&[prompt], &write(10, "key.py", &file)]);
    Repo::new(&scratch, "shop").commit(50, &format!("Add {token} \x1b[2J"), &[("key.py", &file)]);
    assert_eq!(rows(&scratch, "shop/key.py:2", "text"), json!([body]));
    for format in ["table", "markdown", "json", "jsonl", "csv"] {
        let shown = run_with_git(&scratch, &format!("blame shop/key.py:2-4 archive --redact --format {format}"));
        let shown = shown.exits(0).stdout;
        assert!(shown.contains("uploads") && shown.contains("print("), "{shown}");
        assert!(!shown.contains("a1B2c3") && !shown.contains("MIIEow") && !shown.contains('\x1b'), "{shown}");
        assert!(format != "markdown" || (!shown.contains("<b>") && shown.contains("````text")), "{shown}");
    }
    assert_eq!(rows(&scratch, "shop/key.py:4 --redact", "evidence"), json!(["edit"]));
}
