//! Options by name, as a settings file, a Python call or an HTTP body has them.

use prefrank::{Error, Message, Result, message};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// Hands one flat map of options out to the serde types whose fields they are. A new field there
/// needs no code here, or in any front end.
#[derive(Debug, Default)]
pub struct Options {
    left: Map<String, Value>,
    known: Vec<String>,
}

impl Options {
    /// A null counts as not given.
    pub fn new(mut given: Map<String, Value>) -> Self {
        given.retain(|_, value| !value.is_null());
        Self { left: given, known: Vec::new() }
    }

    /// Takes out the options that are fields of `T`.
    pub fn take<T: Default + Serialize + DeserializeOwned>(&mut self) -> Result<T> {
        self.take_with(&T::default(), |_, _, _| true)
    }

    /// `base`, with the options that are its fields. `wanted` sees a field's name, its value in
    /// `base`, and the option if one is given, which it may change.
    pub fn take_with<T: Serialize + DeserializeOwned>(
        &mut self,
        base: &T,
        wanted: impl Fn(&str, &Value, Option<&mut Value>) -> bool,
    ) -> Result<T> {
        let mut fields = fields(base);
        for (name, value) in &mut fields {
            if !self.known.contains(name) && wanted(name, value, self.left.get_mut(name)) {
                self.known.push(name.clone());
                if let Some(given) = self.left.remove(name) {
                    *value = given;
                }
            }
        }
        T::deserialize(&fields).map_err(|whole| {
            // A flattened type hides its fields' names from serde, so each is tried alone.
            let fault = |(name, value): (&String, &Value)| {
                let error = serde_path_to_error::deserialize::<_, T>(json!({name: value})).err()?;
                let path = error.path();
                let place = if path.iter().len() > 1 { path.to_string() } else { name.clone() };
                Some(message!((Message::setting(&place)), ": ", (error.inner().to_string())))
            };
            Error::usage(fields.iter().find_map(fault).unwrap_or_else(|| whole.to_string().into()))
        })
    }

    /// `flags`, with the options of those fields that it leaves at their defaults.
    pub fn take_under<T: Default + Serialize + DeserializeOwned>(
        &mut self,
        flags: &T,
    ) -> Result<T> {
        let (defaults, mut merged) = (fields(&T::default()), fields(&self.take::<T>()?));
        merged.extend(fields(flags).into_iter().filter(|(name, value)| defaults[name] != *value));
        T::deserialize(merged).map_err(|error| Error::usage(error.to_string()))
    }

    /// The first option that no type has taken, and the names that they would have.
    pub fn unknown(&self) -> Option<(&str, &[String])> {
        self.left.keys().next().map(|name| (name.as_str(), &self.known[..]))
    }
}

fn fields(value: &impl Serialize) -> Map<String, Value> {
    match json!(value) {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}
