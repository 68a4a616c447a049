#![no_main]
tamandua_fuzz::target!(key_file);
