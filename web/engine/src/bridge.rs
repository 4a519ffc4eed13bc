//! How a message crosses into and out of a module.
//!
//! A message is JSON and a block of bytes, after the two lengths. One pair of functions carries them
//! all, so that building the workbench needs no generator of bindings.

use cellsim_files::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::cell::RefCell;

/// JSON, and bytes beside it.
pub type Message = (Value, Vec<u8>);

thread_local! {
    static LATEST: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the host room for a message of this length.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    LATEST.with_borrow_mut(|bytes| {
        *bytes = vec![0; length];
        bytes.as_mut_ptr()
    })
}

/// The message that the host has written.
pub fn receive<T: DeserializeOwned>() -> Result<(T, Vec<u8>)> {
    let mut bytes = LATEST.take();
    let length = bytes.first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    let text = bytes.get(8..8 + length).ok_or(Error::host("the message is cut short"))?;
    let request = serde_json::from_slice(text).map_err(Error::host)?;
    bytes.drain(..8 + length);
    Ok((request, bytes))
}

/// Leaves a message for the host, until the next one.
pub fn send((value, bytes): Message) -> *const u8 {
    let text = value.to_string();
    let lengths = [text.len(), bytes.len()].map(|length| (length as u32).to_le_bytes());
    LATEST.set([lengths.as_flattened(), text.as_bytes(), &bytes].concat());
    LATEST.with_borrow(|bytes| bytes.as_ptr())
}

/// Answers the message that the host has written.
pub fn serve<T: DeserializeOwned>(answer: impl FnOnce(T, Vec<u8>) -> Result<Message>) -> *const u8 {
    send(match receive().and_then(|(request, bytes)| answer(request, bytes)) {
        Ok((value, bytes)) => (json!({"value": value}), bytes),
        Err(error) => (json!({"error": error.message}), Vec::new()),
    })
}
