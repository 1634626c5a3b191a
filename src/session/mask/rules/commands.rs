//! Passwords on a command line. A short option means a password only to certain programs.

use std::ops::Range;

use regex::Captures;

use super::values::{Word, is_inside_word, is_placeholder, is_plain_word, looks_random, word_at};
use super::{Check, Rule};

/// The rest of one simple command: plain text, quoted text, continued lines and escapes, also as JSON writes them.
const ARGUMENTS: &str =
    r#"(?:[^\n;|&\\'"`]|'[^']*'|"[^"]*"|\\"(?:[^"\\]|\\[^"]|\\\\\\")*\\"|\\\r?\n|\\\\\\n|\\[^n"])*?"#;

/// What parts two arguments, in a shell or in a list. In a pattern below, `␣` stands for it.
const SPACE: &str = r#"(?:[ \t]+|\\t|\\*["'], ?\\*["'])"#;

/// The programs, the option up to its value, what that value is, and an example.
const OPTIONS: [(&str, &str, Check, &str); 25] = [
    ("curl", "(?:-[a-zA-Z]*u␣?|--user(?:␣|=))", user_and_password, "curl -su ana:«plain» https://example.com"),
    ("curl", "(?:-U␣?|--proxy-user(?:␣|=))", user_and_password, "curl --proxy-user 'ana:«two words»' example.com"),
    ("http ,https ,xh ", "(?:-a␣|--auth(?:␣|=))", user_and_password, "http -a ana:«plain» example.com"),
    ("lftp", "-u␣", after_comma, "lftp -u ana,«plain» example.com"),
    ("smbclient,rpcclient", "(?:-U␣?|--user=)", after_percent, "smbclient //files/a -U ana%«plain»"),
    (
        "mysql,mysqldump,mysqladmin,mysqlimport,mysqlcheck,mysqlshow,mysqlpump,mysqlbinlog,mysqlsh,mariadb,mariadb-dump,\
         mariadb-admin",
        "-p",
        password,
        "mysqldump -u shop -p«plain» shop",
    ),
    ("7z,7za,7zz,rar,unrar", "-h?p", password, "7z x -p«plain» a.7z"),
    ("zip,unzip,zipcloak", "-P␣", password, "unzip -P «plain» a.zip"),
    (
        "docker login,podman login,nerdctl login,buildah login,skopeo login,oras login,crane auth login,registry login,\
         az login,acr login,oc login,cf login",
        "-p(?:␣|=)?",
        password,
        "docker login -u ana -p «plain» example.com",
    ),
    (
        "docker ,podman ",
        r"login(?:␣[^\s;|&]+)*?␣-p(?:␣|=)?",
        password,
        "docker --config ci login -u ana -p «plain» example.com",
    ),
    (
        "redis-cli,valkey-cli,keydb-cli,redis-benchmark",
        "(?:-a|AUTH|auth)␣",
        password,
        "redis-cli -p 6379 -a «plain» ping",
    ),
    (
        "mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,cqlsh,cypher-shell,couchbase-cli,twine upload",
        "-p␣",
        unless_port,
        "mongosh -u ana -p «plain» shop",
    ),
    ("sqlcmd,osql,bcp,tsql,ipmitool,mosquitto_pub,mosquitto_sub", "-P␣?", password, "sqlcmd -U sa -P «plain»"),
    ("ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami,ldappasswd", "-w␣", password, "ldapsearch -x -w «plain»"),
    ("sqlplus,expdp,impdp", r"\w+/", password, "sqlplus -S ana/«plain@shop»"),
    ("ssh-keygen", "-[NP]␣", password, "ssh-keygen -t ed25519 -N '«two words»'"),
    ("openssl enc", "-[kK]␣", password, "openssl enc -aes-256-cbc -k «plain»"),
    ("add-generic-password,add-internet-password", "-w␣", password, "security add-generic-password -a ana -w «plain»"),
    ("unlock-keychain,create-keychain", "-p␣", password, "security unlock-keychain -p «plain» build"),
    (
        "htpasswd",
        r"(?:-[a-zA-Z]*(?:nb|bn)[a-zA-Z]*|-[a-zA-Z]*b[a-zA-Z]*␣\S+)␣\S+␣",
        password,
        "htpasswd -bc f ana «plain»",
    ),
    ("rabbitmqctl", r"(?:add_user|change_password)␣\S+␣", password, "rabbitmqctl add_user ana «plain»"),
    ("gh secret set", "(?:-b␣?|--body(?:␣|=))", password, "gh secret set DEPLOY --body «plain»"),
    (
        "configure set",
        "aws_(?:secret_access_key|session_token)␣",
        password,
        "aws configure set aws_session_token «plain»",
    ),
    ("config set", r"\S*(?:_authToken|_auth|_password)␣", password, "npm config set //example.com/:_authToken «plain»"),
    ("ConvertTo-SecureString", r#"(?:-String␣)?(?<quote>\\*["'])"#, password, "ConvertTo-SecureString '«plain»'"),
];

/// Options and phrases that need no program around them: the cues, what leads up to the value, its check, and an example.
const PHRASES: [(&str, &str, Check, &str); 9] = [
    ("sshpass", r"sshpass(?:␣-[vV])*(?:␣-P␣\S+)?␣-p␣?", password, "sshpass -p «plain» ssh -p 2222 example.com"),
    (
        "pass,pwd",
        r"(?-u)(?<option>--?(?:[a-z]+-)*(?i:(?:store|key|src|dest|require)*pass(?:word|wd|phrase)?|pwd))(?:␣|=)",
        named_option,
        "keytool -list -storepass «plain»",
    ),
    ("requirepass,masterauth", "(?:requirepass|masterauth) +", password, "port 6379\nrequirepass «plain»"),
    ("pass:", r"-pass(?:in|out|word)?␣pass:", password, "openssl rsa -passin pass:«plain»"),
    (
        "identified",
        r#"(?i-u:identified(?: with \w+)? by(?: password)?) +(?<quote>\\*["'])"#,
        password,
        "CREATE USER ana IDENTIFIED BY '«plain»';",
    ),
    (
        "password '",
        r"(?:PASSWORD|(?i-u:(?:with|login|encrypted) password)) +(?<quote>')",
        password,
        "ALTER ROLE ana WITH PASSWORD '«plain»';",
    ),
    (
        "machine",
        r"machine \S+(?:\s|\\n)+login \S+(?:\s|\\n)+password +",
        password,
        "machine a.b login ana password «plain»",
    ),
    (
        "sudo -S,--password-stdin,--with-token",
        r#"echo (?:-n )?(?<value>'[^'\n]+'|\\*"[^"\n]+"|[^\s"'|]+) *\| *(?:sudo -S|[^\n|;&"]*--(?:password-stdin|with-token))"#,
        password,
        "echo «plain» | sudo -S true",
    ),
    (
        "chpasswd",
        r#"echo (?<value>'[^'\n]+'|\\*"[^"\n]+"|[^\s"'|]+) *\| *(?:sudo )?chpasswd"#,
        user_and_password,
        "echo 'ana:«plain»' | chpasswd",
    ),
];

/// An option that is named like a secret. With `=` it is a variable.
const SECRET_OPTION: &str = r"--(?:[a-z]+-)*(?:token|secret|(?:api|access|secret|auth|account|license)-?key)␣";

pub fn rules() -> impl Iterator<Item = Rule> {
    let rule =
        |cues, pattern: &str, check, example| Rule::new("password", cues, pattern.replace('␣', SPACE), check, example);
    let options = OPTIONS.map(|(programs, option, check, example)| {
        let program = programs.replace(" ,", ",").trim_end().replace(',', "|");
        let pattern = format!(r"(?-u:\b|\\[nt])(?:{program})(?:\.exe)?(?:␣{ARGUMENTS})??␣{option}");
        rule(programs, &pattern, check, example)
    });
    let phrases = PHRASES.map(|(cues, pattern, check, example)| rule(cues, pattern, check, example));
    let named = rule("-token,-secret,key", SECRET_OPTION, random, "deploy --client-secret «{a20}»");
    options.into_iter().chain(phrases).chain([Rule { kind: "secret", ..named }])
}

/// It follows the match, unless the pattern had to look into it or past it.
fn value(found: &Captures<'_>, text: &str) -> Word {
    let inside = found.name("quote").or(found.name("value"));
    word_at(text, inside.map_or(found.get_match().end(), |inside| inside.start()))
}

/// In single quotes the shell fills nothing in. In a list, the quote that ends an argument looks like one that opens.
fn literal(word: Word, text: &str) -> Option<Range<usize>> {
    let value = &text[word.range.clone()];
    let is_literal = match word.quote {
        Some(_) if value.starts_with([',', '}', ']']) => false,
        Some('\'') if value.starts_with(['$', '%', '(', '=']) => !value.starts_with("${"),
        Some(_) => !is_placeholder(value),
        None => !is_placeholder(value) && !value.starts_with(['-', '>', ',']) && !is_plain_word(value),
    };
    is_literal.then_some(word.range)
}

fn password(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    literal(value(found, text), text)
}

/// `docker run --name mongo -p 27017:27017` names the program too.
fn unless_port(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let is_port = |value: &str| value.contains(':') && value.chars().all(|c| c.is_ascii_digit() || ":.".contains(c));
    password(found, text).filter(|value| !is_port(&text[value.clone()]))
}

fn random(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    password(found, text).filter(|value| value.len() >= 6 && looks_random(&text[value.clone()]))
}

fn named_option(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let option = found.name("option")?;
    let before = &text[..option.start()];
    let is_switch = ["-no-", "-ask-", "-prompt-", "-show-", "-skip-"].iter().any(|word| option.as_str().contains(word));
    let is_option = !is_inside_word(before) && !before.ends_with([']', ')', '}']) && option.as_str() != "-pass";
    password(found, text).filter(|value| is_option && !is_switch && &text[value.clone()] != "PASSWORD")
}

/// What follows `separator` in the value. Where nothing does, the user's name is itself a key.
fn after(separator: char, found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let Word { range, quote } = value(found, text);
    let user = range.start..range.start + text[range.clone()].find(separator)?;
    let rest = match quote {
        None => word_at(text, user.end + 1),
        Some(_) => Word { range: user.end + 1..range.end, quote },
    };
    if rest.range.is_empty() {
        return literal(Word { range: user, quote }, text).filter(|user| looks_random(&text[user.clone()]));
    }
    literal(rest, text)
}

fn user_and_password(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    after(':', found, text).filter(|value| !text[value.clone()].starts_with("//"))
}

fn after_comma(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    after(',', found, text)
}

fn after_percent(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    after('%', found, text)
}
