//! A host in memory, for replays and tests: it keeps a log, and performs the engine's effects as a real one would.

use super::{
    Answer, Ask, CommandError, Confirmation, Conversation, Effect, Engine, Input, Moment, Output,
    RequestChanges,
};
use crate::lookup::NoOutputs;
use crate::marks::Record;
use crate::model::{Body, Event, Handle, Header, History, Message, Role, SessionInfo, Stamp};
use crate::plan::Edit;
use crate::policy::Settings;
use crate::provider::Route;
use crate::render::Disk;

/// What stands in for the summarizer.
pub type Summarize<'a> = dyn FnMut(&Conversation, &Ask) -> Answer + 'a;

pub struct MemoryHost<'a> {
    pub engine: Engine,
    pub route: Route,
    /// The tool schemas, as JSON.
    pub tools: String,
    pub now: u64,
    /// How many steps a background call takes.
    pub latency: u32,
    /// The log so far, if it is being kept for [`MemoryHost::restart`].
    pub log: Option<Vec<Event>>,
    /// Writes stop after this many more edits, as they do in a crash.
    pub edits_until_crash: Option<usize>,
    pub outcomes: Vec<Result<Confirmation, CommandError>>,
    /// How often the agent stood still for a model call.
    pub waits: u32,
    summarize: Box<Summarize<'a>>,
    record: Option<Record>,
    events: u64,
    /// With the step at which each is due.
    answers: Vec<(u32, Answer)>,
    added: Vec<Message>,
    needs_header: bool,
}

impl<'a> MemoryHost<'a> {
    pub fn new(
        info: SessionInfo,
        settings: Settings,
        route: Route,
        summarize: Box<Summarize<'a>>,
    ) -> Self {
        let mut engine = Engine::new(info, Box::new(NoOutputs));
        engine.configure(settings);
        Self {
            engine,
            route,
            tools: String::new(),
            now: 0,
            latency: 10,
            log: None,
            edits_until_crash: None,
            outcomes: Vec::new(),
            waits: 0,
            summarize,
            record: None,
            events: 0,
            answers: Vec::new(),
            added: Vec::new(),
            needs_header: true,
        }
    }

    pub fn history(&self) -> &History {
        &self.engine.conversation.log.history
    }

    pub fn append(&mut self, body: Body) -> Handle {
        let handle = Handle(self.events);
        self.events += 1;
        let event = Event {
            handle,
            time: self.now,
            body,
        };
        if let Some(log) = &mut self.log {
            log.push(event.clone());
        }
        self.engine
            .follow(event)
            .expect("the engine replaces only what is in view");
        handle
    }

    pub fn say(&mut self, message: Message) -> Handle {
        self.append(Body::Message(Box::new(message)))
    }

    /// Sends an input and performs its effects.
    pub fn send(&mut self, input: Input) -> Output {
        self.engine.conversation.route = Some(self.route.clone());
        let mut output = self.engine.handle(input, self.now);
        for effect in std::mem::take(&mut output.effects) {
            self.perform(effect);
        }
        self.outcomes
            .extend(output.outcomes.drain(..).map(|(_, outcome)| outcome));
        output
    }

    /// Runs a boundary to its end, or to a crash.
    pub fn boundary(&mut self, moment: &Moment) -> RequestChanges {
        let steps = self.history().steps();
        self.deliver(|due, _| due <= steps);
        let mut round = 0;
        loop {
            let output = self.send(Input::Boundary {
                moment: moment.clone(),
                round,
            });
            if !output.again || self.edits_until_crash == Some(0) {
                return output.request;
            }
            round += 1;
        }
    }

    /// All that a host does before a request: the boundary, then `incoming`, then the header.
    pub fn prepare(&mut self, incoming: Vec<Message>) -> RequestChanges {
        let (system, claimed): (Vec<_>, Vec<_>) = incoming
            .into_iter()
            .partition(|message| matches!(message.role, Role::System));
        let texts = claimed
            .iter()
            .filter(|message| !matches!(message.role, Role::ToolUpdate));
        let incoming = texts.map(|message| message.text.clone()).collect();
        let changes = self.boundary(&Moment::Step {
            incoming,
            uncut: Vec::new(),
            first_chunk_ms: None,
        });
        for message in system
            .into_iter()
            .chain(std::mem::take(&mut self.added))
            .chain(claimed)
        {
            self.say(message);
        }
        self.log_header(&changes);
        changes
    }

    /// Logs the next request's header, if it is a new one.
    pub fn log_header(&mut self, changes: &RequestChanges) {
        let Route {
            model,
            effort,
            max_tokens,
            window,
            ..
        } = self.route.clone();
        let max_tokens = changes.output_cap.or(max_tokens);
        let last = &self.engine.conversation.log.header;
        let is_same = (&model, &effort, max_tokens, &self.tools)
            == (&last.model, &last.effort, last.max_tokens, &last.tools);
        let starts_series = std::mem::take(&mut self.needs_header);
        if starts_series || !is_same {
            self.append(Body::Header(Header {
                model,
                effort,
                max_tokens,
                tools: self.tools.clone(),
                starts_series,
            }));
            self.append(Body::Window(window));
        }
    }

    /// Throws the engine away, and builds another from the log and the stored record.
    pub fn restart(&mut self) {
        let settings = self.engine.conversation.settings.clone();
        self.engine = Engine::new(self.history().info.clone(), Box::new(NoOutputs));
        self.engine.configure(settings);
        self.answers.clear();
        self.edits_until_crash = None;
        for event in self.log.iter().flatten() {
            self.engine
                .follow(event.clone())
                .expect("the log was read before");
        }
        self.send(Input::Restore {
            records: self.record.iter().cloned().collect(),
            imported: Vec::new(),
        });
    }

    /// Answers every call in flight.
    pub fn finish_calls(&mut self) {
        self.deliver(|_, _| true);
    }

    fn deliver(&mut self, is_due: impl Fn(u32, &Answer) -> bool) {
        while let Some(index) = self
            .answers
            .iter()
            .position(|(due, answer)| is_due(*due, answer))
        {
            let (_, answer) = self.answers.remove(index);
            self.send(Input::Answered { answer });
        }
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Write { edits, .. } => edits.into_iter().for_each(|edit| self.write(edit)),
            Effect::Add { text, stamp } => self.added.push(self.own_message(text, stamp)),
            Effect::Ask { ask } => {
                // Call ids hold the time, and must differ across a restart.
                self.now += 1;
                let answer = Answer {
                    id: ask.id.clone(),
                    ..(self.summarize)(&self.engine.conversation, &ask)
                };
                self.answers
                    .push((self.history().steps() + self.latency, answer));
            }
            Effect::Await { id } => {
                self.waits += 1;
                self.deliver(|_, answer| answer.id == id);
            }
            Effect::Cancel { id } => self.deliver(|_, answer| answer.id == id),
            Effect::Describe { model } => {
                self.send(Input::Described {
                    route: Route {
                        model,
                        ..self.route.clone()
                    },
                });
            }
            Effect::ReadFiles { .. } => {
                self.send(Input::FilesRead {
                    disk: Disk::default(),
                });
            }
            Effect::Store { record } => self.record = Some(*record),
        }
    }

    fn own_message(&self, text: String, stamp: Box<Stamp>) -> Message {
        Message {
            stamp: Some(stamp),
            ..Message::new(format!("tideline-{}", self.events), Role::Ours, text)
        }
    }

    fn write(&mut self, edit: Edit) {
        match &mut self.edits_until_crash {
            Some(0) => return,
            Some(left) => *left -= 1,
            None => {}
        }
        self.needs_header = true;
        let message = match edit {
            Edit::Result {
                handle,
                text,
                stamp,
                keep_images,
            } => {
                let shown = &self
                    .history()
                    .by_handle(handle)
                    .expect("edits name logged messages")
                    .message;
                let images = if keep_images {
                    shown.images.clone()
                } else {
                    Vec::new()
                };
                let copy = Message::new(shown.id.clone(), shown.role.clone(), text);
                Message {
                    replaces: Some((handle, handle)),
                    images,
                    stamp: Some(stamp),
                    ..copy
                }
            }
            Edit::Run {
                handles,
                text,
                stamp,
                model,
            } => {
                if let Some(model) = model {
                    self.append(Body::Summary {
                        model,
                        usage: stamp.receipt.as_ref().and_then(|receipt| receipt.usage),
                    });
                }
                let replaces = handles.first().copied().zip(handles.last().copied());
                Message {
                    replaces,
                    ..self.own_message(text, stamp)
                }
            }
        };
        self.say(message);
    }
}
