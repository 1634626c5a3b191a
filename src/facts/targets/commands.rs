//! The target of a shell command: the programs that do its work, such as `mise run fmt && go test`.

use super::programs;
use crate::shell::{self, Command, Joint};

/// Programs that prepare for the work, or report on it. They are the target only if nothing else runs.
const INCIDENTAL: [&str; 35] = [
    "cd", "pushd", "popd", "export", "set", "unset", "source", ".", "local", "declare", "readonly", "shopt", "trap",
    "umask", "ulimit", "read", "shift", "echo", "printf", "pwd", "date", "sleep", "wait", "true", "false", ":", "[",
    "[[", "test", "exit", "return", "break", "continue", "mktemp", "time",
];

/// Programs that, after a pipe, only choose from another's output or rearrange it.
const FILTERS: [&str; 28] = [
    "head", "tail", "grep", "egrep", "rg", "sed", "awk", "cut", "tr", "sort", "uniq", "wc", "tee", "cat", "less",
    "more", "jq", "yq", "nl", "column", "paste", "fold", "rev", "tac", "xxd", "od", "base64", "xargs",
];

/// A longer row of programs ends in `…`.
const MAX_PROGRAMS: usize = 4;

pub fn target_of(command: &str) -> Option<String> {
    let script = shell::parse(command, None);
    let mut named: Vec<(&Command, String)> =
        script.commands.iter().filter_map(|command| Some((command, programs::describe(command)?))).collect();
    if !script.is_clean {
        // After a syntax error, what looks like a command may be the inside of a message or of a password.
        named.retain(|(command, _)| command.substituted_in.is_none() && command.program() != "cd");
        named.truncate(1);
    }
    let work = || named.iter().filter(|(command, _)| is_work(command));
    let stands_alone = |(command, _): &&(&Command, String)| command.substituted_in.is_none();
    let is_assigned = |(command, _): &&(&Command, String)| {
        command.substituted_in.is_some_and(|outer| script.commands[outer].words.is_empty())
    };
    row(work().filter(stands_alone)).or_else(|| row(work().filter(is_assigned))).or_else(|| {
        let first = |is_wanted: fn(&str) -> bool| named.iter().filter(stands_alone).find(|(_, name)| is_wanted(name));
        let chosen = first(|name| name == "sleep").or(first(|name| name != "cd")).or(named.first());
        chosen.map(|(_, name)| name.clone())
    })
}

fn is_work(command: &Command) -> bool {
    let program = command.program();
    !(INCIDENTAL.contains(&program) || command.joint == Joint::Pipe && FILTERS.contains(&program))
}

/// Each program once. Programs that run one after another are joined alike, however that was written.
fn row<'a>(commands: impl Iterator<Item = &'a (&'a Command, String)>) -> Option<String> {
    let (mut row, mut seen) = (String::new(), Vec::new());
    for (command, name) in commands {
        if seen.contains(&name) {
            continue;
        }
        row += match command.joint {
            _ if seen.is_empty() => "",
            Joint::Pipe => " | ",
            Joint::Or => " || ",
            Joint::And | Joint::Sequence => " && ",
        };
        if seen.len() == MAX_PROGRAMS {
            return Some(row + "…");
        }
        row += name;
        seen.push(name);
    }
    (!seen.is_empty()).then_some(row)
}

#[cfg(test)]
mod tests {
    use super::target_of;

    fn check(cases: &[(&str, &str)]) {
        for (command, target) in cases {
            assert_eq!(target_of(command).as_deref().unwrap_or_default(), *target, "{command}");
        }
    }

    #[test]
    fn a_command_is_known_by_its_program_and_the_words_that_say_what_it_does() {
        check(&[
            ("cd /app && RUST_LOG=1 timeout 60 /usr/bin/cargo +nightly test parser 2>&1 | tail", "cargo test"),
            ("/bin/zsh -lc 'git -C web --no-pager status -s'", "git status"),
            ("# list them\nls -l", "ls"),
            ("mise run test:ci > log", "mise run test:ci"),
            ("gh -R a/b pr view 12 --json title | jq .title", "gh pr view"),
            ("npm --prefix web run build", "npm run build"),
            ("make -j4 -C docs html", "make html"),
            ("python3 -u -m pytest tests", "python3 -m pytest"),
            ("bash scripts/check.sh all", "bash check.sh"),
            ("npx -y prettier@3 --check .", "prettier"),
            ("grep -n x f | head", "grep"),
            ("OUT=$(go vet ./...); echo $OUT", "go vet"),
            ("cd a; echo waiting; sleep 30", "sleep"),
        ]);
    }

    #[test]
    fn programs_in_a_row_stay_together() {
        check(&[
            ("mise run fmt && mise run lint 2>&1 | tail -5", "mise run fmt && mise run lint"),
            ("git add a; git add b\necho ---; git commit -m \"$(cat <<'E'\nx\nE\n)\" || true", "git add && git commit"),
            ("git diff | git apply -R", "git diff | git apply"),
            ("for p in a b; do go test ./$p; done", "go test"),
            ("a; b; c; d; e; f", "a && b && c && d && …"),
        ]);
    }

    #[test]
    fn no_password_or_free_text_gets_into_a_target() {
        check(&[
            (r#"A="b \" c" D='e;f' make"#, "make"),
            ("mysql -p horse staple", "mysql"),
            ("kubectl --password horse get pods", "kubectl"),
            ("docker login horse", "docker login"),
            ("P=horse; make $P", "make"),
            ("P=horse; $P", ""),
            ("make 'horse'", "make"),
            ("git commit -m \"Drop `horse`\"", "git commit"),
            ("echo \"Drop `horse`\"", "echo"),
            ("git commit -m 'It's a horse; staple isn't", "git commit"),
            ("git commit -m \"Unclosed\nhorse staple\nbattery", "git commit"),
            ("'correct horse'", ""),
        ]);
    }
}
