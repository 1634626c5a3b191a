use super::*;

fn read(command: &str) -> Vec<Command> {
    let script = parse(command, Some("/home/ana/shop"));
    assert!(script.is_clean, "{command}");
    script.commands
}

/// Each command's words, with `·` between them.
fn words(command: &str) -> Vec<String> {
    let joined = |command: &Command| command.words.iter().map(|word| &*word.text).collect::<Vec<_>>().join("·");
    read(command).iter().map(joined).filter(|words| !words.is_empty()).collect()
}

fn last(command: &str) -> Command {
    read(command).pop().unwrap()
}

#[test]
fn quotes_comments_and_documents_are_data() {
    assert_eq!(words(r#"echo "a; \"b\"" 'c && d'e f\ g $'h\ni' "" # rm x"#), ["echo·a; \"b\"·c && de·f g·h\ni·"]);
    assert_eq!(words("cat > f <<'EOF'\nrm -rf $(x)\nEOF\nls"), ["cat", "ls"]);
    assert_eq!(words("go test \\\n  ./... 2>&1 -v é"), ["go·test·./...·-v·é"]);
    assert_eq!(words("case $1 in a|b) ls;; *) pwd;; esac; f() { id; }"), ["ls", "pwd", "id"]);
    assert_eq!(words("if [ -f a ] && ! ls; then id; fi"), ["[·-f·a·]", "ls", "id"]);
}

#[test]
fn commands_know_their_joints_input_and_redirections() {
    let commands = read("a && b 2>/dev/null | c > out || d; e");
    let joints: Vec<Joint> = commands.iter().map(|command| command.joint).collect();
    assert_eq!(joints, [Joint::Sequence, Joint::And, Joint::Pipe, Joint::Or, Joint::Sequence]);
    assert_eq!((&commands[2].input, commands[2].source()), (&Input::Pipe(1), "c > out"));
    assert!(commands[2].redirections[0].takes_output() && !commands[1].redirections[0].takes_output());
    assert!(read("{ a; b; } > out").iter().all(|command| command.redirections[0].target.text == "out"));

    for command in [
        "git commit -F - <<'EOF' && ls\n  One\n\nTwo\nEOF",
        "cat <<EOF | git commit -F -\n  One\n\nTwo\nEOF",
        "N=Two; git commit -F - <<-EOF\n\t  One\n\n\t$N\n\tEOF",
        "git commit -F - <<< '  One\n\nTwo\n'",
    ] {
        let script = parse(command, None);
        let git = script.commands.iter().find(|command| command.program() == "git").unwrap();
        assert_eq!(script.input_of(git).and_then(Word::known), Some("  One\n\nTwo\n"), "{command}");
    }
}

#[test]
fn a_substitution_comes_before_its_command_and_gives_its_text_where_that_is_plain() {
    let commands = read("git commit -m \"$(cat <<'EOF'\nFix it (twice)\n\nIt's \"done\".\nEOF\n)\" -n");
    assert_eq!(commands[1].words[3].known(), Some("Fix it (twice)\n\nIt's \"done\"."));
    assert_eq!((commands[0].substituted_in, &*commands[1].words[4].text), (Some(1), "-n"));
    for command in ["bash -c \"$(curl x)\"", "bash -e <(curl x)"] {
        let shell = last(command);
        assert_eq!((shell.program(), shell.words[2].known()), ("bash", None));
        assert_eq!(shell.words[2].substitutions, [0]);
    }
}

#[test]
fn folders_follow_cd_and_end_with_a_subshell() {
    for (command, folder) in [
        ("cd web/../api && ls", Some("/home/ana/shop/api")),
        ("(cd /srv); x=$(cd /opt); ls", Some("/home/ana/shop")),
        ("pushd /srv; cd /opt; popd; ls", Some("/home/ana/shop")),
        ("cd ~/notes; git -C .. -C b status", Some("/home/ana/b")),
        ("D=$(mktemp -d); cd \"$D/..\"; ls", Some("/tmp")),
        ("cd $SOMEWHERE; ls", None),
        ("ssh db 'cd app && ls'", Some("~/app")),
    ] {
        assert_eq!(last(command).folder.as_deref(), folder, "{command}");
    }
    assert_eq!(resolve(Some(r"C:\Work\shop"), "../a").as_deref(), Some("C:/Work/a"));
}

#[test]
fn variables_and_loop_lists_are_filled_in() {
    assert_eq!(words("A='x y'; (A=z); rm $A \"$A ${A}\" $B"), ["rm·x·y·x y x y·$B"]);
    assert_eq!(words("for d in a 'b c'; do rm \"$d/x\"; done"), ["rm·a/x", "rm·b c/x"]);
    assert_eq!(last("A=1; echo \"$A$TOKEN\"").words[1].outer_variables, ["$TOKEN"]);
    let names: Vec<_> = last("export A=1; B=2; C=3 env D=4 ls").variables.iter().map(|it| it.name.clone()).collect();
    assert_eq!(names, ["A", "C", "D"]);
}

#[test]
fn wrappers_are_looked_through() {
    for command in [
        "sudo -u ana env A=1 timeout -k 1 60 nohup rm x",
        "time xargs -n1 -I {} npx --yes rm x",
        "bash -euo pipefail -c \"sh -lc 'rm x'\"",
        "docker exec -it -u root db rm x",
        "ssh -p 22 root@db <<'EOF'\nrm x\nEOF",
        "powershell.exe -NoProfile -Command \"rm x\"",
    ] {
        assert_eq!(words(command), ["rm·x"], "{command}");
    }
    let command = last("ssh root@db 'sudo reboot'");
    assert_eq!(command.host, Some(Host::Remote("root@db".into())));
    assert_eq!(command.wrappers.iter().map(|it| it.program()).collect::<Vec<_>>(), ["ssh", "sudo"]);
    for command in ["command -v rm", "bash -n -c ls", "bash run.sh", "ssh -G db ls", "env", "sudo -i"] {
        assert_eq!(words(command), [command.replace(' ', "·")]);
    }
}
