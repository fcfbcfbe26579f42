/// Caps the component's memory, and remembers whether that is what stopped it.
pub struct MemoryCap {
    limit: usize,
    reached: bool,
}

/// The component's only tables hold its own function pointers.
const MOST_TABLE_ENTRIES: usize = 100_000;

impl MemoryCap {
    pub fn new(limit: usize) -> Self {
        Self { limit, reached: false }
    }

    pub fn was_reached(&self) -> bool {
        self.reached
    }
}

impl wasmtime::ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, _current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.reached |= desired > self.limit;
        Ok(desired <= self.limit)
    }

    fn table_growing(&mut self, _current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MOST_TABLE_ENTRIES)
    }
}
