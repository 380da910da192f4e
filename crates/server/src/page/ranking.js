// A result page in the model's order, with reasons.

import { ask } from "./api.js";
import { button, element, note, section } from "./dom.js";
import { numbered, spaced } from "./items.js";
import { request } from "./lists.js";
import { picker } from "./picker.js";
import * as reasons from "./reasons.js";
import { change, lookUp, rules, set, subject } from "./state.js";

const SAMPLE = 8;

export async function ranking(state, model, catalogue) {
  const sample = async () => (await ask("recommend", { ...request(state, model), k: SAMPLE })).items.map(({ item }) => item);
  const page = state.page.length ? state.page : await sample();
  await catalogue.load(page);
  const features = model.features.filter((name) => name !== "position");
  const feature = (item, name) => lookUp(state.feature, `${item}:${name}`) ?? catalogue.cell(item, name) ?? "";
  const cells = (item) => Object.fromEntries([["item", item], ...features.map((name) => [name, feature(item, name)])]);
  const asked = subject(state);
  const context = { ...Object.fromEntries(model.context.map((name) => [name, null])), ...asked.context };
  const ranked = await ask("rank", { ...asked, ...rules(state, model), context, items: page.map(cells), explain: model.has_ranker });
  // Without a ranker, a page goes by the scores of the user's list.
  const explain = async ({ item, reasons: own }) =>
    reasons.weightiest(own ?? (await ask("explain", { ...asked, item }).catch(() => ({ reasons: [] }))).reasons);
  const why = await Promise.all(ranked.items.map(explain));
  await catalogue.load(reasons.likedIn(why.flat()));

  const field = (item, name) => element("label", { className: "inline" }, spaced(name), element("input", {
    id: `feature:${item}:${name}`, value: feature(item, name), size: 8,
    onchange: ({ target }) => set("feature", `${item}:${name}`, target.value.trim()),
  }));
  const row = ({ item, probability }, at) => catalogue.row(
    item,
    [
      probability !== undefined && element("small", {}, `${(100 * probability).toFixed(1)}% chance of a click`),
      reasons.draw(why[at], model, catalogue),
      ...features.map((name) => field(item, name)),
    ],
    button("✕", () => change({ page: page.filter((it) => it !== item) }), `Remove ${catalogue.name(item)}`),
  );
  return section(
    "list", "A result page",
    note("Your site finds the items, as for a search, and the model orders them. These are a sample until you change them."),
    picker("page-search", "Add an item to the page", catalogue, (item) => change({ page: [...new Set([...page, item])] })),
    (ranked.notices ?? []).map(note),
    numbered(ranked.items.map(row)),
  );
}
