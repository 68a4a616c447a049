//! The issuer and the collector of anonymous telemetry.
