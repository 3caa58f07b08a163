// The list of failures. Only one page is in the document at a time, and users' text is only ever
// set as text.
"use strict";
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const filters = byId("filters").elements;
const failures = JSON.parse(byId("data").textContent).flatMap((list, result) =>
  list.map((failure) => ({ ...failure, result })),
);
let matching = failures;
let first = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function paragraph(className, ...children) {
  return Object.assign(element("p", className, ...children), { dir: "auto" });
}

function card(failure) {
  const attack = filters.result.options[failure.result + 1].text;
  const before = failure.right_before ? "right on the clean row" : "wrong on the clean row too";
  const answer = (mark, text) => element("mark", mark, element("bdi", "", text || "(no answer)"));
  const pieces = failure.pieces.map(([text, marks]) => (marks ? element("mark", [...marks].join(" "), text) : text));
  return element(
    "article",
    "card failure",
    element("p", "muted", element("span", "cause", failure.cause), ` · ${before} · ${attack} · ${failure.id}`),
    paragraph("", element("b", "", failure.question)),
    failure.original_question ? element("p", "muted", "Originally: ", element("bdi", "", failure.original_question)) : "",
    element("p", "", "Right: ", answer("g", failure.gold), " Model: ", answer("m", failure.answer)),
    paragraph("passage", ...pieces),
  );
}

function show(from) {
  first = from;
  const page = matching.slice(first, first + PAGE);
  byId("list").replaceChildren(...page.map(card));
  byId("count").textContent = page.length ? `${first + 1}–${first + page.length} of ${matching.length}` : "No failures";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matching.length;
}

function searchText(failure) {
  const passage = () => failure.pieces.map(([text]) => text).join("");
  failure.search ??= [failure.id, failure.question, failure.gold, passage()].join("\n").toLowerCase();
  return failure.search;
}

function filter() {
  const text = filters.text.value.trim().toLowerCase();
  const allows = (name, value) => filters[name].value === "" || filters[name].value === String(value);
  matching = failures.filter(
    (failure) =>
      allows("result", failure.result) &&
      allows("cause", failure.cause) &&
      allows("type", failure.question_type) &&
      (failure.right_before || !filters.rightBefore.checked) &&
      (!text || searchText(failure).includes(text)),
  );
  show(0);
}

for (const type of [...new Set(failures.map((failure) => failure.question_type))].sort()) {
  filters.type.add(new Option(type));
}
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => show(first - PAGE));
byId("next").addEventListener("click", () => show(first + PAGE));
filter();
