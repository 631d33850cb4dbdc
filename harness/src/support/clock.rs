//! The clock of every time-out. It stands still while the harness does, as after Ctrl-Z.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(5);
/// A tick that takes longer than this means that the harness was stopped.
const LONGEST_TICK: Duration = Duration::from_millis(500);

static MICROS: AtomicU64 = AtomicU64::new(0);
static STOPS: AtomicU64 = AtomicU64::new(0);

/// Measures the time for which the harness has been running, to within a few milliseconds.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    micros: u64,
    stops: u64,
}

impl Stopwatch {
    pub fn start() -> Self {
        static TICKING: Once = Once::new();
        TICKING.call_once(|| _ = std::thread::spawn(tick));
        Self { micros: MICROS.load(Ordering::Relaxed), stops: STOPS.load(Ordering::Relaxed) }
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_micros(MICROS.load(Ordering::Relaxed) - self.micros)
    }

    /// Whether the harness has been stopped since the start.
    pub fn was_stopped(&self) -> bool {
        STOPS.load(Ordering::Relaxed) > self.stops
    }
}

/// No signal tells of SIGSTOP, but this thread stops with all the others.
fn tick() {
    loop {
        let before = Instant::now();
        std::thread::sleep(TICK);
        match before.elapsed() {
            passed if passed > LONGEST_TICK => STOPS.fetch_add(1, Ordering::Relaxed),
            passed => MICROS.fetch_add(passed.as_micros() as u64, Ordering::Relaxed),
        };
    }
}
