#![no_main]
tamandua_fuzz::target!(arithmetic);
