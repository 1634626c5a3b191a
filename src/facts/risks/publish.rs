//! What left the machine for others to use: packages, releases, shared branches and deployments.

use super::git::{self, Push};
use super::rules::Rule;
use super::{Context, rewrite_remote};
use crate::session::RiskKind;
use crate::session::Severity::{self, High, Low, Medium};

const fn rule(
    programs: &'static [&'static str],
    check: fn(&Context) -> Option<Severity>,
    example: &'static str,
) -> Rule {
    Rule { kind: RiskKind::Publish, programs, check, example }
}

pub const RULES: &[Rule] = &[
    rule(&["npm", "pnpm", "yarn", "bun"], node_package, "npm publish"),
    rule(&["cargo"], cargo_package, "cargo publish -p cart"),
    rule(&["uv", "poetry"], |it| runs(it, "--directory --project -C", &["publish"], High), "uv publish"),
    rule(&["twine"], |it| runs(it, "", &["upload"], High), "twine upload dist/*"),
    rule(&["gem"], |it| runs(it, "", &["push"], High), "gem push cart-1.2.gem"),
    rule(&["docker", "podman", "docker-compose"], image, "docker push shop:1.5"),
    rule(&["gh"], |it| runs(it, "-R --repo", &["release create", "release new"], Medium), "gh release create v1.5"),
    rule(&["gh"], merge, "gh pr merge 208 --squash"),
    rule(&["git"], push, "git push origin main"),
    rule(&["terraform", "tofu"], terraform, "terraform apply"),
    rule(&["kubectl"], |it| runs(it, CLUSTER_VALUED, &["apply"], Medium), "kubectl apply -f k8s"),
    rule(&["helm"], |it| runs(it, CLUSTER_VALUED, &["install", "upgrade"], Medium), "helm upgrade shop chart"),
    rule(&["fly", "flyctl", "wrangler", "firebase", "firebase-tools", "cdk", "aws-cdk"], platform, "fly deploy"),
    rule(&["npm", "pnpm", "yarn", "bun"], package_script, "npm run deploy"),
    rule(&["make", "gmake", "just", "task", "rake", "mise"], target, "make deploy"),
    rule(&[], script_file, "./scripts/deploy.sh"),
];

const CLUSTER_VALUED: &str =
    "-n --namespace --context --kube-context --kubeconfig --cluster --user --as -s --server -f";

/// `severity`, if the program is given one of these subcommands.
fn runs(context: &Context, valued: &str, subcommands: &[&str], severity: Severity) -> Option<Severity> {
    let given = context.arguments(valued);
    (subcommands.iter().any(|it| given.starts_with(it)) && !given.has("-h")).then_some(severity)
}

/// A package manager's operands, from its subcommand on.
fn node_operands<'a>(context: &Context<'a>) -> Vec<&'a str> {
    const VALUED: &str = "-w --workspace --prefix --registry --tag --access --otp -C --dir -F --filter --cwd";
    // pnpm's `-w` takes no value.
    let given = context.arguments(if context.program() == "npm" { VALUED } else { VALUED.trim_start_matches("-w ") });
    let skipped = if given.starts_with("workspace") { 2 } else { 0 };
    given.operands.iter().skip(skipped).filter(|_| !given.has("-h")).map(|word| &*word.text).collect()
}

fn node_package(context: &Context) -> Option<Severity> {
    matches!(node_operands(context)[..], ["publish", ..] | ["npm", "publish", ..]).then_some(High)
}

fn cargo_package(context: &Context) -> Option<Severity> {
    let given = context.arguments("-p -F -j -C -Z --config --color");
    let subcommand = given.operand(usize::from(given.operand(0).starts_with('+')));
    (subcommand == "publish" && !given.has("-n -h")).then_some(High)
}

fn image(context: &Context) -> Option<Severity> {
    const VALUED: &str = "-H --host -c --context --config -l --log-level -f --file -p --profile --builder";
    let builds = ["build", "buildx", "image build", "compose build"];
    let with_build = runs(context, VALUED, &builds, High).filter(|_| context.arguments(VALUED).has("--push"));
    with_build.or_else(|| runs(context, VALUED, &["push", "image push", "manifest push", "compose push"], High))
}

fn merge(context: &Context) -> Option<Severity> {
    (!git::gh_arguments(context.command, "pr merge")?.has("--disable-auto")).then_some(Medium)
}

fn push(context: &Context) -> Option<Severity> {
    let push = Push::of(context).filter(|push| !git::is_scratch(context) && !push.is_local(context))?;
    if rewrite_remote::push(context).is_some() {
        return None;
    }
    let printed = |label, name: &str| push.printed_updates().any(|(line, it)| it == name && line.contains(label));
    let is_tag = |name: &str| {
        let is_named_so = name == "tag" || name.starts_with("refs/tags/") || is_version(name);
        (is_named_so && !printed("[new branch]", name)) || printed("[new tag]", name)
    };
    if push.arguments.has("--tags --follow-tags") || push.refspecs().map(git::destination).any(is_tag) {
        return Some(Medium);
    }
    let writes_main = push.refspecs().map(|refspec| push.writes_main(refspec)).max();
    writes_main.unwrap_or_else(|| push.writes_main("")).then_some(Low)
}

/// Such as `v1.2` or `1.2.0-rc1`.
fn is_version(name: &str) -> bool {
    let (major, rest) = name.strip_prefix('v').unwrap_or(name).split_once('.').unwrap_or_default();
    major.parse::<u32>().is_ok() && rest.starts_with(|it: char| it.is_ascii_digit()) && !rest.ends_with(".x")
}

fn terraform(context: &Context) -> Option<Severity> {
    // Its long options have one dash, and `apply -destroy` publishes nothing.
    let words = || context.command.arguments().iter().map(|word| &*word.text);
    let applies = words().find(|word| !word.starts_with('-')) == Some("apply");
    (applies && !words().any(|word| matches!(word, "-destroy" | "--destroy" | "-h"))).then_some(Medium)
}

fn platform(context: &Context) -> Option<Severity> {
    let valued = "-a --app -c --config --context -e --env -P --project --profile --token --cwd";
    runs(context, valued, &["deploy", "pages deploy", "versions deploy"], Medium)
        .filter(|_| !context.arguments(valued).has("--build-only"))
}

/// `deploy`, alone or with the place that it deploys to. Other names, such as `deploy-check`, may do anything.
fn is_deploy(name: &str) -> bool {
    let (verb, place) = name.split_once([':', '-', '_']).unwrap_or((name, ""));
    verb == "deploy" && matches!(place, "" | "prod" | "production" | "stage" | "staging" | "dev" | "preview")
}

fn package_script(context: &Context) -> Option<Severity> {
    let deploys = match node_operands(context)[..] {
        ["run" | "run-script", name, ..] => is_deploy(name),
        // Given a folder, `pnpm deploy` only copies a package there.
        ["deploy", _, ..] if context.program() == "pnpm" => false,
        [name, ..] => context.program() != "npm" && is_deploy(name),
        [] => false,
    };
    deploys.then_some(Medium)
}

fn target(context: &Context) -> Option<Severity> {
    let given = context.arguments("-C --directory -f --file -I -o -W -d --dir");
    let only_looks = given.has("-n -h --just-print --question --show --summary --list");
    let targets = match context.program() {
        "make" | "gmake" | "rake" | "task" => &given.operands[..],
        // These take one target, and the rest is its arguments.
        _ => given.operands.get(usize::from(given.starts_with("run"))..)?.get(..1)?,
    };
    (targets.iter().any(|word| is_deploy(&word.text)) && !only_looks).then_some(Medium)
}

fn script_file(context: &Context) -> Option<Severity> {
    let is_deploy_file = |path: &str| {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
        is_deploy(stem) && matches!(extension, "" | "sh" | "bash" | "py" | "js" | "mjs" | "ts" | "rb" | "ps1")
    };
    let deploys = match context.program() {
        "sh" | "bash" | "zsh" | "python" | "python3" | "node" | "tsx" | "ruby" => {
            let given = context.arguments("-o -m -c");
            // With these the file is only checked, or is not the program.
            is_deploy_file(given.operand(0)) && !given.has("-n -m -c --check")
        }
        // A bare `deploy` is no file: it is a function, or a word of something that was not understood.
        name => is_deploy_file(name) && context.command.words[0].text.contains(['/', '.']),
    };
    (deploys && !context.arguments("").has("-h")).then_some(Medium)
}
