//! A list as the rows that say what was shown.

use prefrank::Rules;
use prefrank::log::Roles;
use prefrank_io::live::{Cells, Text};
use prefrank_io::stored::{self, Intake};
use prefrank_store::Event;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::refusal::{Answer, Refusal};

/// Whom a list is shown to, and whether to store that.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Viewer {
    /// The user's id
    pub user: Text,
    /// The session's id. It stands in for the user of stored events that name none
    pub session: Text,
    /// Store the list as shown, and give its id as `list`, for clicks to name
    pub record: bool,
}

/// A list that is to be stored.
pub struct Recording {
    pub id: String,
    /// What all of its rows have.
    common: Cells,
    /// The places before its first.
    offset: usize,
}

impl Viewer {
    /// The id that their stored events have.
    pub fn id(&self, roles: &Roles) -> String {
        match (&*self.user.0, &*self.session.0) {
            ("", session) if !session.is_empty() => Intake::new(roles).stand_in("session", session),
            (user, _) => user.to_owned(),
        }
    }

    /// `None` unless the list is to be stored.
    pub fn recording(
        &self,
        context: &Cells,
        time: Option<&Text>,
        rules: &Rules,
    ) -> Answer<Option<Recording>> {
        if !self.record {
            return Ok(None);
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|_| Refusal::fault())?;
        let (id, mut common) = (format!("{:032x}", u128::from_le_bytes(random)), context.clone());
        let time = time.filter(|time| !time.0.is_empty()).cloned();
        let time = time.unwrap_or_else(|| Text(stored::now().to_string()));
        let (Self { user, session, .. }, list) = (self.clone(), Text(id.clone()));
        let cells = [("user", user), ("session", session), ("list", list), ("time", time)];
        common.extend(cells.map(|(role, cell)| (role.into(), cell)));
        Ok(Some(Recording { id, common, offset: rules.offset }))
    }
}

impl Recording {
    /// The rows of the items that have these cells, in the order that they are shown.
    pub fn rows(&self, roles: &Roles, items: impl Iterator<Item = Cells>) -> Answer<Vec<Event>> {
        let intake = Intake::new(roles);
        let row = |(at, own): (usize, Cells)| {
            let mut cells = self.common.clone();
            cells.extend(own);
            let event = intake.event(cells);
            let event = event
                .map_err(|cause| Refusal::wrong(format!("the list cannot be recorded: {cause}")))?;
            let position = Some(self.offset.saturating_add(at + 1) as f32);
            Ok(Event { name: Some("impression".into()), grade: 0.0, position, ..event })
        };
        items.enumerate().map(row).collect()
    }
}
