//! A team is a folder with its sessions in `archive` and its clone in `repo`.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

pub const COMMITS_PER_SESSION: u64 = 3;
const FILES: u64 = 60;
const LINES_PER_FILE: usize = 200;
const LINES_PER_EDIT: usize = 25;
/// 2026-01-01.
const FIRST_SECOND: i64 = 1_767_225_600;

/// Seeded sessions, each of which rewrites a part of a file and commits it, several times. The number of files is
/// fixed and a third of the lines recur, so that a larger team has more edits of the same lines in the same files.
pub fn make(folder: &Path, sessions: u64) -> Result<()> {
    fs::create_dir_all(folder.join("archive"))?;
    let mut files = vec![vec![String::new(); LINES_PER_FILE]; FILES as usize];
    let mut history = String::new();
    for session in 0..sessions {
        let mut transcript = String::new();
        for commit in session * COMMITS_PER_SESSION..(session + 1) * COMMITS_PER_SESSION {
            let seed = commit.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            let (second, path) = (FIRST_SECOND + commit as i64 * 600, format!("src/part{}.rs", seed % FILES));
            let file = &mut files[(seed % FILES) as usize];
            let part = &mut file[(seed / FILES) as usize % (LINES_PER_FILE - LINES_PER_EDIT)..][..LINES_PER_EDIT];
            let before = part.join("\n");
            for (number, line) in part.iter_mut().enumerate() {
                let name = if number % 3 == 0 { 0 } else { commit };
                *line = format!("let value_{name}_{number} = compute({number});");
            }
            let subject = format!("Change number {commit}");
            let edit =
                json!({"file_path": format!("/src/shop/{path}"), "old_string": before, "new_string": part.join("\n")});
            let tools = [("Edit", edit), ("Bash", json!({"command": format!("git commit -qam '{subject}'")}))];
            turn(&mut transcript, session, second, tools)?;
            let text = file.join("\n");
            writeln!(history, "commit refs/heads/main\ncommitter Ana <ana@example.com> {} +0000", second + 10)?;
            writeln!(history, "data {}\n{subject}\nM 644 inline {path}\ndata {}\n{text}", subject.len(), text.len())?;
        }
        fs::write(folder.join(format!("archive/s{session}.jsonl")), transcript)?;
    }
    fs::write(folder.join("history"), history)?;
    output(git(folder).args(["init", "-q", "-b", "main", "repo"]))?;
    output(git(&folder.join("repo")).args(["fast-import", "--quiet"]).stdin(File::open(folder.join("history"))?))?;
    Ok(())
}

/// Adds a prompt, and a response and a result for each tool, as Claude Code writes them.
fn turn(transcript: &mut String, session: u64, mut second: i64, tools: [(&str, Value); 2]) -> Result<()> {
    let mut messages = vec![json!({"role": "user", "content": "Change the next part"})];
    for (name, input) in tools {
        let id = format!("{name}-{second}");
        messages.push(json!({
            "role": "assistant", "id": id, "model": "claude-opus-5", "stop_reason": "tool_use",
            "content": [{"type": "tool_use", "id": id, "name": name, "input": input}],
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }));
        messages.push(json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": ""}]}));
    }
    for message in messages {
        second += 1;
        let line = json!({
            "type": message["role"], "uuid": format!("u{second}"), "sessionId": format!("s{session}"), "cwd": "/src/shop",
            "timestamp": Timestamp::from_second(second)?.to_string(), "message": message,
        });
        writeln!(transcript, "{line}")?;
    }
    Ok(())
}

pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false"]).current_dir(folder);
    command
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Git's own part of `commits`: listing the history, and reading once each blob of up to 1 MiB that the commits in the
/// file `ids` changed.
pub fn reading(repo: &Path, ids: &Path) -> Command {
    const SCRIPT: &str = r#"git rev-list --branches --remotes HEAD --format=%s
        git -c core.fsmonitor=false diff-tree --stdin -r --raw --no-renames --root < "$1" |
        awk '/^:/ { for (i = 3; i <= 4; i++) if (!seen[$i]++) print $i }' | git cat-file --batch-check --buffer |
        awk '$2 == "blob" && $3 <= 1048576 { print $1 }' | git cat-file --batch --buffer"#;
    let mut command = Command::new("sh");
    command.args(["-ec", SCRIPT, "sh"]).arg(ids).current_dir(repo);
    command
}

/// The file at the tip that the most commits changed.
pub fn busiest_file(repo: &Path) -> Result<String> {
    let at_tip = output(git(repo).args(["ls-tree", "-r", "-z", "--name-only", "HEAD"]))?;
    let mut changes: BTreeMap<&str, usize> = at_tip.split_terminator('\0').map(|path| (path, 0)).collect();
    let log = output(git(repo).args(["log", "-z", "--no-show-signature", "--format=", "--name-only", "HEAD"]))?;
    for path in log.split('\0') {
        changes.entry(path).and_modify(|count| *count += 1);
    }
    Ok(changes.into_iter().max_by_key(|(_, count)| *count).context("the clone has no file")?.0.to_owned())
}
