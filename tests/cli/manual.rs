//! The README and the manual say what the binary does.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::exports::python;
use crate::harness::{Scratch, files_under, gunzip, list, pluck, repository};
use crate::repos::{Repo, lines, run_with_git};

const COMMANDS: &str = "summary spend sessions calls show timeline trajectory outline event search time tools cache limits report site pack \
    commits blame audit check man completions";

fn page(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// The fenced blocks of a page that are in one language.
pub fn blocks(path: &str, language: &str) -> Vec<String> {
    let text = page(path);
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

/// A scratch folder with a copy of one of the repository's folders at `place`.
fn with_copy(folder: &str, place: &str) -> Scratch {
    let (scratch, folder) = (Scratch::new(), repository(folder));
    for file in files_under(&folder) {
        scratch.write(&format!("{place}/{}", file.strip_prefix(&folder).unwrap().display()), fs::read(&file).unwrap());
    }
    scratch
}

fn with_archive(place: &str) -> Scratch {
    with_copy("testdata/archive", place)
}

#[cfg(unix)]
#[test]
fn the_readme_shows_what_its_examples_print() {
    let (scratch, examples) = (with_copy("testdata", "testdata"), blocks("README.md", "console").concat());
    let examples = format!("\n{examples}");
    let examples: Vec<_> = examples.split("\n$ ").skip(1).map(|it| it.split_once('\n').unwrap_or((it, ""))).collect();
    assert!(examples.len() >= 6);
    for (line, shown) in examples {
        let printed = scratch.shell(&format!("export COLUMNS=100; {line}")).exits(0).stdout;
        assert_eq!(printed.trim_end(), shown.trim_end(), "{line}");
    }
    for line in blocks("README.md", "sh").concat().lines().filter(|line| line.starts_with("abyss ")) {
        scratch.shell(line).exits(0);
    }
    assert!(scratch.read("target/site/commits.html").contains("Fix login timeout (#311)"));
}

#[test]
fn the_readme_groups_the_commands_as_the_help_does() {
    let (readme, help) = (page("README.md"), Scratch::new().run("--help").exits(0).stdout);
    let mut listed = 0;
    for group in help.split("\n\n").filter_map(|group| group.split_once('\n')) {
        let commands = group.1.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        for command in commands.filter(|word| COMMANDS.split(' ').any(|command| command == *word)) {
            let row = readme.lines().find(|line| line.starts_with('|') && line.contains(group.0));
            assert!(row.is_some_and(|row| row.contains(&format!("`{command}`"))), "{command} under {}", group.0);
            listed += 1;
        }
    }
    assert_eq!(listed, COMMANDS.split(' ').count());
}

#[test]
fn the_roff_pages_are_those_of_the_binary() {
    let scratch = Scratch::new();
    scratch.run("man --out-dir man").exits(0);
    let pages = |folder| {
        let roff = files_under(folder).into_iter().filter(|file| file.extension().is_some_and(|it| it == "1"));
        roff.map(|file| (file.file_name().unwrap().to_owned(), fs::read(file).unwrap())).collect::<Vec<_>>()
    };
    let (fresh, committed) = (scratch.path("man"), repository("man"));
    assert_eq!(pages(&fresh).len(), COMMANDS.split(' ').count() + 1);
    assert!(pages(&fresh) == pages(&committed), "man/ is stale; run `cargo run -- man --out-dir man`");
    assert_eq!(scratch.run("man timeline").exits(0).stdout, page("man/abyss-timeline.1"));
}

#[test]
fn every_command_has_examples_and_they_run() {
    let scratch = with_archive("archive");
    let session = "archive/ana/claude-code/projects/-home-ana-src-shop/7f3a9c1e-52d4-4b8a-9e61-0c2d7b5a4f10.jsonl.gz";
    scratch.write("session.jsonl.gz", fs::read(scratch.path(session)).unwrap());
    scratch.write("home/.claude/projects/shop/session.jsonl", gunzip(&scratch.path(session)));
    for folder in [".", "shop", "api"] {
        Repo::new(&scratch, folder).git(0, &format!("commit -q --allow-empty -m {folder}"));
    }
    let cart = Repo { root: scratch.path(".") };
    cart.write("src/cart.rs", lines("cart", 3));
    cart.git(0, "add src");
    cart.git(0, "commit -q -m cart");
    for command in COMMANDS.split(' ') {
        let help = scratch.run(&format!("{command} --help")).exits(0).stdout;
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  abyss ")).collect();
        assert!(!examples.is_empty(), "{command}");
        for example in examples {
            let own_part = example.split(['|', '>']).next().unwrap().replace('~', "home").replace(" /", " ");
            let ran = run_with_git(&scratch, &format!("{own_part} --now 2026-10-26"));
            assert!(ran.code == Some(0) || (command, ran.code) == ("search", Some(1)), "{example}: {}", ran.stderr);
        }
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Scratch::new().run(&format!("completions {shell}")).exits(0).stdout;
        assert!(script.contains("trajectory") && script.contains("budget-usd"), "{shell}");
    }
}

#[test]
fn the_listed_json_keys_are_the_ones_written() {
    let (scratch, contract) = (Scratch::new(), page("man/output.md"));
    let quoted = |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    let abbreviation = |name| contract.split_once(&format!("{name} stands for")).unwrap().1.split('.').next().unwrap();
    let table = contract.split_once("| Keys of each element |").unwrap().1.lines().skip(2);
    let rows: Vec<Vec<_>> = table.take_while(|row| !row.is_empty()).map(|row| row.split('|').collect()).collect();
    assert!(rows.len() > 10);
    for row in rows {
        let keys = ["USAGE", "STATES", "SPAN"]
            .iter()
            .fold(row[3].to_owned(), |keys, name| keys.replace(name, abbreviation(name)));
        let document = scratch.json(&format!("{} --session 7f3a @testdata/archive", quoted(row[1])[0]));
        let element = &document.pointer(&format!("/{}/0", quoted(row[2])[0])).unwrap().as_object().unwrap();
        let mut written: BTreeSet<_> = element.keys().cloned().collect();
        let dimensions = document["group_by"].as_array().cloned().unwrap_or_default();
        written.retain(|key| !dimensions.contains(&json!(key)));
        written.retain(|key| !(keys.contains("six counters") && key.ends_with("_tokens")));
        assert_eq!(BTreeSet::from_iter(quoted(&keys)), written, "{}{}", row[1], row[2]);
    }
}

#[test]
fn the_example_price_file_overrides_its_model() {
    let scratch = Scratch::new();
    scratch.write("prices.json", &blocks("man/prices.md", "json")[0]);
    let total = &scratch.json("summary --model gpt-5.5 --prices prices.json @testdata/archive")["total"];
    let number = |key: &str| total[key].as_f64().unwrap();
    let millionths = number("input_tokens") * 4.0 + number("cache_read_tokens") * 0.4 + number("output_tokens") * 24.0;
    assert!((number("cost_usd") - millionths / 1e6).abs() < 1e-8, "{total}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs ABYSS_PYTHON"]
fn the_duckdb_query_over_overlapping_ledgers_equals_the_summary_of_the_whole() {
    let scratch = with_archive("all");
    let ledger = &blocks("man/many-machines.md", "sh")[0];
    let split = "mkdir one two; cp -r all/ana one; cp -r all/ben all/ana two; rm -r two/ana/*/*/*/7f3a*/";
    scratch.shell(&format!("{split}\nfor MACHINE in one two; do ARCHIVE=$MACHINE\n{ledger}done")).exits(0);
    let rows = ["one", "two"].map(|machine| scratch.read(&format!("ledgers/{machine}.csv")).lines().count() - 1);
    let whole = scratch.json("summary --by model all");
    let calls = whole["total"]["calls"].as_u64().unwrap() as usize;
    assert!(rows[0] < calls && rows[1] < calls && rows[0] + rows[1] > calls, "the ledgers overlap: {rows:?}");
    scratch.write("merge.sql", blocks("man/many-machines.md", "sql")[..2].concat());
    let merged =
        python(&scratch, "import duckdb, json; print(json.dumps(duckdb.sql(open('merge.sql').read()).fetchall()))");
    assert_eq!(serde_json::from_str::<Value>(&merged).unwrap(), as_merged(&whole));
}

#[cfg(unix)]
const MERGED: &str = "model calls total_tokens cost_usd unpriced_calls";

#[cfg(unix)]
fn as_merged(summary: &Value) -> Value {
    let mut rows = pluck(&summary["rows"], MERGED);
    for row in rows.as_array_mut().unwrap() {
        row[3] = json!(row[3].as_f64().map(|cost| (cost * 1e6).round() / 1e6));
    }
    rows
}

#[cfg(unix)]
#[test]
#[ignore = "needs ABYSS_PYTHON, ABYSS_RECORDED and Java"]
fn the_spark_job_over_overlapping_shares_equals_the_summary_of_the_whole() {
    let scratch = with_archive("all");
    let python = std::env::var("ABYSS_PYTHON").unwrap();
    let recorded = std::env::var("ABYSS_RECORDED").unwrap();
    scratch.shell(&format!("cp -r '{recorded}/claude-code/side-calls' all/cara; cp -r all/cara all/backup")).exits(0);
    assert!(list(&scratch.json("calls all/cara")["rows"]).iter().any(|row| row["itemised"] == false));
    let job = format!(
        "export SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON='{python}' PYSPARK_SUBMIT_ARGS='--master local[2] --conf spark.ui.enabled=false pyspark-shell'
        '{python}' '{}' $PWD/all/ana,$PWD/all/cara $PWD/all/cara,$PWD/all/ben $PWD/all/backup,$PWD/all/ana",
        repository("man/spark_summary.py").display()
    );
    let rows = scratch.shell(&job).exits(0).stdout;
    let rows: Value = rows
        .lines()
        .filter(|line| line.starts_with('{'))
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(pluck(&rows, MERGED), as_merged(&scratch.json("summary --by model all")));
}
