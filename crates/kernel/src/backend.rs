//! Which code runs a tape, and when it is worth compiling.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::jit::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Avx512,
    Avx2,
    Interpreter,
}

impl Backend {
    /// The back ends that this processor can run, fastest first.
    pub fn available() -> impl Iterator<Item = Backend> {
        [Backend::Avx512, Backend::Avx2, Backend::Interpreter].into_iter().filter(|b| b.runs_here())
    }

    pub fn name(self) -> &'static str {
        match self {
            Backend::Avx512 => "avx512",
            Backend::Avx2 => "avx2",
            Backend::Interpreter => "interpreter",
        }
    }

    pub(crate) fn runs_here(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            match self {
                Backend::Avx512 => Backend::Avx2.runs_here() && has!("avx512f") && has!("avx512dq"),
                Backend::Avx2 => has!("avx2") && has!("fma"),
                Backend::Interpreter => true,
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        (self == Backend::Interpreter)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub backend: Backend,
    /// Compiles at the first run, and not only once that pays.
    pub eager: bool,
    /// The most vector registers to use. Tests lower it to force spills.
    pub registers: usize,
}

impl Default for Settings {
    /// The fastest back end, or the available one that `DOWNSLOPE_BACKEND` names.
    fn default() -> Settings {
        static CHOSEN: OnceLock<Backend> = OnceLock::new();
        let backend = *CHOSEN.get_or_init(|| {
            let wanted = std::env::var("DOWNSLOPE_BACKEND").unwrap_or_default();
            let named = Backend::available().find(|backend| backend.name() == wanted);
            named.or(Backend::available().next()).unwrap_or(Backend::Interpreter)
        });
        Settings { backend, eager: false, registers: usize::MAX }
    }
}

/// Machine code that is made once the interpreter has lost as much time as compiling takes.
#[derive(Default)]
pub(crate) struct Lazy {
    lost: AtomicUsize,
    machine: OnceLock<Option<Machine>>,
}

impl Lazy {
    /// `size` counts instructions, and `loss` is the picoseconds that interpreting each of them
    /// would waste in this run.
    #[inline]
    pub fn get(
        &self,
        settings: &Settings,
        size: usize,
        loss: usize,
        compile: impl FnOnce() -> Option<Machine>,
    ) -> Option<&Machine> {
        const FIXED_COST: usize = 150_000_000;
        const COST_OF_INSTRUCTION: usize = 400_000;
        if let Some(machine) = self.machine.get() {
            return machine.as_ref();
        }
        let loss = loss.saturating_mul(size);
        let lost = self.lost.fetch_add(loss, Ordering::Relaxed).saturating_add(loss);
        if !settings.eager
            && lost < FIXED_COST.saturating_add(COST_OF_INSTRUCTION.saturating_mul(size))
        {
            return None;
        }
        let wanted = settings.backend != Backend::Interpreter && settings.backend.runs_here();
        self.machine.get_or_init(|| wanted.then(compile).flatten()).as_ref()
    }
}
