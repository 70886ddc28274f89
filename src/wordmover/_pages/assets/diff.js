// Steps through the changes of a diff. The listeners are the document's, so they serve every diff in a notebook.
(() => {
  if (window.wordmoverSteps) return;
  window.wordmoverSteps = true;

  const current = new WeakMap();

  function step(root, by) {
    const onlyMaterial = root.querySelector(".wm-steps input").checked;
    const changes = [...root.querySelectorAll(onlyMaterial ? "[data-material]" : ".wm-change")];
    const status = root.querySelector("[role=status]");
    if (!changes.length) return void (status.textContent = "No change is material.");
    const last = current.get(root);
    const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const onward = by > 0 ? changes : [...changes].reverse();
    const next = onward.find((change) => last?.compareDocumentPosition(change) & side) ?? onward[0];
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "start" });
    status.textContent = `${onlyMaterial ? "Material change" : "Change"} ${changes.indexOf(next) + 1} of ${changes.length}`;
  }

  document.addEventListener("focusin", ({ target }) => {
    if (target.matches(".wm-change")) current.set(target.closest(".wm-diff"), target);
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".wm-diff [data-step]")) step(target.closest(".wm-diff"), Number(target.dataset.step));
  });
  document.addEventListener("keydown", (event) => {
    const root = event.target.closest(".wm-diff") ?? document.querySelector(".wm-page > .wm-diff");
    const by = { n: 1, p: -1 }[event.key.toLowerCase()];
    if (by && root?.querySelector(".wm-steps") && !(event.altKey || event.ctrlKey || event.metaKey)) step(root, by);
  });
})();
