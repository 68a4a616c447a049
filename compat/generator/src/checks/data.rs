//! Structs and enums can still be taken apart, built and matched.

use rustdoc_types::{Attribute, Enum, Id, Item, ItemEnum, Struct, StructKind, VariantKind};

use super::Checks;
use crate::{
    release::{is_documented, name},
    syntax::{Scope, Syntax, each},
};

pub fn structure(checks: &mut Checks, syntax: Syntax, path: &str, item: &Item, structure: &Struct) {
    let Some(scope) = syntax.scope(&structure.generics) else { return checks.add("fields", path, None) };
    let this = &format!("{path}{}", scope.args());
    let (form, fields) = match &structure.kind {
        StructKind::Unit => (Form::Unit, Vec::new()),
        StructKind::Tuple(fields) => (Form::Tuple, fields.iter().flatten().copied().collect()),
        StructKind::Plain { fields, .. } => (Form::Named, fields.clone()),
    };
    Shape { syntax: Syntax { this, ..syntax }, scope: &scope, path, item, form, fields }
        .check(checks, "structs built");
}

pub fn enumeration(checks: &mut Checks, syntax: Syntax, path: &str, item: &Item, enumeration: &Enum) {
    let Some(scope) = syntax.scope(&enumeration.generics) else { return checks.add("variants", path, None) };
    let this = &format!("{path}{}", scope.args());
    let (params, clause) = (scope.params(), scope.clause());
    let (mut arms, mut casts, mut discriminant) = (Vec::new(), Vec::new(), 0_i128);

    for item in enumeration.variants.iter().map(|id| syntax.item(*id)).filter(|item| is_documented(item)) {
        let ItemEnum::Variant(variant) = &item.inner else { continue };
        let path = &format!("{path}::{}", name(item));
        let (form, fields) = match &variant.kind {
            VariantKind::Plain => (Form::Unit, Vec::new()),
            VariantKind::Tuple(fields) => (Form::Tuple, fields.iter().flatten().copied().collect()),
            VariantKind::Struct { fields, .. } => (Form::Named, fields.clone()),
        };
        let shape = Shape { syntax: Syntax { this, ..syntax }, scope: &scope, path, item, form, fields };
        let pattern = shape.pattern();
        let line = format!("fn is{params}(value: &{this}) -> bool{clause} {{ matches!(value, {pattern}) }}");
        checks.add("variants", path, Some(line));
        shape.check(checks, "variants built");
        arms.push(format!("{pattern} => {{}}"));

        discriminant =
            variant.discriminant.as_ref().and_then(|d| d.value.parse().ok()).unwrap_or(discriminant);
        casts.extend((form == Form::Unit).then(|| format!("assert!({path} as i128 == {discriminant});")));
        discriminant += 1;
    }

    let count = enumeration.variants.len();
    if is_exhaustive(item) && arms.len() == count {
        let line =
            format!("fn all{params}(value: {this}){clause} {{ match value {{ {} }} }}", arms.join(" "));
        checks.add("enums matched whole", path, Some(line));
        if casts.len() == count {
            checks.add("enums cast to numbers", path, Some(casts.join(" ")));
        }
    }
}

fn is_exhaustive(item: &Item) -> bool {
    !item.attrs.contains(&Attribute::NonExhaustive)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Unit,
    Tuple,
    Named,
}

/// A struct, or a variant.
struct Shape<'a> {
    syntax: Syntax<'a>,
    scope: &'a Scope,
    path: &'a str,
    item: &'a Item,
    form: Form,
    fields: Vec<Id>,
}

impl Shape<'_> {
    fn check(&self, checks: &mut Checks, built: &'static str) {
        for &id in self.fields.iter().filter(|id| is_documented(self.syntax.item(**id))) {
            checks.add("fields", &format!("{}.{}", self.path, self.name(id)), self.read(id));
        }
        if self.is_whole() {
            checks.add(built, self.path, self.build());
        }
    }

    /// Whether a program may list all of its fields.
    fn is_whole(&self) -> bool {
        is_exhaustive(self.item) && self.fields.iter().all(|id| is_documented(self.syntax.item(*id)))
    }

    fn pattern(&self) -> String {
        if self.is_whole() { self.with(|_| "_".to_owned()) } else { format!("{} {{ .. }}", self.path) }
    }

    /// By a pattern, since `value.field` would also find a field behind `Deref`.
    fn read(&self, id: Id) -> Option<String> {
        let (params, clause) = (self.scope.params(), self.scope.clause());
        let (this, path, name, ty) = (self.syntax.this, self.path, self.name(id), self.ty(id)?);
        let body = format!(
            "let {path} {{ {name}: field, .. }} = value else {{ loop {{}} }}; let found = (&raw const *field,); found"
        );
        Some(format!("fn read{params}(value: &{this}) -> (*const {ty},){clause} {{ {body} }}"))
    }

    fn build(&self) -> Option<String> {
        let inputs =
            each(&self.fields, |&id| Some(format!("a_{}: {}", self.name(id), self.ty(id)?)))?.join(", ");
        let (params, clause) = (self.scope.params(), self.scope.clause());
        let value = self.with(|name| format!("a_{name}"));
        Some(format!("fn build{params}({inputs}) -> {}{clause} {{ {value} }}", self.syntax.this))
    }

    /// The path, and something in the place of each field.
    fn with(&self, value: impl Fn(&str) -> String) -> String {
        let (path, names) = (self.path, self.fields.iter().map(|id| self.name(*id)));
        match self.form {
            Form::Unit => path.to_owned(),
            Form::Tuple => format!("{path}({})", names.map(value).collect::<Vec<_>>().join(", ")),
            Form::Named => {
                let fields: Vec<String> = names.map(|name| format!("{name}: {}", value(name))).collect();
                format!("{path} {{ {} }}", fields.join(", "))
            }
        }
    }

    fn name(&self, field: Id) -> &str {
        name(self.syntax.item(field))
    }

    fn ty(&self, field: Id) -> Option<String> {
        let ItemEnum::StructField(ty) = &self.syntax.item(field).inner else { return None };
        self.syntax.ty(ty)
    }
}
