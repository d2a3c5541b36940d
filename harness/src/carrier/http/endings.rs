//! A reply that gives no reason for its end was cut off, unless its server never gives one.

use crate::role::Reply;
use std::collections::HashMap;
use std::sync::Mutex;

/// How often one sample must come back so, before that is taken for the server's habit.
const TIMES: u8 = 3;

#[derive(Default)]
pub struct Endings(Mutex<Habit>);

enum Habit {
    /// For each draw, how many of its replies gave no reason.
    Unknown(HashMap<u64, u8>),
    GivesReasons,
    GivesNone,
}

impl Default for Habit {
    fn default() -> Self {
        Habit::Unknown(HashMap::new())
    }
}

impl Endings {
    pub fn note_reason(&self) {
        *self.0.lock().expect("nothing panics under this lock") = Habit::GivesReasons;
    }

    /// Whether a reply that gave no reason is whole all the same.
    pub fn is_whole(&self, reply: &Reply, draw: u64) -> bool {
        // Tokens are counted once generation has ended.
        if reply.usage.is_none() {
            return false;
        }
        let mut habit = self.0.lock().expect("nothing panics under this lock");
        if let Habit::Unknown(seen) = &mut *habit {
            let times = seen.entry(draw).or_default();
            *times += 1;
            if *times == TIMES {
                *habit = Habit::GivesNone;
            }
        }
        matches!(*habit, Habit::GivesNone)
    }
}
