//! PLACEHOLDER

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Placeholder,
}

impl Command {
    pub(super) fn is_daemon(&self) -> bool {
        false
    }

    pub(super) fn run(self, _: &crate::context::Context) -> anyhow::Result<()> {
        Ok(())
    }
}
