//! How services ask for a pause.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::body::Body;

/// The pause that a reply asks for, which is zero if it names none.
///
/// `Retry-After` holds seconds or a date. OpenAI's servers can give milliseconds in a header of their own, the
/// Hub gives `RateLimit: "api";r=0;t=55`, and Gemini puts `"retryDelay": "12s"` in its error.
pub(crate) fn asked_for(headers: &HeaderMap, body: &Body) -> Duration {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("").trim();
    let time = |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    let date = || httpdate::parse_http_date(header(RETRY_AFTER.as_str())).ok();
    let until_reset = || {
        let parameters = || header("ratelimit").split(';').map(str::trim);
        let seconds = parameters().find_map(|parameter| parameter.strip_prefix("t="))?;
        time(seconds, 1.0).filter(|_| parameters().any(|parameter| parameter == "r=0"))
    };
    let retry_delay = || {
        let delay =
            body.error()?["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        time(delay.strip_suffix('s')?, 1.0)
    };
    time(header("retry-after-ms"), 0.001)
        .or_else(|| time(header(RETRY_AFTER.as_str()), 1.0))
        .or_else(|| date()?.duration_since(SystemTime::now()).ok())
        .or_else(until_reset)
        .or_else(retry_delay)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_providers_way_of_asking_is_read() {
        let gemini = br#"[{"error": {"code": 429, "details": [{"@type": "x"}, {"retryDelay": "12.5s"}]}}]"#;
        assert_eq!(asked_for(&HeaderMap::new(), &Body::of(gemini)), Duration::from_millis(12_500));
        for (name, value, seconds) in [
            ("retry-after", "7", 7),
            ("ratelimit", "\"api\";r=0;t=55", 55),
            ("ratelimit", "\"api\";r=9;t=55", 0),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(asked_for(&headers, &Body::Other), Duration::from_secs(seconds), "{value}");
        }
    }
}
