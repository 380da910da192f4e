//! Recommendations, similar items and explanations.

use prefrank::settings::Verb;
use prefrank::{Ask, Explanation, ModelView};
use prefrank_io::live::Text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call, Context, Reply};
use crate::limits;
use crate::refusal::{Answer, json};

/// The best items for a user or a history
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recommend {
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
}

#[derive(Serialize, JsonSchema)]
pub struct Explained<'a> {
    #[serde(flatten)]
    explanation: Explanation,
    /// The checksum of the model that answered
    model: &'a str,
    /// Which of two models that is
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<&'a str>,
}

impl Call for Recommend {
    const PATH: &str = "/recommend";
    const VERB: Option<Verb> = Some(Verb::Recommend);
    type Response = Listing<'static>;

    fn is_quick(asked: &Asked, view: ModelView) -> bool {
        let model = view.model();
        let reads_little =
            !model.takes_index() || (model.index().is_some() && !asked.request.exact);
        reads_little
            && asked.is_plain()
            && view.events_of(&asked.viewer.id(model.roles())) <= limits::PLAIN_PAST
    }

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply> {
        let (user, recording) = (asked.viewer.id(context.roles), asked.recording()?);
        let ask = asked.ask(context)?;
        let list = ask.recommend(&[user]).remove(0);
        let places = list
            .entries
            .iter()
            .map(|it| Place { source: Some(list.source), ..Place::of(it, &ask) });
        listing(context, places, &self.show, notices(&ask), recording)
    }
}

impl Call for Similar {
    const PATH: &str = "/similar";
    const VERB: Option<Verb> = Some(Verb::Similar);
    const REQUIRED: &[&str] = &["item"];
    type Response = Listing<'static>;

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply> {
        let (recording, ask) = (asked.recording()?, asked.ask(context)?);
        let items = [&self.item.0];
        let list =
            if self.together { ask.together(&items) } else { ask.similar(&items) }?.remove(0);
        let unknown = list.is_none().then(|| prefrank_io::results::unknown_item(&self.item.0));
        let notices = notices(&ask).into_iter().chain(unknown.as_deref()).collect();
        listing(
            context,
            list.iter().flatten().map(|it| Place::of(it, &ask)),
            &self.show,
            notices,
            recording,
        )
    }
}

impl Call for Explain {
    const PATH: &str = "/explain";
    const VERB: Option<Verb> = Some(Verb::Explain);
    const REQUIRED: &[&str] = &["item"];
    type Response = Explained<'static>;

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply> {
        let user = asked.viewer.id(context.roles);
        let (ask, versus) = (asked.ask(context)?, self.versus.map(String::from));
        let explanation = ask.explain(&user, &self.item.0, versus.as_deref())?;
        Ok(json(&Explained {
            explanation,
            model: &context.served.checksum,
            variant: context.variant,
            notices: notices(&ask),
        })
        .into())
    }
}

fn notices<'a>(ask: &'a Ask) -> Vec<&'a str> {
    ask.notices().iter().map(|notice| &**notice).collect()
}
