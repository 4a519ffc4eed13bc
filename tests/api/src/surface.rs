//! Walks a crate's public items.

use crate::signature::text;
use serde_json::Value;

struct Walk<'a> {
    index: &'a Value,
    lines: Vec<String>,
}

pub fn of_crate(documentation: &Value) -> Vec<String> {
    let mut walk = Walk { index: &documentation["index"], lines: Vec::new() };
    let root = walk.item(&documentation["root"]);
    walk.visit(&text(&root["name"]), root);
    walk.lines
}

fn kind_of(item: &Value) -> (&str, &Value) {
    let inner = item["inner"].as_object().and_then(|inner| inner.iter().next());
    inner.map_or(("", &Value::Null), |(kind, inner)| (kind, inner))
}

impl<'a> Walk<'a> {
    fn item(&self, id: &Value) -> &'a Value {
        &self.index[id.to_string()]
    }

    fn items(&self, ids: &'a Value) -> Vec<&'a Value> {
        ids.as_array().into_iter().flatten().map(|id| self.item(id)).collect()
    }

    fn visit_all(&mut self, parent: &str, items: &[&'a Value]) {
        for item in items.iter().filter(|item| !item.is_null()) {
            match kind_of(item) {
                ("use", import) if self.item(&import["id"]).is_null() => self
                    .lines
                    .push(format!("{parent}::{}: from another crate", text(&import["name"]))),
                ("use", import) if import["is_glob"] == true => self
                    .visit_all(parent, &self.items(&kind_of(self.item(&import["id"])).1["items"])),
                ("use", import) => self.visit(
                    &format!("{parent}::{}", text(&import["name"])),
                    self.item(&import["id"]),
                ),
                _ => self.visit(&format!("{parent}::{}", text(&item["name"])), item),
            }
        }
    }

    /// Users may build or match on `item` whole, unless it is marked or has hidden members.
    fn visit_members(
        &mut self,
        path: &str,
        item: &Value,
        members: &[&'a Value],
        has_hidden: &Value,
    ) {
        self.visit_all(path, members);
        let is_open = text(&item["attrs"]).contains("non_exhaustive") || *has_hidden == true;
        if !is_open && members.iter().all(|member| !member.is_null()) {
            let names: Vec<_> = members.iter().map(|member| text(&member["name"])).collect();
            self.lines.push(format!("{path}: has just [{}]", names.join(", ")));
        }
    }

    fn visit(&mut self, path: &str, item: &'a Value) {
        let (kind, inner) = kind_of(item);
        let signature = match kind {
            "module" => {
                self.visit_all(path, &self.items(&inner["items"]));
                String::new()
            }
            "struct" | "variant" => {
                let shape = &inner["kind"];
                let named = if kind == "struct" { &shape["plain"] } else { &shape["struct"] };
                let fields = [self.items(&named["fields"]), self.items(&shape["tuple"])].concat();
                self.visit_members(path, item, &fields, &named["has_stripped_fields"]);
                text(&inner["generics"])
            }
            "enum" => {
                let variants = self.items(&inner["variants"]);
                self.visit_members(path, item, &variants, &inner["has_stripped_variants"]);
                text(&inner["generics"])
            }
            "trait" => self.visit_trait(path, inner),
            "macro" => String::new(),
            _ => text(inner),
        };
        self.lines.push(format!("{path}: {kind} {signature}").trim_end().into());
        for (_, block) in self.items(&inner["impls"]).into_iter().map(kind_of) {
            match (
                &block["trait"],
                block["blanket_impl"].is_null() && block["is_negative"] == false,
            ) {
                (Value::Null, _) => self.visit_all(path, &self.items(&block["items"])),
                // These are the compiler's own, and no program can name them.
                (name, _)
                    if ["Freeze", "UnsafeUnpin", "StructuralPartialEq"]
                        .contains(&text(name).as_str()) => {}
                (name, true) => self.lines.push(format!("{path}: impl {}", text(name))),
                _ => {}
            }
        }
    }

    fn visit_trait(&mut self, path: &str, inner: &'a Value) -> String {
        let members = self.items(&inner["items"]);
        self.visit_all(path, &members);
        let is_required = |member: &&&Value| match kind_of(member) {
            ("function", function) => function["has_body"] == false,
            ("assoc_const", constant) => constant["value"].is_null(),
            (_, alias) => alias["type"].is_null(),
        };
        let required: Vec<_> =
            members.iter().filter(is_required).map(|member| text(&member["name"])).collect();
        if inner["is_dyn_compatible"] == true {
            self.lines.push(format!("{path}: can be dyn"));
        }
        for (_, block) in self.items(&inner["implementations"]).into_iter().map(kind_of) {
            self.lines.push(format!("{path}: impl for {}", text(&block["for"])));
        }
        format!(
            "{} needs [{}] and [{}]",
            text(&inner["generics"]),
            text(&inner["bounds"]),
            required.join(", ")
        )
    }
}
