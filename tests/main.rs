//! End-to-end tests: the real component, real files and real git. They are one program, which links once.

#[cfg(feature = "serve")]
mod http;
#[cfg(feature = "mcp")]
mod mcp;
mod support;
mod terminal;
