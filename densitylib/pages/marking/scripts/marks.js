// What can be said of a card and its marking.

export const isMarked = ({ marking, automatic }) =>
  (marking.scored || automatic !== null) && !marking.outdated;
export const isWaiting = (card) => !isMarked(card) && !card.marking.flagged;
export const students = (cards) => cards.reduce((total, card) => total + card.ids.length, 0);

export function sameMarking(a, b) {
  const plain = (m) => [
    m.scored,
    [...m.chosen].sort(),
    m.adjustment,
    m.comment,
    m.flagged,
    m.note,
    m.outdated,
  ];
  return JSON.stringify(plain(a)) === JSON.stringify(plain(b));
}

export function scoreOf({ rubric, most }, { chosen, adjustment }) {
  const earned = rubric.filter((item) => chosen.includes(item.id));
  return Math.min(
    Math.max(
      earned.reduce((total, item) => total + item.points, adjustment),
      0,
    ),
    most,
  );
}
