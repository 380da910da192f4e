// What the model is, how it did on validation, and how the live site is doing.

import { ask } from "./api.js";
import { button, element, note, section, table } from "./dom.js";
import { inputInWords } from "./reasons.js";

/** Judging an experiment reads the whole store. */
const EXPERIMENT_SECONDS = 120;
const FACTS = {
  users: "Users", items: "Items", events: "Likings", first_event: "First event", last_event: "Last event",
  horizon: "Lists are meant to last", checksum: "Checksum",
};
const SEGMENTS = { strangers: "New visitors", returning_users: "Returning users", live_sessions: "Users in a visit" };
const CONTENDERS = { "": "This model", ".trending": "What is trending", ".popularity": "The most liked of all time" };
const METRICS = {
  clicks_per_user: "Clicks a user", clicking_share: "Share who click",
  top_grades_per_user: "Bookings or purchases a user", weight_per_user: "Revenue a user",
};
const STORE = { ok: "Working", refusing_writes: "Refusing writes", down: "Down" };

export const counted = (number) => Number(number).toLocaleString("en");
const rounded = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });

function validationOfBlend(facts) {
  const rows = Object.entries(CONTENDERS).map(([key, name]) => [name, facts.get(`validation_ndcg@50${key}`)]).filter((row) => row[1]);
  if (!rows.length) return note("This model keeps no figures. “prefrank evaluate” measures it beside simple rules, on later events.");
  return [
    note("NDCG@50 on events that were held out to choose its settings: 1 would put all of them at the top."),
    table(null, rows),
  ];
}

function validation(facts) {
  const figures = (key) => ["", ".first_stage", ".trending"].map((of) => facts.get(`validation_ndcg@10.${key}${of}`) ?? "");
  const rows = Object.entries(SEGMENTS).map(([key, name]) => [name, ...figures(key)]).filter((row) => row[1]);
  if (!rows.length) return validationOfBlend(facts);
  return [
    note("NDCG@10 on past periods, for users that it did not learn from: 1 would put all that they went on to like at the top."),
    table(["", "This model", "Without its second stage", "What is trending"], rows),
  ];
}

function importance(model) {
  const shares = new Map();
  for (const [name, share] of model.facts.filter(([name]) => name.startsWith("input.rank."))) {
    const words = inputInWords(name.slice("input.rank.".length), model);
    shares.set(words, (shares.get(words) ?? 0) + Number(share));
  }
  const rows = [...shares].sort((a, b) => b[1] - a[1]).filter(([, share]) => share >= 0.01);
  return table(null, rows.map(([words, share]) => [words, `${Math.round(100 * share)}%`]));
}

export function liveTable({ store, events_held, lag_seconds, model_age_seconds }) {
  return table(null, [
    ["Events since the model", counted(events_held)],
    ["The event store", `${STORE[store]}, read ${rounded(lag_seconds)} s ago`],
    ["The model's age", `${rounded(model_age_seconds / 3600)} hours`],
  ]);
}

function verdicts({ figures, notices }) {
  const of = (variant, metric) => figures.find((it) => it.variant === variant && it.metric === metric);
  const row = ([metric, name]) => {
    const { low, high } = of("difference", metric);
    const verdict = low > 0 ? "b is ahead" : high < 0 ? "a is ahead" : "No clear difference yet";
    const values = ["a", "b"].map((variant) => rounded(of(variant, metric).value));
    return [name, ...values, `${verdict} (${rounded(low)} to ${rounded(high)})`];
  };
  const users = ["Users", ...["a", "b"].map((variant) => counted(of(variant, "users").value)), ""];
  const rows = Object.entries(METRICS).filter(([metric]) => of("a", metric)).map(row);
  const warnings = notices.filter((notice) => notice.startsWith("warning"));
  return [table(["", "a", "b", "b less a"], [users, ...rows]), ...warnings.map(note), note("The ranges hold for a look a day, for 30 days.")];
}

function experiment() {
  const result = element("div", { role: "status" });
  const judge = async () => {
    result.replaceChildren(note("Reading the store…"));
    result.replaceChildren(...await ask("experiment", null, EXPERIMENT_SECONDS).then(verdicts, (error) => [note(error.message)]));
  };
  return [note("Each user always gets one of two models, a or b."), button("Compare them", judge), result];
}

export async function about(_, model) {
  const [facts, health] = [new Map(model.facts), await ask("health")];
  const scorers = model.facts.filter(([name]) => name === "scorer").map(([, text]) => text.split(" ")[0]);
  const fact = ([key, name]) => [name, ["users", "items", "events"].includes(key) ? counted(facts.get(key)) : facts.get(key)];
  const rows = Object.entries(FACTS).filter(([key]) => facts.has(key)).map(fact);
  return element(
    "div", {},
    health.store && health.variant_model && section("experiment", "The experiment", experiment()),
    health.store && section("live", "Live events", element("div", { id: "live-figures" }, liveTable(health))),
    section("validation", "Validation", validation(facts)),
    model.has_ranker && section("importance", "What orders a result page", importance(model)),
    section("facts", "The model", table(null, [["Made of", scorers.join(", ")], ...rows])),
  );
}
