/// The engine's settings. Compiling and running must agree on them, so build scripts share this file.
pub fn engine_config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.consume_fuel(true);
    // Nothing unwinds through the component or asks where it trapped: a panic reports its own place.
    config.native_unwind_info(false).generate_address_map(false).wasm_backtrace_max_frames(None);
    config
}
