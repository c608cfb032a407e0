//! A scratch home, and logs in the shape that DSH writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const FLASH: &str = "deepseek-flash";

pub struct Home(TempDir);

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(
        Output {
            status,
            stdout,
            stderr,
        }: Output,
    ) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: status.code().unwrap(),
            out: text(stdout),
            err: text(stderr),
        }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }

    #[track_caller]
    pub fn tells(self, code: i32, text: &str) -> Self {
        assert!(
            self.code == code && self.err.contains(text),
            "exit {}: {}",
            self.code,
            self.err
        );
        self
    }
}

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(logs: &[&Log]) -> Self {
        let home = Self::new();
        logs.iter().for_each(|log| {
            drop(home.put(log.id(), "session.v4.jsonl.zstd", log.frames().concat()))
        });
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a file into a session's folder.
    pub fn put(&self, id: &str, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(&format!("sessions/--work--/{id}/{name}"), content)
    }

    pub fn record(&self, id: &str, marks: Value, calls: Value) {
        let record = json!({
            "version": 1, "key": id, "session": id, "marks": marks, "pins": [], "foldOff": false, "imported": false,
            "calls": calls,
        });
        let document = json!({ "version": 1, "record": record });
        self.write(
            &format!("storages/tideline/conversations/{id}.json"),
            document.to_string(),
        );
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tideline"));
        command
            .args(args)
            .env("DSH_HOME", self.path())
            .env_remove("CLICOLOR_FORCE")
            .current_dir(self.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }

    /// The JSON of a run that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).tells(0, "").json()
    }
}

/// Hit, miss and output tokens.
pub fn tokens(spend: &Value) -> [u64; 3] {
    ["hit", "miss", "output"].map(|key| spend[key].as_u64().unwrap())
}

pub fn usage([hit, miss, output]: [u64; 3]) -> Value {
    json!({ "cacheReadTokens": hit, "inputTokens": miss, "outputTokens": output })
}

pub fn blocks(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

/// Event `n` has the time `1000 * n` and, if it is a message, the id `m<n>`.
#[derive(Clone)]
pub struct Log {
    pub header: Value,
    pub events: Vec<Value>,
    turns: u32,
}

impl Log {
    pub fn new(id: &str) -> Self {
        let header =
            json!({ "type": "session", "version": 4, "id": id, "createdAt": 0, "cwd": "/work" });
        let mut log = Self {
            header,
            events: Vec::new(),
            turns: 0,
        };
        log.route(FLASH, &["bash"]);
        log.event("request/context", json!({ "contextWindow": 1_000_000 }));
        log
    }

    /// Two turns, billed 100 hits, 150 misses and 30 output tokens in all.
    pub fn short(id: &str) -> Self {
        let mut log = Self::new(id);
        log.turn("Rename the parser", "Renamed it to Reader.", [0, 100, 10]);
        log.turn(
            "Now try the quokka_cache_7731 approach",
            "That failed.",
            [100, 50, 20],
        );
        log
    }

    pub fn id(&self) -> &str {
        self.header["id"].as_str().unwrap()
    }

    pub fn fork(&self, id: &str) -> Self {
        let mut fork = self.clone();
        (fork.header["id"], fork.header["parentSession"]) = (id.into(), self.id().into());
        (fork.header["isSeeded"], fork.header["createdAt"]) =
            (true.into(), (1000 * self.events.len()).into());
        fork.event("session/end-seed", json!({ "inherited": true }));
        fork
    }

    pub fn event(&mut self, kind: &str, data: Value) -> usize {
        let seq = self.events.len();
        self.events
            .push(json!({ "type": kind, "seq": seq, "time": 1000 * seq, "data": data }));
        seq
    }

    fn message(&self, source: Value, content: Value) -> Value {
        json!({ "id": format!("m{}", self.events.len()), "source": source, "content": content })
    }

    pub fn route(&mut self, model: &str, tools: &[&str]) {
        let config =
            json!({ "provider": "deepseek-official", "model": model, "maxTokens": 256_000 });
        let tools: Vec<Value> = tools.iter().map(|name| json!({ "name": name })).collect();
        self.event(
            "request/header",
            json!({ "header": { "config": config, "tools": tools } }),
        );
    }

    pub fn ask(&mut self, request: &str) -> usize {
        self.turns += 1;
        self.event("turn/start", json!({ "turn": self.turns }));
        self.event(
            "user/message",
            self.message(json!({ "kind": "user" }), blocks(request)),
        )
    }

    fn reply(&mut self, content: Value, billed: [u64; 3]) {
        let message = self.message(json!({ "kind": "model" }), content);
        self.event(
            "assistant/message",
            json!({ "message": message, "usage": usage(billed) }),
        );
    }

    /// A tool call and its result, whose handle is returned.
    pub fn step(&mut self, tool: &str, args: Value, result: &str, billed: [u64; 3]) -> usize {
        let id = format!("call{}", self.events.len());
        self.reply(
            json!([{ "type": "tool-call", "id": id, "name": tool, "arguments": args.to_string() }]),
            billed,
        );
        let message = self.message(json!({ "kind": "tool", "callId": id }), blocks(result));
        self.event("tool/result", json!({ "message": message }))
    }

    pub fn answer(&mut self, text: &str, billed: [u64; 3]) {
        self.reply(blocks(text), billed);
        self.event("turn/end", json!({}));
    }

    pub fn turn(&mut self, request: &str, answer: &str, billed: [u64; 3]) {
        self.ask(request);
        self.answer(answer, billed);
    }

    /// A checkpoint in place of the turns of [`Log::short`]. With a stamp, it is Tideline's.
    pub fn checkpoint(&mut self, text: &str, billed: [u64; 3], stamp: Value) -> usize {
        let summary =
            json!({ "provider": "deepseek-official", "model": FLASH, "usage": usage(billed) });
        self.event("compaction/summary", summary);
        let source = json!({ "kind": "compact-checkpoint", "tideline": stamp });
        let seq = self.event("user/message", self.message(source, blocks(text)));
        self.events[seq]["surfaceOp"] = json!({ "op": "replace", "startSeq": 3, "endSeq": 8 });
        seq
    }

    /// Replaces a result with a shorter copy.
    pub fn prune(&mut self, handle: usize) -> usize {
        let mut data = self.events[handle]["data"].clone();
        data["message"]["content"] = blocks("cut");
        let seq = self.event("tool/result", data);
        self.events[seq]["surfaceOp"] =
            json!({ "op": "replace", "startSeq": handle, "endSeq": handle });
        seq
    }

    pub fn lines(&self) -> Vec<String> {
        std::iter::once(&self.header)
            .chain(&self.events)
            .map(|line| format!("{line}\n"))
            .collect()
    }

    pub fn plain(&self) -> String {
        self.lines().concat()
    }

    /// One checksummed frame for each line.
    pub fn frames(&self) -> Vec<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
        compressor.include_checksum(true).unwrap();
        self.lines()
            .iter()
            .map(|line| compressor.compress(line.as_bytes()).unwrap())
            .collect()
    }
}
