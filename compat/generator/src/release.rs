//! What a release documents, and under which paths.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use rustdoc_types::{Attribute, Crate, FORMAT_VERSION, Id, Item, ItemEnum, Visibility};

use crate::foreign;

pub fn read(file: &Path) -> Result<Crate> {
    let context = || format!("cannot read {} as rustdoc's format {FORMAT_VERSION}", file.display());
    let krate: Crate =
        serde_json::from_slice(&fs::read(file).with_context(context)?).with_context(context)?;
    ensure!(krate.format_version == FORMAT_VERSION, "{}: update rustdoc-types", context());
    Ok(krate)
}

pub fn is_hidden(item: &Item) -> bool {
    item.attrs.iter().any(|attribute| matches!(attribute, Attribute::Other(text) if text == "#[doc(hidden)]"))
}

/// Variants, their fields and the items of traits have no visibility of their own, and count as public.
pub fn is_documented(item: &Item) -> bool {
    matches!(item.visibility, Visibility::Public | Visibility::Default) && !is_hidden(item)
}

pub fn name(item: &Item) -> &str {
    item.name.as_deref().unwrap_or_default()
}

/// An item, with every documented path to it.
pub struct Export<'a> {
    pub krate: &'a Crate,
    pub id: Id,
    pub paths: Vec<String>,
}

pub struct Release<'a> {
    pub crates: &'a [Crate],
    /// By where each is defined, which unlike its id is the same in every crate's JSON.
    exports: BTreeMap<Definition<'a>, Export<'a>>,
}

/// A path, and whether it names a function, since a module beside it may have the same name.
type Definition<'a> = (&'a [String], bool);

fn definition(krate: &Crate, id: Id) -> Option<Definition<'_>> {
    krate.paths.get(&id).map(|summary| (&summary.path[..], summary.kind == rustdoc_types::ItemKind::Function))
}

impl<'a> Release<'a> {
    pub fn new(crates: &'a [Crate]) -> Result<Self> {
        let mut release = Self { crates, exports: BTreeMap::new() };
        for krate in crates {
            release.export(krate, krate.root, name(&krate.index[&krate.root]).to_owned())?;
        }
        Ok(release)
    }

    pub fn exports(&self) -> impl Iterator<Item = &Export<'a>> {
        self.exports.values()
    }

    /// How a program outside the release names an item, if the promise lets it.
    pub fn path(&self, krate: &'a Crate, id: Id) -> Option<String> {
        let definition = definition(krate, id)?;
        if definition.0.first()?.starts_with("tamandua_") {
            self.exports.get(&definition)?.paths.first().cloned()
        } else {
            Some(foreign::path(definition.0))
        }
    }

    fn export(&mut self, krate: &'a Crate, id: Id, path: String) -> Result<()> {
        let item = krate.index.get(&id);
        if item.is_some_and(is_hidden) {
            return Ok(());
        }
        let definition = definition(krate, id).with_context(|| format!("{path} has no definition"))?;
        let export = self.exports.entry(definition).or_insert(Export { krate, id, paths: Vec::new() });
        export.paths.push(path.clone());
        if let Some(item) = item {
            // Only the crate that defines an item describes it.
            (export.krate, export.id) = (krate, id);
            if matches!(item.inner, ItemEnum::Module(_)) {
                self.export_members(krate, id, &path)?;
            }
        }
        Ok(())
    }

    fn export_members(&mut self, krate: &'a Crate, module: Id, path: &str) -> Result<()> {
        let Some(ItemEnum::Module(module)) = krate.index.get(&module).map(|item| &item.inner) else {
            bail!("{path} re-exports all of something that is not a module of its crate");
        };
        for item in module.items.iter().map(|id| &krate.index[id]).filter(|item| is_documented(item)) {
            match &item.inner {
                ItemEnum::Use(import) => {
                    let id = import.id.with_context(|| format!("{} is not resolved", import.source))?;
                    if import.is_glob {
                        self.export_members(krate, id, path)?;
                    } else {
                        self.export(krate, id, format!("{path}::{}", import.name))?;
                    }
                }
                ItemEnum::Impl(_) => {}
                _ => self.export(krate, item.id, format!("{path}::{}", name(item)))?,
            }
        }
        Ok(())
    }
}
