//! A DSH profile: the plugin rows that its bundles and patch files add up to.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tideline_dsh::PLUGIN;

use crate::error::{Error, Result};
use crate::home::{Home, children, read_json, read_yaml};

/// The id of our row, and of our section in `settings.yaml`.
pub const ROW: &str = "tideline";
const PATCH_FILE: &str = "cordis.patch.yml";

pub struct Profile {
    pub name: String,
    pub folder: PathBuf,
    home: Home,
}

/// One mounted plugin.
pub struct Row {
    pub id: String,
    /// The package, or a module of it.
    pub name: String,
    pub config: Value,
    /// The patch file that inserts it.
    pub source: PathBuf,
    /// The patch file that disables it.
    pub disabled_by: Option<PathBuf>,
}

impl Row {
    pub fn is_from(&self, package: &str) -> bool {
        self.name.split('/').any(|part| part == package)
    }
}

impl Profile {
    /// The profile with this name, or else all of them.
    pub fn select(home: &Home, name: Option<&str>) -> Result<Vec<Self>> {
        let folders = children(&home.0.join("profiles"))
            .into_iter()
            .filter(|f| f.join("package.json").is_file());
        let profiles: Vec<Self> = folders
            .filter_map(|folder| {
                Some(Self {
                    name: folder.file_name()?.to_str()?.into(),
                    folder,
                    home: home.clone(),
                })
            })
            .filter(|profile| name.is_none_or(|name| profile.name == name))
            .collect();
        match name {
            Some(name) if profiles.is_empty() => Err(Error::NoSuchProfile {
                name: name.into(),
                home: home.0.clone(),
            }),
            _ => Ok(profiles),
        }
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("package.json")
    }

    /// Where a package is, if it is installed.
    pub fn package(&self, name: &str) -> PathBuf {
        self.folder.join("node_modules").join(name)
    }

    /// The bundles that are switched on.
    pub fn bundles(&self) -> Result<Vec<String>> {
        Ok(strings(
            &read_json(&self.manifest())?["dsh"]["profile"]["bundles"],
        ))
    }

    pub fn has_plugin(&self) -> bool {
        self.package(PLUGIN).exists()
            || self
                .bundles()
                .is_ok_and(|names| names.iter().any(|name| name == PLUGIN))
    }

    /// The user's patch files, in the order that DSH applies them.
    pub fn patch_files(&self) -> impl Iterator<Item = PathBuf> {
        [self.folder.join(PATCH_FILE), self.home.0.join(PATCH_FILE)]
            .into_iter()
            .filter(|path| path.is_file())
    }

    /// The rows of installed bundles and of the user. DSH's own bundles are inside its executable, and not among them.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let mut files = Vec::new();
        for package in self
            .bundles()?
            .iter()
            .map(|name| self.package(name))
            .filter(|folder| folder.is_dir())
        {
            let manifest = read_json(&package.join("package.json"))?;
            files.extend(
                strings(&manifest["dsh"]["bundle"]["patch"])
                    .iter()
                    .map(|file| package.join(file)),
            );
        }
        let mut rows = Vec::new();
        for file in files.into_iter().chain(self.patch_files()) {
            apply(&mut rows, &read_yaml(&file)?, &file)?;
        }
        Ok(rows)
    }
}

/// A string or a list of them.
fn strings(value: &Value) -> Vec<String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

/// Applies a patch file as DSH does: an entry inserts rows, or replaces whole fields of the row with its id.
pub fn apply(rows: &mut Vec<Row>, patch: &Value, file: &Path) -> Result<()> {
    if !patch.is_array() && !patch.is_null() {
        return Err(Error::file(
            file,
            "a patch file must be a list, such as `- {id: tideline, config: {fold: false}}`",
        ));
    }
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let disabled_by = |value: &Value| (*value == true).then(|| file.to_owned());
    for entry in patch.as_array().into_iter().flatten() {
        if let Some(inserted) = entry["insert"].as_array() {
            rows.extend(inserted.iter().map(|row| Row {
                id: text(&row["id"]),
                name: text(&row["name"]),
                config: row["config"].clone(),
                source: file.to_owned(),
                disabled_by: disabled_by(&row["disabled"]),
            }));
        } else if let Some(row) = rows.iter_mut().rfind(|row| entry["id"] == row.id) {
            if let Some(config) = entry.get("config") {
                row.config = config.clone();
            }
            if let Some(disabled) = entry.get("disabled") {
                row.disabled_by = disabled_by(disabled);
            }
        }
    }
    Ok(())
}
