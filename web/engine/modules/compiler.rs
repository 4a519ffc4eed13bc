//! The module that makes C into SPU code, with the worker's Clang.

use cellsim_web::{bridge, compiler};

#[cfg(target_arch = "wasm32")]
#[link(wasm_import_module = "host")]
// SAFETY: the worker reads the message at that address, and writes only within `bridge::reserve`'s room.
unsafe extern "C" {
    safe fn run_clang(message: *const u8);
}

/// Only a browser has that Clang. Here no answer comes, which is an error like any other.
#[cfg(not(target_arch = "wasm32"))]
fn run_clang(_: *const u8) {}

fn clang(arguments: &[String], text: &str) -> (Option<String>, String) {
    run_clang(bridge::send((serde_json::json!({"arguments": arguments}), text.into())));
    match bridge::receive::<(bool, String)>() {
        Ok(((worked, said), output)) => {
            (worked.then(|| String::from_utf8_lossy(&output).into()), said)
        }
        Err(error) => (None, error.message),
    }
}

#[unsafe(no_mangle)]
extern "C" fn call() -> *const u8 {
    bridge::serve(|request, bytes| compiler::answer(request, &bytes, &clang))
}

fn main() {}
