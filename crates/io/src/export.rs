//! A model's ids and vectors, for other tools.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field};
use prefrank::log::Ids;
use prefrank::{Error, Model, Result, Vectors, message};

use crate::check_destination;
use crate::output::{parquet_writer, write_file};

const BATCH_ROWS: usize = 1 << 14;

/// [`Model::vectors`], or the error for a model that has none.
pub fn vectors_of(model: &Model) -> Result<Vectors> {
    model.vectors().ok_or_else(|| {
        let name = model.name();
        Error::Usage(message!("a {name} model has no vectors; fit one with ", [model], " mf"))
    })
}

/// Writes `users.parquet` (`user,vector`), `items.parquet` (`item,vector,bias`), and the same rows
/// as `user_vectors.npy`, `item_vectors.npy` and `item_bias.npy`. Returns their paths.
///
/// A file in `folder` that this did not write, such as a table of attributes, is never replaced.
pub fn export(model: &Model, folder: &Path) -> Result<Vec<PathBuf>> {
    let Vectors { width, users, items, bias } = vectors_of(model)?;
    prefrank::create_folder(folder)?;
    let names =
        ["users.parquet", "items.parquet", "user_vectors.npy", "item_vectors.npy", "item_bias.npy"];
    let paths = names.map(|name| folder.join(name));
    paths.iter().try_for_each(|path| check_destination(path, &[""; 0]))?;
    // An array is an earlier export's only if its table is.
    let foreign = |&(path, table): &(&PathBuf, usize)| path.exists() && !is_export(&paths[table]);
    if let Some((other, _)) = paths.iter().zip([0, 1, 0, 1, 1]).find(foreign) {
        let other = other.display();
        return Err(Error::usage(format!(
            "{other} holds other data, and would be lost; export to another folder"
        )));
    }
    write_file(&paths[0], model.privacy(), |out| {
        write_table(out, "user", model.users(), &users, width, None)
    })?;
    write_file(&paths[1], model.privacy(), |out| {
        write_table(out, "item", model.items(), &items, width, Some(&bias))
    })?;
    write_file(&paths[2], model.privacy(), |out| {
        write_npy(out, &users, &format!("{}, {width}", model.users().len()))
    })?;
    write_file(&paths[3], model.privacy(), |out| {
        write_npy(out, &items, &format!("{}, {width}", model.items().len()))
    })?;
    write_file(&paths[4], model.privacy(), |out| {
        write_npy(out, &bias, &format!("{},", bias.len()))
    })?;
    Ok(paths.into())
}

fn is_export(path: &Path) -> bool {
    let table = crate::source::files::Input::at(path).open(&Default::default(), &|_| 0);
    let names = table.ok().flatten().map(|table| table.head.names).unwrap_or_default();
    names == ["user", "vector"] || names == ["item", "vector", "bias"]
}

fn write_table(
    out: &mut (dyn Write + Send),
    name: &str,
    ids: &Ids,
    vectors: &[f32],
    width: usize,
    bias: Option<&[f32]>,
) -> io::Result<()> {
    let floats = |values: &[f32]| Arc::new(Float32Array::from(values.to_vec())) as ArrayRef;
    let batch = |start: usize| {
        let end = ids.len().min(start + BATCH_ROWS);
        let texts = StringArray::from_iter_values((start..end).map(|code| ids.text(code as u32)));
        let element = Arc::new(Field::new_list_field(DataType::Float32, false));
        let values = floats(&vectors[start * width..end * width]);
        let vectors = FixedSizeListArray::new(element, width as i32, values, None);
        let columns = [(name, Arc::new(texts) as ArrayRef), ("vector", Arc::new(vectors))];
        let bias = bias.map(|bias| ("bias", floats(&bias[start..end])));
        RecordBatch::try_from_iter(columns.into_iter().chain(bias)).map_err(io::Error::other)
    };
    let mut writer = parquet_writer(out, batch(ids.len())?.schema())?;
    for start in (0..ids.len()).step_by(BATCH_ROWS) {
        writer.write(&batch(start)?)?;
    }
    Ok(writer.close().map(drop)?)
}

/// Version 1.0 of NumPy's format: a header padded to a multiple of 64 bytes, then the values.
fn write_npy(out: &mut dyn Write, values: &[f32], shape: &str) -> io::Result<()> {
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let header = format!("{{'descr': '{order}f4', 'fortran_order': False, 'shape': ({shape}), }}");
    let length = (header.len() + 11).next_multiple_of(64) - 10;
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(length as u16).to_le_bytes())?;
    writeln!(out, "{header:0$}", length - 1)?;
    out.write_all(bytemuck::cast_slice(values))
}
