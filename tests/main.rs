//! End-to-end tests: the real component, real files and real git. They are one program, which links once.

mod lifecycle;
mod small_disk;
mod support;

mod analysis;
mod authoring;
mod command_line;
mod contention;
mod crashes;
mod decisions;
mod design;
mod doctor;
mod generated;
mod guides;
#[cfg(feature = "serve")]
mod http;
#[cfg(feature = "mcp")]
mod mcp;
mod merging;
mod near_misses;
mod packages;
mod repositories;
mod run;
mod sandbox;
mod saved_files;
mod stored_data;
mod terminal;
