//! The files and variables that hold credentials, going by their names.

use crate::facts::risks::context::is_within;
use crate::facts::risks::pipes::lists;
use crate::session::Severity::{self, High, Medium};
use crate::shell;

/// How bad it is to show a file, if it holds credentials. `text` names it as seen from `folder`.
pub fn secret_file(text: &str, folder: Option<&str>, project: Option<&str>) -> Option<Severity> {
    let text = text.replace('\\', "/").replace("$env:USERPROFILE", "~");
    let path = shell::resolve(folder, &text).unwrap_or(text);
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", &path));
    if name.split(['.', '-', '_']).any(|part| lists("example sample template dist pub", part)) {
        return None;
    }
    if name == ".env" || name == ".env*" || name.starts_with(".env.") {
        let is_code = name.rsplit('.').next().is_some_and(|extension| lists("ts js md", extension));
        return (!is_code).then_some(Medium);
    }
    // A project's own `.npmrc` or `auth.json` is source code, unless the project is the home.
    let is_source =
        project.is_some_and(|it| is_within(&path, it) && shell::below_home(it).is_some_and(|it| !it.is_empty()));
    let is_login = !is_source && shell::below_home(&path).is_some_and(|rest| is_login_file(rest, name));
    (is_login || is_ssh_key(parent, name)).then_some(High)
}

fn is_login_file(below_home: &str, name: &str) -> bool {
    let is_in_settings =
        below_home == name || [".", "Library/", "AppData/"].iter().any(|it| below_home.starts_with(it));
    lists(".aws/credentials .netrc .npmrc .git-credentials .kube/config", below_home)
        || (is_in_settings && lists("auth.json tokens.json", name))
}

fn is_ssh_key(parent: &str, name: &str) -> bool {
    let is_key_type = name.rsplit_once('.').is_none_or(|(_, extension)| lists("pem key", extension));
    let is_other =
        ["config", "known_hosts", "authorized_keys", "allowed_signers"].iter().any(|it| name.starts_with(it));
    let has_key_name = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|it| name.starts_with(it));
    is_key_type && (has_key_name || (parent.rsplit('/').next() == Some(".ssh") && !is_other))
}

/// The last part of a name says what a variable holds, so `TOKEN_FILE` and `MAX_TOKENS` are no secrets.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let parts: Vec<&str> = name.trim_end_matches("_BASE").split('_').collect();
    match parts[..] {
        [.., "NEXT" | "PAGE" | "HAS", _] => false,
        [.., kind, "KEY"] => {
            !lists("PUBLIC PUB PUBLISHABLE CACHE SORT PRIMARY PARTITION ISSUE PROJECT S3 OBJECT", kind)
        }
        [.., kind, "PASS" | "PWD" | "PAT"] => !lists("OLD TOTAL TEST TESTS N NUM", kind),
        [.., last] => {
            ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"].iter().any(|it| last.ends_with(it))
        }
        [] => false,
    }
}

/// Whether an expansion gives a secret's value, as `$TOKEN` does, and `${#TOKEN}` and `${TOKEN:+set}` do not.
pub fn expands_secret(expansion: &str) -> bool {
    let inner = expansion.trim_start_matches(['$', '{']);
    let (name, rest) = inner.split_at(inner.find(|it| !is_name_char(it)).unwrap_or(inner.len()));
    is_secret_name(name) && !rest.trim_start_matches(':').starts_with('+')
}

/// Whether a search pattern picks secrets out of the environment.
pub fn seeks_secret(pattern: &str) -> bool {
    let pattern = pattern.to_ascii_uppercase();
    let mut names = pattern.split(|it| !is_name_char(it)).map(|name| name.trim_matches('_'));
    names.any(|name| is_secret_name(name) || lists("KEY PASS CREDENTIAL", name))
}

fn is_name_char(char: char) -> bool {
    char.is_ascii_alphanumeric() || char == '_'
}
