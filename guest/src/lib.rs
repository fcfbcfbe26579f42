//! Every rule of Purrser. It is built as a WebAssembly component, and knows nothing of any front end.

mod bindings {
    wit_bindgen::generate!({ path: "../wit", world: "purrser" });
}

mod formats;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
mod platform;
mod policy;
mod refusal;
mod settings;
mod verbs;

mod authoring;
mod decisions;
mod design;
mod lifecycle;
mod log;
mod merging;
mod mission;
mod packages;
mod run;
mod setup;
mod status;

pub use verbs::reply_schemas;

/// The verbs' requests, by interface.
use bindings::exports::purrser::core as requests;
/// What the component imports, and the types that it shares with the host.
use bindings::purrser::core as host;

#[cfg(target_family = "wasm")]
use verbs::Component;
#[cfg(target_family = "wasm")]
bindings::export!(Component with_types_in bindings);

/// Parsing is mostly allocating, and the standard allocator takes about twice as long.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
