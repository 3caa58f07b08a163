//! How services say that a content filter held back a request or its reply.

use serde_json::Value;

/// The `code` or `type` of an error, at Azure and at OpenAI.
const ERROR_CODES: [&str; 3] = ["content_filter", "content_policy_violation", "invalid_prompt"];
/// Gemini's reasons to end a reply, which some gateways pass on as they are.
const GEMINI_REASONS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

/// Whether a reply, or one event of a stream, says so. Its status does not tell: 200, 400, 403 and 500 are all used.
pub(crate) fn is_filtered(reply: &Value) -> bool {
    let reasons = [&reply["choices"][0]["finish_reason"], &reply["candidates"][0]["finishReason"]];
    // Gemini's chat API adds its own reason, as in `content_filter: PROHIBITED_CONTENT`.
    let is_filter = |reason: &str| reason.starts_with("content_filter") || GEMINI_REASONS.contains(&reason);
    reasons.into_iter().filter_map(Value::as_str).any(is_filter)
        || reply["promptFeedback"]["blockReason"].is_string()
        || is_filter_error(reply.get("error").unwrap_or(reply))
}

fn is_filter_error(error: &Value) -> bool {
    let has_code = ERROR_CODES.iter().any(|code| error["code"] == *code || error["type"] == *code);
    // The code of OpenRouter and of LiteLLM is only the status.
    let by_open_router = error["metadata"]["flagged_input"].is_string();
    let by_lite_llm =
        error["message"].as_str().is_some_and(|text| text.contains("ContentPolicyViolationError"));
    has_code || by_open_router || by_lite_llm
}
