//! The server's documents: searched for one question at a time, and kept current in the background.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use truespan_core::{Error, Events, Result};
use truespan_documents::{Documents, Retrieved};

use crate::admission::{Admission, Ticket};
use crate::refusal::Refusal;

const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

pub(crate) struct Folder {
    pub documents: Arc<Documents>,
    /// A search uses every core, and must leave a thread to parse other requests.
    turn: Arc<Semaphore>,
}

impl Folder {
    /// Its threads last as long as the process.
    pub fn start(documents: Documents, events: &Events) -> Result<Self> {
        let documents = Arc::new(documents.served()?);
        let (events, _) = events.recorded();
        // Making many vectors must not keep a new file waiting.
        let chores: [fn(&Documents) -> Result<()>; 2] =
            [|documents| documents.refresh(false), |documents| documents.index().map(drop)];
        for chore in chores {
            let (documents, events) = (Arc::clone(&documents), events.clone());
            let repeat = move || {
                loop {
                    if let Err(cause) = chore(&documents) {
                        events.warn(cause.message().clone());
                    }
                    std::thread::sleep(BETWEEN_LOOKS);
                }
            };
            std::thread::Builder::new()
                .spawn(repeat)
                .map_err(|cause| Error::system("cannot start a thread", cause))?;
        }
        Ok(Self { documents, turn: Arc::new(Semaphore::new(1)) })
    }

    pub async fn retrieve(
        &self,
        admission: &Admission,
        ticket: &Arc<Ticket>,
        question: String,
    ) -> Result<Retrieved, Refusal> {
        let turn = Arc::clone(&self.turn).acquire_owned().await.map_err(Refusal::broken)?;
        let documents = Arc::clone(&self.documents);
        // The cause can name the server's paths.
        let search = move || (documents.search_now(&question).map_err(Refusal::broken), turn).0;
        Ok(Retrieved::new(&admission.aside(ticket, search).await?))
    }
}
