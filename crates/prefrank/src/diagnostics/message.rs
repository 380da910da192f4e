use std::fmt;
use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

/// The words of an error or notice. It knows where it names a setting, so that a front end can
/// spell the name as its users type it. As text, it has the field's name: `` `time_col` ``.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    text: String,
    /// Where each name lies in the text, without its backticks.
    settings: Vec<Range<usize>>,
}

/// Joins format strings, `[settings]` and other messages into a [`Message`].
///
/// ```
/// let rate = 0.5;
/// let message = prefrank::message!("{rate} is too high; lower ", [learning_rate]);
/// assert_eq!(message.to_string(), "0.5 is too high; lower `learning_rate`");
/// assert_eq!(message.spelt(str::to_uppercase), "0.5 is too high; lower LEARNING_RATE");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    (@part [$setting:ident]) => { $crate::Message::setting(stringify!($setting)) };
    (@part $text:literal) => { ::std::fmt::format(format_args!($text)) };
    (@part ($other:expr)) => { $other };
    (@part $other:ident) => { $other };
    ($($part:tt),+ $(,)?) => {
        $crate::Message::default()$(.and($crate::message!(@part $part)))+
    };
}

impl Message {
    /// The name of a setting or option, as its field spells it.
    pub fn setting(name: &str) -> Self {
        let place = 1..1 + name.len();
        Self { text: format!("`{name}`"), settings: vec![place] }
    }

    /// This message, and then `more`.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        let (more, start) = (more.into(), self.text.len());
        self.settings.extend(more.settings.iter().map(|at| start + at.start..start + at.end));
        self.text += &more.text;
        self
    }

    /// The settings that it names, in order.
    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().map(|place| &self.text[place.clone()])
    }

    /// The text, with each setting's name as `spell` gives it.
    pub fn spelt(&self, spell: impl Fn(&str) -> String) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for place in &self.settings {
            text += &self.text[done..place.start - 1];
            text += &spell(&self.text[place.clone()]);
            done = place.end + 1;
        }
        text + &self.text[done..]
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, settings: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Message> for Message {
    fn from(message: &Message) -> Self {
        message.clone()
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_settings_are_spelt_anew() {
        let (cell, cure) = ("`seed` --é", message!("give ", [time_col]));
        let message = message!([seed], ": {cell} is wrong; ", cure);
        assert_eq!(message.settings().collect::<Vec<_>>(), ["seed", "time_col"]);
        let spelt = message.spelt(|name| format!("<{name}>"));
        assert_eq!(spelt, "<seed>: `seed` --é is wrong; give <time_col>");
    }
}
