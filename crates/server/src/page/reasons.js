// The parts of a score, in plain words.

import { element } from "./dom.js";
import { spaced } from "./items.js";

const MOST = 3;
/** A smaller share of all that speaks for an item is not worth a word. */
const LEAST_SHARE = 0.05;

/** The ranker's inputs, by how their names begin. */
const INPUTS = [
  [/^item_(is_new|age)/, "Its age"],
  [/^(item$|item_|linear_item)/, "How others took to it"],
  [/^(recommend_|linear_personal|user x item)/, "Their overall taste"],
  [/^linear_context/, "How it suits the request"],
  [/^linear_attribute/, "Its attributes"],
  [/^user_/, "Their earlier visits"],
  [/^session_/, "What they did in this visit"],
];
/** Joins a column of the request with one of the item. */
const CROSS = / (?:x|matches) /;

export function inputInWords(name, model) {
  const known = INPUTS.find(([start]) => start.test(name));
  const [request, item] = name.split(CROSS).map(spaced);
  const column = [...model.features, ...model.attributes, ...model.context].find((it) => name.startsWith(it));
  if (known) return known[1];
  if (item) return request === "user" ? `Their taste in ${item}` : `Its ${item} for the ${request}`;
  if (!column) return "Its place among the others";
  return `${model.context.includes(column) ? "The" : "Its"} ${spaced(column)}`;
}

/** A cell such as `city=Paris`, as its column and its value; that is empty for a title or prose. */
function cell(text, model) {
  const [column, ...rest] = text.split("=");
  const value = rest.join("=").replaceAll("|", ", ");
  return [spaced(column), column === model.title || value.length > 40 ? "" : value];
}

function inWords({ kind, name }, model, catalogue) {
  const [[column, value], crossed] = name.split(CROSS).map((part) => cell(part, model));
  const by = crossed ? `, by its ${crossed[0]}` : "";
  return {
    history: `Liked ${catalogue.name(name)}`,
    attribute: value ? `Its ${column}: ${value}` : `Its ${column}`,
    user_attribute: `Suits their ${column}${by}`,
    context: `Suits ${value ? `“${value}”` : `the ${column}`}${by}`,
    taste: name ? `Their taste in ${column}` : "Their overall taste",
    popularity: "Popular with everyone",
    trend: "Popular right now",
    repeat: `Chosen before: ${name}`,
    input: inputInWords(name, model),
  }[kind];
}

/** The weightiest of `reasons` that speak for the item. */
export function weightiest(reasons) {
  const helping = reasons.filter(({ kind, value }) => value > 0 && kind !== "page");
  const total = helping.reduce((sum, { value }) => sum + value, 0);
  return helping.filter(({ value }, at) => at === 0 || value >= LEAST_SHARE * total);
}

export const likedIn = (reasons) => reasons.filter(({ kind }) => kind === "history").map(({ name }) => name);

export function draw(reasons, model, catalogue) {
  const words = [...new Set(reasons.map((reason) => inWords(reason, model, catalogue)))].slice(0, MOST);
  return element("ul", { className: "reasons" }, words.map((text) => element("li", {}, text)));
}
