//! The requests of the compiler's worker.

use crate::bridge::Message;
use cellsim_files::{Error, Result};
use cellsim_sdk::{Level, Settings, Source, hosted};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::RefCell;

/// What the worker asks.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs)]
pub enum Request {
    /// Each header by its path.
    Headers,
    /// Compiles as `cellsim exec` does. The bytes are the start-up object and then the archive.
    Compile { name: String, text: String, level: String, local_store_kib: u32, start_bytes: usize },
}

/// Does that.
pub fn answer(request: Request, library: &[u8], clang: hosted::Clang) -> Result<Message> {
    let Request::Compile { name, text, level, local_store_kib, start_bytes } = request else {
        let placed =
            hosted::headers().map(|(path, text)| (format!("{}/{path}", hosted::SDK), text));
        return Ok((placed.collect::<Value>(), Vec::new()));
    };
    let mut settings = Settings::new(match &level[..] {
        "0" => Level::O0,
        "1" => Level::O1,
        "3" => Level::O3,
        "s" => Level::Os,
        _ => Level::O2,
    });
    (settings.variables, settings.machine.spe.local_store_kib) = (true, local_store_kib);
    let (start, archive) =
        library.split_at_checked(start_bytes).ok_or(Error::host("the C library is damaged"))?;
    let said = RefCell::new(Vec::new());
    let tell = |message: &str| said.borrow_mut().extend(message.lines().map(String::from));
    let elf =
        hosted::compile(&Source::text(&name, &text), &settings, (clang, [start, archive]), &tell);
    elf.as_ref().err().into_iter().for_each(|error| tell(&error.message));
    Ok((json!({"ok": elf.is_ok(), "messages": said.take().join("\n")}), elf.unwrap_or_default()))
}
