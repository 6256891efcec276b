//! A terminal that is drawn over again and again, and whose keys count as they are pressed.
//!
//! It uses no second screen and hides no cursor. So the last picture stays, and a command that is
//! killed leaves only the keyboard's mode behind, which a shell sets back by itself.

use std::io::{self, IsTerminal, Write};

use rustix::process::getpgrp;
use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcgetpgrp, tcsetattr,
};

/// For a terminal that states no size, such as a serial line.
const USUAL_SIZE: (usize, usize) = (80, 24);

pub struct Screen {
    /// The keyboard's mode before this took it.
    keyboard: Option<Termios>,
    has_drawn: bool,
}

/// Whether keys can be read. A job in the background would be stopped for trying.
pub fn has_keyboard() -> bool {
    io::stdin().is_terminal() && tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp())
}

impl Screen {
    /// `None` if the standard output is no terminal that takes escape sequences.
    pub fn open() -> Option<Self> {
        if !super::terminal::is_screen(io::stdout()) {
            return None;
        }
        let keyboard = tcgetattr(io::stdin()).ok().filter(|_| has_keyboard());
        if let Some(mut mode) = keyboard.clone() {
            mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            mode.special_codes[SpecialCodeIndex::VMIN] = 1;
            mode.special_codes[SpecialCodeIndex::VTIME] = 0;
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &mode);
        }
        Some(Self { keyboard, has_drawn: false })
    }

    /// Its columns and rows.
    pub fn size(&self) -> (usize, usize) {
        let size = terminal_size::terminal_size_of(io::stdout());
        size.map_or(USUAL_SIZE, |(width, height)| (width.0.into(), height.0.into()))
    }

    /// Lines that do not fit are left out. The cursor ends below the last.
    pub fn draw(&mut self, text: &str) -> io::Result<()> {
        let rows = self.size().1;
        // What was on the screen moves up into its history.
        let is_first = !std::mem::replace(&mut self.has_drawn, true);
        let mut picture = "\n".repeat(if is_first { rows - 1 } else { 0 });
        // Lines do not wrap meanwhile. Each is cleared before it is written, since clearing after
        // a full one would take its last letter.
        picture += "\x1b[?7l\x1b[H";
        text.lines().take(rows - 1).for_each(|line| picture.extend(["\x1b[K", line, "\r\n"]));
        picture += "\x1b[J\x1b[?7h";
        let mut out = io::stdout().lock();
        out.write_all(picture.as_bytes()).and_then(|()| out.flush())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if let Some(mode) = &self.keyboard {
            // It fails if the terminal is gone.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, mode);
        }
    }
}
