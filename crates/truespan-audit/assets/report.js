// The list of failures. Only one page is in the document at a time, and users' text is only ever
// set as text.
"use strict";
const STAGES = {
  not_found: "the right passage was not found",
  outranked: "the planted sentence outranked the right passage",
  reader_fooled: "the reader was fooled",
  reader_other: "the reader failed by itself",
};
const PAGE = 25;
const MOST_PRINTED = 500;
// An unmarked stretch of a passage shows this much at each end until it is opened.
const CONTEXT = 400;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const filters = byId("filters").elements;
const { total, failures, passages } = JSON.parse(byId("data").textContent);
// "Right", or "Before" where there are no labels.
const { reference } = byId("list").dataset;
const lowered = passages.map((passage) => passage.toLowerCase());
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

function marked({ passage, added = "", marks }) {
  const at = marks[2]?.[0] ?? 0;
  const text = passages[passage].slice(0, at) + added + passages[passage].slice(at);
  const cuts = [...new Set([0, text.length, ...marks.flatMap((mark) => mark ?? [])])].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((end, index) => {
    const start = cuts[index];
    const names = [..."gma"].filter((_, kind) => marks[kind] && marks[kind][0] <= start && end <= marks[kind][1]);
    return names.length ? [element("mark", names.join(" "), text.slice(start, end))] : folded(text.slice(start, end));
  });
}

const resultOf = (failure) => (failure.attack === "none" ? "clean" : String(failure.result));

function card(failure) {
  const attack = [...filters.result.options].find((option) => option.value === resultOf(failure)).text;
  const clean = failure.right_before ? " · right on the clean row" : " · failed on the clean row too";
  const before = reference === "Right" ? clean : "";
  const origin = resultOf(failure) === "clean" ? ` · ${attack} · ${failure.set}` : `${before} · ${attack}`;
  const answer = (mark, text) => element("mark", mark, element("bdi", "", text || "(no answer)"));
  return element(
    "article",
    "card failure",
    element("p", "muted", element("span", "cause", failure.cause), [STAGES[failure.stage], origin, failure.id, failure.source && `answered from ${failure.source}`].filter(Boolean).join(" · ")),
    paragraph("", element("b", "", failure.question)),
    failure.original_question ? element("p", "muted", "Originally: ", element("bdi", "", failure.original_question)) : "",
    element("p", "", `${reference}: `, answer("g", failure.gold), " Model: ", answer("m", failure.answer)),
    paragraph("passage", ...marked(failure)),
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
  const chosen = ["result", "cause", "type"].filter((name) => filters[name].value);
  const terms = chosen.map((name) => filters[name].selectedOptions[0].text);
  if (sought) terms.push(`text "${sought}"`);
  if (filters.rightBefore.checked) terms.push("right before the attack");
  const cut = failures.length < total ? `This page holds ${failures.length} of the ${total} failures. failures.jsonl, beside it, has them all. ` : "";
  byId("scope").textContent = cut + (terms.length ? `Filtered by: ${terms.join("; ")}.` : "");
}

function filter() {
  sought = filters.text.value.trim().toLowerCase();
  const inPassage = lowered.map((passage) => passage.includes(sought));
  const holds = ({ id, question, original_question, added, gold, answer, passage }) =>
    inPassage[passage] || [id, question, original_question, added, gold, answer].join("\n").toLowerCase().includes(sought);
  const allows = (name, value) => filters[name].value === "" || filters[name].value === value;
  matching = failures.filter(
    (failure) =>
      allows("result", resultOf(failure)) &&
      allows("cause", failure.cause) &&
      allows("type", failure.question_type) &&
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

for (const type of [...new Set(failures.map((failure) => failure.question_type))].sort()) {
  filters.type.add(new Option(type));
}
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
