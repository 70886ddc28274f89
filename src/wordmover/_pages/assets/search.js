// The search page. The service sends hits and explanations as HTML in which users' text is escaped.
(() => {
  const PAUSE = 120; // milliseconds after a key, before a search
  const STEP = 10;
  const root = document.querySelector(".wm-search");
  const [box, secret] = root.querySelectorAll("input");
  const [status, hits, more] = [".wm-status", ".wm-hits", ".wm-more"].map((name) => root.querySelector(name));
  const summaries = () => [...hits.querySelectorAll(":scope > li > details > summary")];
  let token = sessionStorage.getItem("token") ?? "";
  let shown = ""; // the query of the hits in view
  let count = STEP;
  let timer, pending;

  async function ask(route, body, signal) {
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await fetch(`page/${route}`, { method: "POST", headers, body, signal }).catch(() => {
      throw new Error("The service does not answer.");
    });
    secret.form.hidden = response.status !== 401;
    if (response.status === 401) throw new Error(token ? "That token is wrong." : "This service needs its token.");
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    return answer;
  }

  async function search() {
    clearTimeout(timer);
    pending?.abort(); // or a slow answer could replace a later one
    const { signal } = (pending = new AbortController());
    const query = box.value.trim();
    history.replaceState(null, "", query ? `?${new URLSearchParams({ q: query })}` : location.pathname);
    let [html, said] = ["", ""];
    try {
      if (query) {
        const answer = await ask("hits", JSON.stringify({ query, k: count }), signal);
        [html, said] = [answer.html, answer.warnings.join(" ") || (answer.html ? "" : "No hits.")];
      }
    } catch (error) {
      said = error.message;
    }
    if (signal.aborted) return;
    [hits.innerHTML, shown] = [html, query];
    const found = hits.children.length;
    status.textContent = found ? `${found} hit${found === 1 ? "" : "s"}. ${said}`.trim() : said;
    more.hidden = found < count || count >= more.dataset.most;
  }

  async function explain({ target }) {
    if (!target.open || !target.dataset.id || target.querySelector(".wordmover")) return;
    try {
      const answer = await ask("explanation", `{"query":${JSON.stringify(shown)},"id":${target.dataset.id}}`);
      target.lastChild.innerHTML = answer.html;
    } catch (error) {
      target.lastChild.textContent = error.message;
    }
  }

  function onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    const stops = [box, ...summaries()];
    const [at, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    const next = event.key === "/" && !event.target.matches("input") ? box : at >= 0 && stops[at + step];
    if (!next) return;
    next.focus();
    event.preventDefault();
  }

  box.addEventListener("input", () => {
    clearTimeout(timer);
    [count, timer] = [STEP, setTimeout(search, PAUSE)];
  });
  secret.form.addEventListener("submit", () => {
    sessionStorage.setItem("token", (token = secret.value.replace(/[^!-~]/g, "")));
    box.focus();
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  more.addEventListener("click", async () => {
    count = Math.min(count + STEP, more.dataset.most);
    await search();
    summaries()[count - STEP]?.focus();
  });
  hits.addEventListener("toggle", explain, true);
  document.addEventListener("keydown", onKey);
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  box.focus(); // `autofocus` waits for the first paint, and loses the keys that are pressed before it
  search();
})();
