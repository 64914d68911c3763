// Stands in for MkDocs's search script, whose web worker cannot start from a file:// address.

function loadScript(path) {
  return new Promise((onload, onerror) => {
    const script = document.createElement("script");
    document.head.append(Object.assign(script, { src: path, onload, onerror }));
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function excerpt(text, words) {
  const places = words.map((word) => text.toLowerCase().indexOf(word)).filter((at) => at >= 0);
  const start = Math.max(0, (places[0] ?? 0) - 60);
  return `${start ? "…" : ""}${text.slice(start, start + 240)}…`;
}

async function startSearch(input, results) {
  await Promise.all([loadScript("search/lunr.js"), loadScript("search/index.js")]);
  lunr.tokenizer.separator = /[\s\-.,()=/'’]+/;
  const sections = searchIndex.docs;
  const pageTitles = new Map(sections.map(({ location, title }) => [location, title]));
  const index = lunr(function () {
    this.field("title", { boost: 10 });
    this.field("text");
    // A page's own entry repeats all of its sections.
    sections.forEach((section, id) => section.location.includes("#") && this.add({ ...section, id }));
  });

  function show() {
    const words = lunr.tokenizer(input.value).map((token) => String(lunr.trimmer(token)));
    const found = index.query((query) => query.term(words.filter(Boolean))).slice(0, 30);
    const articles = found.map(({ ref }) => {
      const { location, title, text } = sections[ref];
      const page = pageTitles.get(location.split("#")[0]);
      const link = element("a", { href: location }, page === title ? title : `${page}: ${title}`);
      return element("article", {}, element("h3", {}, link), element("p", {}, excerpt(text, words)));
    });
    results.replaceChildren(...(articles.length ? articles : ["No results found."]));
  }

  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", show);
  show();
}

const searchResults = document.getElementById("mkdocs-search-results");
if (searchResults) startSearch(document.getElementById("mkdocs-search-query"), searchResults);
