// The comments given so far on a question, which one key uses again.

import { $, element, redraw } from "dom";

export const REUSE_KEYS = "qwert";
const paragraphs = (comment) =>
  comment
    .split(/\n\s*\n/)
    .map((part) => part.trim())
    .filter(Boolean);

/** A paragraph each, the commonest first. Each keeps its key while the page is open. */
export function commentBank(question) {
  const uses = new Map();
  for (const { marking } of question.cards) {
    // A flagged answer's comment may have been meant for the instructor.
    if (!marking.comment || marking.flagged) continue;
    for (const text of paragraphs(marking.comment)) uses.set(text, (uses.get(text) ?? 0) + 1);
  }
  const commonest = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a));
  question.bank = [
    ...new Set([...(question.bank ?? []).filter((text) => uses.has(text)), ...commonest]),
  ];
  return question.bank;
}

export function toggleComment(session, text) {
  const parts = paragraphs(session.draft.comment);
  if (!text) return;
  session.edit({
    comment: (parts.includes(text) ? parts.filter((p) => p !== text) : [...parts, text]).join(
      "\n\n",
    ),
  });
}

export function completeComment(session, text) {
  $("comment").value = [...paragraphs($("comment").value).slice(0, -1), text].join("\n\n");
  session.edit({ comment: $("comment").value });
}

export function drawComments(session) {
  const used = paragraphs(session.draft.comment);
  const typed = document.activeElement === $("comment") ? (used.at(-1) ?? "").toLowerCase() : "";
  const bank = commentBank(session.question).map((text, index) => ({ text, index }));
  const matching = bank.filter(
    ({ text }) => typed && text.toLowerCase().includes(typed) && !used.includes(text),
  );
  session.suggestion = matching[0]?.text;
  redraw(
    "bank",
    (matching.length ? matching : bank).slice(0, 50).map(({ text, index }, n) => {
      const key = matching.length ? (n ? "·" : "Tab") : (REUSE_KEYS[index] ?? "·").toUpperCase();
      const onclick = () =>
        matching.length ? completeComment(session, text) : toggleComment(session, text);
      const button = element(
        "button",
        { className: "item", title: text, onclick },
        element("kbd", {}, key),
        element("span", {}, text),
      );
      button.setAttribute("aria-pressed", used.includes(text));
      return element("li", {}, button);
    }),
  );
}
