// Everything from the model reaches the page through `append`, so it stays text.

const byId = (id) => document.getElementById(id);
const SOURCES = {
  personal: "From what the model learnt of this user.",
  history: "From the history alone.",
  attributes: "From attributes and context alone.",
  popular: "Nothing is known of this user, so these are the popular items.",
};
const REASONS = 3;
const history = [];
const names = new Map();
let model, show, nameColumn;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function button(text, onclick) {
  return Object.assign(element("button", "", text), { type: "button", onclick });
}

async function ask(path, body) {
  const token = byId("token").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (response.status === 401) byId("locked").hidden = false;
  if (!response.ok) throw new Error(answer.error);
  for (const { item, attributes } of Array.isArray(answer.items) ? answer.items : []) {
    names.set(item, attributes?.[nameColumn] ?? item);
  }
  return answer;
}

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "failed" : "" });
}

// Runs `load`, which returns what draws its result; only the latest call is drawn.
function latest(load) {
  let calls = 0;
  return async () => {
    const call = ++calls;
    await new Promise((resolve) => setTimeout(resolve, 80));
    if (call !== calls) return;
    const draw = await load().catch((error) => () => {
      byId("list").replaceChildren();
      say(error.message, true);
    });
    if (call === calls) draw();
  };
}

function reason({ kind, name, value }) {
  const words = { history: `liked ${names.get(name) ?? name}`, taste: "overall taste", popularity: "popular" };
  return element("li", "", `${words[kind] ?? name} +${value.toFixed(2)}`);
}

function place({ item, score, attributes = {} }, reasons) {
  const cells = Object.entries(attributes).filter(([column, value]) => column !== nameColumn && value);
  const detail = cells.map(([column, value]) => `${column}: ${value.slice(0, 60)}`).join(" · ");
  return element(
    "li", "",
    element("span", "name", names.get(item)),
    element("span", "score", score.toFixed(2)),
    button("Like", () => like(item)),
    element("span", "detail", detail),
    element("ul", "reasons", ...reasons.map(reason)),
  );
}

const refresh = latest(async () => {
  const filled = [...byId("context").querySelectorAll("input")].filter((input) => input.value.trim());
  const context = Object.fromEntries(filled.map((input) => [input.name, input.value]));
  const subject = { user: byId("user").value, history: [...history], context };
  const where = byId("where").value.split(";").filter((condition) => condition.trim());
  const diversity = byId("diversity").valueAsNumber;
  const { items, notices = [] } = await ask("recommend", { ...subject, where, diversity, show });
  const explained = await Promise.all(items.map(({ item }) => ask("explain", { ...subject, item })));
  const reasons = explained.map((it) => it.reasons.filter(({ value }) => value >= 0.005).slice(0, REASONS));
  const ids = reasons.flat().filter(({ kind }) => kind === "history").map(({ name }) => name);
  await ask("items", { ids, show });
  return () => {
    byId("list").replaceChildren(...items.map((item, at) => place(item, reasons[at])));
    say([SOURCES[items[0]?.source] ?? "No item qualifies.", ...notices].join("\n"));
  };
});

const search = latest(async () => {
  const text = byId("search").value.trim();
  const { items } = text ? await ask("items", { search: text, show }) : { items: [] };
  const choice = ({ item }) => element("li", "", button(names.get(item), () => like(item)));
  return () => byId("found").replaceChildren(...items.slice(0, 8).map(choice));
});

function like(item) {
  history.push(item);
  byId("search").value = "";
  byId("found").replaceChildren();
  drawHistory();
}

function drawHistory() {
  const chip = (item, at) => {
    const remove = () => (history.splice(at, 1), drawHistory());
    return element("li", "", button(`${names.get(item)} ✕`, remove));
  };
  byId("history").replaceChildren(...history.map(chip));
  refresh();
}

function anotherUser() {
  const users = model.some_users;
  byId("user").value = users[(users.indexOf(byId("user").value) + 1) % users.length] ?? "";
  refresh();
}

const start = latest(async () => {
  model = await ask("model");
  nameColumn = ["title", "name", "description"]
    .map((ending) => model.attributes.find((column) => column.endsWith(ending)))
    .find(Boolean);
  show = [...new Set([nameColumn, ...model.attributes.slice(0, 6)].filter(Boolean))];
  const field = (name) => element("label", "", name, Object.assign(element("input", ""), { name, oninput: refresh }));
  return () => {
    const [users, items] = [model.users, model.items].map((count) => count.toLocaleString("en"));
    byId("outline").textContent = `${model.name} · ${users} users · ${items} items`;
    byId("users").replaceChildren(...model.some_users.map((user) => new Option(user, user)));
    byId("context").replaceChildren(...model.context.map(field));
    byId("diversity").disabled = model.name === "popularity";
    anotherUser();
  };
});

byId("token").oninput = start;
byId("user").oninput = byId("where").onchange = refresh;
byId("search").oninput = search;
byId("another").onclick = anotherUser;
byId("diversity").oninput = () => {
  byId("share").value = byId("diversity").value;
  refresh();
};
start();
