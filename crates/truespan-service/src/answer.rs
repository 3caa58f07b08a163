//! Finding the answer and its sources in a service's reply.

use indexmap::IndexSet;
use serde_json::Value;
use truespan_core::text::excerpt;
use truespan_core::{Message, message};
use truespan_net::{Body, Completion, Service};

use crate::file::ServiceFile;
use crate::path::{ReplyPath, text_of};

/// What a service replied.
#[derive(Clone, Debug, Default)]
pub struct Said {
    /// Its answer, which can still hold reasoning and marks of sources.
    pub text: String,
    /// Whether that ended at a limit on its length.
    pub is_cut: bool,
    /// The files that it cites, each once, if its file says where to find them.
    pub sources: Option<Vec<String>>,
}

/// What `reply` says. Nothing where the answer belongs is no answer, and any other shape is a fault.
pub(crate) fn of(
    reply: &[u8],
    passage: &str,
    file: &ServiceFile,
    service: &Service,
) -> Result<Said, Message> {
    let (body, is_plain) = (Body::of(reply), file.answer.text == "$");
    // A chat completion must come to a good end, whichever way it was asked for.
    let is_chat = |part: &Value| ["message", "delta"].iter().any(|key| part["choices"][0][key].is_object());
    let chat = body.parts().iter().any(is_chat).then(|| Completion::of(&body, passage));
    let chat = chat.transpose().map_err(|why| why.then(service.quote(reply)))?;
    // Ollama marks each event as done or not.
    if body.parts().last().is_some_and(|last| last["done"] == false) {
        return Err("closed its stream before the reply was whole".into());
    }
    let answer = match &body {
        Body::Whole(value @ (Value::String(_) | Value::Object(_) | Value::Array(_))) => {
            in_whole(value, file, service)
        }
        Body::Stream { events, .. } => in_stream(events, file),
        _ if is_plain => Ok(String::from_utf8_lossy(reply).into()),
        _ => Err(message!("gave a reply that is not JSON"(service.quote(reply)))),
    };
    // Beside a whole answer an error can be about something else, while in a stream it ends the answer early.
    let is_answered = matches!(body, Body::Whole(_)) && answer.as_ref().is_ok_and(|text| !text.is_empty());
    if body.error().is_some() && !is_answered {
        return Err(message!("reported an error in place of an answer"(service.quote(reply))));
    }
    // OpenAI's Responses API has its own mark for a reply that ran out of tokens.
    let is_incomplete = body.parts().last().is_some_and(|last| last["status"] == "incomplete");
    Ok(Said {
        text: answer?,
        is_cut: is_incomplete || chat.is_some_and(|chat| chat.is_cut),
        sources: file.sources.as_ref().map(|path| sources(&body, path, service)).transpose()?,
    })
}

/// A stream can have them in any of its events.
fn sources(body: &Body, path: &ReplyPath, service: &Service) -> Result<Vec<String>, Message> {
    let mut names = IndexSet::new();
    for found in body.parts().iter().flat_map(|part| path.matches(part)) {
        for value in found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice) {
            let name = text_of(value).ok_or_else(
                || message!("has no name at " {path.text} ", but " (shape(value, service)) "; correct `sources`"),
            )?;
            names.extend(Some(name.trim().to_owned()).filter(|name| !name.is_empty()));
        }
    }
    Ok(names.into_iter().collect())
}

/// Every match is a block of the answer.
fn in_whole(reply: &Value, file: &ServiceFile, service: &Service) -> Result<String, Message> {
    let (found, path) = (file.answer.matches(reply), &file.answer.text);
    if found.is_empty() {
        return match file.answer.deepest(reply) {
            (start, Value::Null) if start != "$" => Ok(String::new()),
            (start, Value::Array(items)) if items.is_empty() || path[start.len()..].starts_with("[?") => {
                Ok(String::new())
            }
            (start, value) => Err(
                message!("has nothing at {path}, and at {start} " (shape(value, service)) "; correct `answer`"),
            ),
        };
    }
    let mut answer = String::new();
    for value in found {
        let block = text_of(value).ok_or_else(
            || message!("has no text at {path}, but " (shape(value, service)) "; correct `answer`"),
        )?;
        if answer.ends_with(|c: char| !c.is_whitespace()) && block.starts_with(char::is_alphanumeric) {
            answer.push(' ');
        }
        answer += &block;
    }
    Ok(answer)
}

/// Most streams send the answer in pieces. Some send all of it so far each time, or all of it once more at the end.
fn in_stream(events: &[Value], file: &ServiceFile) -> Result<String, Message> {
    let mut pieces: Vec<String> =
        events.iter().flat_map(|event| file.answer.matches(event)).filter_map(text_of).collect();
    if pieces.is_empty() {
        return Err(
            message!("streamed no event with text at " {file.answer.text} "; correct `answer`, which is a path within one event"),
        );
    }
    pieces.retain(|piece| !piece.is_empty());
    let Some((last, earlier)) = pieces.split_last() else { return Ok(String::new()) };
    // Two pieces can repeat by chance, as in "1" and "10".
    let grows = pieces.windows(2).all(|pair| pair[1].starts_with(&pair[0]));
    Ok(if earlier.len() >= 2 && (grows || earlier.concat() == *last) {
        last.clone()
    } else {
        pieces.concat()
    })
}

fn shape(value: &Value, service: &Service) -> Message {
    match value {
        Value::Object(fields) => {
            let keys = fields.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let keys = excerpt(&service.masked(&keys, &Value::Null));
            message!("an object"(Message::quote(format!(" with the keys {keys}"))))
        }
        Value::Array(_) => "a list".into(),
        _ => "a single value".into(),
    }
}
