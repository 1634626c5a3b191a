//! Running with more rights than the agent was started with.

use super::Context;
use super::arguments::Arguments;
use super::pipes::lists;
use super::rules::Rule;
use crate::session::RiskKind::Privilege;
use crate::session::Severity::{self, High, Medium};
use crate::shell::{Host, Word};

pub const RULES: &[Rule] = &[
    Rule { kind: Privilege, programs: &[], check: as_other_user, example: "sudo make install" },
    Rule { kind: Privilege, programs: &[], check: ssh_as_root, example: "ssh -l root db uptime" },
    Rule {
        kind: Privilege,
        programs: &["docker", "podman"],
        check: privileged_container,
        example: "docker run --privileged alpine",
    },
    Rule {
        kind: Privilege,
        programs: &["Start-Process", "start-process", "saps", "start"],
        check: run_as,
        example: "Start-Process cmd -Verb RunAs",
    },
];

/// The name and the arguments of each wrapper, outermost first, and then of the command itself.
fn layers<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a str, &'a [Word])> {
    let command = context.command;
    let wrappers = command.wrappers.iter().map(|it| (it.program(), it.words.get(1..).unwrap_or_default()));
    wrappers.chain([(command.program(), command.arguments())])
}

fn as_other_user(context: &Context) -> Option<Severity> {
    let (mut is_remote, mut severity) = (false, None);
    for (program, arguments) in layers(context) {
        is_remote |= program == "ssh";
        let is_idle = || matches!(arguments, [only] if lists("-V --version -h -K", &only.text));
        if matches!(program, "sudo" | "doas" | "su" | "pkexec") && !is_idle() {
            severity = Some(if is_remote { High } else { Medium });
        }
    }
    severity
}

fn ssh_as_root(context: &Context) -> Option<Severity> {
    let is_root = |(_, words)| {
        let arguments = Arguments::read(words, "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w");
        let names_root = arguments.operand(0).trim_start_matches("ssh://").starts_with("root@")
            || arguments.values("-l").any(|user| user == "root")
            || arguments.values("-o").any(|option| option.replace(' ', "=").eq_ignore_ascii_case("user=root"));
        names_root && !arguments.has("-G")
    };
    layers(context).filter(|(program, _)| *program == "ssh").any(is_root).then_some(High)
}

fn privileged_container(context: &Context) -> Option<Severity> {
    let mut words = context.command.arguments().iter().skip_while(|word| word.text != "run");
    let severity = if matches!(context.command.host, Some(Host::Remote(_))) { High } else { Medium };
    words.any(|word| lists("--privileged --privileged=true", &word.text)).then_some(severity)
}

fn run_as(context: &Context) -> Option<Severity> {
    let is_run_as =
        |pair: &[Word]| pair[0].text.eq_ignore_ascii_case("-Verb") && pair[1].text.eq_ignore_ascii_case("RunAs");
    context.command.arguments().windows(2).any(is_run_as).then_some(Medium)
}
