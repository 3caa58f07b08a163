//! How services say that a content filter held back a request or its reply.

use serde_json::Value;

/// The `code` or `type` of an error, at Azure and at OpenAI.
const ERROR_CODES: [&str; 4] = ["content_filter", "content_policy_violation", "invalid_prompt", "bio_policy"];
/// Gemini's reasons to end a reply, which some gateways pass on as they are.
const GEMINI_REASONS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

/// Whether a reply, or one event of a stream, says so. Its status does not tell: 200, 400, 403 and 500 are all used.
pub(crate) fn is_filtered(reply: &Value) -> bool {
    let reasons = [
        &reply["choices"][0]["finish_reason"],
        &reply["candidates"][0]["finishReason"],
        &reply["incomplete_details"]["reason"],
    ];
    // Gemini's chat API adds its own reason, as in `content_filter: PROHIBITED_CONTENT`.
    let is_filter = |reason: &str| reason.starts_with("content_filter") || GEMINI_REASONS.contains(&reason);
    reasons.into_iter().filter_map(Value::as_str).any(is_filter)
        || reply["promptFeedback"]["blockReason"].is_string()
        || is_filter_error(reply.get("error").unwrap_or(reply))
        || is_filter_error(&reply["choices"][0]["error"])
}

fn is_filter_error(error: &Value) -> bool {
    let has_code = ERROR_CODES.iter().any(|code| error["code"] == *code || error["type"] == *code);
    // The code of OpenRouter and of LiteLLM is only the status.
    let details = &error["metadata"];
    let by_open_router = details["flagged_input"].is_string()
        || details["patterns"].is_array()
        || ["content_policy_violation", "refusal"].iter().any(|kind| details["error_type"] == *kind);
    let said = error["message"].to_string();
    let by_lite_llm =
        said.contains("ContentPolicyViolationError") || said.contains("Violated guardrail policy");
    has_code || by_open_router || by_lite_llm
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_block_is_told_from_a_refused_key_under_the_same_status() {
        let error = |details: Value| json!({"code": 403, "message": "No", "metadata": details});
        for reply in [
            json!({"error": error(json!({"error_type": "content_policy_violation"}))}),
            json!({"error": error(json!({"error_type": "permission_denied", "patterns": ["secret"]}))}),
            json!({"choices": [{"finish_reason": "error", "error": error(json!({"error_type": "refusal"}))}]}),
            json!({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
            json!({"error": {"message": {"error": "Violated guardrail policy"}, "code": "400"}}),
        ] {
            assert!(is_filtered(&reply), "{reply}");
        }
        assert!(!is_filtered(&json!({"error": error(json!({"error_type": "permission_denied"}))})));
    }
}
