// Where marks are kept: in the gradebook through the server, or in a marker's own browser.

import { sameMarking } from "marks";

export class ServerStore {
  isFile = false;
  #waitingPrefix = `densitylib/waiting/${document.title}/`;
  #waitingKey = this.#waitingPrefix + crypto.randomUUID();

  async #ask(action, body = {}) {
    const request = { method: "POST", body: JSON.stringify(body) };
    const reply = await fetch(`/${action}${location.search}`, request).catch(() => {
      throw new Error("the server does not answer. Is densitylib mark still running?");
    });
    const content = await reply.json().catch(() => ({}));
    if (!reply.ok) throw new Error(content.error ?? `the server refused it (${reply.status})`);
    return content;
  }

  /** The class's answers that need a person, or all of one student's. */
  questions(student) {
    return this.#ask("questions", { student });
  }

  /** Gives these cards their text, and says whether each still has the answer that it had. */
  async fetchAnswers(question, cards) {
    const found = await this.#ask("answers", {
      question: question.id,
      ids: cards.map((c) => c.ids[0]),
    });
    for (const card of cards) {
      if (found[card.ids[0]]?.digest === card.digest) card.html = found[card.ids[0]].html;
    }
    return cards.every((card) => card.html !== null);
  }

  notebook(question, card) {
    return this.#ask("notebook", { question: question.id, ids: [card.ids[0]] });
  }

  save(mark) {
    return this.#ask("save", mark);
  }

  /** Keeps the marks that are on their way in the browser too, in case the server has to be started again. */
  keepWaiting(waiting) {
    try {
      if (waiting.length) localStorage.setItem(this.#waitingKey, JSON.stringify(waiting));
      else localStorage.removeItem(this.#waitingKey);
    } catch {} // they are still in the queue
  }

  /** Saves what earlier pages left waiting, and says what came of it. */
  async saveWaiting() {
    const replies = [];
    for (const key of Object.keys(localStorage).filter((name) =>
      name.startsWith(this.#waitingPrefix),
    )) {
      try {
        for (const mark of JSON.parse(localStorage.getItem(key)))
          replies.push(await this.save(mark));
        localStorage.removeItem(key);
      } catch {} // they are another course's
    }
    return replies;
  }

  changeItem(question, change) {
    return this.#ask("item", { question: question.id, ...change });
  }

  letStand(question) {
    return this.#ask("stand", { question: question.id });
  }

  roster() {
    return this.#ask("roster");
  }

  student(student) {
    return this.#ask("student", { student });
  }

  chooseAttempt(student, attempt) {
    return this.#ask("attempt", { student, attempt });
  }
}

export class FileStore {
  isFile = true;

  constructor(share) {
    this.share = share;
    this.seen = new Map(share.questions.flatMap((q) => q.cards.map((c) => [c.ids[0], c.marking])));
    this.unstored = new Map(); // what the browser would not keep still goes into the download
  }

  // One entry for each answer, so that two tabs never overwrite each other's work on others.
  #key({ ids }) {
    return `densitylib/${this.share.id}/${ids[0]}`;
  }

  #stored(card) {
    try {
      return JSON.parse(localStorage.getItem(this.#key(card)));
    } catch {
      return null;
    }
  }

  async questions() {
    return this.share.questions.map((question) => ({
      ...question,
      cards: question.cards.map((card) => {
        const stored = this.#stored(card);
        return stored
          ? { ...card, marking: stored.marking, marker: this.share.marker }
          : { ...card };
      }),
    }));
  }

  async notebook(_question, card) {
    return card.notebook;
  }

  async save(sent) {
    const { ids, seen, marking } = sent;
    const before = this.#stored(sent);
    if (before && ![seen, marking].some((other) => sameMarking(before.marking, other))) {
      return { clash: "Its mark was changed meanwhile, in another tab." };
    }
    const mark = { ...sent, seen: this.seen.get(ids[0]), time: Date.now() / 1000 };
    try {
      localStorage.setItem(this.#key(sent), JSON.stringify(mark));
      this.unstored.delete(ids[0]);
    } catch {
      this.unstored.set(ids[0], mark);
      throw new Error(
        "this browser will not keep it. Press Download marks before you close the tab",
      );
    }
    return { card: { marker: this.share.marker } };
  }

  download() {
    const { format, assignment, gradebook, marker, questions } = this.share;
    const cards = questions.flatMap((question) => question.cards);
    const marks = cards
      .map((card) => this.unstored.get(card.ids[0]) ?? this.#stored(card))
      .filter(Boolean);
    const file = new Blob([JSON.stringify({ format, assignment, gradebook, marker, marks })]);
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
    link.download = `${assignment}-${marker}-marks.json`;
    link.click();
  }
}
