use serde_json::Value;

/// A tool call.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// Pairs it with its result.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Strings as they are, other values as JSON.
    pub args: Vec<(String, String)>,
}

impl Call {
    /// Reads arguments as models send them: an object, or else one bare input.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        let plain = |value: Value| match value {
            Value::String(text) => text,
            other => other.to_string(),
        };
        let args = match arguments {
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, value)| (key, plain(value)))
                .collect(),
            Value::Null => Vec::new(),
            other => vec![("input".to_owned(), plain(other))],
        };
        Self {
            id: id.into(),
            name: name.into(),
            args,
        }
    }

    /// The first of these arguments that the call has. Tools name the same thing differently.
    pub fn arg(&self, keys: &[&str]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.args.iter().find(|(name, _)| name == key))
            .map(|(_, value)| value.as_str())
    }
}
