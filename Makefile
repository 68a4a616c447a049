.PHONY: test test-web test-operations web run bench bench-web bench-directory bench-akd simulate shop chaos fuzz compat dist setup

TARGET = $(or $(CARGO_TARGET_DIR),target)

# Runs every test. The first end-to-end test builds CometBFT with Go, unless it is on PATH or in the cache.
# Those tests mostly wait for blocks, so more of them run at once than there are cores.
test: setup
	RUST_TEST_THREADS=$${RUST_TEST_THREADS:-$$(($$(getconf _NPROCESSORS_ONLN) + 2))} cargo test --locked --workspace --no-fail-fast

# Lints the JavaScript package, the explorer and the web wallet, and runs them in a browser. ARGS names test files.
test-web: setup web
	scripts/test-web $(ARGS)

# Checks deploy/, and runs nodes with tmkms, SeaweedFS, Prometheus, Tessera, a witness, age and sshd, which it installs.
test-operations: setup
	scripts/lint
	scripts/test-operations

# Builds the JavaScript package. A binary that is built after this has a verifying explorer and the web wallet.
web:
	scripts/build-web

# Builds the binary, starts the testnet and makes one verified payment.
run: setup web
	cargo build --locked --release --bin tamandua
	@scripts/demo

# Prints the table of docs/reference/performance.md. ARGS picks groups of rows: see `benches/run --help`.
bench: setup
	benches/run $(ARGS)

# Measures the JavaScript package in a browser, and fails if it misses a target.
bench-web: setup web
	scripts/bench-web

# Imports 2²⁴ users, or 2 to the power of ARGS, turns a period under updates, and fails if it misses a target.
bench-directory: setup
	cargo clippy --locked --workspace --bin large-directory -- -D warnings
	cargo build --locked --release --package tamandua --package tamandua-benches --bin tamandua --bin large-directory
	$(TARGET)/release/large-directory $(TARGET)/release/tamandua $(ARGS)

# Puts the directory's set beside akd, and fails if it misses a target.
bench-akd: setup
	cd benches/peers/akd && cargo fmt --check && cargo clippy --locked --release -- -D warnings && cargo run --locked --release

# Runs 10,000 seeds of the simulation, or replays the one in SEED. For ARGS, see docs/reference/faults.md.
simulate: setup
	cargo clippy --locked --workspace --bin simulate -- -D warnings
	cargo build --locked --workspace --bin simulate
	$(TARGET)/debug/simulate $(if $(SEED),--seed $(SEED)) $(ARGS)

# Runs the example shop through 50 kills, 1,000 deposits and 100 payouts.
shop: setup
	scripts/lint-python
	cargo test --locked --workspace --test cli -- --ignored serve::

# Runs real nodes through faults and overload: those of a release build, or of BINARY. For ARGS, see docs/reference/faults.md.
chaos: setup
	cargo clippy --locked --workspace --bin chaos -- -D warnings
	cargo build --locked --workspace --bin chaos
	$(if $(BINARY),,cargo build --locked --release --bin tamandua)
	$(TARGET)/debug/chaos $(or $(BINARY),$(TARGET)/release/tamandua) --out $(TARGET)/chaos $(ARGS)

# Fuzzes every decoder. For ARGS, see docs/reference/faults.md.
fuzz: setup
	fuzz/run $(ARGS)

# Shows that programs and wallets of release 1 work with today's code. See docs/reference/formats.md.
compat: setup
	compat/run

# Packs a release's archive into target/dist, and tries it in an empty home.
dist: setup web
	scripts/lint
	scripts/dist

# Installs libclang and a shared RocksDB, unless they are there.
setup:
	@scripts/setup
