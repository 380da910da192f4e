use super::Subject;
use crate::Result;
use crate::math::Table;
use crate::store::{Reader, Writer};

/// Scores an item by its bias, plus its vector times the subject's.
#[derive(Debug)]
pub(crate) struct Factors {
    pub users: Table,
    pub items: Table,
    pub bias: Vec<f32>,
}

impl Factors {
    pub fn new(users: Table, items: Table, bias: Vec<f32>) -> Self {
        Self { users, items, bias }
    }

    pub fn width(&self) -> usize {
        self.items.width()
    }

    /// The subject's vector, padded as the tables' rows are.
    pub fn query(&self, subject: &Subject) -> Vec<f32> {
        match subject.user {
            Some(user) => self.users.row(user.at()).to_vec(),
            None => vec![0.0; self.items.stride()],
        }
    }

    pub fn copy(&self) -> Result<Self> {
        let whole = |table: &Table| table.copy(0..table.len());
        Ok(Self::new(whole(&self.users)?, whole(&self.items)?, self.bias.clone()))
    }

    pub(super) fn values(&self) -> [&[f32]; 3] {
        [self.users.values(), self.items.values(), &self.bias]
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.table(&format!("{name}.users"), &self.users);
        out.table(&format!("{name}.items"), &self.items);
        out.array(&format!("{name}.bias"), &self.bias);
    }

    pub(super) fn read(file: &mut Reader, name: &str, users: usize, items: usize) -> Result<Self> {
        let bias = file.array_of(&format!("{name}.bias"), items)?;
        let users = file.table(&format!("{name}.users"), users)?;
        let items = file.table(&format!("{name}.items"), items)?;
        Reader::ensure(users.width() == items.width(), name)?;
        Ok(Self::new(users, items, bias))
    }
}
