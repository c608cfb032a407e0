//! Where a credential can stand.

use super::value::{
    is_bare_literal, is_generated, is_password, is_placeholder, is_quoted_literal, is_random,
    is_token,
};

/// One shape of credential.
pub(super) struct Rule {
    /// The pattern is built and run only for text that holds one of these, in either case. `|` separates them.
    pub hints: &'static str,
    /// In parts. The one group that takes part in a match is the credential, and is never empty.
    pub pattern: &'static [&'static str],
    /// Tells a credential from code and placeholders of the same shape.
    pub is_secret: fn(&str) -> bool,
}

/// The start of a word, also after a line end or tab inside JSON.
const WORD_START: &str = r"(?:\b|\\[nt])";
/// The end of a name that says its value is secret.
const SECRET_NAME: &str = concat!(
    r"(?i:(?:api|access|secret|private|auth|account|signing|encryption|master|license|app)[_-]?key(?:_base|_id)?",
    r"|secret|token|pass(?:word|wd|phrase)|[_.]pass|_pwd|credentials?|密码|密碼|密钥|密鑰|金鑰|令牌)",
);
const SECRET_NAME_HINTS: &str = concat!(
    "_key|-key|apikey|accesskey|privatekey|authkey|accountkey|signingkey|encryptionkey|masterkey|licensekey|appkey",
    "|secret|token|passw|passphrase|_pass|.pass|_pwd|credential|密码|密碼|密钥|密鑰|金鑰|令牌",
);
/// What may close a name, as in `env["NAME"]`.
const NAME_END: &str = r#"(?:\\?["']\]?)?[ \t]*"#;
const ASSIGNMENT: &str = r"(?::=|=>|[:=]|：)[ \t]*";
/// A type between a name and its value, as in `key: Optional[str] = ` or Go's `key string = `.
const TYPE: &str = r"(?::[ \t]*[\w&][\w&'\[\]<>|.? ]{0,40}?|string)[ \t]*=[ \t]*";
/// The quote that opens a string, with a prefix such as `b` or `r`.
const QUOTE: &str = r#"[bru]?\\?["'`]"#;

pub(super) const RULES: [Rule; 13] = [
    // Keys with a prefix that is also an ordinary word or abbreviation.
    Rule {
        hints: "sk-|sk_|rk_|xai-|hf_|npm_|pypi-|xox|xapp-|whsec_|pplx-|nvapi-|tvly-|r8_|ntn_|pul-|dapi|hvs.|hvb.|sg.",
        pattern: &[
            WORD_START,
            r"((?:sk|xai|pypi|xox[abeoprs]|xapp|nvapi|tvly)-[\w-]{20,}",
            r"|(?:[sr]k_(?:live|test|prod)|gsk|hf|npm|whsec|r8|ntn)_[[:alnum:]]{20,}",
            r"|(?:pplx-|pul-)[[:alnum:]]{40,}|dapi[0-9a-f]{32}\b|hv[sb]\.[\w-]{24,}|SG\.[\w-]{22}\.[\w-]{43})",
        ],
        is_secret: is_random,
    },
    // GitHub, GitLab, AWS, Google and Azure, and JSON web tokens.
    Rule {
        hints: "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|glptt-|gldt-|glrt-|glcbt-|gloas-|glft-|glimt-|glsoat-|glffct-|glagent-|akia|asia|absk|aiza|ya29.|gocspx-|q~|eyj",
        pattern: &[
            WORD_START,
            r"(gh[pousr]_[[:alnum:]]{20,}|github_pat_\w{22,}|gl(?:pat|ptt|dt|rt|cbt|oas|ft|imt|soat|ffct|agent)-[\w-]{20,}(?:\.[0-9a-z]{9}\b)?",
            r"|A[KS]IA[A-Z0-9]{16}\b|ABSK[[:alnum:]+/]{100,}=*|AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w-]{20,}",
            r"|[\w.]{3}[0-9]Q~[\w~.-]{31,34}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
        ],
        is_secret: |key| !is_placeholder(key),
    },
    // Alibaba Cloud, Tencent Cloud, Volcengine, JD Cloud and Baidu.
    Rule {
        hints: "ltai|akid|aklt|jdc_|bce-v3/",
        pattern: &[
            WORD_START,
            r"(LTAI[[:alnum:]]{12,20}\b|AKID[[:alnum:]]{32}\b|AKLT[\w-]{38,}|JDC_[0-9A-F]{28}\b",
            r"|bce-v3/ALTAK-[[:alnum:]]+/[0-9a-f]{32,})",
        ],
        is_secret: |key| !is_placeholder(key),
    },
    // Hosting, packages, monitoring and other services for developers.
    Rule {
        hints: "_v1_|dckr_pat_|rubygems_|lin_api_|sntry|glsa_|glc_|shpat_|shpss_|shpca_|shppa_|pmak-|pscale_|dp.pt.|hrku-|ops_eyj|age-secret-|sha256~|akcp",
        pattern: &[
            WORD_START,
            r"((?:do[opr]_v1|rubygems|lin_api|sntryu|shp(?:at|ss|ca|pa))_[[:alnum:]]{32,}",
            r"|(?:dckr_pat_|glsa_|PMAK-|pscale_(?:tkn|pw|oauth)_|dp\.pt\.|HRKU-|sha256~)[\w-]{27,}",
            r"|(?:sntrys_|glc_|ops_)eyJ[\w+/=]{30,}|AGE-SECRET-KEY-1[A-Z0-9]{58}|AKCp[[:alnum:]]{69})",
        ],
        is_secret: is_random,
    },
    // The address of a chat bot is all that it takes to post as the bot.
    Rule {
        hints: "hooks.slack|/api/webhooks/|/bot/v2/hook/|/webhook/send|api.telegram",
        pattern: &[
            r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/",
            r"|/bot/v2/hook/|/webhook/send\?key=|api\.telegram\.org/bot[0-9]+:)([\w/-]{20,})",
        ],
        is_secret: |token| !is_placeholder(token),
    },
    // The body of a private key: whole or cut short, with real or escaped line ends, or with numbered lines.
    Rule {
        hints: "private key",
        pattern: &[
            r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*",
            r"(?:((?:[\w+/=:,\s\\|>]|→|-\w)*?[\w+/=])(?:\s|\\[nr])*-----END",
            r"|((?:[0-9]+(?::|→|\t) ?)?[[:alnum:]+/=]{20,}(?:(?:\s|\\[nr])+(?:[0-9]+(?::|→|\t) ?)?[[:alnum:]+/=]{20,})*))",
        ],
        is_secret: |body| body.len() >= 20,
    },
    Rule {
        hints: "bearer |authorization",
        pattern: &[
            r#"(?i)(?:\bbearer|authorization[\\"']*[:=] *[\\"']*(?:basic|token)) +([\w.~+/-]{8,}=*)"#,
        ],
        is_secret: is_token,
    },
    // The password in a URL, or given to a command. Only a database's may hold a slash: elsewhere that is a path.
    Rule {
        hints: "://|curl |mysql|mariadb|sshpass|machine ",
        pattern: &[
            r#"://[^\s:/@"'\[]*:([^\s/"'?#,]+)@[\w\[]"#,
            r#"|(?:rediss?|postgres(?:ql)?|mysql|mongodb(?:\+srv)?|amqps?)://[\w.-]*:([0-9]*[[:alpha:]+][\w+/=-]+)@[\w\[]"#,
            r#"|\bcurl (?:[^\n|;&]*? )?(?:-u|--user) +["']?[\w.@-]+:([^\s"'\\`]+)"#,
            r#"|\b(?:(?:mysql(?:dump|admin)?|mariadb) (?:-[^\n|;&]*? )?-p|sshpass -p ?)["']?([[:graph:]&&[^"'\\`;]]{4,})"#,
            r"|\bmachine \S+\s+login \S+\s+password ([[:graph:]&&[^\x22'\\`]]+)",
        ],
        is_secret: |password| !is_placeholder(password),
    },
    // A string or an element whose name says that it is secret.
    Rule {
        hints: SECRET_NAME_HINTS,
        pattern: &[
            SECRET_NAME,
            "(?:",
            NAME_END,
            "(?:",
            ASSIGNMENT,
            "|",
            TYPE,
            r#"|value=)"#,
            QUOTE,
            r#"([^\s"'`\\]{6,})|>([^\s<>]{6,})</)"#,
        ],
        is_secret: is_quoted_literal,
    },
    // The same without quotes, where it is more often code.
    Rule {
        hints: SECRET_NAME_HINTS,
        pattern: &[
            SECRET_NAME,
            NAME_END,
            ASSIGNMENT,
            r#"([[:graph:]&&[^"'`\\,;&)}\]]]{6,})"#,
        ],
        is_secret: is_bare_literal,
    },
    // After an option or in a URL's query, a bare word is no variable.
    Rule {
        hints: "--api-key|--token|--password|--secret|token=|secret=|password=|key=",
        pattern: &[
            r#"--(?:api-key|token|password|secret)[ =]+["']?([[:graph:]&&[^"'`\\]]{6,})"#,
            r"|[?&#]\w*(?:token|secret|password|api_?key)=([\w%.~+/-]{6,})",
        ],
        is_secret: is_quoted_literal,
    },
    // Names that are often innocent count only with a value that was clearly generated.
    Rule {
        hints: r#"_key|key-data|auth"|auth\"|auth'|auth=|auth =|auth:|cookie: "#,
        pattern: &[
            r"(?:(?:[A-Z0-9]_KEY|client-key-data|\b_?auth)",
            NAME_END,
            ASSIGNMENT,
            r#"(?:\\?["'])?|(?i:cookie): [^\n]*?(?i:session|sess_?id|sid|auth)\w*=)([\w+/%.-]{20,}=*)"#,
        ],
        is_secret: is_generated,
    },
    // In an environment file or before a command, even a plain word is the password itself.
    // After a bracket or a comma it is an argument in code.
    Rule {
        hints: "password=|passwd=",
        pattern: &[
            r"(?m)(?:^|[^(,\s\w]|\w[ \t])[ \t]*",
            r#"\w*PASSW(?:OR)?D=["']?([[:graph:]&&[^"'`\\,;&()]]{4,})["']?(?:[\s\\;&]|$)"#,
        ],
        is_secret: is_password,
    },
];
