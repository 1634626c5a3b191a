//! Survives the signal that the system sends for a mapped page which its file no longer has.
//!
//! The handler puts zeros in place of the watched window, so that the read which failed can go on, and leaves a mark.
//! Whatever was made of the window since the mark was last looked at must then be thrown away.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

struct Watched {
    start: AtomicUsize,
    length: AtomicUsize,
    has_failed: AtomicBool,
}

thread_local! {
    // The signal goes to the thread that touched the page. A constant without a destructor is safe to use in a handler.
    static WATCHED: Watched = const {
        Watched { start: AtomicUsize::new(0), length: AtomicUsize::new(0), has_failed: AtomicBool::new(false) }
    };
}

/// Watches the mapped bytes that this thread is about to read, in place of those before.
pub fn watch(window: &[u8]) {
    #[cfg(unix)]
    handler::install();
    WATCHED.with(|watched| {
        watched.start.store(window.as_ptr().addr(), SeqCst);
        watched.length.store(window.len(), SeqCst);
    });
}

/// Whether this thread has read a missing page since the last call of this function.
pub fn take_failure() -> bool {
    WATCHED.with(|watched| watched.has_failed.swap(false, SeqCst))
}

/// Other systems do not let a mapped file shrink.
#[cfg(unix)]
#[allow(unsafe_code)]
mod handler {
    use std::ffi::{c_int, c_void};
    use std::sync::{Once, OnceLock};
    use std::{mem, ptr};

    use super::{AtomicUsize, SeqCst, WATCHED};

    static PAGE_BYTES: AtomicUsize = AtomicUsize::new(1);
    static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

    pub fn install() {
        static INSTALLED: Once = Once::new();
        // SAFETY: zeros are a valid `sigaction`, and `on_signal` has the signature that `SA_SIGINFO` calls for.
        INSTALLED.call_once(|| unsafe {
            PAGE_BYTES.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            let mut previous = mem::zeroed();
            if libc::sigaction(libc::SIGBUS, &action, &mut previous) == 0 {
                PREVIOUS.get_or_init(|| previous);
            }
        });
    }

    extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
        // SAFETY: the system passes a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() }.addr();
        if blank_window_at(address) {
            return;
        }
        // The fault is not in our map. It recurs when this handler returns, and then goes to the previous handler.
        // SAFETY: both calls may be made in a handler, and get what the system gave or its default.
        unsafe {
            if let Some(previous) = PREVIOUS.get() {
                libc::sigaction(signal, previous, ptr::null_mut());
            } else {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }

    /// Replaces the watched window with zeros if it holds `address`, and returns whether it did.
    fn blank_window_at(address: usize) -> bool {
        WATCHED.with(|watched| {
            let start = watched.start.load(SeqCst);
            let end = start + watched.length.load(SeqCst);
            if !(start..end).contains(&address) {
                return false;
            }
            watched.has_failed.store(true, SeqCst);
            let first_page = start - start % PAGE_BYTES.load(SeqCst);
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
            // SAFETY: these pages belong to a live map that only this thread reads, and are unmapped with it.
            let zeros =
                unsafe { libc::mmap(first_page as *mut c_void, end - first_page, libc::PROT_READ, flags, -1, 0) };
            zeros != libc::MAP_FAILED
        })
    }
}
