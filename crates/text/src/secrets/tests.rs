use super::*;

/// Made at run time, so that no scanner finds a key in this file.
fn fake(prefix: &str, length: usize) -> String {
    prefix
        .chars()
        .chain("Zq7Lm2Xv9Rt4".chars().cycle().take(length))
        .collect()
}

/// Checks that `secret` is masked where `template` has `§`, and that nothing else changes.
fn assert_masked(template: &str, secret: &str) {
    let expected = template.replace('§', MASK);
    assert_eq!(mask(&template.replace('§', secret)), expected);
    assert!(matches!(mask(&expected), Cow::Borrowed(_)), "{expected}");
}

#[test]
fn keys_with_a_known_prefix_are_masked_anywhere() {
    let prefixes = [
        "sk-",
        "sk-ant-api03-",
        "sk_live_",
        "ghp_",
        "github_pat_",
        "xoxb-12-",
        "AIza",
        "hf_",
        "glpat-",
    ];
    let others = [
        fake("AKIA", 16).to_uppercase(),
        [fake("eyJ", 20), fake("eyJ", 30), fake("", 40)].join("."),
    ];
    for key in prefixes
        .map(|prefix| fake(prefix, 36))
        .iter()
        .chain(&others)
    {
        for template in [
            "§",
            "密钥是§，别外传",
            r#"{"out":"a\n§\n"}"#,
            "API_KEY=§ and §.",
        ] {
            assert_masked(template, key);
        }
    }
}

#[test]
fn a_value_is_masked_by_its_name_and_the_name_stays() {
    for template in [
        "export AWS_SECRET_ACCESS_KEY=§\r\nHOME=/root",
        r#"{"apiKey": "§", "n": 1}"#,
        r#"{\"client_secret\":\"§\"}"#,
        "password: '§'",
        "数据库密码：§。",
        "GET /v1?access_token=§&page=2",
        "curl -H 'Authorization: Bearer §' localhost",
        "authorization: Basic §",
        "deploy --token § --yes",
    ] {
        assert_masked(template, &fake("", 24));
    }
}

#[test]
fn short_passwords_are_masked_where_nothing_else_can_stand() {
    for template in [
        "postgres://app:§@db:5432/app",
        "redis://:§@cache",
        "DB_PASSWORD=§ make",
        "sudo PGPASSWORD=§ psql",
        "compose.yml:7:  - DB_PASSWORD=§",
        "curl -u me:§ db",
    ] {
        for password in ["hunter", "p@ss!2024"] {
            assert_masked(template, password);
        }
    }
}

#[test]
fn a_private_key_loses_its_body_even_when_cut_short() {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    for line_end in ["\n", "\r\n", "\\n", " "] {
        let lines = [fake("", 64), fake("", 64)].join(line_end);
        assert_masked(
            &format!("{begin}{line_end}§{line_end}{end} done"),
            &format!("{lines}{line_end}AB=="),
        );
        assert_masked(&format!("{begin}{line_end}§{line_end}(cut here)"), &lines);
    }
    assert_masked(
        &format!("1: {begin}\n§\n(cut here)"),
        &format!("2: {0}\n3: {0}", fake("", 64)),
    );
}

#[test]
fn code_hashes_and_placeholders_are_left_alone() {
    for text in [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000",
        "let token = lexer.next_token(); const apiKey = process.env.OPENAI_API_KEY;",
        "password: string; secret: Option<String>, token: CancellationToken, token = base64Token",
        "max_tokens=131072 token: 1234567 accessToken: oauth2.accessToken token: Uint8Array",
        "API_KEY=${API_KEY} TOKEN=$GITHUB_TOKEN DB_PASSWORD=<password> api_key: 'your-key-here-123'",
        "GITHUB_TOKEN: *** credentials: 'same-origin' credentials=/etc/app/v2.json",
        "git checkout task-1234567890abcdefghijklmnop sk-learn-pipeline-for-text-data",
        "https://example.com:8080/a@b ssh://git@example.com postgres://app:${PASSWORD}@db",
        "Bearer authentication uses `Bearer ${token}`",
        "--- PASS: TestUpload2Files (0.01s)",
    ] {
        assert!(matches!(mask(text), Cow::Borrowed(_)), "{}", mask(text));
    }
}

#[test]
fn masking_twice_changes_nothing_more() {
    let (key, value) = (fake("sk-", 24), fake("", 14));
    let parts = [
        &key,
        &value,
        "token=",
        "PASSWORD=",
        "Bearer ",
        "://a:",
        "@b",
        "\"",
        " ",
        "\n",
        "中",
        "\\n",
        "\x1b[1m",
        ".",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3_000 {
        let text: String = (0..8).map(|_| parts[random.usize(..parts.len())]).collect();
        let once = mask(&text);
        assert_eq!(mask(&once), once, "{text:?}");
    }
}

#[test]
fn keys_of_clouds_and_services_are_masked() {
    let hex = |prefix: &str, length| format!("{prefix}{}", &"3f9a07c1".repeat(8)[..length]);
    for key in [
        fake("LTAI", 20),
        fake("AKID", 32),
        fake("AKLT", 43),
        hex("JDC_", 28).to_uppercase(),
        hex(&fake("bce-v3/ALTAK-", 21), 0) + &hex("/", 40),
        hex("sk-", 32),
        hex("dop_v1_", 64),
        hex("dapi", 32),
        hex("shpat_", 32),
        fake("glrt-", 20),
        fake("pplx-", 48),
        fake("hvs.", 90),
        fake("dckr_pat_", 27),
        fake("sntrys_eyJ", 60),
        fake("abc8Q~", 34),
        fake(&(fake("SG.", 22) + "."), 43),
    ] {
        assert_masked("found § here", &key);
    }
}

#[test]
fn colour_codes_hide_nothing_and_stay() {
    for template in ["\x1b[31m§\x1b[0m", r"\u001b[1;32m§\u001b[0m", "^[[31m§"] {
        assert_masked(template, &fake("sk-", 32));
    }
    assert_masked(
        "\x1b[01;31m\x1b[Ktoken\x1b[m\x1b[K=\x1b[32m§\x1b[0m。",
        &fake("", 24),
    );
    assert_masked("§", &fake("sk-\x1b[0m", 32));
}

#[test]
fn typed_declarations_commands_and_files_of_settings_are_masked() {
    for template in [
        r#"api_key: str = "§""#,
        r#"api_key: Optional[str] = "§""#,
        "const apiKey: string = '§'",
        r#"const TOKEN: &'static str = "§";"#,
        r#"var apiKey string = "§""#,
        r#"os.environ["API_KEY"] = "§""#,
        r#"secret = b"§""#,
        "OPENAI_KEY=§",
        r#"DB_PASS="§""#,
        "<password>§</password>",
        r#"<add key="Password" value="§" />"#,
        r#""private_key_id": "§","#,
        r#""auth": "§""#,
        "client-key-data: §",
        "mysql -uroot -p§ app",
        "sshpass -p '§' ssh db",
        "machine db.test login bob password §",
        "Cookie: theme=dark; session=§",
        "https://open.feishu.cn/open-apis/bot/v2/hook/§",
    ] {
        assert_masked(template, &fake("", 36));
    }
    assert_masked("SECRET_KEY = '§'", &(fake("insecure-k7(", 30) + ")x"));
    assert_masked("redis://default:§@cache", &(fake("", 20) + "/x"));
    assert_masked("Bearer §", "aB_3.C4d-5.6EfG");
    assert_masked("/back?access_token=§&a=1", "qwerty123");
    for password in ["hunter2", "Summer2031", "p@ssphrase"] {
        assert_masked("login({ password: '§' })", password);
    }
}

#[test]
fn code_that_names_or_fetches_a_secret_is_left_alone() {
    for text in [
        r#"PASSWORD=os.environ["DB_PW"]"#,
        r#"open_db(PASSWORD=os.environ["DB_PW"])"#,
        "open_db(PASSWORD=entered )",
        "    DB_PASSWORD=settings.db_secret",
        "PASSWORD=None",
        "PASSWORD=$(cat file)",
        "set PASSWORD=%DB_PW%",
        "def connect(token: bytes32, password: str):",
        "swap(token: IERC20, amount: bigint)",
        "token = token2",
        "token = KIND_8021Q",
        "secret: Base64 = load_secret()",
        "password = argon2id",
        "secret = this.#secret",
        "token = input!.token",
        "token = req.body?.token2fa",
        "apiKey = config.v2Key",
        "token = $_GET",
        "next_token = page2Token",
        "if (token !== expectedToken)",
        "token==other2",
        "secret: ${{ secrets.X }}",
        "max_tokens: 4096",
        "secret: Ed25519PrivateKey",
        "token = oauth2AccessTokenResponse",
        "token = @token2",
        r#"pad_token = "<|pad|>""#,
        r#"secret: "tls-cert-v2""#,
        r#"api_key = "OPENAI_API_KEY_2""#,
        r#"password: "请输入6位密码""#,
        r#"CACHE_KEY = "user_profile_settings_v2""#,
        "mysql -u root -p app",
        "http://localhost:4873/pkg/@scope",
        "Token::Uint128Literal",
        "Token: '#d0e1f2'",
    ] {
        assert!(matches!(mask(text), Cow::Borrowed(_)), "{}", mask(text));
    }
}

#[test]
fn nearly_all_generated_keys_are_told_from_names() {
    let mut random = fastrand::Rng::with_seed(11);
    let letters: String = ('a'..='z').chain('A'..='Z').collect();
    for alphabet in [
        "0123456789abcdef",
        &format!("{letters}0123456789"),
        &letters,
    ] {
        let pick = |_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())]);
        let keys: Vec<char> = (0..32_000).map(pick).collect();
        let lines = keys
            .chunks(32)
            .map(|key| format!("token: {}", String::from_iter(key)));
        let missed = lines.filter(|line| mask(line) == *line).count();
        assert!(missed <= 20, "{missed} of 1,000 from {alphabet}");
    }
}
