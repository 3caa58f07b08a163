//! `truespan init`: writes a service's file, once a question has shown that it works.

mod curl;
mod guessing;
mod preset;

use std::path::PathBuf;

use serde::Serialize;
use truespan_core::output::Output;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_net::{Body, Replied, ServiceOptions};

use self::curl::Pasted;
pub use self::preset::Preset;
use crate::answer::Said;
use crate::client::ServiceClient;
use crate::variables::Variables;

const USUAL_QUESTION: &str = "What are the documents about?";

/// What to write a service's file from. Give a `preset` or a `curl` command.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Init {
    /// A product that truespan knows
    #[arg(long, value_enum, ignore_case = true)]
    pub preset: Option<Preset>,
    /// A curl command that asks your service one question, or - to paste it on standard input
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["preset", "url", "store", "model"])]
    pub curl: Option<String>,
    /// With --preset: where the product runs, as in http://localhost:3000
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,
    /// With --preset: the id of its knowledge base, vector store or workspace
    #[arg(long, value_name = "ID")]
    pub store: Option<String>,
    /// With --preset open-webui or openai: the chat model that answers
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The question to try. The default is the curl command's own, or a general one
    #[arg(long, value_name = "TEXT")]
    pub question: Option<String>,
    /// With --curl: a JSONPath to the answer in the reply, in place of the one that is guessed
    #[arg(long, value_name = "PATH", requires = "curl")]
    pub answer: Option<String>,
    /// With --curl: likewise, to the names of the cited files
    #[arg(long, value_name = "PATH", requires = "curl")]
    pub sources: Option<String>,
    /// The service's file to write
    #[arg(long, value_name = "FILE", default_value = "service.toml")]
    pub out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    pub overwrite: bool,
}

/// What came of the one question.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Initialised {
    /// What was asked.
    pub question: String,
    /// What the file finds in the reply.
    pub answer: String,
    /// Likewise. There are none if the file has no path to them.
    pub sources: Option<Vec<String>>,
    /// The variables that stand in the file for the command's secrets, each with what it must hold.
    pub variables: Vec<[String; 2]>,
    /// Whether the file says how to plant.
    pub can_plant: bool,
}

impl Init {
    /// Sends one question. The file is written only if that gets an answer.
    pub fn run(&self, options: &ServiceOptions) -> Result<Initialised> {
        if self.out.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("toml")) {
            return Err(Error::usage(message!("a service's file ends in .toml; give " [out] " such a name")));
        } else if self.out.exists() && !self.overwrite {
            return Err(Error::usage(
                message!({self.out.display()} " exists; choose another " [out] ", or give " [overwrite]),
            ));
        }
        let out = Output::prepare(&self.out)?;
        let (text, found) = match (&self.curl, self.preset) {
            (Some(command), None) => self.try_command(command, options)?,
            (None, Some(preset)) => self.try_preset(preset, options)?,
            _ => return Err(Error::usage(message!("give one of " [preset] " and " [curl]))),
        };
        out.write(|out| out.write_all(text.as_bytes())).map(|()| found)
    }

    fn try_preset(&self, preset: Preset, options: &ServiceOptions) -> Result<(String, Initialised)> {
        let text = preset.file(self.url.as_deref(), self.store.as_deref(), self.model.as_deref())?;
        let client = ServiceClient::new(&self.out, &text, None, &Variables::default(), options.clone())?;
        let question = self.question.as_deref().unwrap_or(USUAL_QUESTION);
        let Said { text: answer, sources, .. } = said(&client, &reply_to(&client, question)?)?;
        Ok((
            text,
            Initialised {
                question: question.into(),
                answer,
                sources,
                variables: Vec::new(),
                can_plant: true,
            },
        ))
    }

    fn try_command(&self, command: &str, options: &ServiceOptions) -> Result<(String, Initialised)> {
        let pasted = Pasted::parse(command, self.question.as_deref())?;
        let open = |text: &str| ServiceClient::new(&self.out, text, None, &pasted.secrets, options.clone());
        let question = self.question.as_deref().or(pasted.question.as_deref()).unwrap_or(USUAL_QUESTION);
        let client = open(&pasted.file("$", None))?;
        let reply = reply_to(&client, question)?;
        let body = Body::of(&reply);
        if body.error().is_some() || reply.trim_ascii_start().starts_with(b"<") {
            let why = message!("the service replied with an error or a web page" (client.quote(&reply)) "; check that the command works");
            return Err(Error::new(ErrorKind::Network, why));
        }
        let path = self.answer.clone().or_else(|| guessing::answer_path(&body, question)).ok_or_else(|| {
            Error::usage(message!("no answer could be found in the reply" (client.quote(&reply)) "; give its JSONPath as " [answer]))
        })?;
        let text =
            pasted.file(&path, self.sources.clone().or_else(|| guessing::sources_path(&body)).as_deref());
        let Said { text: answer, sources, .. } = said(&open(&text)?, &reply)?;
        let variables = pasted.hidden.clone();
        Ok((text, Initialised { question: question.into(), answer, sources, variables, can_plant: false }))
    }
}

fn reply_to(client: &ServiceClient, question: &str) -> Result<Vec<u8>> {
    match client.reply_to(question)? {
        Replied::Answer(reply) => Ok(reply),
        Replied::Filtered => {
            Err(Error::usage(message!("a content filter held the question back; try another "[question])))
        }
    }
}

fn said(client: &ServiceClient, reply: &[u8]) -> Result<Said> {
    client.read(reply, "").map_err(|why| Error::new(ErrorKind::Network, message!("the service "(why))))
}
