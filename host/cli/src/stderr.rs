//! Standard error: messages and progress bars.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use hashgrove::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::text::printable;

/// See [`fall_silent`].
static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// What a progress bar counts.
#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    Items,
    Seconds,
}

/// A bar that clears itself when dropped. It is drawn only on a terminal.
pub fn bar(total: Option<u64>, unit: Unit, is_hidden: bool) -> ProgressBar {
    let template = match (unit, total) {
        (Unit::Bytes, Some(_)) => "{msg} {wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        (Unit::Bytes, None) => "{msg} {spinner} {bytes}, {bytes_per_sec}",
        (Unit::Items, Some(_)) => "{msg} {wide_bar} {human_pos} of {human_len}, {eta} left",
        (Unit::Items, None) => "{msg} {spinner} {human_pos}",
        (Unit::Seconds, _) => "{msg} {wide_bar} {pos} of {len} s",
    };
    let target = if is_hidden || IS_SILENT.load(Ordering::Relaxed) {
        ProgressDrawTarget::hidden()
    } else {
        ProgressDrawTarget::stderr()
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(total, target).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Updates a bar from the library's progress report.
pub fn show(bar: &ProgressBar, progress: Progress) {
    bar.set_message(progress.stage);
    bar.set_length(progress.total);
    bar.set_position(progress.done);
}

/// Writes one line to standard error, whatever `message` quotes. A failure is ignored, since there is nowhere to
/// report it.
pub fn complain(message: impl Display) {
    if !IS_SILENT.load(Ordering::Relaxed) {
        let _ = io::stderr().write_all(format!("hashgrove: {}\n", printable(message.to_string())).as_bytes());
    }
}

/// From now on, nothing is written to standard error: no note, bar or error.
pub fn fall_silent() {
    IS_SILENT.store(true, Ordering::Relaxed);
}
