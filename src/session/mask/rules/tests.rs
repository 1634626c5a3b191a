//! Examples mark each secret with « and ». Tokens are made up as the tests run, so that none stands in the source.

use regex::{Captures, Regex};

use super::{Scanner, homes_of, keys, people, secrets};

/// Fills in `{a8}` and the like, as `tokens.txt` explains them.
fn filled(example: &str) -> String {
    let fill = |found: &Captures<'_>| {
        let alphabet = match &found[1] {
            "a" => "q7Zx2Mv9Kb",
            "U" => "Q7ZX2MV9KB",
            "h" => "c7e2f9b4",
            _ => "7294",
        };
        alphabet.chars().cycle().take(found[2].parse().unwrap()).collect::<String>()
    };
    Regex::new(r"\{([aUhd])([0-9]+)\}").unwrap().replace_all(example, fill).into_owned()
}

fn marked(scanner: &Scanner, example: &str) -> String {
    let mut text = example.replace(['«', '»'], "");
    for secret in scanner.find(&text).into_iter().rev() {
        text.insert(secret.range.end, '»');
        text.insert(secret.range.start, '«');
    }
    text
}

/// Each example must hold as it is, and as a string of JSON.
fn check<'e>(scanner: &Scanner, examples: impl IntoIterator<Item = &'e str>) {
    let in_both_forms = |example: String| [serde_json::json!({"text": example, "next": "it's"}).to_string(), example];
    let texts = examples.into_iter().map(filled).flat_map(in_both_forms);
    let wrong = texts.map(|text| (marked(scanner, &text), text)).filter(|(found, text)| found != text);
    let wrong: Vec<String> = wrong.map(|(found, text)| format!("wanted {text}\n   got {found}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn all_rules() -> Scanner {
    Scanner::new(secrets().chain(people()))
}

#[test]
fn each_rule_finds_its_example_by_itself() {
    for rule in secrets().chain(people()).filter(|rule| !rule.example.is_empty()) {
        let example = filled(rule.example);
        assert_eq!(marked(&Scanner::new([rule].into_iter()), &example), example);
    }
    check(&all_rules(), secrets().chain(people()).map(|rule| rule.example).filter(|text| !text.contains('\\')));
}

#[test]
fn each_prefix_of_each_vendor_is_known() {
    let examples = keys::prefixed_tokens().flat_map(|[vendor, prefixes, _, rest]| {
        prefixes.split(',').map(move |prefix| format!("{vendor}\n«{prefix}{rest}» is one"))
    });
    check(&all_rules(), Vec::from_iter(examples).iter().map(String::as_str));
}

#[test]
fn passwords_are_found_however_a_command_is_written() {
    let examples = [
        "cd x\ncurl -H 'A: b; c' \\\n  -d \"a=1&b=2\" --user=ana:«plain» example.com",
        "curl -u \"ana:«two words»\" example.com && curl -uana:'«$ign»' example.com",
        "curl -u «{a20}»: example.com",
        "ssh db \"mysql -uroot -p'«a;b»' shop\"",
        "x=$(/usr/bin/mysql -p«pa\\$s»)",
        "run([\"redis-cli\", \"-h\", \"cache\", \"-a\", \"«plain»\"])",
        "sshpass -p«plain» scp -p a b",
        "wget --http-password «plain» example.com; psql --password=«plain»",
        "mysql -u root -p shop; mysql -p\"$PW\" -P 3306; mkdir -p a; sshpass -e ssh -p 22 a",
        "curl example.com | sort -u a:b\ncurl -u \"$USER:$PW\" example.com\ndocker run -u 1:1 -p 80:80 a",
        "docker run --name mongo -p 27017:27017 mongo; docker login --password-stdin a; psql --no-password shop",
        "the --password flag takes a two-pass approach",
    ];
    check(&all_rules(), examples);
}

#[test]
fn all_cookies_of_a_request_are_found() {
    let examples = [
        "curl -H 'cookie: «a=1; b=\"two\"; c={\"x\":1}; d=plain»' example.com",
        "curl -b '«a=1;b=plain»' example.com",
        "{\"Cookie\": \"«a=1; b=plain»\", \"Accept\": \"text/html\"}",
        "Set-Cookie: «id=plain»; Path=/; HttpOnly",
        "Cookie: id=$ID",
    ];
    check(&all_rules(), examples);
}

#[test]
fn settings_are_told_from_code() {
    let examples = [
        "db:\n  password: «plain» # old\n  client_secret: «correct horse battery»\r\n  api_key: «plainwords»\n",
        "    12→  POSTGRES_PASSWORD: «postgres»\n+  API_TOKEN: «plainwords»",
        "spring.datasource.password=«plain»\nServer=db;Pwd=«plain»;Port=1",
        "DB_PASSWORD: «superSecretWords»\nDB_PASS: «a.b.c»\nADMIN_TOKEN: «my_token»\npassword: «P@ss(word»\n",
        "[client]\npassword = «plain»\nuser = shop\nenv: {DB_PASSWORD: «plain», DB_USER: shop}",
        "password = read(file)\npassword = args.password\ns.password = password\nSECRET_KEY: SecretStr\nTOKEN: Optional[str]",
        "DB_PASSWORD=«ab(cd» ./run\n//example.com/:_authToken=«plainwords»\nTOKEN=read_token(path)\n",
        "os.environ[\"API_KEY\"] = \"«plain»\"",
        "password: str\npassword: SecretStr\ntoken: accessToken\nAPI_KEY: string;\npassword: password,\n",
        "id-token: write\nTOKEN: ${{ secrets.TOKEN }}\nAPI_KEY: process.env.API_KEY\nsecrets: inherit",
        "password: The password of the user.\ninvalid password: short\nlogin(password=password)",
    ];
    check(&all_rules(), examples);
}

#[test]
fn homes_are_told_from_pages() {
    let examples = [
        "/data«/users/ana»/a /gpfs/fs1«/home/ana» «/home2/ana» /mnt/c«/Users/Ana Berg»/a file://«/home/ana»/a",
        "«/home/CORP\\wilma»/a «/home/ana@corp.example»/a /afs/example.ch«/user/a/ana»/a «/home/users/ana»",
        "/u«/home/ana»/a /srv/nfs«/homes/ana» «/home/josé»/a «/home/ad.example.com/ana»/a",
        "pages/home/index.html /app/src/home/a /api/users/7 /users/me https://example.com/home/a go-home-button",
    ];
    check(&all_rules(), examples);
    let known = Scanner::new(homes_of(["/pool/users/ana.berg/shop", "/app/users/list"].into_iter()).into_iter());
    check(&known, ["/pool«/users/ana.berg»/a -pool«-users-ana-berg»-shop /app/users/list"]);
}
