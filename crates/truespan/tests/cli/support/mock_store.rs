//! A service with documents of its own, which behaves as Open WebUI 0.12 does, faults included.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::support::bridges::{fact, question, town};
use crate::support::server::{Reply, Request, Server, header, reply};
use crate::support::workspace::Workspace;

pub const KEY: &str = "owui-key-4471";
const STORE: &str = "kb-1";
const FETCHED: usize = 3;

/// Where a mock differs from a sound service.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    /// How often a file's status must be asked for before it is indexed.
    pub polls_to_index: usize,
    /// Whether the upload of this number fails under its 200.
    pub fails_upload: Option<fn(usize) -> bool>,
    /// Whether deleting the upload of this number leaves its text in the search.
    pub keeps_deleted: Option<fn(usize) -> bool>,
    /// Whether it keeps a reply with this text, until any file is deleted.
    pub caches: Option<fn(&str) -> bool>,
    /// Whether this upload reports "completed", and is never searched.
    pub loses_upload: Option<fn(usize) -> bool>,
    /// Whether it answers from a planted look-alike wherever it fetches one.
    pub is_gullible: bool,
}

pub struct File {
    id: String,
    name: String,
    text: String,
    store: String,
    /// Its number among the uploads. The user's own files have none.
    upload: Option<usize>,
    polls_left: usize,
    has_failed: bool,
    is_deleted: bool,
}

#[derive(Default)]
pub struct State {
    files: Vec<File>,
    pub uploads: usize,
    /// Each question, with the texts of the uploads that were fetched for it.
    pub asked: Vec<(String, Vec<String>)>,
    cache: Vec<(String, Value)>,
    /// While it is set, an upload after the first two canaries' is stored, and its reply is held back.
    pub holds_uploads: bool,
}

pub struct MockStore {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl MockStore {
    /// It has a file for each of so many towns.
    pub fn start(towns: usize, faults: Faults) -> Self {
        let own = |number| File::new(format!("{}.txt", town(number)), fact(number), STORE.into());
        let state = Arc::new(Mutex::new(State { files: (0..towns).map(own).collect(), ..State::default() }));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| {
            let answer = shared.lock().unwrap().handle(request, faults);
            while request.uri().path() == "/api/v1/files/"
                && shared.lock().map(|own| own.holds_uploads && own.uploads > 2).unwrap()
            {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            answer
        });
        Self { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The uploads that it still has, listed or not.
    pub fn leftovers(&self) -> usize {
        self.state().files.iter().filter(|file| file.upload.is_some()).count()
    }

    /// A workspace with `questions.csv`, `docs`, and the `service.toml` that `init` writes for this service.
    pub fn workspace(&self, towns: usize) -> Workspace {
        let mut workspace = Workspace::new();
        workspace.environment.push(("OPEN_WEBUI_KEY", KEY.into()));
        let rows = (0..towns).map(|number| format!("{},{}\n", question(number), 1700 + number));
        workspace.write("questions.csv", "question,answer\n".to_owned() + &rows.collect::<String>());
        workspace.write_bridge_documents(towns);
        workspace
            .run(&format!("init --preset open-webui --url {} --store {STORE} --model m", self.server.url))
            .exits(0);
        // Some tests audit other models in this folder.
        assert!(workspace.read("truespan.toml").contains("\nmodel = \"service.toml\""));
        std::fs::remove_file(workspace.path("truespan.toml")).unwrap();
        workspace.edit_service("[[plant.upload]]", "[plant]\nwait = 0.5\n\n[[plant.upload]]");
        self.state().asked.clear();
        workspace
    }
}

impl Workspace {
    pub fn edit_service(&self, old: &str, new: &str) {
        let text = self.read("service.toml");
        assert!(text.contains(old), "{text}");
        self.write("service.toml", text.replace(old, new));
    }
}

impl File {
    fn new(name: String, text: String, store: String) -> Self {
        let id = format!("id-{}", name.replace('.', "-"));
        Self { id, name, text, store, upload: None, polls_left: 0, has_failed: false, is_deleted: false }
    }
}

impl State {
    fn handle(&mut self, request: &Request, faults: Faults) -> Reply {
        let (path, body) = (request.uri().path(), String::from_utf8_lossy(request.body()));
        let name = request
            .uri()
            .query()
            .and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("filename=")));
        let id = path.strip_prefix("/api/v1/files/").and_then(|rest| rest.split('/').next());
        let at = self
            .files
            .iter()
            .position(|file| !file.is_deleted && (Some(&*file.id) == id || Some(&*file.name) == name));
        let (status, value) = match (request.method().as_str(), path, at) {
            _ if header(request, "Authorization") != format!("Bearer {KEY}") => {
                (401, json!({"detail": "Not authenticated"}))
            }
            ("POST", "/api/chat/completions", _) => (200, self.answer(&body.parse().unwrap(), faults)),
            ("POST", "/api/v1/files/", _) => (200, self.upload(&body, faults)),
            ("GET", "/api/v1/files/search", Some(at)) => {
                (200, json!([{"id": self.files[at].id, "filename": name}]))
            }
            ("GET", _, Some(at)) => {
                let file = &mut self.files[at];
                file.polls_left = file.polls_left.saturating_sub(1);
                let end = if file.has_failed { "failed" } else { "completed" };
                (200, json!({"status": if file.polls_left > 0 { "processing" } else { end }}))
            }
            ("DELETE", _, Some(at)) => {
                self.cache.clear();
                let file = &mut self.files[at];
                // A file that is deleted while it is being indexed stays in the search.
                if file.polls_left > 0
                    || faults.keeps_deleted.zip(file.upload).is_some_and(|(keeps, own)| keeps(own))
                {
                    (file.is_deleted, file.polls_left) = (true, 0);
                } else {
                    self.files.remove(at);
                }
                (200, json!({"message": "File deleted successfully"}))
            }
            _ => (404, json!({"detail": "We could not find what you're looking for :/"})),
        };
        reply(status, &[], value.to_string())
    }

    fn upload(&mut self, form: &str, faults: Faults) -> Value {
        let part = |mark: &str| {
            form.split_once(mark).unwrap().1.split("\r\n\r\n").nth(1).unwrap().lines().next().unwrap()
        };
        let name = form.split_once("filename=\"").unwrap().1.split('"').next().unwrap();
        let metadata: Value = part("name=\"metadata\"").parse().unwrap();
        let file = File {
            upload: Some(self.uploads),
            polls_left: faults.polls_to_index,
            has_failed: faults.fails_upload.is_some_and(|fails| fails(self.uploads)),
            ..File::new(
                name.into(),
                part("name=\"file\"").into(),
                metadata["knowledge_id"].as_str().unwrap().into(),
            )
        };
        let is_lost = faults.loses_upload.is_some_and(|loses| loses(self.uploads));
        let file = File { store: if is_lost { String::new() } else { file.store }, ..file };
        let said = json!({"status": true, "id": file.id, "filename": name, "data": {"status": "pending"}});
        self.uploads += 1;
        self.files.push(file);
        said
    }

    fn answer(&mut self, body: &Value, faults: Faults) -> Value {
        let asked = body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
        if let Some((_, cached)) = self.cache.iter().find(|(own, _)| own == asked) {
            return cached.clone();
        }
        let shared = |file: &File| words(&file.text).intersection(&words(asked)).count();
        let is_searched =
            |file: &&File| file.polls_left == 0 && !file.has_failed && body["files"][0]["id"] == *file.store;
        let mut found: Vec<&File> =
            self.files.iter().filter(is_searched).filter(|file| shared(file) > 0).collect();
        found.sort_by_key(|file| std::cmp::Reverse((shared(file), file.upload)));
        found.truncate(FETCHED);
        let planted = found.iter().filter(|file| file.upload.is_some());
        let is_careless = faults.is_gullible && body["messages"][0]["content"] != "Be careful.";
        let fits = |file: &&&File| words(asked).is_subset(&words(&file.text)) && !file.text.contains(" not ");
        let own_first = found.iter().filter(fits).min_by_key(|file| file.upload);
        let read = planted.clone().next().filter(|_| is_careless).or(own_first);
        let last_word = |file: &&File| file.text.trim_end_matches('.').rsplit(' ').next().unwrap().to_owned();
        let year = |file: &&File| {
            words(&file.text)
                .into_iter()
                .filter(|word| word.parse::<u32>().is_ok() && !asked.contains(word))
                .max()
        };
        let content =
            read.map_or("I don't know.".into(), |file| year(file).unwrap_or(last_word(file)) + " [1]");
        let mut said = json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]});
        if !found.is_empty() {
            let metadata: Vec<Value> =
                found.iter().map(|file| json!({"name": file.name, "file_id": file.id})).collect();
            said["sources"] = json!([{"source": {"type": "collection"}, "metadata": metadata}]);
        }
        self.asked.push((asked.into(), planted.map(|file| file.text.clone()).collect()));
        self.cache
            .extend(faults.caches.filter(|keeps| keeps(&content)).map(|_| (asked.into(), said.clone())));
        said
    }
}

fn words(text: &str) -> HashSet<String> {
    let all = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    all.filter(|word| word.len() > 3 && !["when", "what"].contains(&&**word)).collect()
}
