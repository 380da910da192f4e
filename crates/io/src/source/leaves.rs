//! Nested columns of a typed table, as plain ones with names such as `item.id`.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_schema::{DataType, Fields};

/// A column that is no struct.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// Its number, or that of the outermost struct around it, in the table.
    pub(super) root: usize,
    /// The way down from there.
    path: Vec<usize>,
    pub(crate) kind: DataType,
    pub(super) is_uuid: bool,
}

/// The columns, by name.
pub(super) fn of(fields: &Fields) -> Vec<(String, Leaf)> {
    let mut leaves = Vec::new();
    for (root, field) in fields.iter().enumerate() {
        if let DataType::Struct(inner) = field.data_type() {
            leaves.extend(of(inner).into_iter().map(|(name, mut leaf)| {
                leaf.path.insert(0, std::mem::replace(&mut leaf.root, root));
                (format!("{}.{name}", field.name()), leaf)
            }));
        } else {
            let is_uuid = field.extension_type_name() == Some("arrow.uuid");
            let leaf = Leaf { root, path: Vec::new(), kind: field.data_type().clone(), is_uuid };
            leaves.push((field.name().clone(), leaf));
        }
    }
    leaves
}

impl Leaf {
    /// Its cells, given the `root` column. Under a null struct they are null, whatever lies there.
    pub(super) fn array(&self, root: &ArrayRef) -> Result<ArrayRef, arrow_schema::ArrowError> {
        self.path.iter().try_fold(root.clone(), |outer, &at| {
            let inner = outer.as_struct().column(at);
            match outer.nulls().filter(|_| !inner.data_type().is_null()) {
                Some(nulls) => {
                    arrow_select::nullif::nullif(inner, &BooleanArray::from(!nulls.inner()))
                }
                None => Ok(inner.clone()),
            }
        })
    }
}
