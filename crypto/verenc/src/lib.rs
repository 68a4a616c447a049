//! Verifiable encryption of keys, from MPC in the head.
