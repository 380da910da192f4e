// How items are named and drawn.

import { ask } from "./api.js";
import { element } from "./dom.js";

const DETAILS = 4;
const DETAIL_LETTERS = 40;
/** The most ids of one call. */
const IDS = 1000;

export const spaced = (name) => name.replaceAll("_", " ");

/** One model's items, by id, as far as they have been looked up. */
export class Catalogue {
  #cells = new Map();

  constructor({ title, attributes, features }) {
    this.title = title;
    this.details = attributes.filter((name) => name !== title).slice(0, DETAILS);
    const usual = features.filter((name) => attributes.includes(name));
    this.show = [...new Set([title, ...this.details, ...usual].filter(Boolean))].slice(0, 32);
  }

  async #find(body) {
    const { items } = await ask("items", { ...body, show: this.show });
    for (const { item, attributes } of items) this.#cells.set(item, attributes);
    return items.map(({ item }) => item);
  }

  search = (search) => this.#find({ search });

  load = (ids) => this.#find({ ids: [...new Set(ids)].slice(0, IDS) });

  cell = (id, column) => this.#cells.get(id)?.[column];

  name = (id) => this.cell(id, this.title) ?? id;

  /** Its name, and what tells it from others of that name. */
  label(id) {
    const short = (text) => (text.length > DETAIL_LETTERS ? `${text.slice(0, DETAIL_LETTERS)}…` : text);
    const cells = this.details.filter((column) => this.cell(id, column))
      .map((column) => `${spaced(column)} ${short(this.cell(id, column).replaceAll("|", ", "))}`);
    const details = [...cells, this.name(id) !== id && `id ${id}`].filter(Boolean).join(" · ");
    return [element("bdi", { className: "name" }, this.name(id)), element("small", {}, details)];
  }

  /** An entry of a list, with more lines `below` its name and buttons `beside` it. */
  row = (id, below = [], beside = []) => element("li", {}, element("div", {}, this.label(id), below), element("span", {}, beside));
}

export const numbered = (rows) => element("ol", { className: "items" }, rows);
