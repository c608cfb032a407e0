//! Conversations for tests, on a host in memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::lookup::Recall;
use crate::marks::Mark;
use crate::model::{
    Action, Body, Call, Failure, Handle, History, Kind, Message, Model, Node, ProviderTokens,
    Receipt, Role, SessionInfo, Shell, Status, TaskLink, Todo, ToolResult, Usage,
};
use crate::policy::Settings;
use crate::provider::Route;
use crate::session::{
    Answer, Ask, Command, CommandError, Confirmation, Input, MemoryHost, Moment, RequestChanges,
    Said,
};

pub const NOTES: &str = "## Task\n- Port the parser to streams, and keep its errors as they are.\n## Decisions\n- One token of lookahead, \
    because the grammar needs no more.\n## Done\n- The lexer.\n## Next step\n- Run the parser's tests.";

pub fn route(window: u64, cap: u64) -> Route {
    Route {
        model: Model {
            provider: "test".into(),
            model: "deepseek-flash".into(),
        },
        window: Some(ProviderTokens(window)),
        max_tokens: Some(ProviderTokens(cap)),
        ..Route::default()
    }
}

pub fn tool(name: &str, args: &[(&str, &str)], action: Action) -> Call {
    let args = args
        .iter()
        .map(|&(key, value)| (key.to_owned(), value.into()))
        .collect();
    Call {
        id: String::new(),
        name: name.into(),
        args,
        action,
    }
}

pub fn read(file: &str) -> Call {
    tool(
        "read",
        &[("file_path", file)],
        Action::Read {
            path: format!("/p/{file}"),
            first_line: 1,
            has_limit: false,
        },
    )
}

pub fn write(file: &str, content: &str) -> Call {
    let action = Action::Write {
        path: format!("/p/{file}"),
        content: content.into(),
    };
    tool(
        "write",
        &[("file_path", file), ("content", content)],
        action,
    )
}

pub fn edit(file: &str, old: &str, new: &str) -> Call {
    let action = Action::Edit {
        path: format!("/p/{file}"),
        old: old.into(),
        new: new.into(),
        everywhere: false,
    };
    tool(
        "edit",
        &[
            ("file_path", file),
            ("old_string", old),
            ("new_string", new),
        ],
        action,
    )
}

pub fn bash(command: &str) -> Call {
    tool(
        "bash",
        &[("command", command)],
        Action::Shell(Shell::read(command.into(), "/p")),
    )
}

pub fn todos(items: &[(&str, &str)]) -> Call {
    let todo = |&(status, content): &(&str, &str)| Todo {
        status: status.into(),
        content: content.into(),
    };
    tool(
        "todo_write",
        &[],
        Action::Todos(items.iter().map(todo).collect()),
    )
}

/// Source of about this many tokens, in which every line names `name`.
pub fn code(name: &str, tokens: usize) -> String {
    (0..tokens / 10)
        .map(|line| format!("let {name} = {};\n", line + 1000))
        .collect()
}

pub fn refusal(message: &str) -> Failure {
    Failure {
        status: Some(400),
        message: message.into(),
        ..Failure::default()
    }
}

#[derive(Default)]
pub struct Summarizer {
    /// Each call, with all the text in it.
    pub calls: Vec<(Ask, String)>,
    /// What the next calls get. After these, [`NOTES`].
    pub answers: VecDeque<Answer>,
}

pub struct Chat {
    pub host: MemoryHost<'static>,
    pub summarizer: Rc<RefCell<Summarizer>>,
    /// What the next reply reports.
    pub usage: Option<Usage>,
    incoming: Vec<Message>,
    serial: u32,
}

impl Chat {
    pub fn new(window: u64) -> Self {
        Self::with(window, json!({}))
    }

    pub fn with(window: u64, settings: Value) -> Self {
        let (settings, errors) = Settings::parse_lenient(&settings);
        assert_eq!(errors, []);
        let summarizer = Rc::new(RefCell::new(Summarizer::default()));
        let shared = summarizer.clone();
        let info = SessionInfo {
            id: "chat".into(),
            cwd: Some("/p".into()),
            ..SessionInfo::default()
        };
        let mut host = MemoryHost::new(
            info,
            settings,
            route(window, window / 8),
            Box::new(move |conversation, ask| {
                let texts = ask.messages.iter().map(|said| match said {
                    Said::Logged(handle) => {
                        conversation.log.history.by_handle(*handle).unwrap().text()
                    }
                    Said::Text(text) => text,
                });
                let mut summarizer = shared.borrow_mut();
                summarizer
                    .calls
                    .push((ask.clone(), texts.collect::<Vec<_>>().join("\n")));
                summarizer.answers.pop_front().unwrap_or(Answer {
                    text: NOTES.into(),
                    ..Answer::default()
                })
            }),
        );
        host.log = Some(Vec::new());
        let incoming = vec![Message::new("system", Role::System, "You are an agent.")];
        Self {
            host,
            summarizer,
            usage: None,
            incoming,
            serial: 0,
        }
    }

    pub fn history(&self) -> &History {
        self.host.history()
    }

    pub fn message(&mut self, role: Role, text: &str) -> Message {
        self.serial += 1;
        Message::new(format!("m{}", self.serial), role, text)
    }

    /// Opens a turn with the user's words.
    pub fn ask(&mut self, words: &str) -> RequestChanges {
        let request = self.message(Role::Request, words);
        self.open(request)
    }

    pub fn open(&mut self, message: Message) -> RequestChanges {
        self.host
            .append(Body::TurnStart(self.history().last_turn() + 1));
        self.incoming.push(message);
        self.prepare()
    }

    pub fn prepare(&mut self) -> RequestChanges {
        self.host.prepare(std::mem::take(&mut self.incoming))
    }

    /// Logs a reply with these calls, and returns their ids.
    pub fn reply(&mut self, words: &str, mut calls: Vec<Call>) -> Vec<String> {
        self.serial += 1;
        for (index, call) in calls.iter_mut().enumerate() {
            call.id = format!("c{}-{index}", self.serial);
        }
        let ids = calls.iter().map(|call| call.id.clone()).collect();
        self.host.say(Message::reply(
            format!("m{}", self.serial),
            "",
            words,
            calls,
            self.usage.take(),
        ));
        ids
    }

    pub fn result(&mut self, call_id: String, output: &str) -> Message {
        self.message(
            Role::Result(ToolResult {
                call_id,
                ..ToolResult::default()
            }),
            output,
        )
    }

    /// One step and the boundary after it. Returns the handle of the result.
    pub fn step(&mut self, call: Call, output: &str) -> Handle {
        self.step_with(call, output, |_| {})
    }

    pub fn step_with(
        &mut self,
        call: Call,
        output: &str,
        change: impl FnOnce(&mut Message),
    ) -> Handle {
        let id = self.reply("", vec![call]).remove(0);
        let mut result = self.result(id, output);
        change(&mut result);
        let handle = self.host.say(result);
        self.prepare();
        handle
    }

    pub fn step_with_facts(
        &mut self,
        call: Call,
        output: &str,
        change: impl FnOnce(&mut ToolResult),
    ) -> Handle {
        self.step_with(call, output, |message| {
            if let Role::Result(result) = &mut message.role {
                change(result);
            }
        })
    }

    pub fn failing_step(&mut self, call: Call, output: &str) -> Handle {
        self.step_with_facts(call, output, |result| result.status = Status::Exit(1))
    }

    pub fn start_job(&mut self, id: &str) -> Handle {
        self.step_with_facts(bash("make"), "started", |result| {
            result.tasks.push(TaskLink::Started(id.into()))
        })
    }

    /// The model's own `recall`.
    pub fn recall(&mut self, id: &str) -> Handle {
        let page = self
            .host
            .engine
            .recall(&Recall {
                id: id.into(),
                ..Recall::default()
            })
            .unwrap();
        self.step_with(
            tool("recall", &[("id", id)], Action::Lookup),
            &page.to_string(),
            |message| {
                message.stamp = Some(Box::new(page.stamp()));
            },
        )
    }

    pub fn close(&mut self, words: &str) {
        self.reply(words, Vec::new());
        self.host.append(Body::TurnEnd);
        self.host.send(Input::TurnEnded {
            first_chunk_ms: None,
        });
    }

    /// Reads this many files of 1,000 tokens, all about `name`.
    pub fn work(&mut self, name: &str, steps: usize) {
        for step in 0..steps {
            self.step(
                read(&format!("{name}{step}.rs")),
                &code(&format!("{name}{step}"), 1000),
            );
        }
    }

    /// A whole turn, all about `name`.
    pub fn turn(&mut self, name: &str, steps: usize) {
        self.ask(&format!("Look into {name}."));
        self.work(name, steps);
        self.close(&format!("That was {name}."));
    }

    /// Logs a refusal of the newest request, and runs the recovery.
    pub fn refuse(&mut self, failure: Failure) -> RequestChanges {
        self.host.append(Body::Attempt {
            failure: Some(failure.clone()),
            usage: None,
        });
        let changes = self.host.boundary(&Moment::Refused { failure });
        self.host.log_header(&changes);
        changes
    }

    pub fn command(&mut self, command: Command) -> Result<Confirmation, CommandError> {
        self.host.send(Input::Command {
            ticket: "ticket".into(),
            command,
            command_id: None,
        });
        if self.host.outcomes.is_empty() {
            self.host.boundary(&Moment::Idle);
        }
        self.host
            .outcomes
            .pop()
            .expect("every command has an outcome")
    }

    pub fn mark(&mut self, turns: &str, mark: Mark) {
        self.command(Command::Mark {
            turns: turns.into(),
            mark: Some(mark),
        })
        .unwrap();
    }

    pub fn compact(&mut self) -> Receipt {
        match self.command(Command::Compact {
            focus: String::new(),
            instant: false,
        }) {
            Ok(Confirmation::Compacted(receipt)) => receipt,
            other => panic!("{other:?}"),
        }
    }

    /// All that the model would read now.
    pub fn shown(&self) -> String {
        self.history()
            .surface()
            .map(Node::text)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The first of our texts in view that is of this kind.
    pub fn text_of(&self, kind: Kind) -> &str {
        self.history()
            .surface()
            .find(|node| node.is(kind))
            .unwrap_or_else(|| panic!("no {kind:?}"))
            .text()
    }

    pub fn receipts(&self) -> Vec<&Receipt> {
        self.host
            .engine
            .conversation
            .log
            .compactions
            .iter()
            .map(|done| &done.receipt)
            .collect()
    }

    /// The text of each call to the summarizer.
    pub fn summary_requests(&self) -> Vec<String> {
        self.summarizer
            .borrow()
            .calls
            .iter()
            .map(|(_, text)| text.clone())
            .collect()
    }
}

/// One turn of ordinary work: a search, a read, a failing test, an edit, a passing test and a todo list.
pub fn bug_fix() -> Chat {
    let source = "export function parsePort(text: string): number {\n  const port = Number(text)\n  if (port > 65536) throw new RangeError('no such port')\n  return port\n}\n\nexport function formatHost(name: string, port: number): string {\n  return `${name}:${port}`\n}\n";
    let passing: String = (1..=40)
        .map(|number| format!("ok {number} - case {number}\n"))
        .collect();
    let mut chat = Chat::new(200_000);
    chat.ask("Port 65536 is accepted by src/net.ts. Fix it, and never touch package.json.");
    chat.step(
        tool("grep", &[("pattern", "parsePort")], Action::Search),
        "src/net.ts:1\nsrc/main.ts:14",
    );
    chat.step(read("src/net.ts"), source);
    chat.failing_step(
        bash("npm test"),
        &format!("{passing}AssertionError: expected parsePort('65536') to throw\n"),
    );
    let id = chat
        .reply(
            "The bound is off by one.",
            vec![edit("src/net.ts", "> 65536", "> 65535")],
        )
        .remove(0);
    let result = chat.result(id, "Edited.");
    chat.host.say(result);
    chat.prepare();
    chat.step(
        bash(&format!("API_KEY=sk-{} npm test", "a1B2c3".repeat(5))),
        &format!("{passing}41 passed"),
    );
    chat.step(
        todos(&[
            ("completed", "Fix the bound"),
            ("pending", "Refuse negative ports"),
        ]),
        "Saved.",
    );
    chat.close("Fixed: the last valid port is 65535. Shall I refuse negative ports too?");
    chat
}
