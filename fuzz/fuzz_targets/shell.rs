//! Any text can be read as a command, a path or a patch, from a Unix or a Windows folder.

#![no_main]

use serde_json::json;
use tideline_core::model::Action;
use tideline_dsh::tools;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for cwd in ["/home/ada/app", r"C:\Users\Ada\app", ""] {
        let action = |tool: &str, key: &str| {
            tools::call(String::new(), tool.into(), json!({ key: text }), cwd).action
        };
        assert!(matches!(action("bash", "command"), Action::Shell(_)));
        assert_eq!(action("read", "file_path").files_read().len(), 1);
        assert!(action("apply_patch", "patch").files_read().is_empty());
    }
});
