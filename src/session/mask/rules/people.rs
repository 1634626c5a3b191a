//! What names a person: e-mail addresses and home folders.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::Captures;

use super::Rule;
use super::values::{is_among, is_inside_word};

/// Where machines keep homes, other than at the root.
const MOUNTS: &str = "var export usr nfs net afs gpfs lustre data mnt media srv storage shared cluster global local \
    scratch work Volumes c d";

/// Folders of a program or a web site, in which `home` and `users` are pages.
const SOURCES: &str = "api v1 v2 v3 src app apps lib pages views routes components features modules screens templates \
    public static assets images docs admin test tests";

/// The folder that holds homes, any groups that they are sorted into, and the name, with its domain before or after.
const HOME: &str = r"/(?<holder>Users|home(?:s|dirs?|[0-9]+)?|users?|u|run/media)/(?:(?:users|staff|students|faculty|[a-z]|[0-9]+|[A-Z]{2,}|[a-z0-9.-]+\.(?:com|org|net|edu|local|lan|internal|corp))/)*(?:[A-Z][A-Z0-9.-]+\\+)?(?:(?<spaced>[A-Z][a-z]+(?: [A-Z][a-z]+)+)/|(?<user>[\w.-]*\w(?:@[0-9A-Za-z.-]*[0-9A-Za-z])?))";

const WINDOWS_HOME: &str = r"\\+(?:[Uu]sers|USERS|home|Documents and Settings)\\+(?:[\w.-]+(?: [\w.-]+)+\\|[\w.-]*\w)";

pub fn people() -> impl Iterator<Item = Rule> {
    [
        Rule::new(
            "email",
            "@",
            r"(?-u)[[:alnum:]][\w.%+-]*@(?<host>[[:alnum:]-]+(?:\.[[:alnum:]-]+)*)\.(?<ending>[[:alpha:]]{2,})\b",
            email,
            "ask «ana@example.org».",
        ),
        Rule::new("home", "/home,/user,/u/,/run/media/", HOME, home, "/nfs«/home/ana»/shop"),
        Rule::new("home", r"\users\,\home\,and Settings\", WINDOWS_HOME, windows_home, r"C:\«Users\Ana Berg»\shop"),
        Rule::new("home", "-users-,-home-", r"(?-u)-(?<holder>Users|home)-\w+", dashed_home, "-nfs«-home-ana»-shop"),
        Rule::new(
            "home",
            "%2Fusers%2F,%2Fhome%2F",
            r"(?-u)%2[Ff](?:Users|home)%2[Ff][\w.-]+",
            super::whole,
            "«%2Fhome%2Fana»%2Fshop",
        ),
    ]
    .into_iter()
}

/// The homes that working folders lie in. They need no guessing, wherever they are mounted. In the dashed form that
/// agents name their folders by, only the path tells the home of `ana.berg` from a folder `berg` of `ana`.
pub fn homes_of<'p>(working_folders: impl Iterator<Item = &'p str>) -> Option<Rule> {
    let homes: BTreeSet<&str> = working_folders.filter_map(home_in).collect();
    let spellings = |home: &str| {
        let dashed = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        [Some(dashed), home.starts_with('/').then(|| regex::escape(home))]
    };
    let longest_first: Vec<String> = homes.into_iter().rev().flat_map(spellings).flatten().collect();
    let pattern = format!("(?:{})(?-u:\\b)", longest_first.join("|"));
    (!longest_first.is_empty()).then(|| Rule::new("home", "home,user,people", pattern, super::whole, ""))
}

/// From the separator before the folder that holds homes to the end of the name.
fn home_in(path: &str) -> Option<&str> {
    let separator = if path.starts_with('/') { '/' } else { '\\' };
    let holds_homes = |part: &str| {
        let part = part.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
        matches!(part.as_str(), "home" | "homes" | "user" | "users" | "people")
    };
    let mut start = 0;
    let mut parts = path.split(separator);
    loop {
        let part = parts.next().filter(|part| !is_among(SOURCES, part))?;
        if start > 0 && holds_homes(part) {
            let name = parts.next().filter(|name| name.len() > 1)?;
            return Some(&path[start - 1..start + part.len() + 1 + name.len()]);
        }
        start += part.len() + 1;
    }
}

fn email(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let address = found.get_match();
    let is_after_escape = text[..address.start()].ends_with('\\') && address.as_str().starts_with(['n', 't', 'r']);
    let skipped = usize::from(is_after_escape);
    let text = &address.as_str()[skipped..];
    let is_file = matches!(&found["ending"], "png" | "jpg" | "svg" | "js" | "css" | "json" | "service");
    let is_version = found["host"].starts_with(|c: char| c.is_ascii_digit()) && found["host"].contains('.');
    let is_address = text.starts_with(char::is_alphanumeric) && !text.starts_with("git@") && !is_file && !is_version;
    is_address.then(|| address.start() + skipped..address.end())
}

/// The folders above, the outermost first, if `before` ends in a path from the root.
fn folders_above(before: &str, separator: char) -> Option<Vec<&str>> {
    let mut folders = Vec::new();
    let mut rest = before;
    while is_inside_word(rest) {
        let outer = rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c) && c != separator);
        folders.insert(0, &rest[outer.len()..]);
        rest = outer.strip_suffix(separator).filter(|_| folders.len() <= 4)?;
    }
    // After two slashes comes the host of a URL, and after a dot a relative path.
    (folders.is_empty() || separator == '-' || !rest.ends_with(['/', '.', '@'])).then_some(folders)
}

/// `pages/home/index.html` and `/api/users/7` lie in no one's home, but `/nfs/home/ana` and `/data/users/ana` do.
fn home(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let start = found.get_match().start();
    let name = found.name("spaced").or(found.name("user"))?;
    let holder = &found["holder"];
    let above = folders_above(&text[..start], '/');
    let is_mounted = |folders: &[&str]| folders.first().is_some_and(|folder| is_among(MOUNTS, folder));
    let is_in_source = |folders: &[&str]| folders.iter().any(|folder| is_among(SOURCES, folder));
    let is_home = holder == "Users"
        || above
            .is_some_and(|folders| !is_in_source(&folders) && (holder.starts_with(['h', 'r']) || is_mounted(&folders)));
    is_home.then(|| start..name.end())
}

fn dashed_home(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let above = folders_above(&text[..found.get_match().start()], '-');
    let is_mounted = above.is_some_and(|folders| folders.first().is_none_or(|folder| is_among(MOUNTS, folder)));
    (&found["holder"] == "Users" || is_mounted).then(|| found.get_match().range())
}

/// The backslashes around it stay, for they can be halves of escapes.
fn windows_home(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    let path = found.get_match();
    let start = path.end() - path.as_str().trim_start_matches('\\').len();
    Some(start..path.start() + path.as_str().trim_end_matches('\\').len())
}
