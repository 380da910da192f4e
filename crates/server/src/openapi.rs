//! The server's description of itself. A test holds its fields to those that the calls take.

use serde_json::{Map, Value, json};

use crate::limits;

pub fn document() -> Value {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let (notices, optional) = (json!({"type": "array", "items": text}), ["number", "null"]);
    let source = json!({"enum": ["personal", "history", "attributes", "popular"]});
    let place = json!({"type": "object", "required": ["item"], "properties": {
        "item": text, "score": number, "source": source, "probability": number,
        "attributes": {"type": "object", "additionalProperties": {"type": ["string", "null"]}},
    }});
    let list = json!({"type": "object", "required": ["items"], "properties": {
        "items": {"type": "array", "items": place}, "notices": notices,
    }});
    let kinds = ["history", "attribute", "user_attribute", "context", "taste", "popularity"];
    let reason = json!({"type": "object", "properties": {"kind": {"enum": kinds}, "name": text, "value": number}});
    let explanation = json!({"type": "object", "required": ["score", "reasons"], "properties": {
        "source": source, "score": number, "margin": {"type": optional},
        "probability": {"type": optional}, "reasons": {"type": "array", "items": reason},
        "notices": notices,
    }});
    let object = json!({"application/json": {"schema": {"type": "object"}}});
    let mut health = get("Whether the server is up, and its model's checksum", &object);
    health["get"]["security"] = json!([]);
    let shape = "k where only exclude diversity cap show";
    json!({
        "openapi": "3.1.0",
        "info": {"title": "prefrank", "version": env!("CARGO_PKG_VERSION")},
        "security": [{}, {"token": []}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "paths": {
            "/recommend": post("The best items for a user or a history", &[],
                &format!("user history context include_seen exact {shape}"), &list),
            "/rank": post("One list's items, in order", &["items"],
                "user session time history context diversity cap show", &list),
            "/similar": post("The items most like an item", &["item"], shape, &list),
            "/explain": post("The parts of a score, or of a margin", &["item"],
                "versus user history context", &explanation),
            "/items": post("Items by id or by search", &[], "ids search show", &list),
            "/model": get("The model's size and columns, and a few of its users", &object),
            "/health": health,
            "/metrics": get("Metrics for Prometheus", &json!({"application/openmetrics-text": {}})),
        },
    })
}

fn get(summary: &str, content: &Value) -> Value {
    json!({"get": {"summary": summary, "responses": responses(content)}})
}

fn post(summary: &str, required: &[&str], optional: &str, answer: &Value) -> Value {
    let names = required.iter().copied().chain(optional.split(' '));
    let fields: Map<String, Value> = names.map(|name| (name.into(), field(name))).collect();
    let body = json!({
        "type": "object", "properties": fields, "required": required, "additionalProperties": false,
    });
    json!({"post": {
        "summary": summary,
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": responses(&json!({"application/json": {"schema": answer}})),
    }})
}

fn responses(content: &Value) -> Value {
    let error = json!({"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}});
    let refusal =
        |text| json!({"description": text, "content": {"application/json": {"schema": error}}});
    json!({
        "200": {"description": "The answer", "content": content},
        "4XX": refusal("The request is wrong, past a limit or not allowed"),
        "503": refusal("The server has too much in hand"),
    })
}

fn field(name: &str) -> Value {
    let id = json!({"type": ["string", "integer"]});
    let cells = json!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null"]}});
    let list = |items: &Value, most| json!({"type": "array", "items": items, "maxItems": most});
    let events = |most| list(&json!({"anyOf": [id, cells]}), most);
    let clauses = list(&json!({"type": "string"}), limits::CLAUSES);
    let (ids, flag) = (json!({"type": "array", "items": id}), json!({"type": "boolean"}));
    let (mut schema, description) = match name {
        "user" => (id, "The user's id"),
        "item" => (id, "The item's id"),
        "versus" => (id, "The item to compare with"),
        "session" => (id, "The session's id, where the history has several"),
        "time" => (json!({"type": ["string", "number"]}), "When the list is shown"),
        "history" => (
            events(limits::HISTORY),
            "Events, the oldest first: ids, or objects keyed by the log's roles",
        ),
        "items" => (
            events(limits::ITEMS),
            "The list: ids, or objects with `item` and the model's features",
        ),
        "context" => (cells, "The request's value in each context column"),
        "include_seen" => (flag, "Keep what the user has acted on"),
        "exact" => (flag, "Bypass the index"),
        "k" => (
            json!({"type": "integer", "minimum": 0, "maximum": limits::K}),
            "The length of the list; 10 by default",
        ),
        "where" => (clauses, "Conditions on item attributes, as in price<=120"),
        "only" => (ids, "The list holds no other items"),
        "exclude" => (ids, "The list holds none of these items"),
        "diversity" => {
            (json!({"type": "number", "minimum": 0, "maximum": 1}), "Trades score for variety")
        }
        "cap" => (clauses, "Limits on the items that share a value, as in chain=2"),
        "show" => (clauses, "Item attributes to add to the answer"),
        "ids" => (list(&id, limits::ITEMS), "The items to look up"),
        "search" => (json!({"type": "string"}), "Text that the id or a shown attribute holds"),
        _ => unreachable!("{name} is not described"),
    };
    schema["description"] = description.into();
    schema
}
