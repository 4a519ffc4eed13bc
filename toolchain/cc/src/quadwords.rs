//! Tells LLVM that a vector's load or store ignores the last four bits of its address.
//!
//! SPU programs rely on that: they read `*(vector char *)p` at any `p`, and then shift by `p & 15`.
//! LLVM would conclude from the read that `p & 15` is 0. The bits are subtracted, because LLVM's alias
//! analysis takes `llvm.ptrmask` to change nothing.

use rustc_hash::FxHashMap;

/// The text of an address that a load or a store of an aligned vector uses.
fn vector_address(operation: &str) -> Option<&str> {
    let access = operation.strip_prefix("load ").or(operation.strip_prefix("store "))?;
    let (start, rest) = access.trim_start_matches("volatile ").split_once(", ptr ")?;
    let (address, align) = rest.split_once(", align ")?;
    (start.starts_with('<') && align.split(',').next() == Some("16")).then_some(address)
}

/// The type that an address calculation steps through, and the name that it starts from.
fn step_of(operation: &str) -> Option<(&str, &str)> {
    let (start, rest) = operation.strip_prefix("getelementptr ")?.split_once(", ptr ")?;
    let element = &start[start.find(['<', '[', '%']).unwrap_or(start.len())..];
    Some((element, rest.split(',').next().filter(|base| !base.contains('('))?))
}

/// Whether a step's type is a whole quadword, or an array of them.
fn is_vectors(element: &str) -> bool {
    const LANES: [&str; 6] =
        ["<16 x i8>", "<8 x i16>", "<4 x i32>", "<4 x float>", "<2 x i64>", "<2 x double>"];
    LANES.iter().any(|lanes| element.trim_end_matches(']').ends_with(lanes))
}

#[derive(Default)]
struct Masking<'a> {
    text: String,
    operations: FxHashMap<&'a str, &'a str>,
    names_made: usize,
}

impl Masking<'_> {
    /// A name for the quadword's own address, unless `address` is known to be that. The mask goes
    /// before any steps of whole vectors, so that LLVM still tells `p[0]` from `p[1]`.
    fn masked(&mut self, address: &str) -> Option<String> {
        let operation = self.operations.get(address).copied().unwrap_or_default();
        let operation = match step_of(operation) {
            Some((element, base)) if is_vectors(element) => operation.replacen(
                &format!(", ptr {base}"),
                &format!(", ptr {}", self.masked(base)?),
                1,
            ),
            // A member that is a vector is as aligned as its structure.
            Some((element, _)) if element.starts_with('%') => return None,
            _ if address.starts_with('@') || operation.starts_with("alloca ") => return None,
            _ => {
                let number = self.define(&format!("ptrtoint ptr {address} to i32"));
                let bits = self.define(&format!("and i32 {number}, 15"));
                let back = self.define(&format!("sub i32 0, {bits}"));
                format!("getelementptr i8, ptr {address}, i32 {back}")
            }
        };
        Some(self.define(&operation))
    }

    fn define(&mut self, operation: &str) -> String {
        self.names_made += 1;
        let name = format!("%quadword.{}", self.names_made);
        self.text += &format!("  {name} = {operation}\n");
        name
    }
}

/// Masks the addresses in IR that is not yet optimised.
pub fn mask_addresses(ir: &str) -> String {
    let mut masking = Masking::default();
    for line in ir.lines() {
        let (result, operation) = line.trim_start().split_once(" = ").unzip();
        let operation = operation.unwrap_or(line.trim_start());
        if line.starts_with("define ") {
            masking.operations.clear();
        }
        masking.operations.extend(result.map(|result| (result, operation)));
        let change = vector_address(operation).and_then(|old| Some((old, masking.masked(old)?)));
        masking.text += &match change {
            Some((old, new)) => line.replacen(&format!(", ptr {old}"), &format!(", ptr {new}"), 1),
            None => line.into(),
        };
        masking.text += "\n";
    }
    masking.text
}
