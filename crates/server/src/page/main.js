// Draws what the address asks for, and keeps up with the server.

import { about, counted, liveTable } from "./about.js";
import { ask, setToken } from "./api.js";
import { controls } from "./controls.js";
import { byId, element, note } from "./dom.js";
import { Catalogue } from "./items.js";
import { forUser, trending } from "./lists.js";
import { ranking } from "./ranking.js";
import { address, fitted, read } from "./state.js";

const POLL_MS = 2000;
/** By their names in the address. */
const VIEWS = new Map([
  ["", { tab: "Lists", draw: forUser, hasControls: true }],
  ["trending", { tab: "Trending", draw: trending }],
  ["page", { tab: "Result page", draw: ranking, hasControls: true }],
  ["model", { tab: "Model", draw: about }],
]);

/** The served model, with what was built for it. */
let served;
let [renders, trouble] = [0, null];

const checksums = ({ model, variant_model }) => `${model} ${variant_model}`;

async function load(health) {
  const model = await ask("model");
  const catalogue = new Catalogue(model);
  return { checksums: checksums(health), model, catalogue, form: controls(model, catalogue) };
}

function adopt(next) {
  served = next;
  byId("outline").textContent = `${counted(next.model.users)} users · ${counted(next.model.items)} items`;
  byId("controls").replaceChildren(...next.form.parts);
}

function drawTabs(current) {
  const tab = ([view, own]) =>
    element("a", { href: address({ view }), ...(own === current && { "aria-current": "page" }) }, own.tab);
  byId("tabs").replaceChildren(...[...VIEWS].map(tab));
}

function show(content, error = null) {
  trouble = error;
  const focused = document.activeElement.id;
  byId("view").replaceChildren(...content);
  byId("view").inert = false;
  byId(focused)?.focus();
  byId("trouble").hidden = !error;
  byId("cause").textContent = error?.message ?? "";
  byId("unlock").hidden = !error?.needsToken;
}

/** Only the latest call draws anything. */
async function render() {
  const [number, view] = [++renders, VIEWS.get(read().view) ?? VIEWS.get("")];
  drawTabs(view);
  byId("view").inert = true;
  try {
    const health = await ask("health");
    const next = served?.checksums === checksums(health) ? served : await load(health);
    const { model, catalogue, form } = next;
    const [state, dropped] = fitted(model);
    await catalogue.load([...state.history, ...state.pin.map((pin) => pin.replace(/:\d+$/, ""))]);
    if (number !== renders) return;
    if (next !== served) adopt(next);
    form.fill(state);
    byId("controls").hidden = !view.hasControls;
    const content = await view.draw(state, model, catalogue);
    const notes = dropped.map((rule) => note(`This model has no column for “${rule}”, so that is left out.`));
    if (number === renders) show([...notes, content]);
  } catch (error) {
    if (number === renders) show([], error);
  }
}

async function poll() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const health = document.hidden ? null : await ask("health").catch(() => null);
    if (!health || trouble?.needsToken) continue;
    if (trouble?.isOutage || checksums(health) !== served?.checksums) await render();
    else byId("live-figures")?.replaceChildren(liveTable(health));
  }
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value);
  render();
};
addEventListener("hashchange", render);
render().then(poll);
