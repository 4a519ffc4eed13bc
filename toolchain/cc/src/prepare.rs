//! Mends what Clang's front end gets wrong for an SPU, before its optimiser relies on that.

use crate::unit::is_main;

/// The definition of `__func__` or its kin, padded so that its type stays.
fn with_true_name(line: &str) -> Option<String> {
    let is_name = ["@__func__.", "@__FUNCTION__.", "@__PRETTY_FUNCTION__."];
    let (start, text) = line.split_once(" c\"")?;
    (is_name.iter().any(|name| start.starts_with(name)) && text.contains("__spu_main")).then(|| {
        let text = text.replacen("__spu_main", "main", 1);
        format!("{start} c\"{}", text.replacen("\\00", &"\\00".repeat(7), 1))
    })
}

/// Where the floating-point environment matters, an intrinsic's result depends on more than its operands.
fn with_hidden_state(line: &str) -> Option<String> {
    line.starts_with("attributes #").then(|| {
        line.replace(" memory(none)", " memory(inaccessiblemem: readwrite)")
            .replace(" readnone", " inaccessiblememonly")
    })
}

/// Makes `main` know its name, and return 0 when it runs off its end. `ir` is not yet optimised.
///
/// Clang refuses the parameters of an SPU's `main`, so it sees the function as `__spu_main`.
pub fn prepare(ir: &str) -> String {
    let (mut prepared, mut since_start) = (String::with_capacity(ir.len() + 64), None);
    let is_strict =
        ir.lines().any(|line| line.starts_with("attributes #") && line.contains(" strictfp"));
    for line in ir.lines() {
        let name =
            line.strip_prefix("define ").and_then(|rest| rest.split_once('@')?.1.split('(').next());
        since_start = match name {
            Some(name) => is_main(name).then_some(0),
            None => since_start.map(|lines: u32| lines + u32::from(line.starts_with(' '))),
        };
        prepared += &match since_start {
            Some(_) => line.replace("ret i32 undef", "ret i32 0"),
            None if is_strict && let Some(line) = with_hidden_state(line) => line,
            None => with_true_name(line).unwrap_or_else(|| line.into()),
        };
        prepared += "\n";
        // The result's own variable comes first. A store to any other does no harm so early.
        if let (Some(1), Some((result, _))) = (since_start, line.split_once(" = alloca i32, align"))
        {
            let pointer = if ir.contains(" i32* %") { "i32*" } else { "ptr" };
            prepared += &format!("  store i32 0, {pointer} {}\n", result.trim());
        }
    }
    crate::called_data::keep(&crate::quadwords::mask_addresses(&prepared))
}
