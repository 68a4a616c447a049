//! Transactions, bundles, execution and the app hash.
