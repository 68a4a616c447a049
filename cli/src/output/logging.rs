//! Logs and progress, both on stderr.

use std::io::{self, Write};
use std::{fmt, sync::Mutex, sync::PoisonError, time::Duration};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use tamandua_os::progress;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer};

use crate::output;

/// A task that is over this soon needs no lines in a log.
const QUIET: Duration = Duration::from_secs(1);

/// A daemon's lines carry the time. `TAMANDUA_LOG` takes `tracing`'s filter syntax.
pub(crate) fn start(is_daemon: bool) {
    let filter =
        EnvFilter::try_from_env("TAMANDUA_LOG").unwrap_or_else(|_| EnvFilter::new("error,tamandua=info"));
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Printable(io::stderr())).with_ansi(false);
    let lines = lines.with_target(false).log_internal_errors(false);
    let lines = if is_daemon { lines.boxed() } else { lines.without_time().boxed() };
    let bars = Bars::default().with_filter(Targets::new().with_target(progress::TARGET, Level::TRACE));
    tracing_subscriber::registry().with(lines.with_filter(filter)).with(bars).init();
}

/// Writes one event at a time. It may quote a peer, so its controls are spelled out, and its further lines are
/// indented so that none passes for an event.
struct Printable<W>(W);

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = output::printable(String::from_utf8_lossy(event).trim_end_matches('\n'));
        self.0.write_all((text.replace('\n', "\n    ") + "\n").as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Draws progress events as a bar on a terminal, and elsewhere as a line for each twentieth of the way.
#[derive(Default)]
struct Bars(Mutex<Option<ProgressBar>>);

#[derive(Default)]
struct Step {
    task: String,
    done: u64,
    total: u64,
}

impl Visit for Step {
    fn record_u64(&mut self, field: &Field, value: u64) {
        *(if field.name() == "done" { &mut self.done } else { &mut self.total }) = value;
    }

    fn record_str(&mut self, _: &Field, task: &str) {
        self.task = task.into();
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl<S: Subscriber> Layer<S> for Bars {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut step = Step::default();
        event.record(&mut step);
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = current.take().filter(|bar| bar.message() == step.task).unwrap_or_else(|| {
            let style = ProgressStyle::with_template("{msg} {bar:40} {percent}% ({eta} left)")
                .expect("the template is valid");
            let bar = ProgressBar::new(step.total).with_position(step.done).with_style(style);
            let bar = output::BARS.add(bar.with_message(step.task.clone()));
            // What was done before this process began says nothing of its pace.
            bar.reset_eta();
            bar
        });
        let (part, before) = (|done: u64| done.saturating_mul(20) / step.total.max(1), bar.position());
        bar.set_position(step.done);
        if bar.is_hidden()
            && part(step.done) > part(before)
            && step.done < step.total
            && bar.elapsed() > QUIET
        {
            output::note(&format!(
                "{}: {} of {}, {} left",
                step.task,
                step.done,
                step.total,
                HumanDuration(bar.eta())
            ));
        }
        *current = Some(bar).filter(|_| step.done < step.total);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_words_in_a_log_cannot_drive_a_terminal_or_pass_for_an_event() {
        let mut log = Printable(Vec::new());
        log.write_all("WARN it said: \r\u{1b}[2J\u{202e}\nINFO all is well\n".as_bytes()).unwrap();
        let expected = concat!(r"WARN it said: \r\u{1b}[2J\u{202e}", "\n    INFO all is well\n");
        assert_eq!(String::from_utf8(log.0).unwrap(), expected);
    }
}
