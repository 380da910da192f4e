//! Recommendations, similar items and explanations.

use prefrank::{Entry, Explanation, Model, Request};
use serde::{Deserialize, Serialize};

use super::events::{Cells, Event, verdicts};
use super::text::{Text, strings};
use super::{Call, Place, listing};
use crate::limits::{self, within};
use crate::refusal::{Answer, json};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recommend {
    user: Text,
    history: Vec<Event>,
    context: Cells,
    include_seen: bool,
    exact: bool,
    k: Option<usize>,
    r#where: Vec<String>,
    only: Option<Vec<Text>>,
    exclude: Vec<Text>,
    diversity: f32,
    cap: Vec<String>,
    show: Vec<String>,
}

impl Recommend {
    /// The library's request, within the server's limits.
    fn request(self, model: &Model) -> Answer<Request> {
        let k = self.k.unwrap_or(Request::default().k);
        within("k", k, limits::K)?;
        within("the length of history", self.history.len(), limits::HISTORY)?;
        within("the length of where", self.r#where.len(), limits::CLAUSES)?;
        within("the length of cap", self.cap.len(), limits::CLAUSES)?;
        let longest = self.r#where.iter().map(String::len).max().unwrap_or(0);
        within("the length of a condition", longest, limits::TEXT_BYTES)?;
        let [history, rejected] = verdicts(model, self.history)?;
        let mut exclude = strings(self.exclude);
        exclude.extend(rejected.into_iter().filter(|_| !self.include_seen));
        Ok(Request {
            k,
            include_seen: self.include_seen,
            exact: self.exact,
            conditions: self.r#where,
            diversity: self.diversity,
            cap: self.cap,
            context: self.context.into_iter().map(|(column, value)| (column, value.0)).collect(),
            history,
            only: self.only.map(strings),
            exclude,
        })
    }
}

impl Call for Recommend {
    const PATH: &str = "/recommend";

    fn is_quick(&self, model: &Model) -> bool {
        let reads_little = !model.takes_index() || (model.index().is_some() && !self.exact);
        let short = self.k.is_none_or(|k| k <= 50) && self.history.len() <= 50;
        let plain = self.r#where.is_empty() && self.only.is_none() && self.exclude.is_empty();
        let ids = self.history.iter().all(|event| matches!(event, Event::Id(_)));
        reads_little && short && plain && ids && self.diversity == 0.0 && self.cap.is_empty()
    }

    fn answer(mut self, model: &Model) -> Answer {
        let (user, show) = (std::mem::take(&mut self.user), std::mem::take(&mut self.show));
        let ask = model.ask(&self.request(model)?)?;
        let list = ask.recommend(&[user.0]).remove(0);
        let places = list.entries.iter().map(|it| Place { source: Some(list.source), ..place(it) });
        listing(model, places, &show, ask.notices())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Similar {
    item: Text,
    k: Option<usize>,
    #[serde(default)]
    r#where: Vec<String>,
    only: Option<Vec<Text>>,
    #[serde(default)]
    exclude: Vec<Text>,
    #[serde(default)]
    diversity: f32,
    #[serde(default)]
    cap: Vec<String>,
    #[serde(default)]
    show: Vec<String>,
}

impl Call for Similar {
    const PATH: &str = "/similar";

    fn answer(self, model: &Model) -> Answer {
        let Self { item: Text(item), k, r#where, only, exclude, diversity, cap, show } = self;
        let asked = Recommend { k, r#where, only, exclude, diversity, cap, ..Recommend::default() };
        let ask = model.ask(&asked.request(model)?)?;
        let (list, mut notices) = (ask.similar(&[&item])?.remove(0), ask.notices().to_vec());
        notices.extend(list.is_none().then(|| prefrank_io::results::unknown_item(&item)));
        listing(model, list.iter().flatten().map(place), &show, &notices)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    item: Text,
    versus: Option<Text>,
    #[serde(default)]
    user: Text,
    #[serde(default)]
    history: Vec<Event>,
    #[serde(default)]
    context: Cells,
}

impl Call for Explain {
    const PATH: &str = "/explain";

    fn answer(self, model: &Model) -> Answer {
        #[derive(Serialize)]
        struct Noted<'a> {
            #[serde(flatten)]
            explanation: Explanation,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            notices: &'a [String],
        }
        let Self { item, versus, user, history, context } = self;
        let ask =
            model.ask(&Recommend { history, context, ..Recommend::default() }.request(model)?)?;
        let explanation = ask.explain(&user.0, &item.0, versus.as_ref().map(|it| it.0.as_str()))?;
        Ok(json(&Noted { explanation, notices: ask.notices() }))
    }
}

fn place<'a>(entry: &Entry<'a>) -> Place<'a> {
    Place { item: entry.id, score: Some(entry.score), ..Place::default() }
}
