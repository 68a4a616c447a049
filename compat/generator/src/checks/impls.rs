//! A type still has its methods and constants, and still implements its traits.

use rustdoc_types::{Generics, Impl, Item, ItemEnum, Path, Type, Visibility};

use super::{Checks, constant, functions, implements};
use crate::{
    release::{is_hidden, name},
    syntax::{Scope, Syntax},
};

/// Rustdoc lists these, but stable Rust cannot name them.
const UNSTABLE: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];

pub fn check(checks: &mut Checks, syntax: Syntax, item: &Item) {
    let ItemEnum::Impl(block) = &item.inner else { return };
    // A blanket impl is listed under every type that it fits, and follows from that type's other impls.
    if is_hidden(item) || block.is_negative || block.blanket_impl.is_some() {
        return;
    }
    let syntax = Syntax { elided: "'any", ..syntax };
    let Some(this) = &syntax.ty(&block.for_) else { return };
    let syntax = Syntax { this, ..syntax };
    match &block.trait_ {
        None => members(checks, syntax, block),
        Some(trait_) if UNSTABLE.iter().any(|name| trait_.path.ends_with(name)) => {}
        Some(trait_) => {
            let kind = if block.is_synthetic { "auto traits" } else { "trait impls" };
            checks.add(kind, &format!("{} for {this}", trait_.path), holds(syntax, block, trait_));
        }
    }
}

fn members(checks: &mut Checks, syntax: Syntax, block: &Impl) {
    let scope = scope(syntax, block, syntax.this);
    let syntax = Syntax { elided: "'_", ..syntax };
    let items = block.items.iter().map(|id| syntax.item(*id));
    for item in items.filter(|item| item.visibility == Visibility::Public && !is_hidden(item)) {
        let path = &format!("<{}>::{}", syntax.this, name(item));
        match &item.inner {
            ItemEnum::Function(function) => {
                let line = scope.as_ref().and_then(|scope| functions::call(syntax, scope, path, function));
                checks.add("methods", path, line);
            }
            ItemEnum::AssocConst { type_, .. } => {
                let line = scope.as_ref().zip(syntax.ty(type_)).map(|(scope, ty)| constant(scope, path, &ty));
                checks.add("constants", path, line);
            }
            _ => {}
        }
    }
}

fn holds(syntax: Syntax, block: &Impl, trait_: &Path) -> Option<String> {
    let mut types = Vec::new();
    for item in block.items.iter().map(|id| syntax.item(*id)) {
        if let ItemEnum::AssocType { type_: Some(ty), .. } = &item.inner {
            types.push(format!("{} = {}", name(item), syntax.ty(ty)?));
        }
    }
    let bound = syntax.path_with(trait_, types)?;
    let scope = scope(syntax, block, &format!("{}: {bound}", syntax.this))?;
    Some(implements(&scope, syntax.this, &bound))
}

/// The block's generics, with a name for the lifetimes that its `header` elides.
fn scope(syntax: Syntax, block: &Impl, header: &str) -> Option<Scope> {
    let mut scope = syntax.scope(&block.generics)?;
    scope.lifetimes.extend(header.contains(syntax.elided).then(|| syntax.elided.to_owned()));
    // Rustdoc leaves a type's own bounds out of the impls that it infers.
    if block.is_synthetic {
        scope.predicates.extend(syntax.scope(generics(syntax, &block.for_)?)?.predicates);
    }
    Some(scope)
}

fn generics<'a>(syntax: Syntax<'a>, ty: &Type) -> Option<&'a Generics> {
    let Type::ResolvedPath(path) = ty else { return None };
    match &syntax.item(path.id).inner {
        ItemEnum::Struct(structure) => Some(&structure.generics),
        ItemEnum::Enum(enumeration) => Some(&enumeration.generics),
        _ => None,
    }
}
