//! Recommendations, similar items and explanations.

use prefrank::settings::Verb;
use prefrank::{Ask, Explanation, Model};
use prefrank_io::live::Text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call};
use crate::refusal::{Answer, json};

/// The best items for a user or a history
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recommend {
    /// The user's id
    user: Text,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

/// The items most like an item
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Similar {
    /// The item's id
    item: Text,
    /// Give what is taken in the same order or session, not what is alike
    together: bool,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

/// The parts of a score, or of a margin
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explain {
    /// The item's id
    item: Text,
    /// The item to compare with
    versus: Option<Text>,
    /// The user's id
    user: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct Explained<'a> {
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<&'a str>,
}

impl Call for Recommend {
    const PATH: &str = "/recommend";
    const VERB: Option<Verb> = Some(Verb::Recommend);
    type Response = Listing<'static>;

    fn is_quick(asked: &Asked, model: &Model) -> bool {
        let reads_little =
            !model.takes_index() || (model.index().is_some() && !asked.request.exact);
        reads_little && asked.is_plain()
    }

    fn answer(self, asked: Asked, model: &Model) -> Answer {
        let ask = asked.ask(model)?;
        let list = ask.recommend(&[self.user.0]).remove(0);
        let places = list.entries.iter().map(|it| Place { source: Some(list.source), ..it.into() });
        listing(model, places, &self.show, notices(&ask))
    }
}

impl Call for Similar {
    const PATH: &str = "/similar";
    const VERB: Option<Verb> = Some(Verb::Similar);
    const REQUIRED: &[&str] = &["item"];
    type Response = Listing<'static>;

    fn answer(self, asked: Asked, model: &Model) -> Answer {
        let ask = asked.ask(model)?;
        let items = [&self.item.0];
        let list =
            if self.together { ask.together(&items) } else { ask.similar(&items) }?.remove(0);
        let unknown = list.is_none().then(|| prefrank_io::results::unknown_item(&self.item.0));
        let notices = notices(&ask).into_iter().chain(unknown.as_deref()).collect();
        listing(model, list.iter().flatten().map(Place::from), &self.show, notices)
    }
}

impl Call for Explain {
    const PATH: &str = "/explain";
    const VERB: Option<Verb> = Some(Verb::Explain);
    const REQUIRED: &[&str] = &["item"];
    type Response = Explained<'static>;

    fn answer(self, asked: Asked, model: &Model) -> Answer {
        let (ask, versus) = (asked.ask(model)?, self.versus.map(String::from));
        let explanation = ask.explain(&self.user.0, &self.item.0, versus.as_deref())?;
        Ok(json(&Explained { explanation, notices: notices(&ask) }))
    }
}

fn notices<'a>(ask: &'a Ask) -> Vec<&'a str> {
    ask.notices().iter().map(|notice| &**notice).collect()
}
