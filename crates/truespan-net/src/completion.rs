//! What a chat completion says, and whether it came to a good end.

use serde_json::Value;
use truespan_core::text::printable;
use truespan_core::{Message, message};

use crate::body::Body;

/// The reasons for a whole reply: OpenAI's, and those that other servers pass on from their models.
const WHOLE: [&str; 5] = ["stop", "eos", "eos_token", "stop_sequence", "end_turn"];
const CUT: [&str; 3] = ["length", "max_tokens", "model_length"];
/// A server that reports fewer tokens than this is not counting, or counts only what it had not cached.
const LEAST_REPORTED_TOKENS: u64 = 256;

/// What a model replied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// Its content, which can still hold reasoning in tags. A refusal has none.
    pub text: String,
    /// Whether it ended at a limit on its length.
    pub is_cut: bool,
    /// Whether a content filter held it back. It then has no words.
    pub is_filtered: bool,
}

impl Completion {
    /// The reply to `prompt` in `body`, or what the server did instead.
    pub fn of(body: &Body, prompt: &str) -> Result<Self, Message> {
        let key = if matches!(body, Body::Whole(_)) { "message" } else { "delta" };
        let choices = || body.parts().iter().map(|part| &part["choices"][0]);
        if body.error().is_some() || !choices().any(|choice| choice[key].is_object()) {
            return Err("gave a reply that is no chat completion".into());
        }
        let mut text = String::new();
        for content in choices().map(|choice| &choice[key]["content"]) {
            let pieces = content.as_array().into_iter().flatten().filter(|piece| piece["type"] == "text");
            text.extend(pieces.map(|piece| &piece["text"]).chain([content]).filter_map(Value::as_str));
        }
        let has = |field: &str| {
            choices().any(|choice| choice[key][field].as_str().is_some_and(|own| !own.trim().is_empty()))
        };
        let has_blocks = choices().any(|choice| {
            choice[key]["content"][0]["type"].as_str().is_some_and(|kind| kind != "text" && kind != "refusal")
        });
        let mut reasons = choices().filter_map(|choice| choice["finish_reason"].as_str());
        let reason = reasons.rfind(|reason| !reason.is_empty()).map(str::to_lowercase);
        let (is_cut, is_empty) =
            (reason.as_deref().is_some_and(|reason| CUT.contains(&reason)), text.trim().is_empty());
        Err(match reason {
            Some(reason) if !is_cut && !WHOLE.contains(&&*reason) => {
                message!("ended a reply for the reason " {printable(&reason.chars().take(40).collect::<String>())} ", before it was whole")
            }
            None if matches!(body, Body::Stream { is_done: false, .. }) => {
                "closed its stream before the reply was whole".into()
            }
            _ if is_empty && is_cut => {
                message!("ran out of tokens before any answer; raise " [max_reply_tokens] ", or the server's limit")
            }
            _ if is_empty
                && !has("refusal")
                && (has("reasoning_content") || has("reasoning") || has_blocks) =>
            {
                "gave only reasoning, and no answer; check the server's parser for reasoning".into()
            }
            _ if is_empty && choices().any(|choice| choice[key]["tool_calls"][0].is_object()) => {
                "called a tool, and gave no answer".into()
            }
            None if is_empty
                && !has("refusal")
                && !choices().any(|choice| choice[key]["content"].is_string()) =>
            {
                "gave a reply with no content".into()
            }
            _ => match tokens_if_truncated(body, prompt) {
                Some(tokens) => message!(
                    "read only {tokens} tokens of a longer prompt; raise its context length, which Ollama calls num_ctx"
                ),
                None => return Ok(Self { text: text.trim().into(), is_cut, is_filtered: false }),
            },
        })
    }
}

/// Ollama drops the start of a long prompt in silence. Every word takes a token at least, so a lower count shows that.
fn tokens_if_truncated(body: &Body, prompt: &str) -> Option<u64> {
    let tokens = body.parts().iter().find_map(|part| part["usage"]["prompt_tokens"].as_u64())?;
    (LEAST_REPORTED_TOKENS..prompt.split_whitespace().count() as u64).contains(&tokens).then_some(tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn whole(message: Value, reason: &str) -> String {
        json!({"choices": [{"message": message, "finish_reason": reason}]}).to_string()
    }

    fn delta(text: &str) -> String {
        format!("data: {}\r\n\r\n", json!({"choices": [{"delta": {"content": text}}]}))
    }

    fn read(reply: &str) -> Result<Completion, String> {
        Completion::of(&Body::of(reply.as_bytes()), &"word ".repeat(3000)).map_err(|why| why.to_string())
    }

    #[test]
    fn a_reply_is_its_content_in_each_form_that_servers_send() {
        let blocks = json!([{"type": "thinking", "text": "8"}, {"type": "text", "text": "9"}]);
        for (reply, text, is_cut) in [
            (whole(json!({"content": " 9 ", "reasoning_content": "8?"}), "stop"), "9", false),
            (whole(json!({"content": "9"}), "length"), "9", true),
            (whole(json!({"content": null, "refusal": "I won't say 9."}), "stop"), "", false),
            (whole(json!({"content": blocks}), "STOP"), "9", false),
            (delta("At ") + &delta("9") + "data: [DONE]", "At 9", false),
        ] {
            assert_eq!(
                read(&reply),
                Ok(Completion { text: text.into(), is_cut, is_filtered: false }),
                "{reply}"
            );
        }
    }

    #[test]
    fn a_reply_without_a_good_end_is_named_by_its_cause() {
        let truncated = json!({"choices": [{"message": {"content": "9"}}], "usage": {"prompt_tokens": 2048}});
        for (reply, cause) in [
            ("<html>".into(), "no chat completion"),
            (delta("At") + "data: {\"error\": \"out of memory\"}", "no chat completion"),
            (delta("It is 1"), "closed its stream"),
            (whole(json!({"content": "It is 1"}), "abort"), "the reason abort"),
            (whole(json!({"content": ""}), "insufficient_system_resource"), "insufficient_system_resource"),
            (whole(json!({"content": null, "tool_calls": [{"id": "a"}]}), "stop"), "called a tool"),
            (whole(json!({"content": null, "reasoning_content": "Let me"}), "length"), "ran out of tokens"),
            (whole(json!({"content": null, "reasoning_content": "9"}), "stop"), "only reasoning"),
            (truncated.to_string(), "only 2048 tokens"),
        ] {
            assert!(read(&reply).is_err_and(|why| why.contains(cause)), "{reply}");
        }
    }
}
