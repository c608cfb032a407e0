//! A host in memory: it keeps a log, and performs the engine's effects as DSH would.

use serde_json::Value;

use crate::cost::Route;
use crate::engine::{Effect, Engine, Envelope, Input, Moment, Output};
use crate::log::{Body, Event, Header, Message, Role, Seq, SessionInfo};
use crate::marks::Record;
use crate::plan::Edit;
use crate::summary::{Answer, Ask};

/// What stands in for the summarizer.
pub type Summarize<'a> = dyn FnMut(&Engine, &Ask) -> Answer + 'a;

/// An engine with a host around it.
pub struct Stage<'a> {
    /// The engine.
    pub engine: Engine,
    /// The model in use.
    pub route: Route,
    /// The tool schemas, as JSON.
    pub tools: String,
    /// How many steps a background call takes.
    pub latency: u32,
    /// The log so far, if it is being kept.
    pub log: Option<Vec<Event>>,
    /// The stored record.
    pub record: Option<Record>,
    /// The effects that only a caller can act on: refusals, retries, outcomes and warnings.
    pub unhandled: Vec<Effect>,
    /// How often the agent stood still for a model call.
    pub waits: u32,
    summarize: Box<Summarize<'a>>,
    settings: Value,
    next_seq: Seq,
    /// With the step at which each is due.
    answers: Vec<(u32, Answer)>,
    waiting: Vec<Message>,
    needs_header: bool,
}

impl<'a> Stage<'a> {
    /// An empty conversation. `settings` are as the user would type them.
    pub fn new(
        info: SessionInfo,
        settings: Value,
        route: Route,
        summarize: Box<Summarize<'a>>,
    ) -> Self {
        let (engine, tools) = (Engine::new(info), String::new());
        let (unhandled, answers, waiting) = (Vec::new(), Vec::new(), Vec::new());
        let mut stage = Self {
            engine,
            route,
            tools,
            latency: 10,
            waits: 0,
            log: None,
            record: None,
            unhandled,
            summarize,
            settings,
            next_seq: 0,
            answers,
            waiting,
            needs_header: true,
        };
        stage.send(Input::Configure {
            settings: stage.settings.clone(),
            warnings: Vec::new(),
        });
        stage
    }

    /// Appends an event.
    pub fn append(&mut self, body: Body) {
        let event = Event {
            seq: self.next_seq,
            time: self.now(),
            body,
        };
        self.next_seq += 1;
        if let Some(log) = &mut self.log {
            log.push(event.clone());
        }
        self.engine
            .follow(event)
            .expect("the engine replaces only what is in view");
    }

    /// Appends a message.
    pub fn say(&mut self, message: Message) {
        self.append(Body::Message(Box::new(message)));
    }

    fn now(&self) -> u64 {
        self.next_seq * 100
    }

    /// Sends an input and performs its effects.
    pub fn send(&mut self, input: Input) -> Output {
        let envelope = Envelope {
            now: self.now(),
            route: Some(self.route.clone()),
            running: None,
            input,
        };
        let mut output = self.engine.handle(envelope);
        for effect in std::mem::take(&mut output.effects) {
            self.perform(effect);
        }
        output
    }

    /// Runs a boundary to its end, and returns the last output.
    pub fn boundary(&mut self, moment: &Moment) -> Output {
        let steps = self.engine.conversation.history.steps();
        self.deliver(|due, _| due <= steps);
        let mut outputs = (0..).map(|round| {
            self.send(Input::Boundary {
                moment: moment.clone(),
                round,
            })
        });
        outputs.find(|output| !output.again).unwrap_or_default()
    }

    /// All that DSH does before a request: the boundary, then `incoming`, then the header.
    pub fn prepare(&mut self, incoming: Vec<Message>) {
        let is_claimed =
            |message: &&Message| !matches!(message.role, Role::System | Role::ToolUpdate);
        let texts = incoming
            .iter()
            .filter(is_claimed)
            .map(|message| message.text.clone())
            .collect();
        let output = self.boundary(&Moment::Step {
            incoming: texts,
            uncut: Vec::new(),
        });
        let (system, claimed): (Vec<_>, Vec<_>) = incoming
            .into_iter()
            .partition(|message| matches!(message.role, Role::System));
        for message in system
            .into_iter()
            .chain(std::mem::take(&mut self.waiting))
            .chain(claimed)
        {
            self.say(message);
        }
        self.announce(&output);
    }

    /// Logs the next request's header, if it is a new one.
    pub fn announce(&mut self, output: &Output) {
        let Route {
            model,
            effort,
            max_tokens,
            window,
            ..
        } = self.route.clone();
        let (max_tokens, last) = (
            output.output_cap.or(max_tokens),
            &self.engine.conversation.meter.header,
        );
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
        self.engine = Engine::new(self.engine.conversation.history.info.clone());
        self.answers.clear();
        for event in self.log.iter().flatten() {
            self.engine
                .follow(event.clone())
                .expect("the log was read before");
        }
        self.send(Input::Configure {
            settings: self.settings.clone(),
            warnings: Vec::new(),
        });
        let records = self
            .record
            .iter()
            .filter_map(|record| serde_json::to_value(record).ok())
            .collect();
        self.send(Input::Restore {
            records,
            annotations: Default::default(),
        });
    }

    fn deliver(&mut self, is_due: impl Fn(u32, &Answer) -> bool) {
        while let Some(at) = self
            .answers
            .iter()
            .position(|(due, answer)| is_due(*due, answer))
        {
            let (_, answer) = self.answers.remove(at);
            self.send(Input::Answered { answer });
        }
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Write { edits, .. } => edits.into_iter().for_each(|edit| self.write(edit)),
            Effect::Add { text, stamp } => {
                self.waiting
                    .push(Message::new(self.new_id(), Role::Ours(stamp), text))
            }
            Effect::Ask { ask } => {
                let answer = Answer {
                    id: ask.id.clone(),
                    ..(self.summarize)(&self.engine, &ask)
                };
                self.answers.push((
                    self.engine.conversation.history.steps() + self.latency,
                    answer,
                ));
            }
            Effect::Await { id } => {
                self.waits += 1;
                self.deliver(|_, answer| answer.id == id);
            }
            Effect::Cancel { id } => self.deliver(|_, answer| answer.id == id),
            Effect::Describe { model } => drop(self.send(Input::Described {
                route: Route {
                    model,
                    ..self.route.clone()
                },
            })),
            Effect::Store { record } => self.record = Some(*record),
            Effect::Refuse { .. } | Effect::Retry | Effect::Settle { .. } | Effect::Warn { .. } => {
                self.unhandled.push(effect)
            }
        }
    }

    fn new_id(&self) -> String {
        format!("tideline-{}", self.next_seq)
    }

    fn write(&mut self, edit: Edit) {
        self.needs_header = true;
        let message = match edit {
            Edit::Result {
                seq,
                text,
                keep_images,
                ..
            } => {
                let history = &self.engine.conversation.history;
                let shown =
                    &history[history.by_seq(seq).expect("edits name logged messages")].message;
                let images = if keep_images {
                    shown.images.clone()
                } else {
                    Vec::new()
                };
                Message {
                    replaces: Some((seq, seq)),
                    images,
                    ..Message::new(shown.id.clone(), shown.role.clone(), text)
                }
            }
            Edit::Run {
                seqs,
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
                let replaces = seqs.first().copied().zip(seqs.last().copied());
                Message {
                    replaces,
                    ..Message::new(self.new_id(), Role::Ours(stamp), text)
                }
            }
        };
        self.say(message);
    }
}
