//! From a request to an [`Ask`].

use super::filter::Condition;
use super::session::LiveSession;
use super::{Ask, first_few};
use crate::data::log::Log;
use crate::model::ModelView;
use crate::model::slate::{ListRules, Slate};
use crate::retrieve::ItemMask;
use crate::settings::Request;
use crate::{Message, Result, message};

impl<'m> ModelView<'m> {
    /// Like [`Model::ask`](crate::Model::ask) or, with `events`,
    /// [`ask_after`](crate::Model::ask_after).
    pub fn ask(self, request: &Request, events: Option<&Log>) -> Result<Ask<'m>> {
        let (model, mut notices) = (self.model(), Vec::new());
        let rewound = model.rewound(request.time)?;
        let view = if rewound.is_some() { self.before_live() } else { self };
        let mask = view.mask(request, &mut notices)?;
        let (mut context, mut named_context) = (Vec::new(), Vec::new());
        for (column, value) in &request.context {
            let (terms, known) = model.features().context_terms(column, value.trim())?;
            context.extend(&terms);
            named_context.push((format!("{column}={}", value.trim()), terms));
            if !known {
                notices.push(message!(
                    "the log never had {column}={value} from two users, so it changes nothing"
                ));
            }
        }
        if !context.is_empty() && !model.blend().reads_descriptions() {
            notices.push(message!(
                "this model's recommendations do not depend on context; fit it with ",
                [attributes],
                " true to make them"
            ));
        }
        let session = LiveSession::new(view, &request.history, events, &mut notices);
        let rules = ListRules::new(view, &request.rules, &mut notices)?;
        let rules = rules.map(|rules| rules.over_catalogue(view, mask.as_ref(), &mut notices));
        Ok(Ask {
            session,
            model,
            view,
            rules: rules.transpose()?,
            k: request.k,
            include_seen: request.include_seen || request.only_seen,
            only_seen: request.only_seen,
            time: request.time,
            rewound,
            exact: request.exact,
            mask,
            slate: Slate::new(view, &request.variety)?,
            context,
            named_context,
            notices,
        })
    }

    pub(crate) fn mask(
        self,
        request: &Request,
        notices: &mut Vec<Message>,
    ) -> Result<Option<ItemMask>> {
        let Request { conditions, only, exclude, .. } = request;
        let mut listed = |ids: &[String]| {
            let unknown = first_few(ids.iter().filter(|id| !self.has_item(id)));
            notices.extend(unknown.map(|ids| message!("not in the model's catalogue: {ids}")));
            ItemMask::these(self.item_count(), ids.iter().filter_map(|id| self.item(id)))
        };
        let mut parts: Vec<ItemMask> = only.iter().map(|only| listed(only).inverted()).collect();
        if !exclude.is_empty() {
            parts.push(listed(exclude));
        }
        for condition in conditions {
            parts.push(self.condition(condition, notices)?.0);
        }
        Ok(parts.into_iter().reduce(ItemMask::and))
    }

    /// The items that fail a condition, and whether one with no cell passes.
    pub(crate) fn condition(
        self,
        text: &str,
        notices: &mut Vec<Message>,
    ) -> Result<(ItemMask, bool)> {
        let (model, condition) = (self.model(), Condition::parse(text)?);
        let column = self.column(condition.column)?;
        let cells =
            (model.lookups.postings(&model.entities, column).ok(), self.live_column(column));
        Ok((condition.mask(cells, self.item_count(), notices)?, condition.takes_empty()))
    }
}
