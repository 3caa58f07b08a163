//! The two models that read the replies which the judge's rules cannot settle.

mod chat;
mod local;

pub use chat::ChatReferee;
pub use local::{LocalReferee, RERANKER};
