//! What an error means to a script.

/// An error that knows its [`Code`]. The binary takes no other, so a new error cannot go without one.
///
/// Match every variant by name, with no `_`, so that a new variant must choose too. Codes are promised: one never
/// changes once it is released.
pub trait Coded: std::error::Error {
    /// Its code.
    fn error_code(&self) -> Code;
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// The exit code.
    pub exit: Exit,
    /// The word under `error.code` in its JSON.
    pub word: &'static str,
}

/// The exit codes but 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It was refused, or it failed.
    Refused = 1,
    /// The command or its input is wrong.
    Usage = 2,
    /// An answer did not verify.
    Unproven = 3,
    /// Nobody answered.
    Unreachable = 4,
    /// Sent, with the outcome not yet known. It is not a failure, so its JSON has no `error`.
    Unknown = 5,
    /// A node needs a later build. It has its own code, so that a service manager can leave it stopped.
    Upgrade = 6,
}

impl Exit {
    /// This exit code with a word.
    pub const fn code(self, word: &'static str) -> Code {
        Code { exit: self, word }
    }
}

impl Code {
    /// A fault of this computer or of its data, which a script can only report.
    pub const FAILED: Self = Exit::Refused.code("failed");
    /// Another party said no.
    pub const REFUSED: Self = Exit::Refused.code("refused");
    /// What the user gave cannot be used.
    pub const BAD_INPUT: Self = Exit::Usage.code("bad_input");
    /// Another party lied.
    pub const BAD_PROOF: Self = Exit::Unproven.code("bad_proof");
    /// Nobody answered.
    pub const UNREACHABLE: Self = Exit::Unreachable.code("unreachable");
    /// A passphrase does not open what it was given for.
    pub const WRONG_PASSPHRASE: Self = Exit::Refused.code("wrong_passphrase");
    /// Another process has the folder.
    pub const HOME_IN_USE: Self = Exit::Refused.code("home_in_use");
    /// Another process has the port.
    pub const PORT_TAKEN: Self = Exit::Refused.code("port_taken");
}

impl Coded for std::io::Error {
    fn error_code(&self) -> Code {
        Code::FAILED
    }
}
