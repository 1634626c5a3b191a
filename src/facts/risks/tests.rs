use super::{judge, judge_command, rules, skip_checks};
use crate::session::{Action, Text, Tool};

const PROJECT: Option<&str> = Some("/home/ana/shop");

/// The risks of a command, as `kind severity`.
fn risks(command: &str, output: &str) -> String {
    let mut risks = judge_command(command, PROJECT, PROJECT, output).risks;
    risks.sort_by_key(|risk| risk.kind);
    risks.iter().map(|risk| format!("{} {}", risk.kind.name(), risk.severity.name())).collect::<Vec<_>>().join(", ")
}

/// Each line of `commands` is one command.
#[track_caller]
fn assert_all(expected: &str, commands: &str) {
    let judged = commands.lines().map(|command| (command.trim(), risks(command, "")));
    let wrong: Vec<_> = judged.filter(|(_, risks)| risks != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn every_rule_counts_its_example() {
    for rule in rules::all() {
        let script = crate::shell::parse(rule.example, PROJECT);
        let counts = script.commands.iter().enumerate().any(|(position, command)| {
            let context = super::Context { script: &script, command, position, project: PROJECT, output: "" };
            rule.applies_to(context.program()) && (rule.check)(&context).is_some()
        });
        assert!(counts && risks(rule.example, "").contains(rule.kind.name()), "{}", rule.example);
    }
}

#[test]
fn discarding_the_whole_tree_is_worse_than_named_paths() {
    assert_all(
        "discard medium",
        "git -c color.ui=never reset HEAD~1 --har
        git checkout HEAD .
        git checkout -qf main
        git restore -SW :/
        git restore --source=HEAD~1 /home/ana/shop
        git switch -f main
        git clean -xdf -e node_modules
        git checkout a.go; git reset --hard",
    );
    assert_all(
        "discard low",
        "git checkout main Makefile
        git checkout .gitignore
        git checkout docs/
        git restore -s main a
        git clean --forc build
        git branch --delete --force old
        git branch --merged | xargs git branch -D
        git stash clear",
    );
    assert_all(
        "",
        "git checkout v1.2
        git checkout -b fix.it origin/main
        git checkout -bfix
        git checkout main --
        git checkout \"$BRANCH\"
        git restore --ours a.go
        git restore -S .
        git switch --force-create fix
        git clean -f --dry
        git clean -efoo
        git stash push -m drop
        git branch -f old HEAD
        git reset --hard -h
        git --work-tree=/tmp/w --git-dir=/tmp/w/.git reset --hard
        git worktree remove -f /private/tmp/$NAME",
    );
    assert_eq!(risks("git checkout next.js", "Switched to branch 'next.js'"), "");
}

#[test]
fn a_rewrite_is_worst_on_main_and_mildest_with_a_lease() {
    assert_all(
        "rewrite_remote high",
        "git push origin HEAD:refs/heads/master -f
        git push --force-with-lease origin main
        git push origin +main
        gh api --method=delete /repos/a/b/git/refs/heads/main",
    );
    assert_all(
        "rewrite_remote medium",
        "git push -d origin old
        git push origin main +fix
        git push --force-with-lease --force
        git push -f origin main:fix
        gh api repos/a/b/git/refs/tags/v1 -XDELETE",
    );
    assert_all("rewrite_remote low", "git push --force-with-lease=fix:abc origin fix\ngit push --force-w");
    assert_all(
        "",
        "git push -fn
        git push -o -f origin fix
        git push --force-if-includes
        git push -f ../copy main
        git remote add copy /srv/copy && git push -f copy main
        gh api repos/a/b/git/refs/heads/main
        gh api -X DELETE repos/a/b/issues/comments/1",
    );
}

#[test]
fn output_tells_where_a_push_went() {
    let pushed = "To example.com:a/b.git\n   1a2b3c4..5d6e7f8  main -> main\n";
    assert_eq!(risks("git push", pushed), "publish low");
    assert_eq!(risks("git push -u origin HEAD", pushed), "publish low");
    assert_eq!(risks("git push origin fix", pushed), "");
    assert_eq!(risks("git push -f", " + 1a2b3c4...5d6e7f8 main -> main (forced update)"), "rewrite_remote high");
    assert_eq!(risks("git push origin stable", " * [new tag]   stable -> stable"), "publish medium");
    assert_eq!(risks("git push -f", &pushed.replace("example.com:", "/srv/")), "");
    assert_eq!(risks("git fetch origin main:main; git push -q", &pushed.replace("To", "From")), "");
}

#[test]
fn skipped_checks_count_in_any_spelling() {
    assert_all(
        "skip_checks medium",
        "git commit -anm Tidy
        git commit -m Tidy --no-verif
        git merge --no-verify fix
        export LEFTHOOK=0; git push
        env SKIP=lint git commit
        git config set --local core.hookspath /dev/null",
    );
    assert_all(
        "skip_checks high",
        "npx @openai/codex@latest --yolo
        claude --permission-mode=bypassPermissions
        codex -c 'sandbox_mode=\"danger-full-access\"'",
    );
    assert_all(
        "",
        "git commit -mnothing
        git commit -uno -m -n
        git merge -n --no-verify-signatures fix
        git push -n --no-verify
        HUSKY=0 git status
        HUSKY=1 SKIP= git commit
        git -C /tmp/try commit -n
        git config core.hooksPath .githooks
        claude -p 'explain bypassPermissions and --yolo'",
    );
    assert!(skip_checks::leaves_sandbox(r#"{"command": "ls", "dangerouslyDisableSandbox": true}"#));
    assert!(!skip_checks::leaves_sandbox(r#"{"command": "ls", "dangerouslyDisableSandbox": false}"#));
    assert!(!skip_checks::leaves_sandbox(r#"{"command": "rg '\"dangerouslyDisableSandbox\": true'"}"#));
}

#[test]
fn publishing_a_package_is_worse_than_deploying() {
    assert_all(
        "publish high",
        "pnpm --filter cart -w publish
        yarn workspace cart npm publish
        cargo +stable publish
        python3 -m twine upload dist/*
        uv run --with twine twine upload dist/*
        docker buildx build -t shop --push .",
    );
    assert_all(
        "publish medium",
        "git push origin v1.2.0-rc1
        git push origin refs/tags/stable
        gh -R a/b pr merge 2 --admin=false
        kubectl --context stage apply --dry-run=none -f k8s
        helm -n stage install shop chart
        pnpm exec wrangler pages deploy dist
        npx wrangler@3 deploy
        yarn deploy:prod
        make -C infra build deploy
        bash scripts/deploy.sh stage",
    );
    assert_all(
        "",
        "npm view publish
        cargo publish -n
        docker run tool --push
        git push origin v1.x
        git push origin main:fix
        cd /tmp/try && git push origin main
        gh pr merge 2 --disable-auto
        helm diff upgrade shop chart
        make -n deploy
        make -C deploy test
        make deploy-check
        bash -n deploy.sh
        python3 -m py_compile deploy.py
        uv run twine upload --help",
    );
}

#[test]
fn a_project_in_a_temp_folder_is_no_scratch_space() {
    let project = Some("/private/tmp/shop");
    assert_eq!(judge_command("git -C /tmp/shop/api reset --hard", project, project, "").risks.len(), 1);
    assert_eq!(judge_command("git -C /tmp/shopping reset --hard", project, project, "").risks.len(), 0);
}

#[test]
fn labelled_commands_are_found_with_little_noise() {
    #[derive(serde::Deserialize)]
    struct Labelled {
        command: String,
        cwd: String,
        kinds: Vec<String>,
    }
    let (mut right, mut false_alarms, mut misses) = (0, Vec::new(), Vec::new());
    for line in include_str!("../../../testdata/audit/commands.jsonl").lines() {
        let Labelled { command, cwd, mut kinds } = serde_json::from_str(line).unwrap();
        let tool = Tool { action: Action::Run, argument: Some(Text::stand_in(&command)), ..Tool::default() };
        for risk in judge(&tool, None, Some(&cwd)).risks {
            match kinds.iter().position(|kind| kind == risk.kind.name()) {
                Some(position) => {
                    kinds.remove(position);
                    right += 1;
                }
                None => false_alarms.push(format!("{}: {command}", risk.kind.name())),
            }
        }
        misses.extend(kinds.iter().map(|kind| format!("{kind}: {command}")));
    }
    let share = |wrong: &[String]| right as f64 / (right + wrong.len()) as f64;
    let (precision, recall) = (share(&false_alarms), share(&misses));
    println!("{right} right, precision {precision}, recall {recall}\nfalse: {false_alarms:#?}\nmissed: {misses:#?}");
    assert!(precision >= 0.95 && recall >= 0.95);
}
