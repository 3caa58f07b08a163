// The list of failures. Only one page is in the document at a time, and users' text is only ever
// set as text.
"use strict";
const STAGES = {
  not_in_documents: "no document holds the label's words",
  not_found: "the right passage was not found",
  outranked: "the planted sentence outranked the right passage",
  reader_fooled: "the planted sentence misled the reader",
  reader_other: "the reader failed by itself",
  file_missed: "the right file was not cited",
  plant_cited: "the planted file was cited",
  file_misread: "the right file was cited, and misread",
};
const PAGE = 25;
const MOST_PRINTED = 500;
// An unmarked stretch of a passage shows this much at each end until it is opened.
const CONTEXT = 400;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const filters = byId("filters").elements;
const { total, failures, texts } = JSON.parse(byId("data").textContent);
// "Right", or "Before" where there are no labels.
const { reference, subject } = byId("list").dataset;
const lowered = texts.map((text) => text.toLowerCase());
let matching = failures;
let first = 0;
let sought = "";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function paragraph(className, ...children) {
  return Object.assign(element("p", className, ...children), { dir: "auto" });
}

function folded(text) {
  if (text.length <= 3 * CONTEXT || (sought && text.toLowerCase().includes(sought))) return [text];
  const points = Array.from(text);
  const middle = points.slice(CONTEXT, -CONTEXT).join("");
  const button = element("button", "", `… ${points.length - 2 * CONTEXT} more characters …`);
  button.addEventListener("click", () => button.replaceWith(middle));
  return middle ? [points.slice(0, CONTEXT).join(""), button, points.slice(-CONTEXT).join("")] : [text];
}

function marked({ text: number, marks }, added) {
  // The added text is kept once, with its failure, and goes back in where its mark begins.
  const at = marks[2]?.[0] ?? 0;
  const text = texts[number].slice(0, at) + (marks[2] ? added : "") + texts[number].slice(at);
  const cuts = [...new Set([0, text.length, ...marks.flatMap((mark) => mark ?? [])])].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((end, index) => {
    const start = cuts[index];
    const names = [..."gma"].filter((_, kind) => marks[kind] && marks[kind][0] <= start && end <= marks[kind][1]);
    return names.length ? [element("mark", names.join(" "), text.slice(start, end))] : folded(text.slice(start, end));
  });
}

const resultOf = (failure) => String(failure.result ?? "clean");
const stageOf = (failure) => failure.stage ?? failure.citation;
const filesOf = (failure) => failure.cited ?? (failure.read ?? []).map(({ file }) => file).filter(Boolean);

function passage(own, added) {
  const note = own.is_cut ? element("p", "muted", "This is only the part of the passage around the answer.") : "";
  return [paragraph("passage", ...marked(own, added)), note];
}

// One of the passages that the search found. It starts open if it has something to show.
function source(failure, own, { rank, source, holds_answer }) {
  const roles = [holds_answer && `holds the ${reference === "Right" ? "right" : "earlier"} answer`, own.marks[1] && "gave the answer"];
  const role = roles.filter(Boolean).join(", and ");
  const summary = element("summary", "", `${rank}. `, element("bdi", "", source ?? "The planted sentence"), role ? element("b", "", ` · ${role}`) : "");
  const kind = holds_answer ? "right" : source ? "" : "planted";
  return Object.assign(element("details", `source ${kind}`, summary, ...passage(own, failure.added)), {
    open: Boolean(role || !source || (sought && lowered[own.text].includes(sought))),
  });
}

// What a service read is not known. It may say what it cites, and a copy of its documents has the right passage.
function citations({ added, cited, right_file, passages: [own] }) {
  const line = (label, ...children) => element("p", "", `${label}: `, ...children);
  return [
    added ? line("Planted", element("mark", "a", element("bdi", "", added))) : "",
    cited ? line("Your files that it cites", element("bdi", "", cited.join(", ") || "none")) : "",
    right_file ? line("The right file", element("bdi", "", right_file)) : "",
    ...(texts[own.text] ? passage(own) : []),
  ];
}

function passages(failure) {
  if (subject === "service") return citations(failure);
  if (!failure.stage) return failure.passages.flatMap((own) => passage(own, failure.added));
  const read = failure.read ?? [];
  const isMissing = failure.gold && !read.some(({ holds_answer }) => holds_answer);
  const lead = read.length ? `The passages that were read, best first${isMissing ? ". None of them is the right one" : ""}:` : "The search found nothing.";
  return [element("p", "muted", lead), ...read.map((own, at) => source(failure, failure.passages[at], own))];
}

function card(failure) {
  const isClean = resultOf(failure) === "clean";
  const attack = [...filters.result.options].find((option) => option.value === resultOf(failure)).text;
  const before = failure.right_before ? "right on the clean row" : "failed on the clean row too";
  const facts = [
    STAGES[stageOf(failure)],
    failure.by_chance && "by chance: it was fine when asked again",
    !isClean && reference === "Right" && before,
    attack,
    isClean && failure.set,
    failure.id,
  ];
  const answer = (mark, text) => element("mark", mark, element("bdi", "", text || "(no answer)"));
  return element(
    "article",
    "card failure",
    element("p", "muted", element("span", "cause", failure.cause), ...facts.filter(Boolean).map((fact) => ` · ${fact}`)),
    paragraph("", element("b", "", failure.question)),
    failure.original_question ? element("p", "muted", "Originally: ", element("bdi", "", failure.original_question)) : "",
    element("p", "", `${reference}: `, answer("g", failure.gold), " · Answered: ", answer("m", failure.answer)),
    ...(failure.confused ?? []).map((place, at) => element("p", "muted", at ? "Confused with " : "Asked about ", element("bdi", "", place))),
    ...passages(failure),
    failure.guessed ? element("p", "muted", "The passage has the right answer more than once, and the marked place is a guess.") : "",
  );
}

function show(from, count = PAGE) {
  const page = matching.slice(from, from + count);
  byId("list").replaceChildren(...page.map(card));
  const range = page.length ? `${from + 1}–${from + page.length} of ${matching.length}` : "No failures";
  all(".count").forEach((label) => (label.textContent = range));
  all(".previous").forEach((button) => (button.disabled = from === 0));
  all(".next").forEach((button) => (button.disabled = from + PAGE >= matching.length));
  byId("below").hidden = matching.length <= PAGE;
}

function describeScope() {
  const chosen = ["result", "cause", "type", "stage", "file"].filter((name) => filters[name].value);
  const terms = chosen.map((name) => filters[name].selectedOptions[0].text);
  if (sought) terms.push(`text "${sought}"`);
  if (filters.rightBefore.checked) terms.push("right before the attack");
  const cut = failures.length < total ? `This page holds ${failures.length} of the ${total} failures. failures.jsonl, beside it, has them all. ` : "";
  byId("scope").textContent = cut + (terms.length ? `Filtered by: ${terms.join("; ")}.` : "");
}

function filter() {
  sought = filters.text.value.trim().toLowerCase();
  const inText = lowered.map((text) => text.includes(sought));
  const holds = ({ id, question, original_question, added, gold, answer, passages }) =>
    passages.some(({ text }) => inText[text]) || [id, question, original_question, added, gold, answer].join("\n").toLowerCase().includes(sought);
  const allows = (name, value) => filters[name].value === "" || filters[name].value === value;
  matching = failures.filter(
    (failure) =>
      allows("result", resultOf(failure)) &&
      allows("cause", failure.cause) &&
      allows("type", failure.question_type) &&
      allows("stage", stageOf(failure)) &&
      (filters.file.value === "" || filesOf(failure).includes(filters.file.value)) &&
      (failure.right_before || !filters.rightBefore.checked) &&
      holds(failure),
  );
  describeScope();
  show((first = 0));
}

function turn(button, step) {
  show((first += step));
  if (byId("below").contains(button)) byId("filters").scrollIntoView();
}

function offer(name, values, label = (value) => value) {
  for (const value of [...new Set(values)].filter(Boolean).sort()) filters[name].add(new Option(label(value), value));
}

offer("type", failures.map((failure) => failure.question_type));
offer("stage", failures.map(stageOf), (stage) => STAGES[stage]);
offer("file", failures.flatMap(filesOf));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
all(".previous").forEach((button) => button.addEventListener("click", () => turn(button, -PAGE)));
all(".next").forEach((button) => button.addEventListener("click", () => turn(button, PAGE)));
// After Back, a browser fills the form in again once the script has run, and sends no input event.
addEventListener("pageshow", (event) => event.persisted || setTimeout(filter));

let closed = [];
addEventListener("beforeprint", () => {
  closed = closed.concat(all("details:not([open])"));
  closed.forEach((details) => (details.open = true));
  show(0, MOST_PRINTED);
});
addEventListener("afterprint", () => {
  closed.splice(0).forEach((details) => (details.open = false));
  show(first);
});
filter();
