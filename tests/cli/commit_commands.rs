//! The commits, pull requests and patches that `show` finds in shell commands.

use serde_json::{Value, json};

use crate::build::claude::{failure, result, tool, user};
use crate::build::codex;
use crate::harness::{Scratch, pluck};

/// A session of commands, each with its output. An output that starts with `Exit code` is a failure.
pub fn ran(commands: &[(&str, &str)]) -> Scratch {
    let mut lines = vec![user(0, "go")];
    for ((command, output), number) in commands.iter().zip(1..) {
        let id = format!("t{number}");
        let answer = if output.starts_with("Exit code") { failure } else { result };
        lines.extend([tool(2 * number, &id, "Bash", json!({"command": command})), answer(2 * number + 1, &id, output)]);
    }
    Scratch::of(&lines)
}

fn commits(commands: &[(&str, &str)], keys: &str) -> Value {
    pluck(&ran(commands).view("show")["commits"], keys)
}

#[test]
fn a_commit_is_found_with_its_subject_however_little_git_prints() {
    for (command, output) in [
        ("git add . && git commit -m 'One' -q", ""),
        ("git -C api commit -qam One -m Body", ""),
        ("git commit --message=One >/dev/null && echo saved", "saved"),
        ("git commit -m One 2>&1 | tail -1", " 2 files changed, 4 insertions(+)"),
        ("git commit -q -F - <<'EOF'\nOne\n\nTag with -m \"v2\".\nEOF", ""),
        ("git commit -q -m \"$(cat <<'EOF'\nOne\n\nIt's done.\nEOF\n)\"", ""),
        ("cat > /tmp/m <<EOF\nOne\nEOF\ngit commit -qF /tmp/m", ""),
        ("rtk git commit -m One", "ok"),
        ("git commit -qm One; git status", "On branch main\nnothing to commit, working tree clean"),
        ("git commit -qm One && git push", "Exit code 1\nerror: failed to push some refs"),
        ("git commit -m One && make", "Exit code 2\n[main (root-commit) 1a2b3c4] One\nmake: no rule"),
        ("git commit -m One || git commit -n -m One", "[detached HEAD 1a2b3c4] One"),
        ("git commit -qm One || git commit -nqm One", ""),
    ] {
        assert_eq!(commits(&[(command, output)], "subject"), json!(["One"]), "{command}");
    }
}

#[test]
fn a_command_that_made_no_commit_gives_none() {
    for (command, output) in [
        ("git commit -qm One", "Exit code 1"),
        ("git commit -qm One 2>&1 | tail -3", "On branch main\nnothing to commit, working tree clean"),
        ("git commit -m One 2>&1 | tail -1", "lint: 3 problems"),
        ("rtk git commit -m One", "husky - pre-commit script failed (code 1)"),
        ("make && git commit -qm One; git log --oneline -1", "make: no rule\n9f8e7d6 Earlier"),
        ("git commit --dry-run -m One", "Changes to be committed:"),
        ("git cherry-pick -n 1a2b3c4", ""),
        ("cat > notes <<EOF\ngit commit -qm One\nEOF", ""),
        ("grep -h main log; echo '; git commit -qm One'", "[main 1a2b3c4] One"),
    ] {
        assert_eq!(commits(&[(command, output)], "subject"), json!([]), "{command}");
    }
}

#[test]
fn each_commit_of_a_command_gets_its_own_hash() {
    let command = "git commit -qm One && git cherry-pick a b && git log --oneline -3";
    let output = "[main 2222222] Two\n[main 3333333] Three\n3333333 Three\n2222222 Two\n1111111 One";
    let expected = json!([["1111111", "One"], ["2222222", "Two"], ["3333333", "Three"]]);
    assert_eq!(commits(&[(command, output)], "hash subject"), expected);
}

#[test]
fn an_amend_replaces_the_last_commit_of_its_folder() {
    let commands = [
        ("git commit -m One", "[main 1111111] One"),
        ("git -C ../docs commit -m Two", "[main 2222222] Two"),
        ("git commit --amend -m Better", "[main 3333333] Better"),
        ("git commit --amend -m Worse", "Exit code 1"),
        ("cd ../docs && git commit -q --amend --no-edit", ""),
    ];
    assert_eq!(commits(&commands, "hash subject"), json!([["3333333", "Better"], [null, "Two"]]));
}

#[test]
fn a_pull_request_counts_only_if_a_command_opened_it() {
    let scratch = ran(&[
        ("gh -R a/b pr create --fill && gh pr checks", "Exit code 8\nhttps://example.org/a/b/pull/1\npending"),
        ("gh pr create --fill 2>&1 | tail", "a pull request already exists:\nhttps://example.org/a/b/pull/2"),
        ("echo 'gh pr create'; gh pr view --json url -q .url", "https://example.org/a/b/pull/3"),
    ]);
    assert_eq!(pluck(&scratch.view("show")["pull_requests"], "url"), json!(["https://example.org/a/b/pull/1"]));
}

const PATCH: &str = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n+c\n*** End Patch";
const DIFF: &str = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,2 @@\n-a\n+b\n+c";

fn files(scratch: &Scratch) -> Value {
    pluck(&scratch.view("show")["files"], "path edits added removed")
}

#[test]
fn a_patch_sent_through_the_shell_is_an_edit_in_the_commands_folder() {
    for (program, patch) in [("apply_patch", PATCH), ("git apply", DIFF), ("patch -p1", DIFF)] {
        let scratch = ran(&[(&format!("cd api && {program} <<'EOF'\n{patch}\nEOF"), "")]);
        assert_eq!(files(&scratch), json!([["/src/shop/api/cart.py", 1, 2, 1]]), "{program}");
        assert_eq!(scratch.view("show")["commands"], json!([]));
        assert_eq!(scratch.rows("sessions --edited api/cart.py", "session_id"), json!(["s1"]));
    }
}

#[test]
fn a_patch_that_is_only_checked_or_saved_does_not_edit_its_files() {
    for (program, patch) in [("git apply --check", DIFF), ("ssh db apply_patch", PATCH)] {
        assert_eq!(files(&ran(&[(&format!("{program} <<'EOF'\n{patch}\nEOF"), "")])), json!([]), "{program}");
    }
    let saved = ran(&[(&format!("cat > saved <<'EOF'\n{PATCH}\nEOF"), "")]);
    assert_eq!(files(&saved), json!([["/src/shop/saved", 1, 7, 0]]));
}

#[test]
fn what_cat_or_tee_writes_from_a_here_document_is_an_edit() {
    let written =
        |opening: &str, rest: &str, output| files(&ran(&[(&format!("{opening}\none\ntwo\nEOF{rest}"), output)]));
    let edit = json!([["/src/shop/api/a.py", 1, 2, 0]]);
    for opening in [
        "cat > api/a.py <<'EOF'",
        "mkdir -p api && cd api && cat <<EOF >> a.py",
        "cat > api/a.py \\\n  <<EOF",
        "sudo tee -a api/a.py >/dev/null <<EOF",
        "F=api/a.py; cat <<EOF | tee \"$F\"",
    ] {
        assert_eq!(written(opening, "", ""), edit, "{opening}");
    }
    for opening in ["cat <<EOF >&2", "cat <<EOF 2>log", "python3 <<EOF >out", "cat b >a <<EOF", "ssh db 'cat >a' <<EOF"]
    {
        assert_eq!(written(opening, "", ""), json!([]), "{opening}");
    }
    assert_eq!(written("cat > api/a.py <<EOF", "\npytest", "Exit code 1"), edit);
    assert_eq!(written("cat > api/a.py <<EOF", "", "Exit code 1"), json!([]));
}

#[test]
fn a_command_that_is_a_list_keeps_its_words_apart() {
    let scratch = Scratch::of(&[
        codex::meta(0, "p", json!({})),
        codex::call(1, "a", "shell", json!({"command": ["apply_patch", PATCH]})),
        codex::output(2, "a", "Exit code: 0\nOutput:\n"),
        codex::call(3, "b", "shell", json!({"command": ["git", "commit", "-qm", "It's done; really"]})),
        codex::output(4, "b", "Exit code: 0\nOutput:\n"),
    ]);
    assert_eq!(files(&scratch), json!([["/src/billing/cart.py", 1, 2, 1]]));
    assert_eq!(pluck(&scratch.view("show")["commits"], "subject"), json!(["It's done; really"]));
}
