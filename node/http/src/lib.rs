//! A bounded HTTP server with TLS, for nodes and services.
