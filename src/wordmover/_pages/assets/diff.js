// Steps through the changes of a diff, and puts them in another order. The listeners are the document's, so
// one copy of this script serves every diff in a notebook.
(() => {
  if (window.wordmoverDiffListens) return;
  window.wordmoverDiffListens = true;

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const documentOrder = new WeakMap();
  let opened = []; // the folds that were opened for printing

  function stops(root) {
    const material = root.querySelector("[type=checkbox]").checked && root.querySelector("[data-material]");
    return all(root, material ? ".wm-change[data-material]" : ".wm-change").filter((each) => each.offsetParent);
  }

  function mark(root, element) {
    root.querySelector(".wm-current")?.classList.remove("wm-current");
    element.classList.add("wm-current");
    element.scrollIntoView({ block: element.offsetHeight > window.innerHeight / 2 ? "start" : "center" });
  }

  // Goes on from the current change if that is in view, and otherwise from whatever is in view.
  function step(root, direction, takesFocus) {
    const changes = stops(root);
    const top = Math.max(root.querySelector(".wm-top").getBoundingClientRect().bottom, 0);
    const current = root.querySelector(".wm-current");
    const box = current?.getBoundingClientRect();
    const isInView = box && box.bottom > top && box.top < window.innerHeight;
    const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const isAhead = (change) => {
      if (isInView) return current.compareDocumentPosition(change) & side;
      const isBelow = change.getBoundingClientRect().bottom > top;
      return direction > 0 ? isBelow : !isBelow;
    };
    const next = direction > 0 ? changes.find(isAhead) : changes.findLast(isAhead);
    const status = root.querySelector("[role=status]");
    if (!next) {
      status.textContent = `There is no ${direction > 0 ? "later" : "earlier"} change.`;
      return;
    }
    mark(root, next);
    if (takesFocus) next.focus({ preventScroll: true });
    status.textContent = `Change ${changes.indexOf(next) + 1} of ${changes.length}`;
  }

  function reorder(root, order) {
    const rows = root.querySelector(".wm-rows");
    if (!documentOrder.has(rows)) documentOrder.set(rows, [...rows.children]);
    const ranked = all(rows, "[data-rank]").sort((a, b) => a.dataset.rank - b.dataset.rank);
    for (const row of order === "importance" ? ranked : documentOrder.get(rows)) rows.append(row);
    root.dataset.order = root.querySelector("select").value = order;
    root.querySelector(".wm-current")?.classList.remove("wm-current");
    root.querySelector("[role=status]").textContent = "";
  }

  document.addEventListener("click", ({ target }) => {
    const root = target.closest?.(".wm-diff");
    const { step: direction, to, back } = target.closest?.("button")?.dataset ?? {};
    if (!root) return;
    // The focus stays on the button, so that Enter steps again.
    if (direction) step(root, Number(direction), false);
    if (back) reorder(root, "document");
    if (to || back) {
      const end = root.querySelector(to ? `[data-move="${to}"]` : `[data-from="${back}"]`);
      mark(root, end);
      end.focus({ preventScroll: true });
    }
  });

  document.addEventListener("change", ({ target }) => {
    if (!target.matches?.(".wm-diff select")) return;
    const root = target.closest(".wm-diff");
    reorder(root, target.value);
    root.scrollIntoView();
  });

  window.addEventListener("keydown", (event) => {
    const direction = { n: 1, p: -1 }[event.key.toLowerCase()];
    const root = event.target.closest?.(".wm-diff") ?? document.querySelector(".wm-page > .wm-diff");
    if (!direction || !root?.querySelector(".wm-change") || event.altKey || event.ctrlKey || event.metaKey) return;
    step(root, direction, true);
    event.preventDefault();
    event.stopPropagation(); // a notebook has its own uses for these keys
  }, true);

  window.addEventListener("beforeprint", () => {
    opened = all(document, ".wm-diff details:not([open])");
    for (const fold of opened) fold.open = true;
  });
  window.addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
  });
})();
