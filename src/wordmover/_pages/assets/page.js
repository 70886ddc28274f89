// Shows a word's counterpart, and where its mass went.
// The listeners are the document's, so one copy of this script
// serves every explanation in a notebook, also those that come later.
(() => {
  if (window.wordmoverListens) return;
  window.wordmoverListens = true;

  const WORDS = ".wordmover .wm-word, .wordmover .wm-dropped";
  const MOVES = ".wordmover tr[data-mass]";
  const LIGHTS = ["wm-chosen", "wm-partner", "wm-nearest"];
  const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
  const MOST_LINKS = 8;
  const MOST_NAMES = 4;
  let shown = null;
  let tapped = null; // stays chosen until the next tap
  let isTouch = false;

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const total = (rows, field) => rows.reduce((sum, row) => sum + Number(row.dataset[field]), 0);
  const percent = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
  const isolated = (text) => `\u2068${text}\u2069`;
  const name = (row, side) => isolated(row.cells[side === "source" ? 0 : 1].textContent);
  const sides = (word) => ("source" in word.dataset ? ["source", "target"] : ["target", "source"]);
  const uses = (root, side, number) => all(root, `.wm-word[data-${side}="${number}"]`);

  // A word's moves, heaviest first.
  function movesOf(root, word) {
    const [side] = sides(word);
    const rows = all(root, `tr[data-${side}="${word.dataset[side]}"]`);
    return rows.sort((a, b) => b.dataset.mass - a.dataset.mass);
  }

  function nearest(word, others) {
    const { x, y } = word.getBoundingClientRect();
    const away = (other) => {
      const box = other.getBoundingClientRect();
      return Math.hypot(box.x - x, 4 * (box.y - y));
    };
    return others.reduce((best, other) => (away(other) < away(best) ? other : best));
  }

  function link(root, from, to, share) {
    const svg = root.querySelector(".wm-links");
    const frame = svg.getBoundingClientRect();
    const [a, b] = [from, to].map((word) => word.getClientRects()[0]).sort((p, q) => p.y - q.y);
    const [xa, xb] = [a, b].map((box) => box.x + box.width / 2 - frame.x);
    const [ya, yb] = [a.bottom - frame.y, b.top - frame.y];
    if (yb - ya > window.innerHeight) return; // a line to a word out of sight only hides the text
    const bend = Math.max((yb - ya) / 2, 20);
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("d", `M${xa},${ya} C${xa},${ya + bend} ${xb},${yb - bend} ${xb},${yb}`);
    path.setAttribute("stroke-width", 0.75 + 6 * share);
  }

  // Marks `rows` and their far ends, and returns a phrase about them.
  function showMoves(root, word, rows) {
    const [side, other] = sides(word);
    const mass = total(rows, "mass");
    const shares = new Map(rows.map((row) => [row.dataset[other], row.dataset.mass / mass]));
    for (const own of [...uses(root, side, word.dataset[side]), ...rows]) own.classList.add("wm-chosen");
    for (const partner of all(root, `.wm-word[data-${other}]`)) {
      if (!shares.has(partner.dataset[other])) continue;
      partner.classList.add("wm-partner");
      partner.style.setProperty("--share", shares.get(partner.dataset[other]));
    }
    for (const [number, share] of [...shares].slice(0, MOST_LINKS)) {
      link(root, word, nearest(word, uses(root, other, number)), share);
    }
    return describeMoves(root, word, rows);
  }

  function describeMoves(root, word, rows) {
    const [side, other] = sides(word);
    const mass = total(rows, "mass");
    const names = rows.slice(0, MOST_NAMES).map((row) => name(row, other));
    if (rows.length > MOST_NAMES) names.push(`and ${rows.length - MOST_NAMES} more`);
    const [verb, arrow] = side === "source" ? ["sends", "→"] : ["receives", "←"];
    if ("bothWays" in root.dataset) return `is joined to ${names.join(", ")}`;
    return `${verb} ${percent(mass)} of the mass ${arrow} ${names.join(", ")}`;
  }

  // The other text's words that correspond to a word. A search's hit has no alignment, so there they are its nearest.
  function counterparts(root, word) {
    const [, other] = sides(word);
    const { link, nearest } = word.dataset;
    return all(root, `.wm-word[data-${other}]${link ? `[data-link="${link}"]` : `[data-name="${nearest}"]`}`);
  }

  // Rings a word's counterpart, in agreement with the list of differences. Its flow is only put in words.
  function lightAligned(root, word) {
    const [side, other] = sides(word);
    const [here, there] = [side, other].map((each) => isolated(root.dataset[`${each}Name`]));
    const partners = counterparts(root, word);
    for (const partner of partners) partner.classList.add("wm-nearest");
    if (partners.length) link(root, word, partners[0], 0.3);
    const words = isolated(partners.map((partner) => partner.textContent).join(" "));
    const { relation, adds } = word.dataset;
    let said = `${there} has nothing in its place`;
    if (partners.length) said = ["same", "form"].includes(relation) ? `it is ${words} in ${there}` : `${there} has ${words} in its place`;
    const rows = movesOf(root, word);
    for (const row of rows) row.classList.add("wm-chosen");
    const moves = rows.length ? describeMoves(root, word, rows) : "moves no mass";
    return `${isolated(word.textContent)}, in ${here}: ${said}. It costs ${adds}, and ${moves}.`;
  }

  function light(root, element) {
    if (element.matches(MOVES)) {
      const move = showMoves(root, uses(root, "source", element.dataset.source)[0], [element]);
      return `${name(element, "source")} ${move}, at a cost of ${Number(element.dataset.cost).toFixed(4)}.`;
    }
    element.classList.add("wm-chosen");
    if (!element.matches(".wm-word")) return element.title;
    if (element.dataset.link) return lightAligned(root, element);
    const [side, other] = sides(element);
    const rows = movesOf(root, element);
    const matches = counterparts(root, element);
    for (const match of matches) match.classList.add("wm-nearest");
    const [here, there] = [side, other].map((each) => isolated(root.dataset[`${each}Name`]));
    const near = matches.length ? `its nearest match in ${there} is ${isolated(matches[0].textContent)}` : `no match in ${there}`;
    const moves = rows.length ? showMoves(root, element, rows) : "moves no mass";
    return `${isolated(element.textContent)}, in ${here}: ${near}; costs ${element.dataset.adds}; ${moves}.`;
  }

  function clear(root) {
    for (const lit of all(root, LIGHTS.map((name) => `.${name}`).join())) lit.classList.remove(...LIGHTS);
    for (const drawn of all(root, ".wm-links, [role=status]")) drawn.replaceChildren();
  }

  function show(element) {
    if (element === shown) return;
    const [before, root] = [shown, element].map((each) => each?.closest(".wordmover"));
    shown = element;
    if (before) clear(before);
    // This class restyles every word, which is slow in a long text: leave it alone between two words.
    if (before !== root) {
      before?.classList.remove("wm-active");
      root?.classList.add("wm-active");
    }
    if (root) root.querySelector("[role=status]").textContent = light(root, element);
  }

  function destination(word, key) {
    const root = word.closest(".wordmover");
    if (key === "Enter") {
      if (word.dataset.link) return counterparts(root, word)[0];
      const [, other] = sides(word);
      const [heaviest] = movesOf(root, word);
      return heaviest && nearest(word, uses(root, other, heaviest.dataset[other]));
    }
    const words = all(word.closest("[role=group]"), WORDS);
    const [at, right] = [words.indexOf(word), isRightToLeft(word) ? -1 : 1];
    return words[{ ArrowLeft: at - right, ArrowRight: at + right, Home: 0, End: words.length - 1 }[key]];
  }

  // A line has the direction of its first letter, which no style reveals.
  function isRightToLeft(word) {
    const [text, before] = [word.closest(".wm-text, .wm-unplaced"), new Range()];
    before.setStart(text, 0);
    before.setEndBefore(word);
    const line = text.textContent.slice(before.toString().lastIndexOf("\n") + 1);
    return RIGHT_TO_LEFT.test(line.match(/\p{L}|\n/u)?.[0] ?? "");
  }

  // Tab stops once in each text, at the word that was last reached there.
  function onFocus() {
    const word = focused();
    if (word) {
      word.closest("[role=group]").querySelector('[tabindex="0"]').tabIndex = -1;
      word.tabIndex = 0;
    }
    show(word);
  }

  function onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (!event.target.matches?.(WORDS)) return;
    if (event.key === "Escape") show(null);
    const next = destination(event.target, event.key);
    if (!next) return;
    next.focus();
    event.preventDefault();
    event.stopPropagation(); // a notebook has its own uses for these keys
  }

  const focused = () => document.activeElement?.closest(WORDS) ?? null;

  function onPointer({ target, pointerType }) {
    if (pointerType === "touch") return; // a finger that moves is scrolling
    tapped = null;
    const element = target.closest?.(`${WORDS}, ${MOVES}`);
    // Between two words the last one stays lit, or the text would flicker as the pointer crosses it.
    if (element || !target.matches?.(".wordmover .wm-text")) show(element ?? focused());
  }

  function onClick({ target }) {
    if (isTouch) show((tapped = target.closest?.(`${WORDS}, ${MOVES}`) ?? null));
  }

  document.addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"));
  document.addEventListener("click", onClick);
  // Not "mouseover", which also fires when the keyboard scrolls a word under a resting pointer.
  document.addEventListener("pointermove", onPointer);
  document.addEventListener("focusin", onFocus);
  document.addEventListener("focusout", (event) => show(event.relatedTarget?.closest(WORDS) ?? tapped));
  window.addEventListener("keydown", onKey, true);
})();
