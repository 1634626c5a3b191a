//! Which sessions `commits` gives to each commit, in the histories that teams really have.

use serde_json::{Value, json};

use crate::build::claude::{result, tool, user};
use crate::build::{With, each_with};
use crate::harness::{Scratch, jsonl, list, pluck};
use crate::repos::{Repo, lines, run_with_git};

/// A repository with a first commit, and an archive of sessions beside it.
struct Team {
    scratch: Scratch,
    repo: Repo,
}

/// A tool's time, name, input and output.
type Step = (i32, &'static str, Value, String);

/// A relative path lies in the sessions' own checkout.
fn edit(second: i32, path: &str, old: &str, new: &str) -> Step {
    let path = if path.starts_with('/') || path.contains(':') { path.to_owned() } else { format!("/src/shop/{path}") };
    (second, "Edit", json!({"file_path": path, "old_string": old, "new_string": new}), "Updated.".into())
}

fn add(second: i32, path: &str, text: &str) -> Step {
    edit(second, path, "}\n", &format!("{text}}}\n"))
}

fn shell(second: i32, command: &str, output: &str) -> Step {
    (second, "Bash", json!({"command": command}), output.into())
}

fn commit_quietly(second: i32, subject: &str) -> Step {
    shell(second, &format!("git commit -qam '{subject}'"), "")
}

fn commit_as(second: i32, subject: &str, id: &str) -> Step {
    shell(second, &format!("git commit -am '{subject}'"), &format!("[work {}] {subject}", &id[..7]))
}

impl Team {
    fn new() -> Team {
        let scratch = Scratch::new();
        let repo = Repo::new(&scratch, "clone");
        repo.commit(0, "Start", &[("README.md", "A shop.\n")]);
        Team { scratch, repo }
    }

    fn session(&self, id: &str, steps: &[Step]) {
        self.session_in("/src/shop", id, steps);
    }

    fn session_in(&self, folder: &str, id: &str, steps: &[Step]) {
        let mut records = vec![user(steps[0].0 - 1, "go")];
        for (second, name, input, output) in steps {
            let call = format!("{id}-{second}");
            records.extend([tool(*second, &call, name, input.clone()), result(second + 1, &call, output)]);
        }
        let records = each_with(&records, json!({"sessionId": id, "cwd": folder}));
        let own = |(record, number): (Value, u32)| record.with(json!({"uuid": format!("{id}-u{number}")}));
        let records: Vec<Value> = records.into_iter().zip(0..).map(own).collect();
        self.scratch.write(&format!("archive/{id}.jsonl"), jsonl(&records));
    }

    fn linked(&self) -> Linked {
        Linked(run_with_git(&self.scratch, "commits --git clone archive --json").exits(0).json())
    }
}

struct Linked(Value);

impl Linked {
    fn row(&self, commit: &str) -> Option<&Value> {
        list(&self.0["rows"]).iter().find(|row| row["commit"] == commit)
    }

    /// A commit's sessions, the strongest first.
    fn sessions(&self, commit: &str, keys: &str) -> Value {
        self.row(commit).map_or(json!([]), |row| pluck(&row["sessions"], keys))
    }

    fn added(&self, commit: &str) -> Value {
        self.sessions(commit, "session_id added_lines")
    }

    fn runners(&self, commit: &str) -> Value {
        self.sessions(commit, "session_id committed")
    }

    #[track_caller]
    fn landed_as(&self, commit: &str) -> Option<&str> {
        self.row(commit).expect("a row")["landed_as"].as_str()
    }
}

#[test]
fn a_run_without_times_is_linked_by_its_lines_and_its_printed_hash() {
    let team = Team::new();
    let made = team.repo.commit(50, "Cart", &[("cart.rs", &lines("cart", 5))]);
    let init = json!({"type": "system", "subtype": "init", "cwd": "/src/shop", "claude_code_version": "2.1.12"});
    let mut records = vec![init];
    for (second, name, input, output) in [add(1, "cart.rs", &lines("cart", 5)), commit_as(3, "Cart", &made)] {
        records.extend([tool(second, name, name, input), result(second + 1, name, &output)]);
    }
    let printed = json!({"sessionId": null, "timestamp": null, "session_id": "ci", "parent_tool_use_id": null});
    team.scratch.write("archive/run.jsonl", jsonl(&each_with(&records, printed)));
    team.session("later", &[add(900, "tax.rs", &lines("tax", 5))]);
    assert_eq!(team.linked().sessions(&made, "session_id added_lines committed"), json!([["ci", 5, "hash"]]));
}

#[test]
fn a_session_needs_a_fifth_of_the_lines_or_twenty_unless_it_ran_the_commit() {
    let team = Team::new();
    let cases = [("fifth", 4, 16, true), ("less", 4, 17, false), ("twenty", 20, 200, true), ("fewer", 19, 200, false)];
    let mut commits = Vec::new();
    for ((name, own, others, _), second) in cases.into_iter().zip([100, 200, 300, 400]) {
        team.session(name, &[add(second, name, &lines(name, own))]);
        commits.push(team.repo.commit(second + 50, name, &[(name, &(lines(name, own) + &lines("other", others)))]));
    }
    team.session("runner", &[add(500, "big.rs", &lines("big", 1)), commit_quietly(510, "Grow")]);
    let ran = team.repo.commit(511, "Grow", &[("big.rs", &lines("big", 50))]);
    let linked = team.linked();
    for ((name, own, _, is_linked), commit) in cases.into_iter().zip(commits) {
        assert_eq!(linked.added(&commit), if is_linked { json!([[name, own]]) } else { json!([]) }, "{name}");
    }
    assert_eq!(linked.sessions(&ran, "session_id added_lines committed"), json!([["runner", 1, "subject"]]));
}

#[test]
fn neither_time_nor_a_trailer_nor_lines_in_another_file_make_a_link() {
    let team = Team::new();
    team.session("ana", &[add(10, "pay.rs", &lines("pay", 5)), add(300, "late.rs", &lines("late", 5))]);
    let bot = team.repo.commit(20, "Bump serde\n\nSession-Id: ana", &[("deps.txt", &lines("dep", 1))]);
    let elsewhere = team.repo.commit(30, "Add cart", &[("cart.rs", &lines("pay", 5))]);
    let earlier = team.repo.commit(290, "Add late", &[("late.rs", &lines("late", 5))]);
    let own = team.repo.commit(400, "Add pay", &[("pay.rs", &lines("pay", 5))]);
    let linked = team.linked();
    assert_eq!([bot, elsewhere, earlier].map(|commit| linked.added(&commit)), [json!([]), json!([]), json!([])]);
    assert_eq!(linked.added(&own), json!([["ana", 5]]));
}

#[test]
fn the_latest_edit_has_a_line_and_sessions_are_ordered_by_their_lines() {
    let team = Team::new();
    team.session("draft", &[add(10, "pay.rs", &lines("pay", 10))]);
    team.session("final", &[add(20, "pay.rs", &lines("pay", 7))]);
    team.session("a-runner", &[commit_quietly(30, "Add pay")]);
    let commit = team.repo.commit(31, "Add pay", &[("pay.rs", &lines("pay", 10).replace(" = ", "\t=  "))]);
    assert_eq!(team.linked().added(&commit), json!([["final", 7], ["draft", 3], ["a-runner", 0]]));
}

#[test]
fn a_line_that_was_written_once_counts_once() {
    let team = Team::new();
    team.session("ana", &[add(10, "pay.rs", &lines("pay", 3))]);
    let commit = team.repo.commit(20, "Add pay", &[("pay.rs", &lines("pay", 3).repeat(2))]);
    assert_eq!(team.linked().added(&commit), json!([["ana", 3]]));
}

#[test]
fn checkouts_of_any_name_on_any_system_are_linked() {
    let team = Team::new();
    let checkouts = [
        ("ana", "/home/ana/old-name", "/home/ana/old-name/src/ana.rs"),
        ("ben", r"C:\Users\ben\shop", r"C:\Users\ben\shop\Src\ben.rs"),
        ("cy", "/Users/cy/shop", "/Users/cy/shop/.claude/worktrees/pay/src/cy.rs"),
        ("di", "/home/di/notes", "/home/di/shop/src/di.rs"),
    ];
    for (id, folder, path) in checkouts {
        team.session_in(folder, id, &[add(10, path, &lines(id, 5))]);
        team.repo.write(&format!("src/{id}.rs"), lines(id, 5));
    }
    let commit = team.repo.commit(20, "Add all", &[]);
    assert_eq!(team.linked().added(&commit), json!([["ana", 5], ["ben", 5], ["cy", 5], ["di", 5]]));
}

#[test]
fn a_checkout_that_is_named_like_one_of_its_folders_is_not_taken_for_it() {
    let team = Team::new();
    let steps = [add(10, "/app/main.py", &lines("top", 4)), add(20, "/app/app/main.py", &lines("inner", 2))];
    team.session_in("/app", "ana", &[&steps[..], &[add(30, "/app/setup.py", &lines("setup", 1))]].concat());
    team.repo.write("setup.py", lines("setup", 1));
    let commit = team.repo.commit(40, "Add", &[("main.py", &lines("top", 4)), ("app/main.py", &lines("inner", 2))]);
    assert_eq!(team.linked().added(&commit), json!([["ana", 7]]));
}

#[test]
fn of_two_people_who_write_the_same_subject_each_has_their_own_commit() {
    let team = Team::new();
    team.session_in("/home/ana/shop", "ana", &[commit_quietly(100, "Fix tests")]);
    team.session_in("/home/ben/shop", "ben", &[commit_quietly(103, "Fix tests")]);
    team.session_in("/home/cy/other", "cy", &[commit_quietly(50, "Fix tests"), commit_quietly(200, "Tidy up")]);
    let anas = team.repo.commit(100, "Fix tests", &[("a.rs", &lines("a", 3))]);
    let bens = team.repo.commit(104, "Fix tests", &[("b.rs", &lines("b", 3))]);
    let too_late = team.repo.commit(801, "Tidy up", &[("c.rs", &lines("c", 3))]);
    let linked = team.linked();
    assert_eq!(linked.runners(&anas), json!([["ana", "subject"]]));
    assert_eq!(linked.runners(&bens), json!([["ben", "subject"]]));
    assert_eq!(linked.runners(&too_late), json!([]));
}

#[test]
fn a_rebased_series_keeps_its_sessions_and_the_old_commits_are_copies() {
    let team = Team::new();
    team.repo.git(0, "checkout -qb old");
    let first = team.repo.commit(21, "Add pay", &[("pay.rs", &lines("pay", 3))]);
    let second = team.repo.commit(41, "Pay twice", &[("pay.rs", &lines("pay", 3).repeat(2))]);
    team.session("ana", &[add(10, "pay.rs", &lines("pay", 3)), commit_as(20, "Add pay", &first)]);
    team.session("ben", &[add(30, "pay.rs", &lines("pay", 3))]);
    team.repo.git(0, "checkout -q main");
    team.repo.commit(50, "Add cart", &[("cart.rs", &lines("cart", 3))]);
    team.repo.git(5000, "cherry-pick main..old");
    let rebased = ["HEAD~", "HEAD"].map(|name| team.repo.git(0, &format!("rev-parse {name}")));
    let linked = team.linked();
    assert_eq!(linked.runners(&first), json!([["ana", "hash"]]));
    assert_eq!(linked.sessions(&rebased[0], "session_id added_lines committed"), json!([["ana", 3, "subject"]]));
    assert_eq!(linked.added(&rebased[1]), json!([["ben", 3]]));
    assert_eq!([linked.landed_as(&first), linked.landed_as(&second)], [Some(&*rebased[0]), Some(&*rebased[1])]);
}

#[test]
fn a_cherry_pick_leaves_the_rest_of_its_branch_unmerged() {
    let team = Team::new();
    let (start, end) = (lines("start", 3), lines("end", 3));
    team.repo.commit(5, "Add pay", &[("pay.rs", &lines("pay", 9))]);
    team.session("ana", &[add(10, "pay.rs", &start), add(30, "pay.rs", &end)]);
    team.repo.git(0, "checkout -qb work");
    let left = team.repo.commit(20, "Try", &[("pay.rs", &(start.clone() + &lines("pay", 9)))]);
    let picked = team.repo.commit(40, "Fix", &[("pay.rs", &(start + &lines("pay", 9) + &end))]);
    team.repo.git(0, "checkout -q main");
    team.repo.git(50, "cherry-pick work");
    let linked = team.linked();
    assert_eq!([linked.landed_as(&left), linked.landed_as(&picked)], [None, Some(&*team.repo.head())]);
}

/// A branch of a draft, its rewrite and a small fix, squashed. Gives those commits and the squash.
fn squashed(team: &Team, subject: &str, runs_commits: bool) -> [String; 4] {
    team.repo.git(0, "checkout -qb work");
    let draft = team.repo.commit(21, "Draft", &[("pay.rs", &lines("draft", 5))]);
    let rewrite = team.repo.commit(41, "Rewrite", &[("pay.rs", &lines("pay", 40))]);
    let fix = team.repo.commit(61, "Fix", &[("fix.rs", &lines("fix", 3))]);
    let rewriting = edit(30, "pay.rs", &lines("draft", 5), &lines("pay", 40));
    team.session("ana", &[add(10, "pay.rs", &lines("draft", 5)), rewriting]);
    let fixing = [add(50, "fix.rs", &lines("fix", 3)), commit_as(60, "Fix", &fix)];
    team.session("ben", &fixing[..if runs_commits { 2 } else { 1 }]);
    team.repo.git(0, "checkout -q main");
    team.repo.git(9000, "merge -q --squash work");
    [draft, rewrite, fix, team.repo.commit(9000, subject, &[])]
}

#[test]
fn a_squash_has_every_session_of_its_branch_whose_commits_are_copies() {
    let team = Team::new();
    let [draft, rewrite, fix, squash] = squashed(&team, "Add pay", false);
    let linked = team.linked();
    assert_eq!(linked.added(&squash), json!([["ana", 40], ["ben", 3]]));
    assert_eq!([draft, rewrite, fix].map(|commit| linked.landed_as(&commit)), [Some(&*squash); 3]);
}

#[test]
fn a_squash_of_a_deleted_branch_keeps_a_small_session_if_anything_shows_the_squash() {
    for (subject, runs_commits, expected) in [
        ("Add pay", true, json!(["ana", "ben"])),
        ("Add pay (#7)", false, json!(["ana", "ben"])),
        ("Add pay", false, json!(["ana"])),
    ] {
        let team = Team::new();
        let [.., squash] = squashed(&team, subject, runs_commits);
        team.repo.git(0, "branch -qD work");
        assert_eq!(team.linked().sessions(&squash, "session_id"), expected, "{subject} {runs_commits}");
    }
}

#[test]
fn a_squash_without_edits_is_known_by_a_subject_that_is_not_everybodys() {
    let team = Team::new();
    team.session("ana", &[commit_quietly(10, "Regenerate the payment client"), commit_quietly(20, "Update docs")]);
    let telling = team.repo.commit(9000, "Regenerate the payment client (#7)", &[("client.rs", &lines("call", 9))]);
    let common = team.repo.commit(9100, "Update docs (#8)", &[("docs.md", &lines("doc", 9))]);
    let again = team.repo.commit(9200, "Regenerate the payment client (#9)", &[("client.rs", &lines("new", 9))]);
    let linked = team.linked();
    assert_eq!(linked.runners(&telling), json!([["ana", "subject"]]));
    assert_eq!([linked.runners(&common), linked.runners(&again)], [json!([]), json!([])]);
}

#[test]
fn an_amended_commit_has_the_work_from_before_and_after_its_author_time() {
    let team = Team::new();
    let first = team.repo.commit(21, "Add pay", &[("pay.rs", &lines("pay", 6))]);
    team.session("ana", &[add(10, "pay.rs", &lines("pay", 6)), commit_as(20, "Add pay", &first)]);
    let amend = shell(5010, "git commit -qa --amend -m 'Add pay and tax'", "");
    team.session("ben", &[add(5000, "pay.rs", &lines("tax", 1)), amend]);
    team.repo.write("pay.rs", lines("pay", 6) + &lines("tax", 1));
    team.repo.git(5011, "commit -qa --amend -m 'Add pay and tax'");
    let sessions = team.linked().sessions(&team.repo.head(), "session_id added_lines committed");
    assert_eq!(sessions, json!([["ana", 6, null], ["ben", 1, "subject"]]));
}

#[test]
fn an_edit_is_found_under_the_name_that_its_file_had() {
    let team = Team::new();
    let (old, tax, tip) = (lines("pay", 20), lines("tax", 4), lines("tip", 3));
    team.session("ana", &[add(1, "other.rs", &lines("other", 1)), add(20, "pay.rs", &tax)]);
    team.session("ben", &[add(25, "pay.rs", &tip)]);
    team.repo.commit(10, "Add pay", &[("pay.rs", &old)]);
    team.repo.git(0, "mv pay.rs billing.rs");
    let renamed = team.repo.commit(30, "Rename", &[("billing.rs", &(old.clone() + &tax))]);
    let rebased_over_it = team.repo.commit(40, "Add tips", &[("billing.rs", &(old + &tax + &tip))]);
    let linked = team.linked();
    assert_eq!(linked.added(&renamed), json!([["ana", 4]]));
    assert_eq!(linked.added(&rebased_over_it), json!([["ben", 3]]));
}

#[test]
fn neither_a_revert_nor_its_revert_goes_to_the_first_author() {
    let team = Team::new();
    team.session("ana", &[add(10, "pay.rs", &lines("pay", 5))]);
    team.session("ben", &[edit(400, "pay.rs", &lines("pay", 5), "")]);
    let original = team.repo.commit(20, "Add pay", &[("pay.rs", &lines("pay", 5))]);
    let [reverted, restored] = [100, 200].map(|second| {
        team.repo.git(second, "revert --no-edit HEAD");
        team.repo.head()
    });
    let removed = team.repo.commit(410, "Drop pay", &[("pay.rs", "")]);
    let linked = team.linked();
    assert_eq!(linked.added(&original), json!([["ana", 5]]));
    assert_eq!([linked.added(&reverted), linked.added(&restored)], [json!([]), json!([])]);
    assert_eq!(linked.sessions(&removed, "session_id added_lines removed_lines"), json!([["ben", 0, 5]]));
}
