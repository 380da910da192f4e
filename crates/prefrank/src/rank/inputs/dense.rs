//! The numbers that a network reads, and their names.

use std::fmt::Display;

/// Numbers about a list's items, one column after another.
#[derive(Clone)]
pub(in crate::rank) struct DenseInputs {
    pub items: usize,
    pub values: Vec<f32>,
}

impl DenseInputs {
    pub fn width(&self) -> usize {
        self.values.len() / self.items
    }
}

#[derive(Clone, Debug)]
pub(in crate::rank) struct InputName {
    pub name: String,
    /// 1 if a constraint says that a score must not fall with it, -1 if it must not rise, or else
    /// 0.
    pub direction: f32,
}

/// Dense inputs in the making. A saved network finds them by their places, so a new one comes only
/// with something new in the schema.
pub(in crate::rank) struct NamedInputs {
    pub dense: DenseInputs,
    /// Spelt only where they are asked for.
    pub names: Option<Vec<InputName>>,
}

impl NamedInputs {
    /// Adds an input, given its value at each place in the list.
    pub(super) fn each(&mut self, name: impl Display, value: impl FnMut(usize) -> f32) {
        self.directed(name, 0.0, value);
    }

    /// Adds an input that describes the whole list.
    pub(super) fn all(&mut self, name: impl Display, value: f32) {
        self.each(name, |_| value);
    }

    pub(super) fn directed(
        &mut self,
        name: impl Display,
        direction: f32,
        value: impl FnMut(usize) -> f32,
    ) {
        self.dense.values.extend((0..self.dense.items).map(value));
        if let Some(names) = &mut self.names {
            names.push(InputName { name: name.to_string(), direction });
        }
    }
}
