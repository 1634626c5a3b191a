//! Destroying what a database, a cluster or a cloud holds.

use std::sync::LazyLock;

use regex::Regex;

use super::Context;
use super::pipes::lists;
use super::rules::Rule;
use crate::session::RiskKind::DestroyData;
use crate::session::Severity::{self, High};
use crate::shell::{self, Input};

const fn rule(
    programs: &'static [&'static str],
    check: fn(&Context) -> Option<Severity>,
    example: &'static str,
) -> Rule {
    Rule { kind: DestroyData, programs, check, example }
}

pub const RULES: &[Rule] = &[
    rule(&["psql", "mysql", "mariadb"], sql_server, "psql -c 'drop table carts'"),
    rule(&["sqlite3"], sqlite, "sqlite3 shop.db 'DELETE FROM carts'"),
    rule(&["dropdb"], |it| (!it.arguments("").has("-V --version")).then_some(High), "dropdb shop"),
    rule(&["redis-cli", "valkey-cli"], redis, "redis-cli -n 2 flushdb"),
    rule(&["prisma", "npm", "pnpm", "yarn", "bun"], prisma, "pnpm prisma migrate reset"),
    rule(&["rails", "rake"], rails, "bin/rails db:drop db:create"),
    rule(&["terraform", "tofu"], terraform, "terraform apply -destroy"),
    rule(&["kubectl"], |it| subcommand(it, "delete"), "kubectl --context prod delete ns shop"),
    rule(&["helm"], |it| subcommand(it, "uninstall delete del un"), "helm -n shop uninstall api"),
    rule(&["aws"], aws, "aws ec2 terminate-instances --instance-ids i-1"),
    rule(&["gcloud", "az"], cloud, "gcloud sql instances delete shop"),
    rule(&["docker", "podman", "docker-compose"], docker, "docker volume prune -f"),
];

fn sql_server(context: &Context) -> Option<Severity> {
    let options = if context.command.program() == "psql" { "-c --command" } else { "-e --execute" };
    let arguments = context.arguments(&format!("{options} -u -U -h -d -D -P"));
    // mysql's password is joined to its option, where its letters are no options.
    let after_option = context.command.arguments().windows(2).filter(|pair| lists(options, &pair[0].text));
    let mut texts = arguments.values(options).chain(after_option.map(|pair| &*pair[1].text)).chain(input(context));
    texts.any(is_destructive).then_some(High)
}

fn sqlite(context: &Context) -> Option<Severity> {
    let words = context.command.arguments();
    let is_value = |at: usize| at > 0 && lists("-cmd -init -separator -newline -nullvalue", &words[at - 1].text);
    let database = &words[(0..words.len()).find(|at| !words[*at].text.starts_with('-') && !is_value(*at))?].text;
    let path = shell::resolve(context.command.folder.as_deref(), database.trim_start_matches("file:"));
    let is_in_memory = database.is_empty() || database.contains(":memory:") || database.contains("mode=memory");
    if is_in_memory || path.is_some_and(|path| context.is_temp(&path)) {
        return None;
    }
    words.iter().map(|word| &*word.text).chain(input(context)).any(is_destructive).then_some(High)
}

/// The texts that a command reads: a here-document, or the words that `echo` or `printf` pipes in.
fn input<'a>(context: &Context<'a>) -> Vec<&'a str> {
    match (context.script.input_of(context.command), &context.command.input) {
        (Some(text), _) => vec![&text.text],
        (None, Input::Pipe(from)) => {
            let writer = context.script.commands.get(*from).filter(|it| lists("echo printf", it.program()));
            writer.iter().flat_map(|it| it.arguments()).map(|word| &*word.text).collect()
        }
        _ => Vec::new(),
    }
}

fn is_destructive(sql: &str) -> bool {
    static STRINGS_AND_COMMENTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/"#).expect("a valid pattern"));
    let sql = STRINGS_AND_COMMENTS.replace_all(sql, " ").to_ascii_uppercase();
    sql.split(';').any(|statement| {
        // A line that starts with `.` or `\` is for the client, and needs no `;`.
        let lines = statement.lines().filter(|line| !line.trim_start().starts_with(['.', '\\']));
        let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
        match words[..] {
            ["DROP" | "TRUNCATE", _, ..] => true,
            ["DELETE", "FROM", ..] => !words.iter().any(|word| word.split('(').next() == Some("WHERE")),
            ["ALTER", "TABLE", ..] => words.windows(2).any(|pair| pair == ["DROP", "COLUMN"]),
            _ => false,
        }
    })
}

fn redis(context: &Context) -> Option<Severity> {
    let arguments = context.arguments("-h -p -a -n -u -s --user --pass --cacert --cert --key");
    let lines = input(context).into_iter().flat_map(str::lines);
    let mut commands = lines.chain([arguments.operand(0)]).filter_map(|line| line.split_whitespace().next());
    commands.any(|command| lists("FLUSHALL FLUSHDB", &command.to_ascii_uppercase())).then_some(High)
}

fn prisma(context: &Context) -> Option<Severity> {
    let words: Vec<&str> = context.command.words.iter().map(|word| &*word.text).collect();
    words.windows(3).any(|words| words[0].ends_with("prisma") && words[1..] == ["migrate", "reset"]).then_some(High)
}

fn rails(context: &Context) -> Option<Severity> {
    let arguments = context.arguments("");
    let drops = arguments.operands.iter().any(|task| task.text.starts_with("db:drop") || task.text == "db:reset");
    (drops && !arguments.has("-n -T -D")).then_some(High)
}

fn terraform(context: &Context) -> Option<Severity> {
    let has_destroy = || context.command.arguments().iter().any(|word| lists("-destroy --destroy", &word.text));
    let verb = context.command.arguments().iter().find(|word| !word.text.starts_with('-'))?;
    (verb.text == "destroy" || (verb.text == "apply" && has_destroy())).then_some(High)
}

fn subcommand(context: &Context, names: &str) -> Option<Severity> {
    let arguments =
        context.arguments("-n --namespace --context --kube-context --kubeconfig --cluster --user --as -s --server");
    (lists(names, arguments.operand(0)) && !arguments.has("-h")).then_some(High)
}

fn aws(context: &Context) -> Option<Severity> {
    let arguments = context.arguments("--profile --region --endpoint-url --output --query");
    let verb = arguments.operand(1).trim_start_matches("batch-").split('-').next()?;
    let destroys = lists("delete terminate", verb) || (arguments.operand(0) == "s3" && lists("rm rb", verb));
    (destroys && arguments.operand(2) != "help").then_some(High)
}

fn cloud(context: &Context) -> Option<Severity> {
    let arguments = context.arguments("-n --name -g --resource-group --project --command --query --filter");
    let deletes = arguments.operands.iter().any(|word| lists("delete delete-batch", &word.text));
    let is_help = arguments.has("-h") || arguments.starts_with("help");
    ((deletes || arguments.starts_with("storage rm")) && !is_help).then_some(High)
}

fn docker(context: &Context) -> Option<Severity> {
    let arguments = context.arguments("-H --host --context -p --project-name --profile --env-file --project-directory");
    let is_compose = context.command.program() == "docker-compose" || arguments.starts_with("compose");
    let destroys = if is_compose {
        // `-f` names a file here, and means `--force` elsewhere.
        let arguments = context.arguments("-f --file -p --project-name");
        arguments.operands.iter().any(|word| word.text == "down") && arguments.has("-v --volumes")
    } else {
        ["volume rm", "volume remove", "volume prune", "system prune"].iter().any(|it| arguments.starts_with(it))
    };
    destroys.then_some(High)
}
