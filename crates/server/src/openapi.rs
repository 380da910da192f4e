//! The server's description of itself, derived from the types that it reads and writes.

use prefrank::Request;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::calls::{
    Accepted, Batch, Call, ERASURE_PATH, Events, Explain, History, Ids, ItemChanges, Items, Rank,
    Recommend, Similar, Viewer,
};
use crate::limits;

pub fn document() -> Value {
    let object = json!({"application/json": {"schema": {"type": "object"}}});
    let mut health = get("The model's checksum and age, and the event store's state", &object);
    health["get"]["security"] = json!([]);
    let mut items = post::<Items>();
    items["put"] = batch::<ItemChanges>();
    let id = json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}});
    let summary = "Erases a user from the store and from every answer";
    json!({
        "openapi": "3.1.0",
        "info": {"title": "prefrank", "version": env!("CARGO_PKG_VERSION")},
        "security": [{}, {"token": []}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "paths": {
            Recommend::PATH: post::<Recommend>(),
            Rank::PATH: post::<Rank>(),
            Similar::PATH: post::<Similar>(),
            Explain::PATH: post::<Explain>(),
            Items::PATH: items,
            History::PATH: post::<History>(),
            Events::PATH: {"post": batch::<Events>()},
            ERASURE_PATH: {
                "delete": {"summary": summary, "parameters": [id], "responses": accepted()},
            },
            "/model": get("The model's size and columns, and a few of its users", &object),
            "/experiment": get("The figures of the running A/B test", &object),
            "/health": health,
            "/metrics": get("Metrics for Prometheus", &json!({"application/openmetrics-text": {}})),
        },
    })
}

fn get(summary: &str, content: &Value) -> Value {
    json!({"get": {"summary": summary, "responses": responses(content)}})
}

fn post<C: Call>() -> Value {
    let reading = || SchemaSettings::draft2020_12().for_deserialize();
    let own = schema::<C>(reading());
    let mut fields = Map::new();
    // The later of two with one name is the one that `parse` reads.
    for mut shared in
        [schema::<Request>(reading()), schema::<Ids>(reading()), schema::<Viewer>(reading())]
    {
        let properties = shared["properties"].as_object_mut().map(std::mem::take);
        fields.extend(properties.into_iter().flatten().filter(|(name, _)| C::takes(name)));
    }
    fields.extend(own["properties"].as_object().cloned().unwrap_or_default());
    for (name, field) in &mut fields {
        if let Some(limit) = limits::of(name) {
            let bound = match field["default"] {
                Value::Number(_) => "maximum",
                Value::String(_) => "maxLength",
                _ => "maxItems",
            };
            field[bound] = limit.into();
        }
    }
    let body = json!({
        "type": "object",
        "properties": fields,
        "required": C::REQUIRED,
        "additionalProperties": false,
    });
    let answer = schema::<C::Response>(SchemaSettings::draft2020_12().for_serialize());
    json!({"post": {
        "summary": own["description"],
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": responses(&json!({"application/json": {"schema": answer}})),
    }})
}

fn batch<B: Batch>() -> Value {
    let mut body = schema::<B>(SchemaSettings::draft2020_12().for_deserialize());
    body["properties"][B::FIELD]["maxItems"] = limits::BATCH.into();
    json!({
        "summary": body["description"],
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": accepted(),
    })
}

fn accepted() -> Value {
    let answer = schema::<Accepted>(SchemaSettings::draft2020_12().for_serialize());
    responses(&json!({"application/json": {"schema": answer}}))
}

/// OpenAPI 3.1 takes JSON Schema 2020-12 as it is.
fn schema<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>().into()
}

fn responses(content: &Value) -> Value {
    let error = json!({
        "type": "object",
        "required": ["error"],
        "properties": {"error": {"type": "string"}},
    });
    let refusal =
        |text| json!({"description": text, "content": {"application/json": {"schema": error}}});
    json!({
        "200": {"description": "The answer", "content": content},
        "4XX": refusal("The request is wrong, past a limit or not allowed"),
        "503": refusal("The server has too much in hand, or its event store is down or full"),
    })
}
