//! Settings files in RON.

use crate::{Error, Result, Text};
use serde::de::DeserializeOwned;

impl Text {
    /// Parses a file whose `format` may be up to `newest`. `remedy` ends a message about its syntax.
    #[doc(hidden)]
    pub fn parse_ron<T: DeserializeOwned>(
        &self,
        newest: u32,
        format_of: fn(&T) -> u32,
        remedy: &str,
    ) -> Result<T> {
        let options = ron::Options::default()
            .with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
        let parsed = options.from_str(&self.content);
        // A later release's file may hold fields that are unknown here; its version is the better message.
        let loose_format = || match ron::from_str(&self.content).ok()? {
            ron::Value::Map(mut fields) => fields.remove(&"format".into())?.into_rust().ok(),
            _ => None,
        };
        let format = parsed.as_ref().ok().map(format_of).or_else(loose_format);
        if let Some(format) = format.filter(|format| *format > newest) {
            return Err(Error::input(format!(
                "{}: has format {format}, and this release reads format {newest}; use a newer cellsim",
                self.name
            )));
        }
        parsed.map_err(|error| {
            let cause = match error.code {
                ron::Error::ExceededRecursionLimit => "lists nest too deeply".into(),
                other => other.to_string(),
            };
            self.error(error.span.start.line, format!("{cause}; {remedy}"))
        })
    }
}
