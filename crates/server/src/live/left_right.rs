//! Two copies of a value, so that readers never wait (Ramalhete and Correia 2015). Behind one lock,
//! a write would queue after a costly request, and every quick one after that write.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, TryLockError};

type Edit<T> = Box<dyn Fn(&mut T) + Send>;

pub struct LeftRight<T> {
    copies: [RwLock<T>; 2],
    /// The copy that readers get. It is never locked for writing.
    front: AtomicUsize,
    /// What the other one has yet to be given.
    missed: Mutex<Option<Edit<T>>>,
}

impl<T: Clone> LeftRight<T> {
    pub fn new(value: T) -> Self {
        let copies = [value.clone(), value].map(RwLock::new);
        Self { copies, front: AtomicUsize::new(0), missed: Mutex::default() }
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        loop {
            match self.copies[self.front.load(Ordering::Acquire)].try_read() {
                Ok(copy) => return copy,
                Err(TryLockError::Poisoned(copy)) => return copy.into_inner(),
                // The copies have changed places since the load.
                Err(TryLockError::WouldBlock) => std::hint::spin_loop(),
            }
        }
    }

    /// Readers see the edit once this returns. It waits only for those who began before the last
    /// one.
    pub fn write(&self, edit: impl Fn(&mut T) + Send + 'static) {
        let mut missed = self.missed.lock().unwrap_or_else(PoisonError::into_inner);
        let back = 1 - self.front.load(Ordering::Acquire);
        let mut copy = self.copies[back].write().unwrap_or_else(PoisonError::into_inner);
        missed.take().into_iter().for_each(|missed| missed(&mut copy));
        edit(&mut copy);
        drop(copy);
        self.front.store(back, Ordering::Release);
        *missed = Some(Box::new(edit));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_reader_holds_up_no_other_and_every_edit_counts_once() {
        let shared = LeftRight::new(Vec::new());
        let slow = shared.read();
        shared.write(|all| all.push(1));
        std::thread::scope(|scope| {
            scope.spawn(|| shared.write(|all| all.push(2)));
            assert_eq!((slow.len(), shared.read().len()), (0, 1));
            drop(slow);
        });
        shared.write(|all| all.push(3));
        assert_eq!(*shared.read(), [1, 2, 3]);
    }
}
