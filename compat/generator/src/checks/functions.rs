//! A function still takes what it took and returns what it returned.

use rustdoc_types::{Function, Type};

use crate::syntax::{Scope, Syntax, each};

/// A function with the release's signature, which passes its arguments to today's function at `path`.
pub fn call(syntax: Syntax, outer: &Scope, path: &str, function: &Function) -> Option<String> {
    let own = syntax.scope(&function.generics)?;
    let mut scope = outer.and(&own);
    let mut inputs = each(&function.sig.inputs, |(_, ty)| syntax.ty(ty))?;

    // A result borrows from `&self` without saying so. Here `self` is an argument like any other, so it must be said.
    let mut elided = "'_";
    if let Some((name, receiver @ Type::BorrowedRef { lifetime, .. })) = function.sig.inputs.first()
        && name == "self"
    {
        elided = lifetime.as_deref().unwrap_or("'this");
        scope.lifetimes.extend(lifetime.is_none().then(|| elided.to_owned()));
        inputs[0] = Syntax { elided, ..syntax }.ty(receiver)?;
    }
    let output = Syntax { elided, ..syntax }.output(function.sig.output.as_ref())?;

    let names: Vec<String> = (0..inputs.len()).map(|index| format!("a{index}")).collect();
    let inputs: Vec<String> = names.iter().zip(inputs).map(|(name, ty)| format!("{name}: {ty}")).collect();
    let header = &function.header;
    let qualifiers =
        [(header.is_const, "const "), (header.is_async, "async "), (header.is_unsafe, "unsafe ")];
    let qualifiers: String = qualifiers.iter().filter(|(is, _)| *is).map(|(_, word)| *word).collect();
    let wait = if header.is_async { ".await" } else { "" };
    let call = format!("{path}{}({}){wait}", own.turbofish(), names.join(", "));
    let (params, inputs, clause) = (scope.params(), inputs.join(", "), scope.clause());
    // In a tuple, so that the result is not coerced.
    Some(format!(
        "{qualifiers}fn call{params}({inputs}) -> ({output},){clause} {{ let result = ({call},); result }}"
    ))
}

/// A trait's method as the release declared it, with a body that fits any signature.
pub fn stub(syntax: Syntax, name: &str, function: &Function) -> Option<String> {
    let scope = syntax.scope(&function.generics)?;
    let inputs = each(&function.sig.inputs, |(name, ty)| {
        Some(format!("{}: {}", if name == "self" { "self" } else { "_" }, syntax.ty(ty)?))
    })?;
    let output = syntax.output(function.sig.output.as_ref())?;
    Some(format!(
        "fn {name}{}({}) -> {output}{} {{ loop {{}} }}",
        scope.params(),
        inputs.join(", "),
        scope.clause()
    ))
}
