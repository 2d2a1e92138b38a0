// Fetching answers before they are needed, so that the next one is there at once.

import { isWaiting } from "marks";

const AHEAD = 40;
const asked = new WeakSet();
const isLacking = (card) => card.html === null && !asked.has(card);

/** Fetches the answers around this one, and then a good many of those that will come next. */
export async function fetchAhead(session) {
  const { question, position } = session;
  if (!question) return;
  const { cards } = question;
  const coming = [...cards.slice(position), ...cards.slice(0, position)]
    .filter(isWaiting)
    .slice(0, AHEAD);
  await fetchAnswers(session, question, cards.slice(Math.max(0, position - 2), position + 3));
  if (coming.slice(0, AHEAD / 2).some(isLacking)) await fetchAnswers(session, question, coming);
}

async function fetchAnswers(session, question, cards) {
  const lacking = cards.filter(isLacking);
  if (!lacking.length) return;
  for (const card of lacking) asked.add(card);
  try {
    const isCurrent = await session.store.fetchAnswers(question, lacking);
    if (!isCurrent && !session.queue.length) await session.load(session.card.ids[0]);
  } catch (error) {
    if (session.question && session.card.html === null)
      session.notice = `The answer cannot be shown: ${error.message}`;
    setTimeout(() => fetchAhead(session), 2000);
  }
  for (const card of lacking) asked.delete(card);
  session.onChange();
}
