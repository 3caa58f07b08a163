//! A reply's body: one JSON value, or a stream of them. Some servers, such as `transformers serve`, stream unasked.

use serde_json::{Value, json};

/// What a body holds.
#[derive(Debug)]
pub enum Body {
    /// One JSON value.
    Whole(Value),
    /// Server-sent events, or a JSON object on each line. An event that is not JSON is a string.
    Stream {
        /// Its events, in order.
        events: Vec<Value>,
        /// Whether it closes with `[DONE]`.
        is_done: bool,
    },
    /// Any other text.
    Other,
}

impl Body {
    /// Tells the three apart by their content, since servers often give the wrong content type.
    pub fn of(bytes: &[u8]) -> Self {
        if let Ok(whole) = serde_json::from_slice(bytes) {
            return Self::Whole(whole);
        }
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        let lines = || text.lines().filter(|line| !line.trim().is_empty());
        let is_field =
            |line: &str| ["data:", "event:", "id:", "retry:", ":"].iter().any(|name| line.starts_with(name));
        if lines().next().is_some_and(is_field) {
            return Self::of_events(&text);
        }
        let events = lines().map(|line| serde_json::from_str(line).ok().filter(Value::is_object));
        let events: Option<Vec<Value>> = events.collect();
        events
            .filter(|events| !events.is_empty())
            .map_or(Self::Other, |events| Self::Stream { events, is_done: false })
    }

    fn of_events(text: &str) -> Self {
        let (mut events, mut is_done) = (Vec::new(), false);
        for event in text.split("\n\n") {
            let data = event.lines().filter_map(|line| line.strip_prefix("data:"));
            let data: Vec<&str> = data.map(|line| line.trim_prefix(' ')).collect();
            if event
                .lines()
                .any(|line| line.strip_prefix("event:").is_some_and(|name| name.trim() == "error"))
            {
                events.push(json!({"error": {"message": data.join("\n")}}));
                continue;
            }
            // An event's lines are one text, but not every server leaves an empty line between two events.
            if let Ok(value @ Value::Object(_)) = serde_json::from_str(&data.join("\n")) {
                events.push(value);
                continue;
            }
            for line in data {
                match serde_json::from_str(line) {
                    _ if line.trim() == "[DONE]" => is_done = true,
                    Ok(value @ (Value::Object(_) | Value::String(_))) => events.push(value),
                    _ if line.starts_with("{\"") => events.push(json!({"error": "an event is cut short"})),
                    _ => events.push(line.into()),
                }
            }
        }
        Self::Stream { events, is_done }
    }

    /// Its one value, or its events.
    pub fn parts(&self) -> &[Value] {
        match self {
            Self::Whole(value) => std::slice::from_ref(value),
            Self::Stream { events, .. } => events,
            Self::Other => &[],
        }
    }

    /// The error that it reports, as `error`, as GraphQL's `errors`, or by its `status`, `success` or `code`. Gemini wraps one in a list.
    pub fn error(&self) -> Option<&Value> {
        let is_set = |value: &&Value| match value {
            Value::Object(fields) => !fields.is_empty(),
            Value::String(text) => !text.is_empty(),
            other => **other == true,
        };
        let places = self.parts().iter().flat_map(|part| {
            [&part["error"], &part["errors"][0], &part[0]["error"], &part["choices"][0]["error"]]
        });
        let has_failed = |part: &&Value| {
            let has_error_code = part["code"].as_u64().is_some_and(|code| (400..600).contains(&code));
            part["status"] == "error"
                || part["status"] == "failed"
                || part["success"] == false
                || has_error_code
        };
        places.into_iter().find(is_set).or_else(|| self.parts().iter().find(has_failed))
    }
}
