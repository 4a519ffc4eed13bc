//! The core's files import each other in no circle, and its layers only one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit::Visit;

/// A module or an item, from the root of the crate.
type Name = Vec<String>;

#[derive(Default)]
struct File {
    module: Name,
    /// The module that is being read, which may be one within the file.
    within: Name,
    named: BTreeSet<Name>,
    /// What each `use` brings in, by its last word.
    brought: BTreeMap<String, Name>,
}

impl File {
    fn absolute(&self, words: &[String]) -> Name {
        let mut name = self.within.clone();
        for word in words {
            match &word[..] {
                "crate" => name.clear(),
                "super" => _ = name.pop(),
                "self" => {}
                _ => name.push(word.clone()),
            }
        }
        name
    }

    fn read_use(&mut self, tree: &syn::UseTree, before: &[String], is_export: bool) {
        let then = |word: &syn::Ident| [before, &[word.to_string()]].concat();
        let words = match tree {
            syn::UseTree::Path(path) => {
                return self.read_use(&path.tree, &then(&path.ident), is_export);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|own| self.read_use(own, before, is_export));
            }
            syn::UseTree::Name(name) => then(&name.ident),
            syn::UseTree::Rename(rename) => then(&rename.ident),
            syn::UseTree::Glob(_) => before.to_vec(),
        };
        let name = self.absolute(&words);
        self.brought.extend(name.last().map(|last| (last.clone(), name.clone())));
        self.named.extend((!is_export).then_some(name));
    }
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.read_use(&item.tree, &[], !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.within.push(item.ident.to_string());
        syn::visit::visit_item_mod(self, item);
        self.within.pop();
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let words: Name = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if words.len() > 1 {
            self.named.insert(self.absolute(&words));
        }
        syn::visit::visit_path(self, path);
    }
}

fn read(folder: &Path, module: &[String], files: &mut BTreeMap<Name, File>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_string_lossy().into_owned();
        let module = if stem == "mod" || stem == "lib" {
            module.to_vec()
        } else {
            [module, &[stem]].concat()
        };
        if path.is_dir() {
            read(&path, &module, files);
        } else {
            let mut file =
                File { module: module.clone(), within: module.clone(), ..File::default() };
            file.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            files.insert(module, file);
        }
    }
}

/// The file that defines a name, through any re-exports.
fn home(files: &BTreeMap<Name, File>, name: &[String]) -> Name {
    let length = (0..=name.len()).rfind(|length| files.contains_key(&name[..*length])).unwrap();
    let file = &files[&name[..length]];
    match name.get(length).and_then(|item| file.brought.get(item)) {
        Some(source)
            if !source.starts_with(&name[..=length]) && files.contains_key(&source[..1]) =>
        {
            home(files, source)
        }
        _ => file.module.clone(),
    }
}

fn imports() -> BTreeMap<Name, BTreeSet<Name>> {
    let mut files = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut files);
    let of = |file: &File| {
        file.named
            .iter()
            .map(|name| home(&files, name))
            .filter(|other| *other != file.module)
            .collect()
    };
    files.values().map(|file| (file.module.clone(), of(file))).collect()
}

#[test]
fn no_file_imports_itself_through_others() {
    let mut left = imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > 500, "the imports were not found");
    while let Some(leaf) =
        left.keys().find(|own| left[*own].iter().all(|other| !left.contains_key(other))).cloned()
    {
        left.remove(&leaf);
    }
    while let Some(root) =
        left.keys().find(|own| left.values().all(|others| !others.contains(*own))).cloned()
    {
        left.remove(&root);
    }
    assert!(
        left.is_empty(),
        "in a circle: {:?}",
        left.keys().map(|name| name.join("::")).collect::<Vec<_>>()
    );
}

#[test]
fn the_lower_layers_know_nothing_of_the_higher() {
    let layers = ["isa", "check", "machine", "engines", "os", "backend", "session"];
    let layer = |name: &Name| {
        layers.iter().position(|layer| name.first().is_some_and(|first| first == layer))
    };
    for (file, others) in imports() {
        for other in others {
            let is_machine_on_isa = (layer(&file), layer(&other)) == (Some(2), Some(0));
            assert!(
                layer(&file).is_none() || layer(&other) <= layer(&file) && !is_machine_on_isa,
                "{file:?} imports {other:?}"
            );
        }
    }
}
