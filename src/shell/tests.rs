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
    assert_eq!(words("a | b | c\nd $x\ne 2>&1 | f"), ["a", "b", "c", "d·$x", "e", "f"]);
    assert_eq!(words("cat - 2>&1 $((3 - 1)); cat - <<E\nE"), ["cat·-·$(…)", "cat·-"]);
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

/// Seeded scripts, each of up to `length` of the pieces.
fn random_scripts(pieces: &[&str], length: usize, count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(24);
    (0..count).map(|_| (0..random.usize(1..=length)).map(|_| pieces[random.usize(..pieces.len())]).collect()).collect()
}

#[test]
fn the_shortcut_for_plain_commands_reads_them_as_the_grammar_does() {
    let pieces: Vec<&str> = "git ·cd ·ls ·export ·-n ·- ·-- ·a·1·../é ·~/x ·*.rs ·A=b ·--a=·'b; c' ·\"\" ·\
        \"d \\\" e\" · && · || · | ·; ·\n· 2>&1 · > f · >>f ·sudo ·sh -c "
        .split('·')
        .collect();
    let mut compared = 0;
    for text in random_scripts(&pieces, 9, 6000) {
        let (Some(plain), by_grammar @ (_, true)) = (plain::tokens(&text), grammar::tokens(&text)) else { continue };
        assert_eq!(walk::script_from(&text, None, (plain, true)), walk::script_from(&text, None, by_grammar), "{text}");
        compared += 1;
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn any_text_gives_commands_whose_positions_hold() {
    let pieces: Vec<&str> =
        "a· ·\n·\r\n·\t·;·&·&&·|·(·)·{ ·}·{·$(·`·<(·$((·))·${·$a·$·\"·'·$'·\\·<<E·<<-'E'·\nE\n·<<<·>·\
        2>&-·#·=·a=·~·é·\u{10ffff}·\0·[ · ]·[[ ·for a in b c; do ·; done·if ·; then ·; fi·case a in ·;;·esac·cd ·cat ·\
        echo ·git -C ·sudo ·ssh ·env ·sh -c ·su ·eval ·docker exec ·pwsh -c ·timeout ·-é ·-u ·-- "
            .split('·')
            .collect();
    for text in random_scripts(&pieces, 24, 8000) {
        let commands = parse(&text, Some("/home/ana")).commands;
        for (position, command) in commands.iter().enumerate() {
            assert!(!command.source().is_empty(), "{text:?}");
            assert!(command.substituted_in.is_none_or(|outer| outer > position && outer < commands.len()), "{text:?}");
            assert!(!matches!(command.input, Input::Pipe(from) if from >= position), "{text:?}");
            assert!(command.words.iter().flat_map(|word| &word.substitutions).all(|it| *it < position), "{text:?}");
        }
    }
}

#[test]
fn twenty_thousand_levels_of_nesting_fit_a_small_stack() {
    let nest = |(open, close): (&str, &str)| format!("{}rm x{}", open.repeat(20_000), close.repeat(20_000));
    let check = move || {
        for pair in [("( ", " )"), ("a \"$(", ")\""), ("{ ", "; } >f"), ("for a in b c; do ", "; done"), ("a && ", "")]
        {
            let commands = parse(&nest(pair), None).commands;
            assert!(commands.iter().any(|command| command.program() == "rm"), "{pair:?}");
            assert!(commands.len() <= 20_001, "{pair:?}");
        }
        for open in ["eval ", "sudo ", "sh <<E\n", "$(", "${a:-", "((", "\"`", "a | "] {
            assert!(parse(&nest((open, "")), None).commands.len() <= 20_001, "{open}");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_pipeline_of_any_length_stays_one() {
    let commands = read(&format!("{}wc", "cat $a | ".repeat(2000)));
    assert_eq!((commands.len(), &commands[2000].input), (2001, &Input::Pipe(1999)));
    assert!(!parse(&format!("{})", "a | ".repeat(20_000)), None).is_clean);
}

#[test]
fn values_and_inner_scripts_cannot_grow_without_end() {
    let doubling = parse(&format!("a=x; {} rm $a", "a=$a$a; ".repeat(100)), None);
    assert!(!doubling.is_clean && doubling.commands.last().unwrap().words[1].is_partial);
    let endless = parse("export a='sh -c \"$a\"; sh -c \"$a\"'; sh -c \"$a\"", None);
    assert!(!endless.is_clean && endless.commands.len() < 10_000);
    let quoted = (0..6).fold("rm x".to_owned(), |inner, _| format!("sh -c '{}'", inner.replace('\'', r"'\''")));
    assert_eq!(words(&quoted), ["rm·x"]);
}
