//! Paths as text. The log may come from another system, so `std::path` does not apply.

/// One spelling for each file: absolute where `folder` is, with forward slashes and no `.` or `..`.
pub fn resolve(folder: &str, path: &str) -> String {
    let is_absolute =
        path.starts_with(['/', '\\', '~', '$']) || path.as_bytes().get(1) == Some(&b':');
    let joined = if is_absolute || folder.is_empty() {
        path.to_owned()
    } else {
        format!("{folder}/{path}")
    };
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split(['/', '\\']) {
        match part {
            "." => {}
            "" if !parts.is_empty() => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    let mut resolved = parts.join("/");
    if resolved.as_bytes().get(1) == Some(&b':') {
        resolved[..1].make_ascii_uppercase();
    }
    resolved
}

/// A resolved path without the conversation's folder.
pub fn relative<'a>(cwd: &str, path: &'a str) -> &'a str {
    let inside = path
        .strip_prefix(&resolve("", cwd))
        .and_then(|rest| rest.strip_prefix('/'));
    inside.filter(|_| !cwd.is_empty()).unwrap_or(path)
}

/// Whether a resolved path is `other`, or lies in that folder.
pub fn is_within(path: &str, other: &str) -> bool {
    path.strip_prefix(other)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The last part of a resolved path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_agree() {
        assert_eq!(resolve("/p/src", "../lib//./a.ts"), "/p/lib/a.ts");
        assert_eq!(
            resolve(r"C:\p", r".\src\a.ts"),
            resolve("/other", "c:/p/src/a.ts")
        );
        assert_eq!(relative(r"c:\p", "C:/p/src/a.ts"), "src/a.ts");
        assert_eq!(relative("/p", "/project/a.ts"), "/project/a.ts");
    }
}
