//! Anonymous credentials: the RFC 9497 VOPRF and attribute-based keys.
