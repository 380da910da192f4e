//! From a request's body to a call.

use prefrank::{Ask, Error, Request};
use prefrank_io::Options;
use prefrank_io::live::{self, Cells, Event, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::record::Recording;
use super::{Call, Context, Viewer};
use crate::limits;
use crate::refusal::{Answer, Refusal};

/// The fields of a [`Request`] that hold ids or cells, which JSON spells in more ways than as
/// strings.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ids {
    /// Events, the oldest first: ids, or objects keyed by the log's roles
    pub history: Vec<Event>,
    /// The request's value in each context column
    pub context: Cells,
    /// The moment that the list is for; by default the model's latest event
    time: Option<Text>,
    /// The list holds no other items
    only: Option<Vec<Text>>,
    /// The list holds none of these items
    exclude: Vec<Text>,
}

/// The library's request, as a body has it.
pub struct Asked {
    pub request: Request,
    pub ids: Ids,
    pub viewer: Viewer,
}

pub fn parse<C: Call>(body: &[u8]) -> Answer<(C, Asked)> {
    check_object(body)?;
    let fields: Map<String, Value> = serde_json::from_slice(body)
        .map_err(|error| Refusal::wrong(format!("the body is not JSON: {error}")))?;
    limits::check(&fields)?;
    let missing = C::REQUIRED.iter().find(|&&name| fields.get(name).is_none_or(Value::is_null));
    let mut options = Options::new(fields);
    let wrong = |error: Error| Refusal::wrong(error.message().spelt(str::to_owned));
    let call = options.take().map_err(wrong)?;
    let ids = options.take_with(&Ids::default(), |name, _, _| C::takes(name)).map_err(wrong)?;
    let viewer =
        options.take_with(&Viewer::default(), |name, _, _| C::takes(name)).map_err(wrong)?;
    let request =
        options.take_with(&Request::default(), |name, _, _| C::takes(name)).map_err(wrong)?;
    if let Some((name, known)) = options.unknown() {
        let known = known.join("`, `");
        return Err(Refusal::wrong(format!("unknown field `{name}`, expected one of `{known}`")));
    }
    match missing {
        Some(name) => Err(Refusal::wrong(format!("missing field `{name}`"))),
        None => Ok((call, Asked { request, ids, viewer })),
    }
}

pub fn check_object(body: &[u8]) -> Answer<()> {
    let is_object = body.trim_ascii_start().starts_with(b"{");
    is_object.ok_or_else(|| Refusal::wrong("the body must be a JSON object"))
}

impl Asked {
    /// `None` unless the list is to be stored.
    pub fn recording(&self) -> Answer<Option<Recording>> {
        self.viewer.recording(&self.ids.context, self.ids.time.as_ref(), &self.request.rules)
    }

    /// Whether it asks for nothing but a short list after a few ids.
    pub fn is_plain(&self) -> bool {
        let &Self { request: Request { k, include_seen, exact, .. }, ref ids, .. } = self;
        self.request == Request { k, include_seen, exact, ..Request::default() }
            && k.max(ids.history.len()) <= limits::PLAIN
            && ids.history.iter().all(|event| matches!(event, Event::Id(_)))
            && ids.time.is_none()
            && ids.only.is_none()
            && ids.exclude.is_empty()
    }

    pub fn ask(mut self, from: Context<'_>) -> Answer<Ask<'_>> {
        from.drop_others(&mut self.ids.context, self.ids.history.iter_mut());
        let Ids { history, context, time, only, exclude } = self.ids;
        let strings = |texts: Vec<Text>| texts.into_iter().map(String::from).collect();
        let context = context.into_iter().map(|(column, value)| (column, value.0)).collect();
        let request =
            Request { context, only: only.map(strings), exclude: strings(exclude), ..self.request };
        Ok(live::ask(from.view, request, history, time.map(String::from).as_deref())?)
    }
}
