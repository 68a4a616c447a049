//! Turns rustdoc's types and generics back into Rust.
//!
//! A method returns `None` for what a program cannot write, such as a hidden or private type.

use rustdoc_types::{
    AssocItemConstraint, AssocItemConstraintKind, Crate, FunctionSignature, GenericArg, GenericArgs,
    GenericBound, GenericParamDef, GenericParamDefKind, Generics, Id, Item, Path, PreciseCapturingArg, Term,
    TraitBoundModifier, Type, WherePredicate,
};

use crate::release::Release;

/// The place where a type is written.
#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub release: &'a Release<'a>,
    pub krate: &'a Crate,
    /// What to write for `Self`.
    pub this: &'a str,
    /// What to write for an elided lifetime.
    pub elided: &'a str,
}

/// Generic parameters, with no defaults.
#[derive(Clone, Default)]
pub struct Scope {
    pub lifetimes: Vec<String>,
    /// Types and constants: how each is declared, and its name.
    pub others: Vec<(String, String)>,
    pub predicates: Vec<String>,
}

impl Scope {
    pub fn params(&self) -> String {
        let others = self.others.iter().map(|(declaration, _)| declaration);
        angled(self.lifetimes.iter().chain(others))
    }

    pub fn args(&self) -> String {
        angled(self.lifetimes.iter().chain(self.others.iter().map(|(_, name)| name)))
    }

    /// Leaves lifetimes out, as a call must.
    pub fn turbofish(&self) -> String {
        let args = angled(self.others.iter().map(|(_, name)| name));
        if args.is_empty() { args } else { format!("::{args}") }
    }

    pub fn clause(&self) -> String {
        if self.predicates.is_empty() {
            String::new()
        } else {
            format!(" where {}", self.predicates.join(", "))
        }
    }

    pub fn and(&self, inner: &Self) -> Self {
        Self {
            lifetimes: [&self.lifetimes[..], &inner.lifetimes].concat(),
            others: [&self.others[..], &inner.others].concat(),
            predicates: [&self.predicates[..], &inner.predicates].concat(),
        }
    }
}

fn angled<'a>(parts: impl IntoIterator<Item = &'a String>) -> String {
    let parts: Vec<&str> = parts.into_iter().map(String::as_str).collect();
    if parts.is_empty() { String::new() } else { format!("<{}>", parts.join(", ")) }
}

pub fn each<T>(parts: &[T], write: impl FnMut(&T) -> Option<String>) -> Option<Vec<String>> {
    parts.iter().map(write).collect()
}

impl<'a> Syntax<'a> {
    pub fn new(release: &'a Release<'a>, krate: &'a Crate) -> Self {
        Self { release, krate, this: "Self", elided: "'_" }
    }

    pub fn item(self, id: Id) -> &'a Item {
        &self.krate.index[&id]
    }

    pub fn ty(self, ty: &Type) -> Option<String> {
        Some(match ty {
            Type::ResolvedPath(path) => self.path(path)?,
            Type::Generic(name) if name == "Self" => self.this.to_owned(),
            Type::Primitive(name) if name == "never" => "!".to_owned(),
            Type::Generic(name) | Type::Primitive(name) => name.clone(),
            Type::Tuple(types) => format!("({})", each(types, |ty| Some(self.ty(ty)? + ","))?.join(" ")),
            Type::Slice(ty) => format!("[{}]", self.ty(ty)?),
            Type::Array { type_, len } => format!("[{}; {len}]", self.ty(type_)?),
            Type::ImplTrait(bounds) => format!("(impl {})", self.bounds(bounds)?),
            Type::DynTrait(object) => {
                let mut bounds = each(&object.traits, |bound| {
                    Some(binder(&bound.generic_params) + &self.path(&bound.trait_)?)
                })?;
                bounds.extend(object.lifetime.as_deref().map(|name| self.lifetime(name).to_owned()));
                format!("(dyn {})", bounds.join(" + "))
            }
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let lifetime = self.lifetime(lifetime.as_deref().unwrap_or("'_"));
                format!("&{lifetime} {}{}", if *is_mutable { "mut " } else { "" }, self.ty(type_)?)
            }
            Type::RawPointer { is_mutable, type_ } => {
                format!("*{} {}", if *is_mutable { "mut" } else { "const" }, self.ty(type_)?)
            }
            Type::FunctionPointer(pointer) => {
                let FunctionSignature { inputs, output, .. } = &pointer.sig;
                let inputs: Vec<Type> = inputs.iter().map(|(_, ty)| ty.clone()).collect();
                format!("{}fn{}", binder(&pointer.generic_params), self.arrow(&inputs, output.as_ref())?)
            }
            Type::QualifiedPath { name, args, self_type, trait_ } => {
                let (ty, trait_) = (self.ty(self_type)?, self.path(trait_.as_ref()?)?);
                format!("<{ty} as {trait_}>::{name}{}", self.args(args.as_deref(), Vec::new())?)
            }
            Type::Infer | Type::Pat { .. } => return None,
        })
    }

    pub fn output(self, ty: Option<&Type>) -> Option<String> {
        ty.map_or(Some("()".to_owned()), |ty| self.ty(ty))
    }

    pub fn path(self, path: &Path) -> Option<String> {
        self.path_with(path, Vec::new())
    }

    /// A trait, with more arguments such as `Item = u8`.
    pub fn path_with(self, path: &Path, more: Vec<String>) -> Option<String> {
        Some(self.release.path(self.krate, path.id)? + &self.args(path.args.as_deref(), more)?)
    }

    pub fn bounds(self, bounds: &[GenericBound]) -> Option<String> {
        Some(each(bounds, |bound| self.bound(bound))?.join(" + "))
    }

    pub fn bound(self, bound: &GenericBound) -> Option<String> {
        Some(match bound {
            GenericBound::TraitBound { trait_, generic_params, modifier } => {
                let maybe = if *modifier == TraitBoundModifier::Maybe { "?" } else { "" };
                format!("{}{maybe}{}", binder(generic_params), self.path(trait_)?)
            }
            GenericBound::Outlives(lifetime) => self.lifetime(lifetime).to_owned(),
            GenericBound::Use(captured) => {
                let names = each(captured, |captured| match captured {
                    PreciseCapturingArg::Lifetime(name) => Some(self.lifetime(name).to_owned()),
                    PreciseCapturingArg::Param(name) => Some(name.clone()),
                })?;
                format!("use<{}>", names.join(", "))
            }
        })
    }

    pub fn scope(self, generics: &Generics) -> Option<Scope> {
        let mut scope = Scope::default();
        for GenericParamDef { name, kind } in &generics.params {
            match kind {
                GenericParamDefKind::Lifetime { outlives } => {
                    scope.lifetimes.push(name.clone());
                    scope.predicates.extend(outlives.iter().map(|other| format!("{name}: {other}")));
                }
                // It stands for an `impl Trait` among the arguments.
                GenericParamDefKind::Type { is_synthetic: true, .. } => {}
                GenericParamDefKind::Type { bounds, .. } => {
                    scope.others.push((name.clone(), name.clone()));
                    if !bounds.is_empty() {
                        scope.predicates.push(format!("{name}: {}", self.bounds(bounds)?));
                    }
                }
                GenericParamDefKind::Const { type_, .. } => {
                    scope.others.push((format!("const {name}: {}", self.ty(type_)?), name.clone()));
                }
            }
        }
        scope.predicates.extend(each(&generics.where_predicates, |predicate| self.predicate(predicate))?);
        Some(scope)
    }

    fn predicate(self, predicate: &WherePredicate) -> Option<String> {
        match predicate {
            WherePredicate::BoundPredicate { type_, bounds, generic_params } => {
                Some(format!("{}{}: {}", binder(generic_params), self.ty(type_)?, self.bounds(bounds)?))
            }
            WherePredicate::LifetimePredicate { lifetime, outlives } => {
                Some(format!("{lifetime}: {}", outlives.join(" + ")))
            }
            WherePredicate::EqPredicate { .. } => None,
        }
    }

    fn args(self, args: Option<&GenericArgs>, more: Vec<String>) -> Option<String> {
        match args {
            None => Some(angled(&more)),
            Some(GenericArgs::AngleBracketed { args, constraints }) => {
                let constraints = each(constraints, |constraint| self.constraint(constraint))?;
                Some(angled(&[each(args, |arg| self.arg(arg))?, constraints, more].concat()))
            }
            Some(GenericArgs::Parenthesized { inputs, output }) => self.arrow(inputs, output.as_ref()),
            Some(GenericArgs::ReturnTypeNotation) => None,
        }
    }

    fn arg(self, arg: &GenericArg) -> Option<String> {
        match arg {
            GenericArg::Lifetime(name) => Some(self.lifetime(name).to_owned()),
            GenericArg::Type(ty) => self.ty(ty),
            GenericArg::Const(constant) => Some(constant.value.as_ref().unwrap_or(&constant.expr).clone()),
            GenericArg::Infer => None,
        }
    }

    fn constraint(self, constraint: &AssocItemConstraint) -> Option<String> {
        let name = constraint.name.clone() + &self.args(constraint.args.as_deref(), Vec::new())?;
        match &constraint.binding {
            AssocItemConstraintKind::Equality(Term::Type(ty)) => Some(format!("{name} = {}", self.ty(ty)?)),
            AssocItemConstraintKind::Equality(Term::Constant(_)) => None,
            AssocItemConstraintKind::Constraint(bounds) => Some(format!("{name}: {}", self.bounds(bounds)?)),
        }
    }

    /// What follows `fn` or `Fn`. Its elided lifetimes are its own.
    fn arrow(self, inputs: &[Type], output: Option<&Type>) -> Option<String> {
        let inner = Self { elided: "'_", ..self };
        Some(format!("({}) -> {}", each(inputs, |ty| inner.ty(ty))?.join(", "), inner.output(output)?))
    }

    fn lifetime<'b>(self, name: &'b str) -> &'b str
    where
        'a: 'b,
    {
        if name == "'_" { self.elided } else { name }
    }
}

fn binder(params: &[GenericParamDef]) -> String {
    let names = angled(params.iter().map(|param| &param.name));
    if names.is_empty() { names } else { format!("for{names} ") }
}
