// The keys and buttons of the review page. A key acts only on the current entry, and only while that is in view.
(() => {
  const root = document.querySelector(".wm-review");
  const entries = [...root.querySelectorAll(".wm-entry")];
  const pairs = new Map(entries.map((entry) => [entry, JSON.parse(entry.dataset.pairs)]));
  const marks = new ReviewMarks(root.dataset.identity, JSON.parse(root.dataset.tables));
  const fileInput = root.querySelector("[type=file]");
  const MARKS = { y: "right", n: "wrong", r: "runner-up" };
  const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
  const undoable = []; // for each action, its entry and the changes that take it back
  let isSaved = true;
  let current = null;

  const count = (number) => number.toLocaleString("en");
  const isShown = (entry) => entry.offsetParent !== null;

  function markOf(entry) {
    const [first, second] = pairs.get(entry).map((pair) => marks.label(pair));
    if (first === 1) return "right";
    if (second === 1) return "runner-up";
    return first === 0 ? "wrong" : undefined;
  }

  function draw(changed, message = "") {
    for (const entry of changed) {
      const mark = markOf(entry);
      if (mark) entry.dataset.marked = mark;
      else delete entry.dataset.marked;
      for (const button of entry.querySelectorAll("[data-mark]")) button.ariaPressed = button.dataset.mark === mark;
      entry.querySelectorAll(".wm-figures").forEach((figures, at) => {
        figures.dataset.label = marks.label(pairs.get(entry)[at]) ?? "";
      });
    }
    const marked = entries.filter((entry) => entry.dataset.marked).length;
    const warning = marks.isKept ? "" : "This browser keeps no marks, so save them before you leave.";
    const sentences = [`${count(marked)} of ${count(entries.length)} marked.`, message, warning];
    root.querySelector("[role=status]").textContent = sentences.filter(Boolean).join(" ");
  }

  function isInView(entry) {
    if (!entry || !isShown(entry)) return false;
    const top = Math.max(root.querySelector(".wm-top").getBoundingClientRect().bottom, 0);
    const box = entry.getBoundingClientRect();
    const visible = Math.min(box.bottom, window.innerHeight) - Math.max(box.top, top);
    return visible >= Math.min(box.height, window.innerHeight - top) / 2;
  }

  function setCurrent(entry) {
    current?.removeAttribute("aria-current");
    current = entry;
    current?.setAttribute("aria-current", "true");
  }

  function go(entry) {
    if (!entry) return;
    setCurrent(entry);
    entry.focus({ preventScroll: true });
    entry.scrollIntoView({ block: entry.offsetHeight > window.innerHeight / 2 ? "start" : "center" });
  }

  function step(by) {
    let at = entries.indexOf(current) + by;
    while (entries[at] && !isShown(entries[at])) at += by;
    go(entries[at]);
  }

  function apply(changes, entry, message) {
    undoable.push([entry, marks.change(changes)]);
    isSaved = false;
    draw(entry ? [entry] : entries, message);
  }

  // With no name, it clears the entry's mark. An earlier "wrong" for the runner-up stays.
  function mark(entry, name) {
    const [first, second] = pairs.get(entry);
    const changes = [[first, name && Number(name === "right")]];
    if (name === "runner-up") changes.push([second, 1]);
    else if (second && marks.label(second) === 1) changes.push([second, undefined]);
    setCurrent(entry);
    apply(changes, entry);
    if (name) go(entries.slice(entries.indexOf(entry) + 1).find((each) => !each.dataset.marked && isShown(each)));
  }

  function markByKey(name) {
    const offered = [...current.querySelectorAll("[data-mark]")].map((button) => button.dataset.mark);
    if (offered.includes(name)) mark(current, name);
    else if (name === "right") mark(current, offered[0]); // a row with no candidate has only one mark
  }

  const actions = {
    undo() {
      if (!undoable.length) return draw([], "There is nothing to undo.");
      const [entry, changes] = undoable.pop();
      marks.change(changes);
      isSaved = false;
      draw(entry ? [entry] : entries);
      if (entry && !isShown(entry)) root.dataset.show = root.querySelector("select").value = "all";
      go(entry);
    },
    save() {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([marks.toCsv()], { type: "text/csv" }));
      link.download = "review.csv";
      link.click();
      isSaved = true;
    },
    load: () => fileInput.click(),
    clear() {
      const changes = marks.pairs().map((pair) => [pair, undefined]);
      apply(changes, null, `Cleared ${count(changes.length)}. Undo brings them back.`);
    },
  };

  async function load(file) {
    try {
      const rows = marks.fromCsv(await file.text());
      const known = rows.filter(([pair]) => pair);
      const lacking = rows.length > known.length ? ` The tables lack ${count(rows.length - known.length)} more.` : "";
      apply(known, null, `Loaded ${count(known.length)} from ${file.name}.${lacking}`);
      go(entries.find((entry) => !entry.dataset.marked && isShown(entry)));
    } catch (error) {
      draw([], `${file.name} is no saved review. ${error.message}`);
    }
  }

  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target.matches("select") && key.startsWith("arrow")) return;
    if (event.repeat && !(key in STEPS)) return; // a key that is held down must not mark rows unseen
    if (key === "s") actions.save();
    else if (key === "u") actions.undo();
    else if (!(key in STEPS || key in MARKS)) return;
    else if (!isInView(current)) go(entries.find(isInView) ?? entries.find(isShown));
    else if (key in STEPS) step(STEPS[key]);
    else markByKey(MARKS[key]);
    event.preventDefault();
  });
  root.addEventListener("focusin", ({ target }) => setCurrent(target.closest(".wm-entry") ?? current));
  root.addEventListener("click", ({ target }) => {
    const { mark: name, action } = target.dataset;
    const entry = target.closest(".wm-entry");
    if (name) mark(entry, name === entry.dataset.marked ? undefined : name);
    if (action) actions[action]();
  });
  fileInput.addEventListener("change", async () => {
    for (const file of [...fileInput.files]) await load(file);
    fileInput.value = "";
  });
  root.querySelector("select").addEventListener("change", ({ target }) => {
    root.dataset.show = target.value;
    setCurrent(null);
  });
  window.addEventListener("storage", () => {
    marks.read();
    draw(entries);
  });
  window.addEventListener("beforeunload", (event) => {
    if (!marks.isKept && !isSaved) event.preventDefault();
  });

  history.scrollRestoration = "manual"; // the page itself goes to the first unmarked entry
  draw(entries);
  const first = entries.find((entry) => !entry.dataset.marked);
  if (first === entries[0]) setCurrent(first);
  else go(first);
})();
