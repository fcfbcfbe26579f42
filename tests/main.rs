//! End-to-end tests: the real component, real files and real git. They are one program, which links once.

mod support;
