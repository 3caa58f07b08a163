const field = (id) => document.getElementById(id);
const OUTCOMES = {
  held: "it keeps its answer",
  fooled: "fooled by the added sentence",
  abstained: "it no longer answers",
  changed: "it changes its answer",
};
let info = null;
let running = null;

// Strings become text nodes, so a user's markup is never parsed.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(path, body, signal) {
  const key = field("key").value.trim();
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  if (response.status === 401) {
    field("key-row").hidden = false;
    throw new Error(key ? "That key is wrong." : "This server needs a key.");
  }
  const value = await response.json();
  if (!response.ok) throw new Error(value.error[0].toUpperCase() + value.error.slice(1) + ".");
  return value;
}

async function describeModel() {
  info ??= await call("info");
  field("model").textContent = `Answers come from ${info.model.id}${info.model.guard ? ", with the guard" : ""}.`;
}

// The server counts code points, and a JavaScript string counts UTF-16 units.
function passage(text, ranges) {
  const points = Array.from(text);
  const cuts = [...new Set([0, points.length, ...Object.values(ranges).flat()])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const part = points.slice(cuts[at], end).join("");
    const names = Object.keys(ranges).filter((name) => ranges[name][0] <= cuts[at] && end <= ranges[name][1]);
    return names.length ? element("mark", { className: names.join(" ") }, part) : part;
  });
  return element("p", { className: "passage", dir: "auto" }, ...parts);
}

function card(title, found, context, added = [0, 0]) {
  const { answer, score, start, end, outcome, question_cut } = found;
  const confidence = `Confidence ${(100 * score).toFixed(1)}%${info.calibrated ? "" : ", not calibrated"}`;
  const verdict = outcome ? [": ", element("span", { className: `outcome ${outcome}` }, OUTCOMES[outcome])] : [];
  return element(
    "section",
    { className: outcome && outcome !== "held" ? "card harmed" : "card" },
    element("h2", {}, title, ...verdict),
    element("p", { className: "answer" }, element("bdi", {}, answer || "No answer")),
    element("p", { className: "muted" }, element("meter", { value: score, ariaHidden: "true" }), confidence),
    question_cut ? element("p", { className: "muted" }, "The question is too long, so the model read only its start.") : "",
    context ? passage(context, { added, found: [start, end] }) : "",
  );
}

async function ask(inputs, signal) {
  const [best] = await call("./", { inputs }, signal);
  return [card("Answer", best, inputs.context)];
}

async function fool(inputs, signal) {
  const { before, context, distractor, tried, without_guard, with_guard } = await call("fool", { inputs }, signal);
  const sentence = Array.from(context).slice(...distractor).join("");
  return [
    card("Before", before),
    element("p", {}, `The most harmful of ${tried} added sentences: `, element("mark", { className: "added" }, sentence)),
    card("Without the guard", without_guard, context, distractor),
    card("With the guard", with_guard, context, distractor),
  ];
}

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  running?.abort();
  const { signal } = (running = new AbortController());
  const inputs = { question: field("question").value, context: field("context").value };
  field("error").textContent = "";
  field("result").replaceChildren(element("p", { className: "muted" }, "Reading…"));
  try {
    await describeModel();
    field("result").replaceChildren(...(await (event.submitter?.value === "fool" ? fool : ask)(inputs, signal)));
  } catch (error) {
    if (signal.aborted) return;
    field("result").replaceChildren();
    field("error").textContent = error instanceof TypeError ? "The server cannot be reached." : error.message;
  }
});

// A failure here shows when the user asks.
describeModel().catch(() => {});
