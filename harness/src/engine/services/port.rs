//! A port on 127.0.0.1 for a process that the harness is about to start.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;

use anyhow::{Context, Result};
use rustix::net::{self, AddressFamily, SocketType};

/// On Linux it stays bound while it lives, without listening. So the system gives its number to nobody else, and a
/// connection to it is refused until a program that sets `SO_REUSEADDR`, as servers do, listens on it.
pub(crate) struct Port {
    pub address: SocketAddr,
    _bound: Option<OwnedFd>,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        let reserve = || {
            #[cfg(target_os = "linux")]
            let socket = net::socket_with(AddressFamily::INET, SocketType::STREAM, net::SocketFlags::CLOEXEC, None)?;
            #[cfg(not(target_os = "linux"))]
            let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
            net::bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, 0)))?;
            net::sockopt::set_socket_reuseaddr(&socket, true)?;
            let address = net::getsockname(&socket)?.try_into()?;
            Ok::<_, rustix::io::Errno>(Self { address, _bound: cfg!(target_os = "linux").then_some(socket) })
        };
        reserve().context("cannot find a free port on 127.0.0.1")
    }
}
