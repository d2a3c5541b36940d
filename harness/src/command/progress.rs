//! A progress bar on stderr, where that is a terminal.

use crate::replay::Progress;
use crate::report::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::cell::RefCell;
use std::io::Write;

pub struct Bar(RefCell<ProgressBar>);

impl Default for Bar {
    fn default() -> Self {
        Bar(ProgressBar::hidden().into())
    }
}

impl Progress for Bar {
    fn begin(&self, what: &str, samples: u64) {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} samples, {elapsed}");
        let bar = ProgressBar::new(samples)
            .with_style(style.expect("the template is valid"))
            .with_message(printable(what))
            .with_finish(ProgressFinish::AndClear);
        self.0.replace(bar);
    }

    fn advance(&self) {
        self.0.borrow().inc(1);
    }

    fn end(&self) {
        self.0.replace(ProgressBar::hidden()).finish_and_clear();
    }

    fn warn(&self, message: &str) {
        let say = || drop(writeln!(anstream::stderr(), "warning: {}", printable(message)));
        self.0.borrow().suspend(say);
    }
}
