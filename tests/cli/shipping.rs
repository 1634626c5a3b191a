//! Where `commits` says that the cost went. Every call here costs the same, so costs are compared as numbers of calls.

use serde_json::{Value, json};

use crate::build::{With, claude, cortex};
use crate::harness::{Scratch, jsonl, list, pluck};
use crate::repos::{Repo, lines, run_with_git};

/// A Claude Code session. Every step but a prompt is one call, and each line takes a second.
struct Session {
    id: &'static str,
    cwd: &'static str,
    model: &'static str,
    second: i32,
    records: Vec<Value>,
}

impl Session {
    fn new(id: &'static str, second: i32) -> Session {
        Session { id, cwd: "/src/shop", model: "claude-opus-5", second, records: Vec::new() }
    }

    fn add(mut self, line: impl FnOnce(i32, &str) -> Value) -> Session {
        let id = format!("{}-{}", self.id, self.second);
        let mut line = line(self.second, &id).with(json!({"sessionId": self.id, "cwd": self.cwd, "uuid": id}));
        if line["type"] == "assistant" {
            line["message"]["model"] = self.model.into();
        }
        self.records.push(line);
        self.second += 1;
        self
    }

    fn prompt(self) -> Session {
        self.add(|second, _| claude::user(second, "Go on"))
    }

    fn prompt_at(self, second: i32) -> Session {
        Session { second, ..self }.prompt()
    }

    fn answer(self) -> Session {
        self.add(|second, id| claude::saying(second, id, json!([claude::text("Done.")])))
    }

    fn tool(self, name: &str, input: Value, output: &str) -> Session {
        let id = format!("tool-{}-{}", self.id, self.second);
        self.add(|second, _| claude::tool(second, &id, name, input))
            .add(|second, _| claude::result(second, &id, output))
    }

    fn write(self, path: &str, text: &str) -> Session {
        let path = if path.starts_with('/') { path.to_owned() } else { format!("{}/{path}", self.cwd) };
        self.tool("Write", json!({"file_path": path, "content": text}), "File created successfully")
    }

    fn run(self, command: &str, output: &str) -> Session {
        self.tool("Bash", json!({"command": command}), output)
    }

    fn commit(self, hash: &str, subject: &str) -> Session {
        self.run(&format!("git commit -am '{subject}'"), &format!("[main {}] {subject}\n 1 file changed", &hash[..7]))
    }

    fn save(self, scratch: &Scratch, folder: &str) {
        scratch.write(&format!("archive/{folder}/{}.jsonl", self.id), jsonl(&self.records));
    }
}

/// A repository whose first commit is older than every session.
fn shop() -> (Scratch, Repo) {
    let scratch = Scratch::new();
    let repo = Repo::new(&scratch, "shop");
    repo.commit(-1_000_000, "Start", &[("old.rs", &lines("old", 3))]);
    (scratch, repo)
}

#[track_caller]
fn commits(scratch: &Scratch, flags: &str) -> Value {
    run_with_git(scratch, &format!("commits --json --git shop {flags} archive")).exits(0).json()
}

/// The number of calls of each outcome that has any.
fn outcomes(result: &Value) -> Value {
    let reached = list(&result["outcomes"]).iter().filter(|row| row["calls"] != 0);
    Value::Object(reached.map(|row| (row["outcome"].as_str().unwrap().to_owned(), row["calls"].clone())).collect())
}

fn billionths(cost: &Value) -> u64 {
    cost.as_f64().map_or(0, |cost| (cost * 1e9).round() as u64)
}

/// Some keys of the rows of a list, and then each row's cost in calls.
#[track_caller]
fn with_calls(result: &Value, name: &str, keys: &str) -> Value {
    let price = billionths(&result["total"]["cost_usd"]) / result["total"]["calls"].as_u64().unwrap();
    let mut rows = pluck(&result[name], &format!("{keys} cost_usd"));
    for cost in rows.as_array_mut().unwrap().iter_mut().map(|row| row.as_array_mut().unwrap().last_mut().unwrap()) {
        if !cost.is_null() {
            assert_eq!(billionths(cost) % price, 0);
            *cost = (billionths(cost) / price).into();
        }
    }
    rows
}

/// Ana's sessions ship 4 calls and then chat for 1. Bo's reach each of the other outcomes.
fn team() -> Scratch {
    let (scratch, repo) = shop();
    let (cart, idea) = (lines("cart", 5), lines("idea", 5));
    let shipped = repo.commit(105, "Add a cart", &[("cart.rs", &cart)]);
    let session = Session::new("ships", 100).prompt().run("ls", "old.rs").write("cart.rs", &cart);
    session.commit(&shipped, "Add a cart").answer().prompt().answer().save(&scratch, "ana");
    repo.git(200, "checkout -q -b idea");
    repo.commit(250, "Try an idea", &[("idea.rs", &idea)]);
    repo.git(260, "checkout -q main");
    Session::new("tries", 200).prompt().write("idea.rs", &idea).answer().save(&scratch, "bo");
    let session = Session::new("unpushed", 3000).prompt().write("old.rs", &lines("lost", 5));
    session.commit("abcdef0", "Keep this at home").answer().save(&scratch, "bo");
    let session = Session::new("drafts", 4000).prompt().run("ls", "").write("old.rs", &lines("draft", 5));
    session.write("new.rs", &lines("new", 5)).answer().answer().save(&scratch, "bo");
    Session::new("asks", 5000).prompt().answer().prompt().answer().save(&scratch, "bo");
    let elsewhere = Session { cwd: "/src/blog", ..Session::new("blogs", 6000) };
    elsewhere.prompt().write("post.md", &lines("post", 5)).save(&scratch, "bo");
    repo.commit(7000, "Bump a version", &[("version.rs", &lines("version", 1))]);
    scratch
}

#[test]
fn each_call_has_the_outcome_that_it_led_to() {
    let result = commits(&team(), "");
    assert_eq!(
        outcomes(&result),
        json!({"shipped": 4, "unmerged": 2, "not_in_clone": 3, "uncommitted": 5, "after_edits": 1, "no_edits": 2, "other_repo": 1})
    );
    assert_eq!(
        with_calls(&result, "rows", "subject shipped agent_lines surviving_lines"),
        json!([
            ["Bump a version", true, 0, 0, null],
            ["Try an idea", false, 5, null, 2],
            ["Add a cart", true, 5, 5, 4]
        ])
    );
}

#[test]
fn outcomes_add_up_to_summary_under_every_filter_with_unpriced_calls_and_stray_traffic() {
    let scratch = team();
    let unpriced = Session { model: "acme-unlisted", ..Session::new("unpriced", 8000) };
    unpriced.prompt().write("old.rs", &lines("cheap", 2)).answer().save(&scratch, "bo");
    let stray = [cortex::request(9000, "r1", &["hi"]), cortex::response(9001, "r1")];
    scratch.write("archive/proxy.jsonl", jsonl(&stray.map(|event| event.with(json!({"sessionId": "default"})))));
    let filters = [
        "",
        "--session ships",
        "--model acme-unlisted",
        "--repo blog",
        "--since 2026-11-10T10:01:44Z",
        "--until 2026-11-10T10:01:44Z",
    ];
    for filter in filters {
        let (result, summary) = (commits(&scratch, filter), scratch.json(&format!("summary {filter} archive")));
        for key in ["calls", "cost_usd", "unpriced_calls"] {
            assert_eq!(result["total"][key], summary["total"][key], "{key} with {filter}");
        }
        let sum = |name: &str, of: &dyn Fn(&Value) -> u64| list(&result[name]).iter().map(of).sum::<u64>();
        let cost = |row: &Value| billionths(&row["cost_usd"]);
        assert_eq!(sum("outcomes", &|row| row["calls"].as_u64().unwrap()), summary["total"]["calls"], "{filter}");
        assert_eq!(sum("outcomes", &cost), cost(&summary["total"]), "{filter}");
        assert_eq!(sum("rows", &cost), cost(&result["outcomes"][0]) + cost(&result["outcomes"][1]), "{filter}");
    }
    assert_eq!(commits(&scratch, "")["total"]["unpriced_calls"], 2);
}

#[test]
fn a_filter_chooses_calls_and_rows_after_linking() {
    let scratch = team();
    // The window ends before the commit, which its two calls still led to.
    let early = commits(&scratch, "--until 2026-11-10T10:01:44Z");
    assert_eq!(with_calls(&early, "rows", "subject"), json!([["Add a cart", 2]]));
    assert_eq!(pluck(&commits(&scratch, "--session tries")["rows"], "subject"), json!(["Try an idea"]));
    assert_eq!(pluck(&commits(&scratch, "--since 2026-11-10T11:00:00Z")["rows"], "subject"), json!(["Bump a version"]));
    assert_eq!(outcomes(&commits(&scratch, "--session asks")), json!({"no_edits": 2}));
}

#[test]
fn a_range_chooses_commits_and_the_calls_that_led_to_them() {
    let result = commits(&team(), "--range main..idea");
    assert_eq!(pluck(&result["rows"], "subject"), json!(["Try an idea"]));
    assert_eq!(outcomes(&result), json!({"unmerged": 2}));
}

#[test]
fn plans_and_overwritten_drafts_count_towards_the_commit_that_follows() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 5), lines("pay", 5));
    let session = Session::new("s", 100).prompt().write("/home/ana/.claude/plans/cart.md", &lines("plan", 5)).answer();
    let session = session.prompt().write("NOTES.md", &lines("note", 5)).answer();
    let session = session.prompt().write("cart.rs", &lines("draft", 5)).answer();
    let session = session.prompt().write("pay.rs", &pay).answer();
    session.prompt_at(300).write("cart.rs", &cart).save(&scratch, "ana");
    repo.commit(200, "Add pay", &[("pay.rs", &pay)]);
    repo.commit(400, "Add a cart", &[("cart.rs", &cart)]);
    let result = commits(&scratch, "");
    assert_eq!(outcomes(&result), json!({"shipped": 9}));
    assert_eq!(with_calls(&result, "rows", "subject"), json!([["Add a cart", 7], ["Add pay", 2]]));
}

#[test]
fn a_squashed_branch_is_paid_for_once_whether_or_not_it_is_deleted() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 5), lines("pay", 5));
    repo.git(100, "checkout -q -b cart");
    let first = repo.commit(103, "Add a cart", &[("cart.rs", &cart)]);
    let second = repo.commit(108, "Add pay", &[("pay.rs", &pay)]);
    let session = Session::new("s", 100).prompt().write("cart.rs", &cart).commit(&first, "Add a cart");
    session.prompt().write("pay.rs", &pay).commit(&second, "Add pay").save(&scratch, "ana");
    repo.git(5000, "checkout -q main");
    let squash = repo.commit(5000, "Sell things (#12)", &[("cart.rs", &cart), ("pay.rs", &pay)]);
    let kept = commits(&scratch, "");
    assert_eq!(
        with_calls(&kept, "rows", "commit landed_as"),
        json!([[squash, null, 4], [second, squash, 0], [first, squash, 0]])
    );
    repo.git(5000, "branch -q -D cart");
    for result in [kept, commits(&scratch, "")] {
        assert_eq!(outcomes(&result), json!({"shipped": 4}));
        let requests = with_calls(&result, "pull_requests", "number shipped commits added_lines agent_lines");
        assert_eq!(requests, json!([[12, true, 1, 10, 10, 4]]));
    }
}

#[test]
fn a_merge_gives_its_number_to_the_commits_that_it_brought_in_and_inner_merges_come_first() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 5), lines("pay", 3));
    Session::new("s", 100).prompt().write("cart.rs", &cart).prompt().write("pay.rs", &pay).save(&scratch, "ana");
    repo.git(200, "checkout -q -b outer");
    repo.commit(200, "Outer", &[("cart.rs", &cart)]);
    repo.git(300, "checkout -q -b inner");
    repo.commit(300, "Inner", &[("pay.rs", &pay)]);
    repo.git(400, "checkout -q main");
    repo.commit(400, "Direct", &[("direct.rs", &lines("direct", 1))]);
    repo.git(500, "checkout -q outer");
    repo.git(500, "merge -q --no-ff inner -m 'Merge pull request #8 from ana/inner'");
    repo.git(600, "merge -q --no-ff main -m 'Catch up with main'");
    repo.commit(700, "Polish", &[("polish.rs", &lines("polish", 2))]);
    repo.git(800, "checkout -q main");
    repo.git(800, "merge -q --no-ff outer -m 'Merge pull request #7 from ana/outer'");
    let result = commits(&scratch, "");
    let numbers = pluck(&result["rows"], "subject pull_request");
    assert_eq!(numbers, json!([["Polish", 7], ["Direct", null], ["Inner", 8], ["Outer", 7]]));
    let mut requests = with_calls(&result, "pull_requests", "number commits added_lines agent_lines");
    requests.as_array_mut().unwrap().sort_by_key(|row| row[0].as_u64());
    assert_eq!(requests, json!([[7, 2, 7, 5, 1], [8, 1, 3, 3, 1]]));
}

#[test]
fn an_address_names_an_unmerged_request_only_in_its_own_repository() {
    let (scratch, repo) = shop();
    let idea = lines("idea", 5);
    repo.git(200, "checkout -q -b idea");
    repo.commit(200, "Try an idea", &[("idea.rs", &idea)]);
    repo.git(200, "checkout -q main");
    let (other, own) = ("https://github.com/acme/blog/pull/3", "https://github.com/acme/shop/pull/41");
    let session = Session::new("s", 100).prompt().write("idea.rs", &idea).prompt_at(300);
    session.run("gh pr create --fill", other).run("gh pr create --fill", own).save(&scratch, "ana");
    let requests = pluck(&commits(&scratch, "")["pull_requests"], "number url shipped commits");
    assert_eq!(requests, json!([[41, own, false, 1]]));
}

#[test]
fn a_line_survives_in_its_own_file_through_a_rename_and_for_its_newest_commit() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 10), lines("pay", 4));
    Session::new("s", 100).prompt().write("cart.rs", &cart).write("pay.rs", &pay).save(&scratch, "ana");
    repo.commit(200, "Add a cart", &[("cart.rs", &cart)]);
    repo.commit(300, "Add pay", &[("pay.rs", &pay)]);
    repo.commit(400, "Trim", &[("cart.rs", &lines("cart", 6)), ("pay.rs", ""), ("old.rs", &pay)]);
    repo.commit(500, "Type a line again", &[("cart.rs", &lines("cart", 7))]);
    repo.git(600, "mv cart.rs basket.rs");
    repo.commit(600, "Rename", &[]);
    let rows = pluck(&commits(&scratch, "--session s")["rows"], "subject agent_lines surviving_lines");
    assert_eq!(rows, json!([["Add pay", 4, 0], ["Add a cart", 10, 6]]));
}

#[test]
fn a_session_that_works_in_two_clones_pays_each_call_to_one() {
    let (scratch, repo) = shop();
    let (blog, cart, post) = (Repo::new(&scratch, "blog"), lines("cart", 5), lines("post", 5));
    let session = Session::new("s", 100).prompt().write("cart.rs", &cart).answer();
    session.prompt().run("ls", "").write("/src/blog/post.md", &post).answer().save(&scratch, "ana");
    repo.commit(200, "Add a cart", &[("cart.rs", &cart)]);
    blog.commit(300, "Add a post", &[("post.md", &post)]);
    let both = commits(&scratch, "--git blog");
    assert_eq!(with_calls(&both, "rows", "subject"), json!([["Add a post", 3], ["Add a cart", 2]]));
    assert_eq!(outcomes(&commits(&scratch, "")), json!({"shipped": 2, "after_edits": 3}));
}

#[test]
fn a_commit_by_an_unpriced_model_has_no_cost() {
    let (scratch, repo) = shop();
    let cart = lines("cart", 5);
    let session = Session { model: "acme-unlisted", ..Session::new("s", 100) };
    session.prompt().write("cart.rs", &cart).answer().save(&scratch, "ana");
    repo.commit(200, "Add a cart", &[("cart.rs", &cart)]);
    let result = commits(&scratch, "");
    assert_eq!(pluck(&result["rows"], "cost_usd unpriced_calls sessions/0/cost_usd"), json!([[null, 2, null]]));
    assert_eq!(pluck(&result["outcomes"], "outcome calls cost_usd share")[0], json!(["shipped", 2, null, null]));
}

#[test]
fn survival_is_unknown_in_a_file_that_has_grown_too_large_to_read() {
    let (scratch, repo) = shop();
    let cart = lines("cart", 5);
    Session::new("s", 100).prompt().write("cart.rs", &cart).save(&scratch, "ana");
    repo.commit(200, "Add a cart", &[("cart.rs", &cart)]);
    repo.commit(300, "Generate", &[("cart.rs", &lines("cart", 50_000))]);
    for flags in ["--session s", "--by agent"] {
        assert_eq!(pluck(&commits(&scratch, flags)["rows"], "agent_lines surviving_lines"), json!([[5, null]]));
    }
}

#[test]
fn a_fork_has_the_links_of_the_address_that_its_history_agrees_with() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 5), lines("pay", 5));
    repo.git(0, "remote add origin git@github.com:ana/fork.git");
    repo.commit(200, "Add a cart (#7)", &[("cart.rs", &cart)]);
    repo.commit(300, "Add pay (#8)", &[("pay.rs", &pay)]);
    let (other, upstream) = ("https://github.com/bo/shop/pull/8", "https://github.com/acme/store/pull/7");
    let session = Session::new("s", 100).prompt().write("cart.rs", &cart);
    session.run("gh pr create --fill", other).run("gh pr create --fill", upstream).save(&scratch, "ana");
    assert_eq!(pluck(&commits(&scratch, "")["pull_requests"], "number url"), json!([[8, null], [7, upstream]]));
}

#[test]
fn a_subagents_work_counts_when_it_happened_although_its_records_come_last() {
    let (scratch, repo) = shop();
    let (cart, pay) = (lines("cart", 5), lines("pay", 5));
    let main = Session::new("s", 100).prompt().answer();
    let main = main.prompt_at(200).answer().prompt_at(300).write("pay.rs", &pay).prompt_at(400).answer();
    main.save(&scratch, "ana");
    let reviewer = Session::new("s", 110).prompt().run("ls", "").answer();
    let writer = Session::new("s", 210).prompt().write("cart.rs", &cart);
    for (name, subagent) in [("reviewer", reviewer), ("writer", writer)] {
        let records = claude::of_agent(name, &subagent.records);
        scratch.write(&format!("archive/ana/s/subagents/agent-{name}.jsonl"), jsonl(&records));
    }
    repo.commit(250, "Add a cart", &[("cart.rs", &cart)]);
    repo.commit(350, "Add pay", &[("pay.rs", &pay)]);
    let result = commits(&scratch, "");
    assert_eq!(with_calls(&result, "rows", "subject"), json!([["Add pay", 1], ["Add a cart", 5]]));
    assert_eq!(outcomes(&result), json!({"shipped": 6, "after_edits": 1}));
}
