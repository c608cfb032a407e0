//! An agent that calls tools at random.

use tideline_core::lookup::{Recall, Search};
use tideline_core::model::{
    Action, Body, Call, Kind, Lifetime, Message, NestedCall, Origin, Role, Shell, Sources, Stamp,
    Status, TaskLink, Todo, ToolResult, Usage,
};

use crate::world::World;

/// A call, and all that the host will log of its result.
struct Made {
    call: Call,
    nested: Option<NestedCall>,
    result: Message,
}

fn call(id: &str, name: &str, input: &str, action: Action) -> Call {
    Call {
        id: id.into(),
        name: name.into(),
        args: vec![("input".into(), input.into())],
        action,
    }
}

impl World {
    fn size(&mut self, usual: usize) -> usize {
        if self.random.u8(..60) == 0 {
            self.random.usize(..40_000)
        } else {
            self.random.usize(..usual)
        }
    }

    pub fn step(&mut self, with_calls: bool, usage: Option<Usage>) {
        let count = if with_calls {
            self.random.usize(1..4)
        } else {
            0
        };
        let made: Vec<Made> = (0..count).map(|_| self.make_call()).collect();
        let thought = self.size(300);
        let (id, reasoning, said) = (
            self.id(),
            self.text(thought),
            format!("I did {}.", self.tag()),
        );
        let calls = made.iter().map(|made| made.call.clone()).collect();
        self.log_original(Message::reply(id, &reasoning, &said, calls, usage));
        for Made {
            call,
            nested,
            result,
        } in made
        {
            if let Some(nested) = nested {
                self.host.append(Body::Nested {
                    outer: call.id,
                    nested: Box::new(nested),
                });
            } else if call.action != Action::Lookup {
                self.log_original(result);
                continue;
            }
            self.lookups.push(self.host.say(result));
        }
    }

    fn log_original(&mut self, message: Message) {
        let text = message.text.clone();
        let handle = self.host.say(message);
        if text.len() > 9000 || self.random.u8(..5) == 0 {
            self.originals.push((handle, self.turn, text));
        }
    }

    /// A job's report, which repeats what the job was told, or some other notice.
    pub fn notice(&mut self) -> Message {
        let Some((job, turn)) = self.jobs.pop() else {
            let text = self.text(100);
            return self.message(Role::Context(Lifetime::Notice), text);
        };
        if turn != self.turn {
            self.tally.insert("report");
        }
        let text = format!("The job for {} has ended.", self.tag_of(turn));
        Message {
            origins: vec![Origin::Task(job)],
            ..self.message(Role::Context(Lifetime::Notice), text)
        }
    }

    fn make_call(&mut self) -> Made {
        let (id, path, size) = (
            self.id(),
            format!("src/file{}.rs", self.random.u8(..4)),
            self.size(1500),
        );
        let (tag, mut facts) = (
            self.tag(),
            ToolResult {
                call_id: id.clone(),
                ..ToolResult::default()
            },
        );
        let (mut nested, mut stamp) = (None, None);
        let (call, output) = match self.random.u8(..10) {
            0 => {
                let content = self.text(size);
                (
                    call(
                        &id,
                        "write",
                        &content,
                        Action::Write {
                            path,
                            content: content.as_str().into(),
                        },
                    ),
                    "Written.".into(),
                )
            }
            1 => {
                let action = Action::Edit {
                    path,
                    old: " 1 ".into(),
                    new: tag.as_str().into(),
                    everywhere: false,
                };
                (call(&id, "edit", &tag, action), "Edited.".into())
            }
            2 => {
                facts.status = Status::Exit(1);
                let action = Action::Shell(Shell::read(format!("make {tag}").into(), ""));
                (call(&id, "bash", &tag, action), self.text(size * 4))
            }
            3 => {
                let todos = vec![Todo {
                    content: tag.clone(),
                    status: "pending".into(),
                }];
                (
                    call(&id, "todo_write", &tag, Action::Todos(todos)),
                    "Saved.".into(),
                )
            }
            4 => {
                facts.tasks.push(TaskLink::Started(id.clone()));
                self.jobs.insert(0, (id.clone(), self.turn));
                (
                    call(&id, "subagent", &tag, Action::Report),
                    "Started.".into(),
                )
            }
            5 => {
                let (text, sources) = self.look_up();
                stamp = Some(Box::new(Stamp::new(Kind::Lookup, sources)));
                (call(&id, "recall", "", Action::Lookup), text)
            }
            6 => {
                let (text, sources) = self.look_up();
                let inner = call("", "recall", "", Action::Lookup);
                nested = Some(NestedCall {
                    call: inner,
                    errored: false,
                    status: Status::Done,
                    tasks: Vec::new(),
                    sources,
                    origins: Vec::new(),
                });
                self.tally.insert("nested look-up");
                // A program may print its findings in any form.
                (
                    call(&id, "run_code", "", Action::Other),
                    text.replace(['#', '·'], ""),
                )
            }
            _ => (
                call(
                    &id,
                    "read",
                    &path.clone(),
                    Action::Read {
                        path,
                        first_line: 1,
                        has_limit: false,
                    },
                ),
                self.text(size),
            ),
        };
        Made {
            call,
            nested,
            result: Message {
                stamp,
                ..self.message(Role::Result(facts), output)
            },
        }
    }

    fn look_up(&mut self) -> (String, Sources) {
        let turn = self.random.u32(1..=self.turn);
        let is_chained = !self.lookups.is_empty() && self.random.bool();
        let id = if is_chained {
            self.lookups[self.random.usize(..self.lookups.len())].to_string()
        } else if self.random.bool() {
            format!("turn {turn}")
        } else {
            let found = self
                .host
                .engine
                .search(&Search {
                    query: format!("TAG_{turn}_"),
                    ..Search::default()
                })
                .unwrap();
            return (found.to_string(), found.sources);
        };
        let Ok(page) = self.host.engine.recall(&Recall {
            id,
            lines: "1-12".into(),
            offset: None,
        }) else {
            return ("Withheld.".into(), Sources::default());
        };
        if is_chained {
            self.tally.insert("chained look-up");
        }
        (page.to_string(), page.sources)
    }
}
