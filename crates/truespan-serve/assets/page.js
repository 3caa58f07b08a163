const field = (id) => document.getElementById(id);
const OUTCOMES = {
  held: "it keeps its answer",
  fooled: "fooled by the added sentence",
  abstained: "it no longer answers",
  changed: "it changes its answer",
};
const FAMILIES = {
  entity: "it is about something else",
  time: "it is about another time",
  scope: "it is about another group or part",
  relation: "it tells something else of the same thing",
  negation: "it tells what is not so",
  role: "it has the roles reversed",
  modality: "it tells only what was planned or believed",
  number: "it is about another number",
};
const GUARD =
  "The guard is a defence that needs no training: it ranks an answer lower if its sentence echoes the question but changes a name, a number or a key word. It seldom stops a fluent near miss. Training does: see truespan harden.";
// A server that does not answer this in time has stopped. A long passage can take far longer than this.
const PATIENCE_MS = 8000;
// An unmarked stretch of a passage shows this much at each end until it is opened.
const CONTEXT = 150;
const form = document.querySelector("form");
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
  if (/[^!-~]/.test(key)) throw new Error("That key is wrong: a key has only ASCII letters, digits and punctuation.");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal, cache: "no-store" };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401) {
    field("key-row").hidden = false;
    throw new Error(key ? "That key is wrong." : "This server needs a key.");
  }
  const value = await response.json().catch(() => null);
  if (response.ok && value) return value;
  if (response.status === 413 || /--max-request-tokens/.test(value?.error)) throw new Error("The passage is too long for this server. Shorten it.");
  if (typeof value?.error === "string") throw new Error(value.error.charAt(0).toUpperCase() + value.error.slice(1) + ".");
  throw new Error(`Something between this page and the server replied with status ${response.status}. Try again later.`);
}

// Gives up a request once the server's health check goes unanswered.
async function watch(controller) {
  while (!controller.signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, PATIENCE_MS / 4));
    if (controller.signal.aborted) return;
    await fetch("health", { signal: AbortSignal.timeout(PATIENCE_MS), cache: "no-store" }).catch(() =>
      controller.abort(new Error("The server has stopped responding.")),
    );
  }
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function checkLength(name, text, most) {
  if (text?.length > most && Array.from(text).length > most) throw new Error(`The ${name} is past this server's limit of ${counted(most, "character")}. Shorten it.`);
}

// The server can have been restarted with another model since the last request.
async function describeModel(signal) {
  info = await call("info", undefined, signal);
  const unread = info.documents?.unread_files ? `; ${counted(info.documents.unread_files, "other file")} cannot be read` : "";
  const files = info.documents && `, reading ${counted(info.documents.files, "document")}${unread}`;
  field("model").textContent = `Answers come from ${info.model.id}${info.model.guard ? ", with the guard" : ""}${files ?? ""}.`;
  field("where").hidden = !info.documents;
  if (info.documents && !form.where.value) {
    const isUntouched = (id) => field(id).value === field(id).defaultValue;
    // Behind a key, the documents are first known of when a question about the passage on screen is under way.
    form.where.value = isUntouched("context") && !running ? "documents" : "passage";
    if (asksDocuments() && isUntouched("question")) field("question").value = "";
  }
  showWhere();
}

function asksDocuments() {
  return Boolean(info?.documents) && form.where.value === "documents";
}

function showWhere() {
  for (const part of [field("context"), field("context").labels[0], form.querySelector("[value=fool]")]) part.hidden = asksDocuments();
  field("context").required = !asksDocuments();
}

function cited({ answer, source, line, page, paragraph, heading, passage }) {
  if (!source) return [];
  const close = (text) => text.replaceAll("\n\n", "\n");
  const place = (line && `, line ${line}`) || (page && `, page ${page}`) || (paragraph && `, paragraph ${paragraph}`) || "";
  return [
    element("p", { className: "muted source" }, element("bdi", {}, source), place),
    heading ? element("h3", { dir: "auto" }, heading) : "",
    element("p", { className: "passage", dir: "auto" }, close(passage[0]), element("mark", { className: "found" }, answer), close(passage[1])),
  ];
}

function searched() {
  const { files, passages, read } = info.documents;
  const which = passages > read ? `the ${counted(read, "passage")} that best match the question, of ${passages.toLocaleString("en")}` : counted(passages, "passage");
  return `The model read ${which} in ${counted(files, "document")}.`;
}

function folded(points) {
  if (points.length <= 4 * CONTEXT) return [points.join("")];
  const button = element("button", { className: "second" }, `… ${points.length - 2 * CONTEXT} more characters …`);
  button.addEventListener("click", () => button.replaceWith(points.slice(CONTEXT, -CONTEXT).join("")));
  return [points.slice(0, CONTEXT).join(""), button, points.slice(-CONTEXT).join("")];
}

// The server counts code points, and a JavaScript string counts UTF-16 units.
function passage(text, ranges) {
  const points = Array.from(text);
  const cuts = [...new Set([0, points.length, ...Object.values(ranges).flat()])].sort((a, b) => a - b);
  const parts = cuts.slice(1).flatMap((end, at) => {
    const part = points.slice(cuts[at], end);
    const names = Object.keys(ranges).filter((name) => ranges[name][0] <= cuts[at] && end <= ranges[name][1]);
    return names.length ? element("mark", { className: names.join(" ") }, part.join("")) : folded(part);
  });
  return element("p", { className: "passage" }, ...parts);
}

function card(title, found, context, added = [0, 0]) {
  const { answer, score, start, end, outcome, evidence, question_cut, nothing_read } = found;
  if (nothing_read) return element("section", { className: "card" }, "Nothing was found to read.");
  const confidence = `Confidence${answer ? "" : " that there is none:"} ${(100 * score).toFixed(1)}%${info.calibrated ? "" : ", not calibrated"}`;
  const verdict = outcome ? [": ", element("span", { className: `outcome ${outcome}` }, outcome === "held" && !answer ? "it still gives no answer" : OUTCOMES[outcome])] : [];
  return element(
    "section",
    { className: outcome && outcome !== "held" ? "card harmed" : "card" },
    element("h2", {}, title, ...verdict),
    element("p", { className: "answer" }, element("bdi", {}, answer || "No answer")),
    element("p", { className: "muted" }, answer ? element("meter", { value: score, ariaHidden: "true" }) : "", confidence),
    evidence ? element("p", { className: "muted" }, "Evidence: read this sentence for the yes or no.") : "",
    !answer && asksDocuments() ? element("p", { className: "muted" }, searched()) : "",
    question_cut ? element("p", { className: "muted" }, "The question is too long, so the model read only its start.") : "",
    context ? passage(context, { added, found: [start, end] }) : "",
    ...cited(found),
  );
}

async function ask(inputs, signal) {
  const [best] = await call("./", { inputs }, signal);
  return [card("Answer", best, inputs.context)];
}

async function fool(inputs, signal) {
  const { before, context, distractor, family, tried, without_guard, with_guard } = await call("fool", { inputs }, signal);
  const sentence = Array.from(context).slice(...distractor).join("");
  return [
    card("Before", before),
    element("p", {}, tried > 1 ? `The most harmful of ${tried} added sentences: ` : "The added sentence: ", element("mark", { className: "added" }, sentence), family in FAMILIES ? ` It is a near miss: ${FAMILIES[family]}.` : ""),
    card("Without the guard", without_guard, context, distractor),
    card("With the guard", with_guard, context, distractor),
    element("p", { className: "muted" }, GUARD),
  ];
}

field("where").addEventListener("change", () => {
  running?.abort();
  running = null;
  field("error").textContent = "";
  field("result").replaceChildren();
  showWhere();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  running?.abort();
  const controller = (running = new AbortController());
  const inputs = { question: field("question").value, context: field("context").value };
  field("error").textContent = "";
  field("result").replaceChildren(element("p", { className: "muted" }, "Reading…"));
  watch(controller);
  try {
    await describeModel(controller.signal);
    if (asksDocuments()) delete inputs.context;
    checkLength("question", inputs.question.trim(), info.limits.max_question_chars);
    checkLength("passage", inputs.context, info.limits.max_passage_chars);
    field("result").replaceChildren(...(await (event.submitter?.value === "fool" && !asksDocuments() ? fool : ask)(inputs, controller.signal)));
    field("result").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (controller !== running) return;
    field("result").replaceChildren();
    field("error").textContent = (controller.signal.reason ?? error).message;
    field("error").scrollIntoView({ block: "nearest" });
  } finally {
    controller.abort();
  }
});

// A failure here shows when the user asks.
describeModel().catch(() => {});
