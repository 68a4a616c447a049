.PHONY: test test-explorer run bench setup

# Runs every test. The first end-to-end test builds CometBFT with Go, unless it is on PATH or in the cache.
# Those tests mostly wait for blocks, so more of them run at once than there are cores.
test: setup
	RUST_TEST_THREADS=$${RUST_TEST_THREADS:-$$(($$(getconf _NPROCESSORS_ONLN) + 2))} cargo test --locked --workspace --no-fail-fast

# Lints the explorer, and runs it in a browser.
test-explorer: setup
	scripts/test-explorer

# Builds the binary, starts the testnet and makes one verified payment.
run: setup
	cargo build --locked --release
	@scripts/demo

# Prints the table of docs/performance.md. ARGS picks groups of rows: see `benches/run --help`.
bench: setup
	benches/run $(ARGS)

# Installs libclang and a shared RocksDB, unless they are there.
setup:
	@scripts/setup
