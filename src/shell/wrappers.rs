//! Looks through the programs that run the command that they are given.

use std::sync::Arc;

use super::words::{UNKNOWN_OUTPUT, variable};
use super::{Command, Host, Word, Wrapper};

/// More wrappers than this around one command are not looked through. It also bounds how deep `sh -c` nests.
pub const MAX_WRAPPERS: usize = 16;

struct Rule {
    /// The programs, separated by spaces, as are options.
    programs: &'static str,
    subcommand: &'static [&'static str],
    /// The options that take a value.
    valued: &'static str,
    /// The options with which it runs nothing.
    idle: &'static str,
    runs: Runs,
}

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    /// The words after its options.
    Words,
    /// The words after one operand.
    AfterOperand,
    InContainer,
    /// The rest, joined into a script, on the host that its operand names.
    OnHost,
    /// The script after `-c`, or else its input.
    Shell,
    /// The script after `-c`, wherever that stands.
    AsUser,
    PowerShell,
    /// The rest, joined into a script.
    Joined,
}

const fn rule(programs: &'static str, valued: &'static str, runs: Runs) -> Rule {
    Rule { programs, subcommand: &[], valued, idle: "", runs }
}

/// Those of `exec`, and those of `docker` and `compose` that stand before it.
const DOCKER_OPTIONS: &str = "-e --env --env-file -u --user -w --workdir --index --detach-keys \
    -H --host -c --context --config -f --file -p --project-name --profile --project-directory";
const KUBECTL_OPTIONS: &str =
    "-n --namespace -c --container --context --kubeconfig --cluster --user --as -s --server --token --request-timeout";

const RULES: &[Rule] = &[
    rule("env", "-u --unset -C --chdir", Runs::Words),
    rule("timeout gtimeout", "-s --signal -k --kill-after", Runs::AfterOperand),
    rule("time", "-f -o", Runs::Words),
    rule("nohup builtin setsid stdbuf", "", Runs::Words),
    rule("exec", "-a", Runs::Words),
    rule("nice", "-n", Runs::Words),
    Rule { idle: "-v -V", ..rule("command", "", Runs::Words) },
    rule("xargs", "-I -J -L -n -P -s -d -E -a", Runs::Words),
    Rule { idle: "-l -e", ..rule("sudo doas pkexec", "-u --user -g --group -p -C -D -h -U", Runs::Words) },
    rule("npx bunx", "-p --package", Runs::Words),
    Rule { subcommand: &["exec"], ..rule("bundle", "", Runs::Words) },
    Rule { subcommand: &["proxy"], ..rule("rtk", "", Runs::Words) },
    rule("rtk", "", Runs::Words),
    Rule { subcommand: &["exec"], ..rule("docker podman docker-compose", DOCKER_OPTIONS, Runs::InContainer) },
    Rule { subcommand: &["compose", "exec"], ..rule("docker podman", DOCKER_OPTIONS, Runs::InContainer) },
    Rule { subcommand: &["container", "exec"], ..rule("docker podman", DOCKER_OPTIONS, Runs::InContainer) },
    Rule { subcommand: &["exec"], ..rule("kubectl oc", KUBECTL_OPTIONS, Runs::InContainer) },
    Rule { idle: "-G", ..rule("ssh", "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w", Runs::OnHost) },
    Rule { idle: "-n", ..rule("sh bash zsh dash ksh", "-o -O --rcfile", Runs::Shell) },
    rule("su", "", Runs::AsUser),
    rule("powershell pwsh", "", Runs::PowerShell),
    rule("eval", "", Runs::Joined),
];

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item == word) && !word.is_empty()
}

/// Moves the wrappers at the start of a command's words to its `wrappers`. If the last was given a script, this
/// returns the script, and leaves no words. `input` is the text on the command's standard input.
pub fn unwrap(command: &mut Command, input: Option<&Word>) -> Option<String> {
    while command.wrappers.len() < MAX_WRAPPERS {
        let (program, words) = (command.program(), &command.words);
        let mut rules = RULES.iter().filter(|rule| rule.programs.contains(program) && lists(rule.programs, program));
        let (rule, start) = rules.find_map(|rule| Some((rule, rule.after_subcommand(words)?)))?;
        let operand = rule.first_operand(words, start)?;
        let after = |is_flag: fn(&str) -> bool| Some(words.iter().position(|word| is_flag(&word.text))? + 1);
        let (own, script) = match rule.runs {
            Runs::Words => (operand + words[operand..].iter().map_while(variable).count(), None),
            Runs::AfterOperand => (operand + 1, None),
            // kubectl takes options after the pod too, up to `--`.
            Runs::InContainer => (rule.first_operand(words, operand + 1)?, None),
            Runs::OnHost => {
                let own = rule.first_operand(words, operand + 1).filter(|_| operand < words.len())?;
                // One word is a script. Several are mostly a program and its arguments, but are joined all the same.
                let is_words = words[own..].iter().all(|word| word.is_bare) && own < words.len();
                let given = if own < words.len() { &words[own..] } else { std::slice::from_ref(input?) };
                (own, if is_words { None } else { Some(script(given)?) })
            }
            Runs::Shell if words[..operand].iter().any(|word| is_script_flag(&word.text)) => {
                (operand, Some(script(words.get(operand..=operand)?)?))
            }
            Runs::Shell if operand == words.len() || words[..operand].iter().any(|word| word.text == "-s") => {
                (words.len(), Some(script(std::slice::from_ref(input?))?))
            }
            Runs::Shell => return None,
            Runs::AsUser => {
                let own = after(is_script_flag)?;
                (own, Some(script(words.get(own..=own)?)?))
            }
            Runs::PowerShell => {
                let own = after(|word| word.eq_ignore_ascii_case("-command") || word.eq_ignore_ascii_case("-c"))?;
                // Simple PowerShell reads like a shell's script, except that `\` separates folders.
                (own, Some(script(&words[own..])?.replace('\\', "/").replace("$env:TEMP", "/tmp")))
            }
            Runs::Joined => (1, Some(script(&words[1..])?)),
        };
        if script.is_none() && own >= words.len() {
            return None;
        }
        let rest = command.words.split_off(own);
        let own = std::mem::replace(&mut command.words, if script.is_some() { Vec::new() } else { rest });
        rule.enter(command, &own, operand);
        command.wrappers.push(Arc::new(Wrapper { words: own }));
        if script.is_some() {
            return script;
        }
    }
    None
}

impl Rule {
    /// The position after the rule's subcommand, if the words have it. Options may stand before each of its words.
    fn after_subcommand(&self, words: &[Word]) -> Option<usize> {
        self.subcommand.iter().try_fold(1, |at, name| {
            let at = self.first_operand(words, at)?;
            (words.get(at)?.text == *name).then_some(at + 1)
        })
    }

    /// The position of the first word from `at` on that is no option, or `None` if an option says that nothing runs.
    fn first_operand(&self, words: &[Word], mut at: usize) -> Option<usize> {
        while let Some(option) = words.get(at).map(|word| &*word.text).filter(|text| text.starts_with('-')) {
            if lists(self.idle, option) || matches!(option, "--help" | "--version") {
                return None;
            }
            if option == "--" {
                return Some(at + 1);
            }
            // In `-euo pipefail` the last letter takes the value.
            let is_letters = option[1..].bytes().all(|byte| byte.is_ascii_alphabetic());
            let takes_value = |flag: &&str| flag.len() == 2 && option.contains(&flag[1..]);
            let mut letters = self.valued.split(' ').filter(takes_value).peekable();
            let is_last = letters.peek().is_some() && letters.all(|it| option.find(&it[1..]) == Some(option.len() - 1));
            at += 1 + usize::from(lists(self.valued, option) || (is_letters && is_last));
        }
        Some(at.min(words.len()))
    }

    /// Gives a command the host, folder and variables that its wrapper's `own` words set.
    fn enter(&self, command: &mut Command, own: &[Word], operand: usize) {
        let value_of = |flags| own.windows(2).rfind(|pair| lists(flags, &pair[0].text)).map(|pair| &pair[1]);
        let name = || Arc::from(&*own[operand].text);
        match self.runs {
            Runs::OnHost => {
                (command.host, command.folder) = (Some(Host::Remote(name())), Some("~".into()));
                command.variables.clear();
            }
            Runs::InContainer => {
                (command.host, command.folder) = (Some(Host::Container(name())), None);
                command.folder = value_of("-w --workdir").and_then(|word| command.path(word)).map(Arc::from);
                command.variables.clear();
            }
            Runs::Words => {
                command.variables.extend(own[operand..].iter().filter_map(variable));
                if let Some(folder) = value_of("-C --chdir").filter(|_| self.programs == "env") {
                    command.folder = command.path(folder).map(Arc::from);
                }
            }
            _ => {}
        }
    }
}

/// `-c`, alone or among other letters.
fn is_script_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains('c')
}

/// Words as one script. `None` if a substitution or a variable supplies it, since the shell is then the command.
fn script(words: &[Word]) -> Option<String> {
    let first = words.first()?;
    let is_one_word = !first.text.trim().contains(char::is_whitespace);
    if first.is_partial && (is_one_word || first.text.starts_with(UNKNOWN_OUTPUT)) {
        return None;
    }
    Some(words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" "))
}
