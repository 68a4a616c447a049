.PHONY: setup test

## Install libclang and a shared RocksDB, unless they are there.
setup:
	@scripts/setup

## Run every test.
test: setup
	cargo test --locked --workspace
