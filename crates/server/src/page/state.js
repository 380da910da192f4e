// All that was asked lives in the address, after the `#`, which a browser sends to no server.

const SINGLE = ["view", "user", "diversity", "seen"];
const SEVERAL = ["history", "context", "where", "boost", "cap", "pin", "page", "feature"];

export function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries([
    ...SINGLE.map((name) => [name, given.get(name) ?? ""]),
    ...SEVERAL.map((name) => [name, given.getAll(name)]),
  ]);
}

/** The address with these changes. */
export function address(changes) {
  const pairs = Object.entries({ ...read(), ...changes }).flatMap(([name, values]) =>
    [values].flat().filter(Boolean).map((value) => [name, value]));
  return `#${new URLSearchParams(pairs)}`;
}

export const change = (changes) => location.assign(address(changes));

export const add = (name, value) => change({ [name]: [...new Set([...read()[name], value])] });

export const remove = (name, value) => change({ [name]: read()[name].filter((it) => it !== value) });

/** The value under `key`, among entries such as `party=family`. */
export const lookUp = (entries, key) => entries.find((it) => it.startsWith(`${key}=`))?.slice(key.length + 1);

export function set(name, key, value) {
  const others = read()[name].filter((it) => !it.startsWith(`${key}=`));
  change({ [name]: value ? [...others, `${key}=${value}`] : others });
}

const columnOf = (rule) => rule.split(/[<>=!]/)[0].trim();

/** The state without the rules on columns that `model` lacks, and those rules. */
export function fitted(model) {
  const [state, dropped] = [read(), []];
  const columns = { where: model.attributes, boost: model.attributes, cap: model.attributes, context: model.context };
  for (const [name, known] of Object.entries(columns)) {
    dropped.push(...state[name].filter((rule) => !known.includes(columnOf(rule))));
    state[name] = state[name].filter((rule) => known.includes(columnOf(rule)));
  }
  return [state, dropped];
}

/** Whom a list is for, as a request has it. */
export function subject({ user, history, context }) {
  const pair = (entry) => [columnOf(entry), entry.slice(entry.indexOf("=") + 1)];
  return { user, history, context: Object.fromEntries(context.map(pair)) };
}

/** The rules that a ranked page takes too. */
export const rules = ({ boost, cap, pin, diversity }, model) =>
  ({ boost, cap, pin, diversity: model.relates_items ? Number(diversity) : 0 });
