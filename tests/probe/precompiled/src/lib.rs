/// The probe component, compiled for this machine.
pub static MACHINE_CODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.cwasm"));
