//! The plugin's settings, from where DSH keeps them and from the command line.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tideline_core::policy::Settings;
use tideline_dsh::PLUGIN;

use crate::args::SettingSources;
use crate::error::{Error, Result};
use crate::home::{Home, read_yaml};
use crate::print::Console;
use crate::profile::{self, Profile, ROW, Row};

/// Settings as they were typed.
#[derive(Default)]
pub struct Typed {
    pub value: Value,
    /// The files that they came from.
    pub files: Vec<PathBuf>,
}

impl Typed {
    /// What the plugin would be given in this profile, or the named file's; then the changes.
    pub fn gather(
        home: &Home,
        profile: Option<&Profile>,
        sources: &SettingSources,
    ) -> Result<Self> {
        let mut typed = match &sources.file {
            Some(file) => Self::from_file(file)?,
            None => Self::from_home(home, profile)?,
        };
        typed.set(sources.changes.iter().cloned());
        Ok(typed)
    }

    fn from_home(home: &Home, profile: Option<&Profile>) -> Result<Self> {
        let mut typed = Self::default();
        for file in profile.into_iter().flat_map(Profile::patch_files) {
            if let Some(value) = patched(&read_yaml(&file)?, &file)? {
                typed = Self {
                    value,
                    files: vec![file],
                };
            }
        }
        // DSH 0.1.5 keeps what the settings card changes here.
        let file = home.0.join("settings.yaml");
        if let Some(section) = file
            .is_file()
            .then(|| read_yaml(&file))
            .transpose()?
            .and_then(section)
        {
            typed.set(
                section
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(key, value)| (key.clone(), value.clone())),
            );
            typed.files.push(file);
        }
        Ok(typed)
    }

    /// A patch file, a `settings.yaml`, or the settings alone.
    fn from_file(file: &Path) -> Result<Self> {
        let document = read_yaml(file)?;
        let value = match document {
            Value::Array(_) => patched(&document, file)?.ok_or_else(|| {
                Error::file(file, format!("no entry has the id {ROW} and a config"))
            })?,
            _ => section(document.clone()).unwrap_or(document),
        };
        Ok(Self {
            value,
            files: vec![file.to_owned()],
        })
    }

    fn set(&mut self, changes: impl Iterator<Item = (String, Value)>) {
        if self.value.is_object() || self.value.is_null() {
            changes.for_each(|(key, value)| self.value[key] = value);
        }
    }

    /// Each refused key, with the value and what is allowed.
    pub fn refusals(&self) -> Vec<String> {
        Settings::parse_lenient(&self.value)
            .1
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    pub fn parsed(&self) -> Settings {
        Settings::parse_lenient(&self.value).0
    }
}

fn section(mut document: Value) -> Option<Value> {
    document.get_mut(ROW).map(Value::take)
}

/// The config that a patch file gives our row, whether or not the plugin is installed yet.
fn patched(patch: &Value, file: &Path) -> Result<Option<Value>> {
    let ours = Row {
        id: ROW.into(),
        name: PLUGIN.into(),
        config: Value::Null,
        source: file.into(),
        disabled_by: None,
    };
    let mut rows = vec![ours];
    profile::apply(&mut rows, patch, file)?;
    Ok(rows
        .into_iter()
        .rfind(|row| row.is_from(PLUGIN) && !row.config.is_null())
        .map(|row| row.config))
}

/// The settings for a command that reads logs. A mistake on the command line stops it; one in the home is passed over
/// with a warning, as the plugin passes it over.
pub fn load(console: &Console, home: &Home, sources: &SettingSources) -> Result<Typed> {
    let profiles = Profile::select(home, sources.profile.as_deref())?;
    let profile = profiles
        .iter()
        .find(|profile| profile.has_plugin())
        .or(profiles.first());
    let mut typed = match &sources.file {
        Some(file) => Typed::from_file(file)?,
        None => Typed::from_home(home, profile).unwrap_or_else(|error| {
            console.warn(format!("{error}. The default settings apply"));
            Typed::default()
        }),
    };
    let tolerated = if sources.file.is_none() {
        typed.refusals()
    } else {
        Vec::new()
    };
    typed.set(sources.changes.iter().cloned());
    let (ignored, refused): (Vec<_>, Vec<_>) = typed
        .refusals()
        .into_iter()
        .partition(|text| tolerated.contains(text));
    ignored
        .iter()
        .for_each(|text| console.warn(format!("a setting is ignored: {text}")));
    if refused.is_empty() {
        Ok(typed)
    } else {
        Err(Error::Settings(refused))
    }
}
