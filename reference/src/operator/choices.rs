//! Notes the unspecified choices that the scripts of one request meet, and has one of them made in another way.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use crate::base::panics::NO_PANIC;
use crate::base::unspecified::Ground;

/// Where a choice is made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub ground: Ground,
    /// The script, and the line if the choice has one. `None` stands for everywhere.
    pub place: Option<(Arc<str>, Option<usize>)>,
}

#[derive(Default)]
pub struct Choices {
    /// The choice that is not made as usual, and the way in which it is made, counted from 1.
    other: Option<(Site, u8)>,
    /// Knowing the place slows every call in a script.
    pub with_places: bool,
    met: Mutex<BTreeSet<Site>>,
}

impl Choices {
    pub fn usual(with_places: bool) -> Self {
        Self { with_places, ..Self::default() }
    }

    pub fn other(site: &Site, way: u8) -> Self {
        Self { with_places: site.place.is_some(), other: Some((site.clone(), way)), ..Self::default() }
    }

    /// The way in which to make this choice. 0 is the usual one.
    pub fn meet(&self, site: Site) -> u8 {
        match &self.other {
            Some((other, way)) if *other == site => *way,
            Some(_) => 0,
            None => {
                self.met.lock().expect(NO_PANIC).insert(site);
                0
            }
        }
    }

    pub fn met(&self) -> BTreeSet<Site> {
        self.met.lock().expect(NO_PANIC).clone()
    }
}
