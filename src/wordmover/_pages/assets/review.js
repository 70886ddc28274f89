// Marks the pairs of a join, keeps the marks in the browser, and saves them as CSV.
// A mark belongs to a pair of ids, so it is still there on a later page of the same two tables.
(() => {
  const root = document.querySelector(".wm-review");
  const entries = [...root.querySelectorAll(".wm-entry")];
  const pairs = new Map(entries.map((entry) => [entry, JSON.parse(entry.dataset.pairs)]));
  const storageKey = `wordmover-review-${root.dataset.identity}`;
  const LABELS = { right: [1], wrong: [0], "runner-up": [0, 1] }; // of an entry's first pair and its second
  const MARKS = { y: "right", n: "wrong", r: "runner-up", u: null };
  const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
  let labels = {};
  let isKept = true;
  let isSaved = true;
  let current = null;

  function stored(action) {
    try {
      if (isKept) action();
    } catch {
      isKept = false;
    }
  }

  const read = () => stored(() => (labels = JSON.parse(localStorage.getItem(storageKey)) ?? {}));

  function markOf(entry) {
    const [first, second] = pairs.get(entry).map((pair) => labels[pair]);
    if (first === 1) return "right";
    if (second === 1) return "runner-up";
    return first === 0 ? "wrong" : undefined;
  }

  function draw(changed) {
    for (const entry of changed) {
      const mark = markOf(entry);
      if (mark === entry.dataset.marked) continue;
      if (mark) entry.dataset.marked = mark;
      else delete entry.dataset.marked;
      for (const button of entry.querySelectorAll("button")) button.ariaPressed = button.dataset.mark === mark;
    }
    const count = (some) => some.length.toLocaleString("en");
    const marked = `${count(entries.filter((entry) => entry.dataset.marked))} of ${count(entries)} marked.`;
    const warning = isKept ? "" : " This browser keeps no marks, so save them before you leave.";
    root.querySelector("[role=status]").textContent = marked + warning;
  }

  function go(entry) {
    entry?.focus({ preventScroll: true });
    entry?.scrollIntoView({ block: "center" });
  }

  function step(by) {
    let at = entries.indexOf(current) + by;
    while (entries[at] && getComputedStyle(entries[at]).display === "none") at += by;
    go(entries[at]);
  }

  // Returns whether the entry can have this mark.
  function mark(entry, name) {
    const own = pairs.get(entry);
    const values = LABELS[name] ?? [];
    if (values.length > own.length) return false;
    read(); // another tab may have added marks
    own.forEach((pair, at) => {
      if (at < values.length) labels[pair] = values[at];
      else if (!name || labels[pair] === 1) delete labels[pair];
    });
    stored(() => localStorage.setItem(storageKey, JSON.stringify(labels)));
    isSaved = false;
    draw([entry]);
    return true;
  }

  function save() {
    const lines = ["left_id,right_id,label", ...Object.entries(labels).map((cells) => cells.join())];
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([`${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
    link.download = "review.csv";
    link.click();
    isSaved = true;
  }

  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const key = event.key.toLowerCase();
    if (event.target.matches("select") && key.startsWith("arrow")) return;
    if (key in STEPS) step(STEPS[key]);
    else if (event.repeat) return; // a key that is held down must not mark rows unseen
    else if (key === "s") save();
    else if (!(key in MARKS)) return;
    else if (!current) step(1);
    else if (mark(current, MARKS[key]) && MARKS[key]) step(1);
    event.preventDefault();
  });
  root.addEventListener("focusin", ({ target }) => (current = target.closest(".wm-entry") ?? current));
  root.addEventListener("click", ({ target }) => {
    const entry = target.closest(".wm-entry");
    const name = target.dataset.mark;
    if (name) mark((current = entry), name === entry.dataset.marked ? null : name);
    if (target.matches("[data-save]")) save();
  });
  root.querySelector("select").addEventListener("change", ({ target }) => {
    root.dataset.show = target.value;
    current = null;
  });
  window.addEventListener("storage", () => (read(), draw(entries)));
  window.addEventListener("beforeunload", (event) => isKept || isSaved || event.preventDefault());

  read();
  draw(entries);
  root.querySelector("select").value = "all";
  const first = entries.find((entry) => !entry.dataset.marked);
  if (first === entries[0]) first?.focus({ preventScroll: true });
  else go(first);
})();
