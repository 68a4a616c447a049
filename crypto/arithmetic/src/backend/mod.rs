//! Which lanes a process computes on.

mod known_answers;

use std::{env, ffi::OsStr, fmt, sync::LazyLock};

use crate::kernels::{Kernels, On};
use crate::lanes::Word;

const VARIABLE: &str = "TAMANDUA_ARITHMETIC";

/// A back end's name, and its kernels if the processor can run them.
type Candidate = (&'static str, Option<&'static dyn Kernels>);

/// The first are the fastest. Those after `portable` are for tests, and are used only when named.
fn candidates() -> [Candidate; 5] {
    #[cfg(target_arch = "x86_64")]
    let (ifma, avx2) = (crate::lanes::ifma::kernels(), crate::lanes::avx2::kernels());
    #[cfg(not(target_arch = "x86_64"))]
    let (ifma, avx2) = (None, None);
    #[cfg(not(target_family = "wasm"))]
    let emulated: [Option<&'static dyn Kernels>; 2] = {
        use crate::lanes::Emulated;
        [Some(&On::<Emulated<8, 52>, 8, 5>::LANES), Some(&On::<Emulated<4, 29>, 14, 9>::LANES)]
    };
    // A page could not name them, and would still download them.
    #[cfg(target_family = "wasm")]
    let emulated = [None, None];
    [
        ("ifma", ifma),
        ("avx2", avx2),
        ("portable", Some(&On::<Word, 7, 5>::LANES)),
        ("emulated-ifma", emulated[0]),
        ("emulated-avx2", emulated[1]),
    ]
}

/// A way to do the arithmetic, which this processor has and which has passed a test of known answers.
#[derive(Clone, Copy)]
pub struct Backend {
    name: &'static str,
    pub(crate) kernels: &'static dyn Kernels,
}

/// Why a back end cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// No back end has this name.
    #[error("{VARIABLE} is {0:?}, and must be one of {names}", names = candidates().map(|(name, _)| name).join(", "))]
    Unknown(String),
    /// The processor lacks its instructions.
    #[error("{VARIABLE} is {0}, and this processor lacks those instructions")]
    Unsupported(&'static str),
    /// It failed the test of known answers.
    #[error("the {0} arithmetic gives wrong answers on this computer")]
    Wrong(&'static str),
}

/// What a process computes on, and how that came about.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The one that `TAMANDUA_ARITHMETIC` names, or else the fastest that works. `None` if none does.
    pub backend: Option<Backend>,
    /// Why the one that was named cannot be used.
    refusal: Option<Unusable>,
    /// The first faster one that was passed over for its wrong answers.
    pub fault: Option<Unusable>,
}

impl Choice {
    /// This process's choice, which is made once.
    pub fn get() -> &'static Self {
        static CHOICE: LazyLock<Choice> =
            LazyLock::new(|| Choice::among(&candidates(), &env::var_os(VARIABLE).unwrap_or_default()));
        &CHOICE
    }

    /// Why a program should stop: it cannot have what its user asked for, or nothing works.
    pub fn obstacle(&self) -> Option<&Unusable> {
        self.refusal.as_ref().or(self.fault.as_ref().filter(|_| self.backend.is_none()))
    }

    fn among(candidates: &[Candidate], setting: &OsStr) -> Self {
        let setting = setting.to_string_lossy();
        let mut choice = Self { backend: None, refusal: None, fault: None };
        if !setting.trim().is_empty() {
            let named = candidates.iter().find(|(name, _)| name.eq_ignore_ascii_case(setting.trim()));
            match named.ok_or_else(|| Unusable::Unknown(setting.to_string())).and_then(Backend::tested) {
                Ok(backend) => return Self { backend: Some(backend), ..choice },
                Err(refusal) => choice.refusal = Some(refusal),
            }
        }
        let real =
            candidates.iter().filter(|(name, kernels)| kernels.is_some() && !name.starts_with("emulated"));
        for tested in real.map(Backend::tested) {
            match tested {
                Ok(backend) => return Self { backend: Some(backend), ..choice },
                Err(fault) => choice.fault = choice.fault.or(Some(fault)),
            }
        }
        choice
    }
}

impl Backend {
    /// The back end of this process's [`Choice`].
    ///
    /// # Panics
    ///
    /// If even the portable one gives wrong answers.
    pub fn chosen() -> Self {
        Choice::get().backend.expect("every kind of arithmetic gives wrong answers on this computer")
    }

    /// Every back end that this processor can run, the emulated ones too.
    pub fn all() -> Result<Vec<Self>, Unusable> {
        candidates().iter().filter(|(_, kernels)| kernels.is_some()).map(Self::tested).collect()
    }

    /// The name by which `TAMANDUA_ARITHMETIC` asks for it.
    pub fn name(self) -> &'static str {
        self.name
    }

    fn tested(&(name, kernels): &Candidate) -> Result<Self, Unusable> {
        let backend = Self { name, kernels: kernels.ok_or(Unusable::Unsupported(name))? };
        known_answers::hold(backend).then_some(backend).ok_or(Unusable::Wrong(name))
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests;
