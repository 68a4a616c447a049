//! The generated library: one line for each thing that a program could rely on.

mod data;
mod functions;
mod impls;
mod traits;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use rustdoc_types::{GenericParamDefKind, Generics, ItemEnum, ItemKind};

use crate::{
    release::{Export, Release},
    syntax::{Scope, Syntax},
};

#[derive(Default)]
pub struct Checks {
    /// By what the summary calls them.
    lines: BTreeMap<&'static str, BTreeSet<String>>,
    /// Documented items that name something undocumented, which no program may rely on.
    skipped: BTreeSet<String>,
}

impl Checks {
    pub fn of(release: &Release) -> Result<Self> {
        let mut checks = Self::default();
        for export in release.exports() {
            checks.export(Syntax::new(release, export.krate), export)?;
        }
        for krate in release.crates {
            for item in krate.index.values() {
                impls::check(&mut checks, Syntax::new(release, krate), item);
            }
        }
        Ok(checks)
    }

    pub fn source(&self) -> String {
        let mut source = "//! Written by compat/generator.\n#![allow(warnings)]\n".to_owned();
        for (kind, lines) in &self.lines {
            source += &format!("\n// {kind}\n");
            source.extend(lines.iter().map(|line| format!("const _: () = {{ {line} }};\n")));
        }
        source.extend(self.skipped.iter().map(|what| format!("// Skipped: {what}\n")));
        source
    }

    pub fn summary(&self) -> String {
        let counts = self.lines.iter().map(|(kind, lines)| (*kind, lines.len()));
        let skipped = ("skipped, as they name something undocumented", self.skipped.len());
        counts.chain([skipped]).map(|(kind, count)| format!("{count:6} {kind}\n")).collect()
    }

    fn add(&mut self, kind: &'static str, what: &str, line: Option<String>) {
        match line {
            Some(line) => self.lines.entry(kind).or_default().insert(line),
            None => self.skipped.insert(format!("{what} ({kind})")),
        };
    }

    fn export(&mut self, syntax: Syntax, export: &Export) -> Result<()> {
        for path in &export.paths {
            self.add("paths", path, Some(format!("use {path} as _;")));
            let Some(item) = export.krate.index.get(&export.id) else {
                if export.krate.paths[&export.id].kind == ItemKind::Struct {
                    let foreign = syntax.release.path(export.krate, export.id);
                    self.add(
                        "equal types",
                        path,
                        foreign.map(|other| equal(&Scope::default(), path, &other)),
                    );
                }
                continue;
            };
            match &item.inner {
                ItemEnum::Module(_) | ItemEnum::Macro(_) => {}
                ItemEnum::Function(function) => {
                    self.add("functions", path, functions::call(syntax, &Scope::default(), path, function));
                }
                ItemEnum::Constant { type_, .. } => {
                    self.add(
                        "constants",
                        path,
                        syntax.ty(type_).map(|ty| constant(&Scope::default(), path, &ty)),
                    );
                }
                ItemEnum::TypeAlias(alias) => {
                    let line = syntax.scope(&alias.generics).zip(syntax.ty(&alias.type_));
                    let line = line.map(|(scope, ty)| equal(&scope, &(path.clone() + &scope.args()), &ty));
                    self.add("equal types", path, line);
                }
                ItemEnum::Struct(structure) => {
                    self.spellings(syntax, path, &export.paths[0], &structure.generics);
                    data::structure(self, syntax, path, item, structure);
                }
                ItemEnum::Enum(enumeration) => {
                    self.spellings(syntax, path, &export.paths[0], &enumeration.generics);
                    data::enumeration(self, syntax, path, item, enumeration);
                }
                ItemEnum::Trait(trait_) => traits::check(self, syntax, path, trait_),
                other => bail!("{path} is a {:?}, for which there is no check", other.item_kind()),
            }
        }
        Ok(())
    }

    /// A type is the same under each of its paths, and with its default arguments left out.
    fn spellings(&mut self, syntax: Syntax, path: &str, first: &str, generics: &Generics) {
        let Some(scope) = syntax.scope(generics) else { return self.add("equal types", path, None) };
        let whole = format!("{path}{}", scope.args());
        if path != first {
            self.add("equal types", path, Some(equal(&scope, &whole, &format!("{first}{}", scope.args()))));
        }
        if let [param] = &generics.params[..]
            && let GenericParamDefKind::Type { default: Some(default), .. } = &param.kind
        {
            let line = syntax.ty(default).map(|ty| equal(&Scope::default(), path, &format!("{path}<{ty}>")));
            self.add("equal types", path, line);
        }
    }
}

/// In a tuple, so that the one is not coerced to the other.
fn equal(scope: &Scope, one: &str, other: &str) -> String {
    let (params, clause) = (scope.params(), scope.clause());
    format!("fn equal{params}(value: (*const {one},)) -> (*const {other},){clause} {{ value }}")
}

fn constant(scope: &Scope, path: &str, ty: &str) -> String {
    let (params, clause) = (scope.params(), scope.clause());
    let ty = ty.replace("'_", "'static");
    format!("const fn read{params}() -> ({ty},){clause} {{ let value = ({path},); value }}")
}

/// One function asks for the bounds, and another calls it while it assumes only the scope. Their argument gives both
/// what the type implies, such as `T: 'a`.
fn implements(scope: &Scope, ty: &str, bounds: &str) -> String {
    let asked = scope.and(&Scope { predicates: vec![format!("{ty}: {bounds}")], ..Scope::default() });
    let signature = format!("{}(value: *const {ty})", scope.params());
    let (asked, given, args) = (asked.clause(), scope.clause(), scope.args());
    let args = if args.is_empty() { args } else { format!("::{args}") };
    format!("fn asks{signature}{asked} {{}} fn gives{signature}{given} {{ asks{args}(value) }}")
}
