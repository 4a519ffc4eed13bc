//! Embeds the labs anew when one is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=labs");
}
