// A user's list beside their past, and what is popular now.

import { ask } from "./api.js";
import { button, element, note, section } from "./dom.js";
import { numbered } from "./items.js";
import * as reasons from "./reasons.js";
import { add, change, rules, subject } from "./state.js";

const PAST = 15;
const AGAIN = 5;

export const request = (state, model) =>
  ({ ...subject(state), ...rules(state, model), where: state.where, include_seen: Boolean(state.seen) });

function basis(source, { user, history }, past) {
  if (source === "personal") return `From this user's past${history.length ? " and the items that you added" : ""}.`;
  if (source === "history") return past.liked ? "From this user's latest events." : "From the items that you added, and nothing else.";
  if (source === "attributes") return "From the context and what is known about the user, since they have liked nothing yet.";
  if (past.liked || history.length) return "This model makes no personal list from those items, so these are the popular ones.";
  if (past.disliked) return "This user has only disliked items or rated them low, so these are the popular ones, less those.";
  return user
    ? "The model holds no liking of this user, so these are the popular items."
    : "A new visitor gets the popular items. Pick a user, or add an item that they like.";
}

function pastRow({ item, times, last }, catalogue) {
  const often = times === 0 ? "Disliked, rated low or returned" : times > 1 ? `${times} times` : "";
  return catalogue.row(item, element("small", {}, [often, last?.slice(0, 10)].filter(Boolean).join(" · ")));
}

export async function forUser(state, model, catalogue) {
  const [list, past] = await Promise.all([ask("recommend", request(state, model)), ask("history", { user: state.user, k: PAST })]);
  const repeats = past.items.some(({ times }) => times > 1);
  const again = repeats ? await ask("recommend", { ...subject(state), only_seen: true, k: AGAIN }) : { items: [] };
  const explain = async ({ item }) => reasons.weightiest((await ask("explain", { ...subject(state), item })).reasons);
  const why = await Promise.all(list.items.map(explain));
  const ids = [...list.items, ...past.items, ...again.items].map(({ item }) => item);
  await catalogue.load([...ids, ...reasons.likedIn(why.flat())]);

  const row = ({ item }, at) => catalogue.row(item, reasons.draw(why[at], model, catalogue), [
    button("Like", () => add("history", item), `Like ${catalogue.name(item)}`),
    button("Pin", () => change({ pin: `${item}:1` }), `Pin ${catalogue.name(item)}`),
  ]);
  const status = list.items.length ? basis(list.items[0].source, state, past) : "No item passes the rules.";
  const served = list.variant && state.user && note(`This user is in variant ${list.variant} of the experiment.`);
  const counts = `${past.liked} liked and ${past.disliked} disliked${past.liked + past.disliked > PAST ? "; the latest come first" : ""}.`;
  const plain = (rows) => element("ul", { className: "items" }, rows);
  return element(
    "div", { className: "beside" },
    section("list", state.user ? `For ${state.user}` : "For a new visitor",
      element("p", { id: "status", role: "status" }, status), served, (list.notices ?? []).map(note), numbered(list.items.map(row))),
    element(
      "div", {},
      repeats && section("again", "Likely to be wanted again", plain(again.items.map(({ item }) => catalogue.row(item)))),
      state.user && section("past", "Their past", note(counts), plain(past.items.map((it) => pastRow(it, catalogue)))),
    ),
  );
}

export async function trending({ where }, model, catalogue) {
  const { items } = await ask("recommend", { where, k: 20 });
  await catalogue.load(items.map(({ item }) => item));
  const about = model.has_trends
    ? "What a new visitor is likeliest to want now. Recent events count most."
    : "This model keeps no trends, so these are the most liked items of all time.";
  const filters = where.length > 0 && note(`Only ${where.join(", ")}.`);
  return section("list", "Trending", note(about), filters, numbered(items.map(({ item }) => catalogue.row(item))));
}
