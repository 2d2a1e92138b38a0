// Takes the place of Sphinx's script of this name, which finds only pages that have every word.
// People type questions, so this ranks sections by BM25. Sphinx supplies the stemmer and stop words.

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.5;
const HEADING_WEIGHT = 3;
const RESULTS = 15;
const EXCERPT = 220; // characters

function termsOf(text) {
  const stemmer = new Stemmer();
  const common = new Set(stopwords);
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !common.has(word)).map((word) => stemmer.stemWord(word));
}

function ranked(sections, query) {
  const indexed = sections.map((section) => {
    const headings = `${section.headings.join(" ")} `.repeat(HEADING_WEIGHT);
    return { section, terms: termsOf(headings + section.lines.join(" ")), score: 0 };
  });
  const meanLength = indexed.reduce((sum, { terms }) => sum + terms.length, 0) / indexed.length;
  for (const term of query) {
    const having = indexed.filter(({ terms }) => terms.includes(term));
    const rarity = Math.log((indexed.length + 1) / (having.length + 0.5));
    for (const each of having) {
      const count = each.terms.filter((other) => other === term).length;
      const length = 1 + LENGTH_WEIGHT * (each.terms.length / meanLength - 1);
      each.score += (rarity * count) / (count + SATURATION * length);
    }
  }
  const found = indexed.filter(({ score }) => score).sort((a, b) => b.score - a.score);
  return found.slice(0, RESULTS).map(({ section }) => section);
}

function excerpt(section, query) {
  const matches = (line) => new Set(termsOf(line).filter((term) => query.has(term))).size;
  const counts = section.lines.map(matches);
  const best = section.lines[counts.indexOf(Math.max(...counts))] ?? "";
  return best.length > EXCERPT ? `${best.slice(0, EXCERPT)}…` : best;
}

function added(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// searchindex.js calls this, with the sections that make_site.py found.
window.showResults = (sections) => {
  const asked = new URLSearchParams(location.search).get("q") ?? "";
  const query = new Set(termsOf(asked));
  const found = ranked(sections, query);
  const results = document.getElementById("search-results");
  document.querySelector(".sidebar-search").value = asked;
  added(results, "h1", { textContent: found.length ? "Search results" : "Nothing was found" });
  const list = added(results, "ul", { className: "search" });
  for (const section of found) {
    const item = added(list, "li");
    added(item, "a", { href: section.address, textContent: section.headings.join(" › ") });
    added(item, "p", { className: "context", textContent: excerpt(section, query) });
  }
};
