// The form of a request. It is built once for each model, so that typing is never disturbed.

import { button, element, options } from "./dom.js";
import { spaced } from "./items.js";
import { picker } from "./picker.js";
import { add, change, lookUp, read, remove, set } from "./state.js";

/** What a rule can do, and how the request spells that. */
const EFFECTS = {
  "Show only": (condition) => ["where", condition],
  "Favour": (condition) => ["boost", `${condition}:5`],
  "Hold back": (condition) => ["boost", `${condition}:0.2`],
  "At most 2 of each": (_, column) => ["cap", `${column}=2`],
};
const SIGNS = { "is": "=", "is not": "!=", "up to": "<=", "from": ">=" };

const labelled = (text, input) => element("label", {}, text, input);

function contextField(column, { values, is_whole }) {
  const common = { name: column, onchange: ({ target }) => set("context", column, target.value.trim()) };
  if (is_whole) return element("select", common, new Option("any", ""), options(values));
  return element("input", { ...common, autocomplete: "off" });
}

function ruleForm(model) {
  const select = (id, label, values) => element("select", { id, "aria-label": label }, options(values));
  const [effect, column] = [select("effect", "Rule", Object.keys(EFFECTS)), select("column", "Attribute", model.attributes)];
  const [sign, offered] = [select("sign", "Comparison", []), element("datalist", { id: "values" })];
  const value = element("input", { id: "value", list: offered.id, "aria-label": "Value", autocomplete: "off" });
  column.value = model.attributes.find((name) => name !== model.title) ?? model.title;
  column.onchange = () => {
    const { values, is_numeric } = model.values.attributes[column.value];
    sign.replaceChildren(...options(Object.keys(SIGNS).slice(0, is_numeric ? 4 : 2)));
    sign.value = is_numeric ? "up to" : "is";
    offered.replaceChildren(...options(values));
    Object.assign(value, { value: "", placeholder: values[0] ?? "" });
  };
  effect.onchange = () => (sign.hidden = value.hidden = effect.value.startsWith("At most"));
  column.onchange();
  const onsubmit = (event) => {
    event.preventDefault();
    const condition = column.value + SIGNS[sign.value] + (value.value.trim() || value.placeholder);
    add(...EFFECTS[effect.value](condition, column.value));
  };
  return element("form", { className: "row", onsubmit }, effect, column, sign, value, offered, element("button", {}, "Add rule"));
}

function ruleInWords(name, rule, catalogue) {
  const [subject, number] = [rule.replace(/[:=][^:=]*$/, ""), rule.match(/[^:=]*$/)[0]];
  return {
    where: `Only ${rule}`,
    boost: `${number < 1 ? "Hold back" : "Favour"} ${subject}`,
    cap: `At most ${number} of each ${spaced(subject)}`,
    pin: `${catalogue.name(subject)} at place ${number}`,
    history: catalogue.name(rule),
  }[name];
}

/** The form's parts, and the function that fills them from a state. */
export function controls(model, catalogue) {
  const users = model.some_users;
  const user = element("input", {
    id: "user", list: "users", placeholder: "a new visitor", autocomplete: "off",
    onchange: () => change({ user: user.value.trim() }),
  });
  const another = () => change({ user: users[(users.indexOf(read().user) + 1) % users.length], history: [] });
  const context = model.context.map((column) => contextField(column, model.values.context[column]));
  const diversity = element("input", {
    id: "diversity", type: "range", min: 0, max: 1, step: 0.05, disabled: !model.relates_items,
    onchange: () => change({ diversity: diversity.valueAsNumber }),
  });
  const seen = element("input", { id: "seen", type: "checkbox", onchange: () => change({ seen: seen.checked && "1" }) });
  const [liked, rules] = ["liked", "rules"].map((id) => element("div", { id, className: "chips" }));
  const shaping = element(
    "details", { open: matchMedia("(min-width: 44rem)").matches },
    element("summary", {}, "Rules"),
    model.attributes.length > 0 && ruleForm(model),
    labelled("Variety", diversity),
    element("label", { className: "inline" }, seen, "Include what they have had"),
  );
  const parts = [
    labelled("User", user),
    element("datalist", { id: "users" }, options(users)),
    element("div", { className: "row" }, button("Pick a user", another), button("New visitor", () => change({ user: "", history: [] }))),
    picker("search", "Add an item that they like", catalogue, (item) => add("history", item)),
    liked,
    ...context.map((field) => labelled(spaced(field.name), field)),
    shaping,
    rules,
  ];

  function fill(state) {
    const chips = (name) => state[name].map((entry) => {
      const words = ruleInWords(name, entry, catalogue);
      return button(`${words} ✕`, () => remove(name, entry), `Remove: ${words}`);
    });
    const values = [[user, state.user], ...context.map((field) => [field, lookUp(state.context, field.name) ?? ""])];
    // A field is set only when its state has changed, lest it lose what is being typed.
    for (const [field, value] of values) if (field.dataset.set !== value) field.value = field.dataset.set = value;
    [diversity.value, seen.checked] = [Number(state.diversity), Boolean(state.seen)];
    liked.replaceChildren(...chips("history"));
    rules.replaceChildren(...["where", "boost", "cap", "pin"].flatMap(chips));
  }
  return { parts, fill };
}
