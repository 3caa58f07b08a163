//! Requests that upload a file, ask whether it is indexed, and delete it. Ids go from one reply to the next request.

use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use truespan_core::hash::sha256_of;
use truespan_core::template::{filled_by, has_place};
use truespan_core::text::{excerpt, same_name};
use truespan_core::{Error, Message, Result, message};
use truespan_net::{Body, Credentials, Method, NoReply, RawReply, Service, StatusCode, origin};

use super::ledger::{Ledger, Plant, State};
use super::store::{Indexing, Pauses, Removal, Store, Surroundings};
use crate::path::{ReplyPath, text_of};
use crate::request::{CONVERSATION, FILE, NAME, Request, TEXT};
use crate::table::{Headers, PlantTable, StepTable};

const GONE: [StatusCode; 2] = [StatusCode::NOT_FOUND, StatusCode::GONE];
/// How often a request that can safely be repeated is sent, if the server fails.
const TRIES: usize = 4;

pub(super) struct Steps {
    upload: Vec<Step>,
    poll: Option<Step>,
    find: Option<Step>,
    delete: Vec<Step>,
    /// The names of all the ids.
    kept: IndexSet<String>,
}

struct Step {
    /// Its name in the file.
    key: &'static str,
    table: StepTable,
    request: Request,
    service: Service,
    patience: Duration,
}

impl Steps {
    pub fn new(table: &PlantTable, surroundings: &Surroundings) -> Result<Self> {
        let steps = |key: &'static str, tables: &[StepTable], usual: Method| -> Result<Vec<Step>> {
            let step = |own: &StepTable| {
                let (request, credentials) =
                    request_of(own, usual.clone(), table.headers.as_ref(), surroundings)?;
                let service = Service::new(&request.url, credentials, surroundings.options.clone())?;
                Ok(Step { key, table: own.clone(), request, service, patience: surroundings.patience })
            };
            tables
                .iter()
                .map(step)
                .collect::<Result<_>>()
                .map_err(|error| error.between(format!("plant.{key}: "), ""))
        };
        let steps = Self {
            upload: steps("upload", &table.upload, Method::POST)?,
            poll: steps("poll", table.poll.as_slice(), Method::GET)?.pop(),
            find: steps("find", table.find.as_slice(), Method::GET)?.pop(),
            delete: steps("delete", &table.delete, Method::DELETE)?,
            kept: table
                .upload
                .iter()
                .flat_map(|step| step.keep.keys())
                .map(|name| name.to_lowercase())
                .collect(),
        };
        steps.check().map(|()| steps)
    }

    fn check(&self) -> Result<()> {
        let later = || self.poll.iter().chain(&self.delete);
        for step in self.upload.iter().chain(&self.find).chain(later()) {
            for path in step.table.keep.values().chain(&step.table.status) {
                ReplyPath::new(&format!("plant.{}", step.key), path)?;
            }
        }
        let names_file = |step: &&Step| {
            step.request.places().iter().any(|place| place == NAME || self.kept.contains(place))
        };
        let has_text = |step: &Step| step.request.places().iter().any(|place| place == TEXT || place == FILE);
        let why = if !self.upload.iter().any(has_text) || self.delete.is_empty() {
            "give a plant.upload that sends {text} or {file}, and a plant.delete".into()
        } else if let Some(step) = later().find(|step| !names_file(step)) {
            // A request that is not told which file to delete can only delete more than that.
            format!(
                "plant.{} is not told which file is meant; give it {{name}}, or an id that an upload keeps",
                step.key
            )
        } else if self
            .poll
            .as_ref()
            .is_some_and(|poll| poll.table.status.is_none() || poll.table.done.is_empty())
        {
            "plant.poll cannot tell when a file is indexed; give it `status` and `done`".into()
        } else if self.find.as_ref().is_some_and(|find| {
            find.table.keep.is_empty() || !find.table.keep.values().all(|path| has_place(path, NAME))
        }) {
            "plant.find could take a file of yours for a planted one; give it `keep`, with {name} in each path's filter".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(why))
    }

    /// The ids that the store has under the plant's name. `None` if there is no way to ask.
    fn look_up(&self, plant: &Plant) -> Result<Option<IndexMap<String, String>>> {
        let Some(find) = &self.find else { return Ok(None) };
        match find.send(plant, TRIES) {
            Ok(reply) if GONE.contains(&reply.status) => Ok(Some(IndexMap::new())),
            sent => find.ids_in(&find.accepted(sent).map_err(Error::usage)?, plant).map(Some),
        }
    }

    /// Whether `plant` has every id that `step` needs.
    fn can_send(&self, step: &Step, plant: &Plant) -> bool {
        step.request.places().iter().all(|place| !self.kept.contains(place) || plant.ids.contains_key(place))
    }
}

/// A key is for one server, so the questions' headers go only to theirs.
fn request_of(
    table: &StepTable,
    usual: Method,
    shared: Option<&Headers>,
    Surroundings { url: asked_url, headers: asked_headers, variables, .. }: &Surroundings,
) -> Result<(Request, Credentials)> {
    let mut request = Request::new(table, usual)?;
    if request.url.starts_with('/') {
        request.url.insert_str(0, &origin(asked_url).unwrap_or_default());
    }
    let is_same_server = origin(&request.expanded(&Headers::new(), variables)?.0.url) == origin(asked_url);
    let mut inherited = shared.or(is_same_server.then_some(asked_headers)).cloned().unwrap_or_default();
    inherited
        .retain(|name, value| !name.eq_ignore_ascii_case("content-type") && !has_place(value, CONVERSATION));
    request.expanded(&inherited, variables)
}

impl Store for Steps {
    fn identity(&self) -> String {
        sha256_of(Vec::from_iter(self.delete.iter().map(|step| step.service.name())).join("\n").as_bytes())
    }

    fn add(&self, plant: &mut Plant, ledger: &Ledger) -> Result<Result<(), Message>> {
        for (number, step) in self.upload.iter().enumerate() {
            // To send it again could plant it twice, with only one id known.
            let sent = step.send(plant, 1);
            let was_ignored = match &sent {
                Ok(reply) => reply.status.is_client_error() || reply.status.is_redirection(),
                Err(lost) => !lost.may_have_arrived,
            };
            if was_ignored && number == 0 {
                plant.state = State::Refused;
            }
            let reply = sent.as_ref().ok().filter(|reply| reply.status.is_success());
            let ids = reply.map(|reply| step.ids_in(reply, plant)).transpose()?.unwrap_or_default();
            let lacks_id = ids.len() < step.table.keep.len();
            plant.ids.extend(ids);
            ledger.record(plant)?;
            match step.accepted(sent) {
                Ok(reply) if lacks_id => {
                    return Ok(Err(message!("plant.upload got a reply without an id that `keep` names"(
                        step.service.quote(&reply.body)
                    ))));
                }
                Ok(_) => {}
                Err(why) => return Ok(Err(why)),
            }
        }
        Ok(Ok(()))
    }

    fn indexing(&self, plant: &Plant) -> Indexing {
        let Some(poll) = self.poll.as_ref().filter(|poll| self.can_send(poll, plant)) else {
            return Indexing::Unknown;
        };
        let StepTable { status, done, failed, .. } = &poll.table;
        let reply = match poll.send(plant, 1) {
            Ok(reply) if reply.status.is_success() => reply,
            Ok(reply) if reply.status.is_client_error() => return Indexing::Failed(poll.replied(&reply)),
            Ok(reply) => return Indexing::Running(poll.replied(&reply)),
            Err(lost) => return Indexing::Running(message!("plant.poll "(lost.why))),
        };
        let Ok(Some(state)) = text_at(status.as_deref().unwrap_or("$"), &reply, plant) else {
            return Indexing::Running(message!("plant.poll finds nothing at its `status`"(
                poll.service.quote(&reply.body)
            )));
        };
        let is_among = |values: &[String]| values.iter().any(|value| same_name(value, &state));
        let words = message!("the store says " {excerpt(&state)} " of " {plant.name});
        match (is_among(done), is_among(failed)) {
            (true, _) => Indexing::Done,
            (_, true) => Indexing::Failed(words),
            _ => Indexing::Running(words),
        }
    }

    fn recover(&self, plant: &mut Plant, ledger: &Ledger) -> Result<bool> {
        if self.delete.iter().all(|step| self.can_send(step, plant)) || plant.state == State::Removed {
            return Ok(true);
        }
        match self.look_up(plant)? {
            Some(ids) => plant.ids.extend(ids),
            None if plant.ids.is_empty() => {
                let why = format!(
                    "the upload of {} gave no id, and there is no plant.find to look it up",
                    plant.name
                );
                return Err(Error::usage(why));
            }
            None => {}
        }
        ledger.record(plant).map(|()| !plant.ids.is_empty())
    }

    fn lists(&self, plant: &Plant) -> Result<Option<bool>> {
        Ok(self.look_up(plant)?.map(|ids| !ids.is_empty()))
    }

    fn remove(&self, plant: &Plant, _: &Ledger) -> Result<Removal> {
        let mut removal = Removal::NoSuchFile;
        // A step whose id is missing would undo an upload that never took place.
        for step in self.delete.iter().filter(|step| self.can_send(step, plant)) {
            match step.send(plant, TRIES) {
                Ok(reply) if GONE.contains(&reply.status) => {}
                // Some stores have another status for a file that is gone already.
                Ok(reply) if reply.status == StatusCode::BAD_REQUEST && plant.state != State::Added => {}
                sent => removal = step.accepted(sent).map(|_| Removal::Done).map_err(Error::usage)?,
            }
        }
        Ok(removal)
    }
}

impl Step {
    /// A refusal for the rate is no try, since the server has done nothing.
    fn send(&self, plant: &Plant, mut tries: usize) -> Result<RawReply, NoReply> {
        let call = self.request.call(|place| match place {
            NAME => Some(plant.name.clone()),
            TEXT => Some(plant.text.clone()),
            _ => plant.ids.get(place).cloned(),
        });
        let mut pauses = Pauses::until(Instant::now() + self.patience);
        loop {
            let sent = self.service.send_once(&call);
            match sent.as_ref().map(|reply| reply.status) {
                Ok(StatusCode::TOO_MANY_REQUESTS) => {}
                Ok(status) if !status.is_server_error() => return sent,
                _ => tries -= 1,
            }
            if tries == 0 || !pauses.sleep() {
                return sent;
            }
        }
    }

    /// The reply, unless it says by its status or its body that the request failed.
    fn accepted(&self, sent: Result<RawReply, NoReply>) -> Result<RawReply, Message> {
        match sent {
            Ok(reply) if reply.status.is_success() && Body::of(&reply.body).error().is_none() => Ok(reply),
            Ok(reply) => Err(self.replied(&reply)),
            Err(lost) => Err(message!("plant." {self.key} " " (lost.why))),
        }
    }

    fn replied(&self, reply: &RawReply) -> Message {
        let error = if reply.status.is_success() { " with an error" } else { "" };
        message!("plant." {self.key} " got the status " {reply.status} {error} (self.service.quote(&reply.body)))
    }

    fn ids_in(&self, reply: &RawReply, plant: &Plant) -> Result<IndexMap<String, String>> {
        let mut ids = IndexMap::new();
        for (name, path) in &self.table.keep {
            // In a URL, an id that is empty or only dots would name the whole store.
            let id = text_at(path, reply, plant)?.filter(|id| !id.trim().trim_matches('.').is_empty());
            ids.extend(id.map(|id| (name.to_lowercase(), id)));
        }
        Ok(ids)
    }
}

/// The first value at `path`, in which `{name}` stands for the plant's.
fn text_at(path: &str, reply: &RawReply, plant: &Plant) -> Result<Option<String>> {
    let path = ReplyPath::new("keep", &filled_by(path, |place| (place == NAME).then(|| plant.name.clone())))?;
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    Ok(path.matches(&body).into_iter().find_map(text_of))
}
