//! A small cache for the whole process.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The items that were used last. The lock is held only to copy pointers, never while an item is made or tested.
pub(crate) struct Recent<T> {
    /// The newest is first.
    items: Mutex<Vec<Arc<T>>>,
    /// The most that all but the newest may weigh.
    capacity: usize,
    weigh: fn(&T) -> usize,
}

impl<T> Recent<T> {
    pub const fn new(capacity: usize, weigh: fn(&T) -> usize) -> Self {
        Self { items: Mutex::new(Vec::new()), capacity, weigh }
    }

    pub fn find(&self, is_wanted: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let items = self.items().clone();
        items.into_iter().find(|item| is_wanted(item)).inspect(|item| self.put_first(item))
    }

    pub fn add(&self, item: T) -> Arc<T> {
        let item = Arc::new(item);
        self.put_first(&item);
        item
    }

    fn put_first(&self, item: &Arc<T>) {
        let mut items = self.items();
        items.retain(|other| !Arc::ptr_eq(other, item));
        let mut total = 0;
        items.retain(|other| {
            total += (self.weigh)(other);
            total <= self.capacity
        });
        items.insert(0, Arc::clone(item));
    }

    fn items(&self) -> MutexGuard<'_, Vec<Arc<T>>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
