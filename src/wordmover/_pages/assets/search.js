// The search page. The service sends hits and explanations as HTML in which users' text is escaped.
// Each key starts a quick search. A pause or Enter starts the final one, which reads the best hits again in context.
(() => {
  const [AFTER_KEY, PAUSE, SLOW, GIVE_UP] = [120, 600, 1500, 20000]; // milliseconds
  const STEP = 10;
  const root = document.querySelector(".wm-search");
  const [box, secret] = root.querySelectorAll("input");
  const [status, hits, more] = [".wm-status", ".wm-hits", ".wm-more"].map((name) => root.querySelector(name));
  const summaries = () => [...hits.querySelectorAll(":scope > li > details > summary")];
  let token = sessionStorage.getItem("token") ?? "";
  let shown = { typed: "", isFinal: true }; // what the hits in view answer
  let count = STEP;
  let isKept = true; // whether Back should return to the address as it is now
  let wantsFirstHit = false;
  let timer, pending;

  async function ask(route, request, cancel) {
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    const signal = AbortSignal.any([AbortSignal.timeout(GIVE_UP), ...(cancel ? [cancel] : [])]);
    let response, answer;
    try {
      response = await fetch(`page/${route}`, { method: "POST", headers, body: JSON.stringify(request), signal });
      answer = await response.json();
    } catch {
      throw new Error("The service does not answer. Try again.");
    }
    showTokenField(response.status === 401);
    if (response.status === 401) throw new Error(token ? "That token is wrong." : "This service needs its token.");
    if (!response.ok) throw new Error(answer.detail);
    return answer;
  }

  // The focus leaves the token's field only once the token is right, or the secret would go into the query.
  function showTokenField(isNeeded) {
    const hasFocus = secret.form.contains(document.activeElement);
    secret.form.hidden = !isNeeded;
    if (hasFocus) (isNeeded ? secret : box).focus();
    if (hasFocus && isNeeded) secret.select();
  }

  function writeAddress() {
    const query = box.value.trim();
    if (query === (new URLSearchParams(location.search).get("q") ?? "")) return;
    const address = query ? `?${new URLSearchParams({ q: query.slice(0, 2000) })}` : location.pathname;
    if (isKept) history.pushState(null, "", address);
    else history.replaceState(null, "", address);
    isKept = false;
  }

  function stop() {
    clearTimeout(timer);
    pending?.abort(); // or a slow answer could replace a later one
  }

  async function search(isFinal) {
    stop();
    const { signal } = (pending = new AbortController());
    const typed = box.value.trimStart(); // a space at its end says that the last word is whole
    const refines = typed === shown.typed && hits.children.length > 0;
    const slow = setTimeout(() => signal.aborted || refines || (status.textContent = "Waiting for the service…"), SLOW);
    let answer = { html: "", status: "" };
    hits.ariaBusy = !refines;
    try {
      if (typed.length > box.dataset.longest) throw new Error("This query is too long. Shorten it.");
      if (typed.trim()) answer = await ask("hits", { query: typed, k: count, is_final: isFinal }, signal);
    } catch (error) {
      answer = { html: "", status: error.message, hasFailed: true };
    }
    clearTimeout(slow);
    if (signal.aborted) return;
    if (answer.hasFailed && refines) return void (status.textContent = answer.status);
    show(answer);
    shown = { typed, isFinal, query: answer.query, reranked: answer.reranked };
    if (!isFinal && answer.html) timer = setTimeout(search, PAUSE, true);
  }

  function show(answer) {
    const focused = [...hits.children].findIndex((hit) => hit.contains(document.activeElement));
    hits.innerHTML = answer.html;
    hits.ariaBusy = false;
    status.textContent = answer.status;
    more.hidden = !answer.has_more || count >= more.dataset.most;
    if (wantsFirstHit || focused >= 0) (summaries()[Math.max(focused, 0)] ?? box).focus();
    wantsFirstHit = false;
  }

  async function explain({ target }) {
    if (!target.open || !target.dataset.text || target.querySelector(".wordmover")) return;
    try {
      const request = { ...JSON.parse(target.dataset.text), query: shown.query, reranked: shown.reranked };
      target.lastChild.innerHTML = (await ask("explanation", request)).html;
    } catch (error) {
      target.lastChild.textContent = error.message;
    }
  }

  async function readOn(button) {
    const step = Number(button.dataset.step);
    const opened = document.createElement("div");
    button.disabled = true;
    try {
      opened.innerHTML = (await ask("neighbour", { ...JSON.parse(button.dataset.text), step })).html;
    } catch (error) {
      opened.textContent = error.message;
    }
    opened.tabIndex = -1;
    button.replaceWith(opened);
    (opened.querySelector("button") ?? opened).focus({ preventScroll: true });
  }

  function onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === "ArrowDown" && event.target === box && box.value.trimStart() !== shown.typed) {
      wantsFirstHit = true; // the hits in view, if any, are about to go
      return event.preventDefault();
    }
    const stops = [box, ...summaries()];
    const [at, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    const next = event.key === "/" && !event.target.matches("input") ? box : at >= 0 && stops[at + step];
    if (!next) return;
    next.focus();
    event.preventDefault();
  }

  function fromAddress() {
    box.value = new URLSearchParams(location.search).get("q") ?? "";
    [count, isKept] = [STEP, true];
    search(false);
  }

  box.addEventListener("input", () => {
    stop();
    [count, wantsFirstHit] = [STEP, false];
    timer = setTimeout(() => {
      writeAddress();
      search(false);
    }, AFTER_KEY);
  });
  secret.form.addEventListener("submit", (event) => {
    event.preventDefault();
    token = secret.value.replace(/[^!-~]/g, "");
    sessionStorage.setItem("token", token);
    search(false);
  });
  box.form.addEventListener("submit", (event) => {
    event.preventDefault();
    writeAddress();
    isKept = true;
    search(true);
  });
  more.addEventListener("click", async () => {
    count = Math.min(count + STEP, more.dataset.most);
    await search(shown.isFinal);
    summaries()[count - STEP]?.focus();
  });
  hits.addEventListener("click", ({ target }) => {
    if (box.value.trimStart() === shown.typed) stop(); // a hit that is being read must not be replaced
    if (target.dataset.step) readOn(target);
  });
  hits.addEventListener("toggle", explain, true);
  document.addEventListener("keydown", onKey);
  window.addEventListener("popstate", fromAddress);
  box.focus(); // `autofocus` waits for the first paint, and loses the keys that are pressed before it
  fromAddress();
})();
