//! The binary as a user runs it, with tiny models and servers on loopback. Each command has a folder.

mod ask {
    mod chat_server;
    mod endpoint_scores;
    mod file_kinds;
    mod folders;
    mod full_search;
    mod hub;
    #[cfg(unix)]
    mod links;
    mod mirrors;
    mod passages;
    mod readings;
    pub mod search;
    mod secrets;
    mod service_file;
}

mod attack {
    mod sets;
}

mod audit {
    mod baselines;
    mod chat_models;
    mod config;
    mod early_stops;
    mod edits;
    mod endpoints;
    mod figures;
    mod judging;
    mod near_misses;
    mod over_documents;
    mod planting;
    mod reports;
    mod running;
    mod services;
    mod siblings;
    mod unfinished;
    mod unlabelled;
    mod verdicts;
    mod wire;
    mod writer;
}

mod calibrate {
    pub mod fitting;
}

mod check {
    mod faults;
    mod kept_keys;
    mod related_ids;
}

mod data {
    mod fetching;
}

mod every_command {
    mod defaults;
    mod library;
    mod limits;
    mod stored_formats;
    mod stored_switches;
}

#[cfg(feature = "train")]
mod harden {
    mod hardening;
}

mod init {
    mod commands;
}

mod predict {
    mod files;
    mod refusals;
}

mod scan {
    pub mod findings;
}

mod score {
    mod figures;
}

mod serve {
    mod requests;
}

mod support {
    pub mod bridges;
    pub mod mock_chat;
    pub mod mock_hub;
    pub mod mock_store;
    pub mod samples;
    pub mod server;
    pub mod workspace;
}

#[cfg(feature = "train")]
mod train {
    mod recipes;
    #[cfg(unix)]
    mod resuming;
    mod word_models;
}
