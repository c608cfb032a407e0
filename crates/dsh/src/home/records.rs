//! Stored records: ours, and dsh-context-compaction-optimizer's marks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tideline_core::marks::{self, Mark, MarkEntry, Record, Records};
use tideline_core::model::History;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("it has format version {0}, and this release reads versions 1 to {newest}", newest = Record::VERSION)]
    Version(Value),
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

/// Reads a record of any version so far.
pub fn read_record(mut stored: Value) -> Result<Record, RecordError> {
    match stored.get("version") {
        Some(version) if *version == 1 => migrate_from_1(&mut stored),
        Some(version) if *version != Record::VERSION => {
            return Err(RecordError::Version(version.clone()));
        }
        _ => {}
    }
    Ok(Record::deserialize(stored)?)
}

/// Version 1 kept a call's failure as a sentence.
fn migrate_from_1(stored: &mut Value) {
    stored["version"] = Record::VERSION.into();
    for call in stored["calls"].as_array_mut().into_iter().flatten() {
        if let Some(failure) = call
            .get_mut("failure")
            .filter(|failure| failure.is_string())
        {
            *failure = json!({ "kind": "reported", "message": failure.take() });
        }
    }
}

/// The optimizer's marks for a session, by message id. Its documents are named `<session>_<message>`.
pub(crate) fn optimizer_marks(
    session: &str,
    documents: &BTreeMap<String, Value>,
) -> Vec<(String, MarkEntry)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Annotation {
        status: Mark,
        updated_at: u64,
    }
    let mark = |(key, document): (&String, &Value)| {
        let id = key.strip_prefix(session)?.strip_prefix('_')?;
        let found = Annotation::deserialize(&document["record"])
            .ok()
            .filter(|_| document["version"] == 1)?;
        Some((
            id.to_owned(),
            MarkEntry {
                mark: Some(found.status),
                at: found.updated_at,
            },
        ))
    };
    documents.iter().filter_map(mark).collect()
}

/// The records of every conversation in a home, for readers that have no running DSH to ask.
#[derive(Debug, Default)]
pub struct StoredRecords {
    pub records: Vec<Record>,
    /// The optimizer's documents, by key.
    pub annotations: BTreeMap<String, Value>,
}

impl StoredRecords {
    /// A conversation's records, as the plugin would open them.
    pub fn of(&self, history: &History) -> Records {
        let (info, root) = (&history.info, marks::root(history));
        let is_related = |record: &&Record| {
            record.session == info.id
                || info.parent_session.as_ref() == Some(&record.session)
                || root.is_some() && record.root == root
        };
        let mut records = Records::open(
            history,
            self.records.iter().filter(is_related).cloned().collect(),
        );
        records.import(optimizer_marks(&info.id, &self.annotations));
        records
    }
}

#[cfg(test)]
mod tests {
    use tideline_core::model::CallFault;

    use super::*;

    #[test]
    fn a_record_of_version_1_keeps_everything() {
        let call = json!({ "id": "c", "at": 3, "purpose": "summary", "model": {}, "usage": { "hit": 1, "miss": 2, "output": 3 }, "failure": "it was cancelled" });
        let stored = json!({
            "version": 1, "key": "k", "session": "s", "root": "r", "anchor": "r", "foldOff": true, "imported": false,
            "marks": { "m": { "mark": "invalid", "at": 1 } }, "pins": [{ "text": "Rule", "at": 2, "removedAt": null }], "calls": [call],
        });
        let record = read_record(stored).unwrap();
        assert_eq!(
            (
                record.marks["m"].mark,
                &*record.pins[0].text,
                record.fold_off
            ),
            (Some(Mark::Invalid), "Rule", true)
        );
        assert_eq!(
            record.calls[0].failure,
            Some(CallFault::Reported {
                message: "it was cancelled".into()
            })
        );
        assert_eq!(read_record(json!(record)).unwrap(), record);
    }

    #[test]
    fn a_later_version_is_refused_by_name() {
        assert!(
            read_record(json!({ "version": 3 }))
                .unwrap_err()
                .to_string()
                .contains("format version 3")
        );
    }
}
