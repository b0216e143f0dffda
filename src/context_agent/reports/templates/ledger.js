// Choosing a sentence in ledger.html.jinja. It sets attributes and scrolls, and writes no markup.
const ledgersIn = (root) => {
  // A passage that others overlap is several marks in a row.
  const passages = (ledger) =>
    [...ledger.querySelectorAll(".ca-chosen")].filter(
      (mark) => !mark.previousSibling?.classList?.contains("ca-chosen"),
    );
  // Unlike scrollIntoView, this moves one pane and leaves the page where it is.
  const bringUp = (part) => {
    const pane = part?.closest(".ca-scrolls");
    if (!pane) return;
    const [inner, outer] = [part.getBoundingClientRect(), pane.getBoundingClientRect()];
    const roomAbove = Math.max((outer.height - inner.height) / 3, 40); // Clear of the heading.
    pane.scrollTop += inner.top - outer.top - roomAbove;
  };
  let turn = 0;

  const choose = (ledger, line) => {
    const number = line.dataset.line;
    const each = (selector, change) => ledger.querySelectorAll(selector).forEach(change);
    each("[data-line]", (other) => other.setAttribute("aria-pressed", other === line));
    each("[data-finding]", (finding) => (finding.hidden = finding.dataset.finding !== number));
    each("[data-lines]", (mark) =>
      mark.classList.toggle("ca-chosen", mark.matches(`[data-lines~="${number}"]`)),
    );
    ledger.querySelector("[data-next]").hidden = passages(ledger).length < 2;
    bringUp(passages(ledger)[(turn = 0)]);
  };

  root.addEventListener("click", ({ target }) => {
    const ledger = target.closest(".ca-ledger");
    if (target.matches("[data-line]")) {
      choose(ledger, target);
      ledger.scrollIntoView({ block: "nearest" });
    } else if (target.matches("[data-next]")) {
      const all = passages(ledger);
      bringUp(all[++turn % all.length]);
    }
  });
  root.addEventListener("keydown", (event) => {
    if (event.target.matches("[data-line]") && ["Enter", " "].includes(event.key)) {
      event.preventDefault();
      event.target.click();
    }
  });

  return function showFirstChoice() {
    const line = root.querySelector("[data-line][aria-pressed=true]");
    if (line) choose(line.closest(".ca-ledger"), line);
    bringUp(line);
  };
};
