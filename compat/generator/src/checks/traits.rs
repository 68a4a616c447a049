//! A trait can still be called, made into an object and, unless it is sealed, implemented.

use rustdoc_types::{Item, ItemEnum, Trait};

use super::{Checks, constant, functions, implements};
use crate::{
    release::{is_documented, name},
    syntax::{Scope, Syntax},
};

pub fn check(checks: &mut Checks, syntax: Syntax, path: &str, trait_: &Trait) {
    let Some(own) = syntax.scope(&trait_.generics) else { return checks.add("traits' bounds", path, None) };
    let bound = &format!("{path}{}", own.args());
    let any = Scope {
        others: vec![("This".to_owned(), "This".to_owned())],
        predicates: vec![format!("This: {bound}")],
        ..Scope::default()
    };
    let scope = own.and(&any);
    let items: Vec<&Item> = trait_.items.iter().map(|id| syntax.item(*id)).collect();

    let caller = Syntax { this: "This", ..syntax };
    for supertrait in trait_.bounds.iter().filter_map(|bound| caller.bound(bound)) {
        checks.add("traits' bounds", path, Some(implements(&scope, "This", &supertrait)));
    }
    for item in items.iter().filter(|item| is_documented(item)) {
        member(checks, caller, &scope, &format!("<This as {bound}>::{}", name(item)), item);
    }

    let has_types = items.iter().any(|item| matches!(item.inner, ItemEnum::AssocType { .. }));
    if trait_.is_dyn_compatible && !has_types {
        let line = format!("fn object{}(_: &dyn {bound}){} {{}}", own.params(), own.clause());
        checks.add("trait objects", path, Some(line));
    }

    // A supertrait that cannot be named seals it.
    if let Some(supertraits) = syntax.bounds(&trait_.bounds) {
        let scope =
            scope.and(&Scope { predicates: vec![format!("Self: {supertraits}")], ..Scope::default() });
        for provided in [false, true] {
            checks.add("traits implemented", path, implement(syntax, &scope, bound, &items, provided));
        }
    }
}

fn member(checks: &mut Checks, syntax: Syntax, scope: &Scope, path: &str, item: &Item) {
    match &item.inner {
        ItemEnum::Function(function) => {
            checks.add("methods", path, functions::call(syntax, scope, path, function))
        }
        ItemEnum::AssocConst { type_, .. } => {
            checks.add("constants", path, syntax.ty(type_).map(|ty| constant(scope, path, &ty)));
        }
        ItemEnum::AssocType { bounds, .. } => {
            checks.add(
                "traits' bounds",
                path,
                syntax.bounds(bounds).map(|bounds| implements(scope, path, &bounds)),
            );
        }
        _ => {}
    }
}

/// An impl with the required items, and with the `provided` ones too if asked. It assumes the release's supertraits,
/// and no others. Its types and constants are those of `This`, some other implementer.
fn implement(syntax: Syntax, scope: &Scope, bound: &str, items: &[&Item], provided: bool) -> Option<String> {
    let mut body = Vec::new();
    for item in items {
        let name = name(item);
        let optional = provided && is_documented(item);
        match &item.inner {
            ItemEnum::Function(function) if optional || !function.has_body => {
                body.push(functions::stub(syntax, name, function)?);
            }
            ItemEnum::AssocConst { type_, value } if optional || value.is_none() => {
                body.push(format!("const {name}: {} = This::{name};", syntax.ty(type_)?));
            }
            ItemEnum::AssocType { .. } => body.push(format!("type {name} = This::{name};")),
            _ => {}
        }
    }
    let (params, clause, body) = (scope.params(), scope.clause(), body.join(" "));
    // The pointer keeps `Send` and `Sync` from holding by themselves, so that a new supertrait is noticed.
    Some(format!("struct Own<This>(*const This); impl{params} {bound} for Own<This>{clause} {{ {body} }}"))
}
