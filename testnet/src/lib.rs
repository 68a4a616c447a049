//! A local network: its layout and its supervisor.
