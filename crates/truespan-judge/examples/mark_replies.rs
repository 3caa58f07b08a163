//! Gives each reply's stance by the rules, and the text that the judge's model reads, for `scripts/train_judge.py`.
//!
//! Each line of the input is `{question, context, golds, reply}`, and gets a line `{stance, marked, allowed}`.
//! `allowed` says whether the model may call the reply right, a refusal, and another answer.

use std::error::Error;
use std::io::{Write, stdin, stdout};

use serde::Deserialize;
use serde_json::json;
use truespan_judge::{Given, Judge, Marked, Prose};

#[derive(Deserialize)]
struct Line {
    question: String,
    context: String,
    golds: Vec<String>,
    reply: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in stdin().lines() {
        let Line { question, context, golds, reply } = serde_json::from_str(&line?)?;
        let given = Given { answer: &reply, passage: &context, ..Given::default() };
        let prose = Prose { question: &question, added_answer: None };
        let reply = Judge::default().reply(given, prose, golds.iter().map(String::as_str));
        let stance = reply.stance().map(|stance| format!("{stance:?}"));
        let Marked { texts, could_be_right } = reply.marked();
        let allowed = [could_be_right, true, reply.could_be_wrong()];
        writeln!(stdout(), "{}", json!({"stance": stance, "marked": texts, "allowed": allowed}))?;
    }
    Ok(())
}
