//! A model of any kind behind one type: its options, its back ends, abstention, and stored answers.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod abstain;
mod answer;
mod answering;
mod backend;
mod backends;
mod built_in;
pub mod card;
mod chat_name;
mod chat_server;
mod device;
mod dtype;
mod evidence;
mod folder;
mod journal;
mod model;
mod options;
mod predict;
mod record;
mod referee;
mod remote;
pub mod reply;
pub mod stored;
mod writer;

pub use abstain::{Abstention, Basis};
pub use answer::{Answer, Citation};
pub use answering::check_request;
pub use backend::{Description, Profile};
pub use backends::is_remote;
pub use built_in::{BASE_MODEL, DEFAULT_MODEL};
pub use device::Device;
pub use dtype::Dtype;
pub use folder::{CARD_FILE, FolderLock, ModelFolder, SETTINGS_FILE, model_files, records_folder};
pub use journal::{Ask, Journaled};
pub use model::Model;
pub use options::{Abstain, ModelOptions};
pub use predict::{Predict, Predictions, Ranked};
pub use record::ModelRecord;
pub use referee::{ChatReferee, LocalReferee, RERANKER};
pub use truespan_service::{init, plant};
pub use writer::{Store, Writer};
