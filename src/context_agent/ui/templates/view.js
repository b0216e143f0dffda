// A view is HTML from the server. This turns its forms into Gradio's events.
const root = () => element.firstElementChild?.dataset ?? {};
let shown = {};

element.addEventListener("submit", (event) => {
  if (event.target.hasAttribute("action")) return;
  event.preventDefault();
  const asks = event.submitter?.dataset.confirm;
  if (asks && !confirm(asks)) return;
  trigger("submit", Object.fromEntries(new FormData(event.target, event.submitter)));
});

element.addEventListener("click", (event) => {
  if (event.target.closest("[data-dismiss]")) props.value = "";
});

setInterval(() => {
  if (root().stage === "live" && !document.hidden) trigger("poll", { run: root().run });
}, 1000);

watch("value", () => {
  // Gradio patches the old elements, which would keep what was typed into them.
  element.querySelectorAll("form").forEach((form) => form.reset());
  for (const time of element.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
  const now = { ...root() };
  if (now.run !== shown.run || now.stage !== shown.stage) {
    trigger("settled", now);
    const { top } = element.getBoundingClientRect();
    const isOutOfSight = top < 0 || top > innerHeight * 0.6;
    const wasAskedFor = now.run !== shown.run || shown.stage !== "live";
    if (now.stage && isOutOfSight && wasAskedFor) element.scrollIntoView();
  }
  shown = now;
});
