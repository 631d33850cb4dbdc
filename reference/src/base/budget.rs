//! What all the operators of one request may use between them. None of this is part of the specification.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::base::limits::{self, Limit};

/// A clone is the same budget.
#[derive(Clone)]
pub struct Budget {
    pub memory: Arc<Pool>,
    pub lua_vms: Arc<Pool>,
    pub shard_threads: Arc<Pool>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            memory: Pool::new(limits::REQUEST_MEMORY, "bytes of memory for one request"),
            lua_vms: Pool::new(limits::LUA_VMS, "Lua VMs"),
            shard_threads: Pool::new(limits::THREADS, "threads for shards"),
        }
    }
}

/// A limited amount of something, which is lent out in leases.
#[derive(Debug)]
pub struct Pool {
    lent: AtomicUsize,
    limit: usize,
    what: &'static str,
}

impl Pool {
    fn new(limit: usize, what: &'static str) -> Arc<Self> {
        Arc::new(Self { lent: AtomicUsize::new(0), limit, what })
    }

    pub fn empty_lease(self: &Arc<Self>) -> Lease {
        Lease { pool: Some(self.clone()), amount: 0 }
    }

    pub fn lease(self: &Arc<Self>, amount: usize) -> Result<Lease, Limit> {
        let mut lease = self.empty_lease();
        lease.grow(amount)?;
        Ok(lease)
    }
}

/// A share of a pool, which goes back to it when the lease is dropped. The default belongs to no pool.
#[derive(Debug, Default)]
pub struct Lease {
    pool: Option<Arc<Pool>>,
    amount: usize,
}

impl Lease {
    pub fn amount(&self) -> usize {
        self.amount
    }

    pub fn grow(&mut self, amount: usize) -> Result<(), Limit> {
        let Some(pool) = &self.pool else { return Ok(()) };
        let lend = |lent: usize| lent.checked_add(amount).filter(|&total| total <= pool.limit);
        if pool.lent.fetch_update(Relaxed, Relaxed, lend).is_err() {
            return Err(Limit { limit: pool.limit, what: pool.what });
        }
        self.amount += amount;
        Ok(())
    }

    /// For memory that is in use already. If that passes the limit, the next lease is refused.
    pub fn grow_regardless(&mut self, amount: usize) {
        if let Some(pool) = &self.pool {
            pool.lent.fetch_add(amount, Relaxed);
            self.amount += amount;
        }
    }

    pub fn shrink(&mut self, amount: usize) {
        if let Some(pool) = &self.pool {
            let amount = amount.min(self.amount);
            pool.lent.fetch_sub(amount, Relaxed);
            self.amount -= amount;
        }
    }

    /// Takes over another lease on the same pool.
    pub fn absorb(&mut self, mut other: Lease) {
        self.amount += std::mem::take(&mut other.amount);
        if self.pool.is_none() {
            self.pool = other.pool.take();
        }
    }
}

/// A copy of some data takes as much again.
impl Clone for Lease {
    fn clone(&self) -> Self {
        let mut copy = Lease { pool: self.pool.clone(), amount: 0 };
        copy.grow_regardless(self.amount);
        copy
    }
}

/// A lease is no part of the value of what holds it.
impl PartialEq for Lease {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink(self.amount);
    }
}
