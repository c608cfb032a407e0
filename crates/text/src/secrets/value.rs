//! Tells a credential from the code, names and blanks that stand in the same places.

/// Shorter runs of letters and digits are too often names, such as `base64url`.
const RANDOM_CHARS: usize = 12;
/// Without digits it takes more to tell.
const RANDOM_LETTERS: usize = 16;
/// And more again in small letters only.
const UNBROKEN_LETTERS: usize = 28;
/// Words in a name are longer than this on average. The runs of one case in a generated key are shorter.
const WORD_CHARS: f32 = 2.8;
/// A number in a name has at most this many digits, as in `sha256`. A year or `1234` marks a password.
const NAME_DIGITS: usize = 3;
/// The one longer number that is common in the names of key types.
const CURVE_NUMBER: &str = "25519";
/// A generated key beside an innocent name has at least this many characters in one run.
const GENERATED_CHARS: usize = 20;
/// A string up to this long with a digit in it, such as `hunter2`, is more likely a password than a name.
const SHORT_PASSWORD_CHARS: usize = 9;
/// What people add to a word to make a password of it.
const PASSWORD_SYMBOLS: [char; 6] = ['@', '#', '%', '^', '!', '$'];

/// Whether some long stretch of `value` changes between digits and cases as often as a generated key does.
pub(super) fn is_random(value: &str) -> bool {
    runs(value).any(is_random_run)
}

/// Whether `value` is a key even though its name leaves that open.
pub(super) fn is_generated(value: &str) -> bool {
    let is_long = runs(value).any(|run| run.len() >= GENERATED_CHARS);
    let is_base64 = value.ends_with('=') || value.contains('+');
    (is_long || is_base64) && is_random(value) && !is_placeholder(value)
}

/// Whether the word after "Bearer" is a token, rather than the next word of a sentence.
pub(super) fn is_token(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    (has_digit || is_random(value)) && !is_placeholder(value)
}

/// Whether `value` stands for a credential: a variable, a template or a blank to fill in.
pub(super) fn is_placeholder(value: &str) -> bool {
    let value = value.to_lowercase();
    let is_windows_variable = value.starts_with('%') && value.ends_with('%');
    let blanks = [
        "${", "$(", "#{", "{{", "%(", "...", "…", "xxxx", "****", "your", "masked", "redacted",
        "example",
    ];
    value.starts_with(['$', '<', '{', '[', '*'])
        || is_windows_variable
        || blanks.iter().any(|blank| value.contains(blank))
        || matches!(
            value.as_str(),
            "password" | "pass" | "pwd" | "token" | "secret" | "%s" | "%v"
        )
}

/// Whether a string is a credential itself, rather than a number, a path, a name or a template.
pub(super) fn is_quoted_literal(value: &str) -> bool {
    if is_placeholder(value) || is_location(value) || !value.is_ascii() {
        return false;
    }
    if is_random(value) {
        return true;
    }
    let is_number = !value.contains(|c: char| c.is_ascii_alphabetic());
    let is_template =
        value.contains(['(', '[', '<', '{']) || value.contains("::") || value.contains("%s");
    let is_colour = value
        .strip_prefix('#')
        .is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if is_number || is_template || is_colour {
        return false;
    }
    let inner = value.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    if inner.contains(PASSWORD_SYMBOLS) {
        return true;
    }
    let is_one_word = runs(inner).count() == 1;
    let is_password_like =
        is_one_word && (inner.len() <= SHORT_PASSWORD_CHARS || value.ends_with(PASSWORD_SYMBOLS));
    inner.contains(|c: char| c.is_ascii_digit()) && (is_password_like || !runs(inner).all(is_name))
}

/// Whether a value without quotes is a credential, rather than a type, a variable or an expression.
pub(super) fn is_bare_literal(value: &str) -> bool {
    let is_expression =
        value.contains(['(', '[', '<', '{']) || value.starts_with(['=', '>', ':', '@', '!', '#']);
    !is_expression && !is_reference(value) && is_quoted_literal(value)
}

/// Whether the value of a variable such as `DB_PASSWORD` is the password, rather than code that fetches it.
pub(super) fn is_password(value: &str) -> bool {
    let lowered = value.to_lowercase();
    let is_expression = value.contains('[') || value.starts_with('=');
    let is_compound_name = value.contains(['.', '_']) && is_reference(value);
    let is_keyword = matches!(
        lowered.as_str(),
        "none" | "null" | "true" | "false" | "undefined"
    );
    !(is_expression
        || is_compound_name
        || is_keyword
        || is_placeholder(value)
        || lowered.contains("passw"))
}

/// Whether `value` is a name or a chain of them, such as `request?.body!.token2fa` or `$this->key`.
fn is_reference(value: &str) -> bool {
    let mut bare = value.trim_end_matches(['!', '?', ':', '.']).to_owned();
    for accessor in ["?.", "!.", ".#", "->", "::"] {
        bare = bare.replace(accessor, ".");
    }
    let is_constant = |name: &str| {
        let is_capitals = name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        is_capitals && name.contains('_') && !is_generated(name)
    };
    bare.split('.')
        .all(|name| is_constant(name) || name.split('_').all(is_name))
}

fn is_location(value: &str) -> bool {
    value.contains("://")
        || value.starts_with(['.', '~'])
        || (value.starts_with('/') && !is_random(value))
}

/// Whether `part` could be part of an identifier: words, with short numbers as in `sha256Sum`.
fn is_name(part: &str) -> bool {
    let mut numbers = part.split(|c: char| c.is_ascii_alphabetic());
    let is_short = |number: &str| {
        (number.len() <= NAME_DIGITS && number.bytes().all(|byte| byte.is_ascii_digit()))
            || number == CURVE_NUMBER
    };
    let number_count = numbers.clone().filter(|number| !number.is_empty()).count();
    number_count <= 2 && numbers.all(is_short) && !is_random_run(part)
}

fn runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

fn is_random_run(run: &str) -> bool {
    let bytes = run.as_bytes();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    if digits == run.len()
        || run.len()
            < if digits > 0 {
                RANDOM_CHARS
            } else {
                RANDOM_LETTERS
            }
    {
        return false;
    }
    let starts_word = |pair: &&[u8]| {
        let is_hump = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        is_hump || pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    let words = 1 + bytes.windows(2).filter(starts_word).count();
    let numbers = run
        .split(|c: char| !c.is_ascii_digit())
        .filter(|it| !it.is_empty())
        .count();
    let vowels = bytes
        .iter()
        .filter(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()))
        .count();
    // A third of the letters in words are vowels, and under a quarter of random letters.
    let is_unpronounceable = vowels * 4 < run.len() - digits;
    let mean_word = run.len() as f32 / words as f32;
    let has_short_words =
        mean_word < WORD_CHARS || (is_unpronounceable && mean_word < 2.0 * WORD_CHARS);
    // Random letters run on in capitals, which names seldom do unless they have no small letters at all.
    let capitals = bytes
        .iter()
        .filter(|byte| byte.is_ascii_uppercase())
        .count();
    let is_mixed = capitals * 3 > run.len() && capitals + digits < run.len();
    // A long name has capitals or underscores between its words.
    let is_unbroken = capitals == 0
        && run.len()
            >= if digits > 0 {
                RANDOM_LETTERS
            } else {
                UNBROKEN_LETTERS
            };
    let has_many_digits = numbers > 2 || digits > 2 * NAME_DIGITS;
    has_many_digits || has_short_words || is_unbroken || (is_mixed && run.len() >= GENERATED_CHARS)
}
