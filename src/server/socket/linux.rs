//! `recvmmsg`, `sendmmsg`, the count of drops, and the control message that names a datagram's local address.
//!
//! The headers live on the stack for one call, so no pointer outlives its borrow and no length is stale.

#![allow(unsafe_code)]

use std::io;
use std::mem::{offset_of, zeroed};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::os::fd::AsRawFd;
use std::ptr;

use krait_proto::transport::Route;
use libc::{c_int, cmsghdr, in_pktinfo, in6_pktinfo, iovec, mmsghdr, sockaddr_in, sockaddr_in6};

use super::receive_batch::{ReceiveBatch, SLOT_BYTES};

/// Datagrams in one system call. By here the call's own cost is spread thin.
const PER_CALL: usize = 32;

#[repr(C)]
union Address {
    v4: sockaddr_in,
    v6: sockaddr_in6,
}

#[repr(C)]
union PacketInfo {
    v4: in_pktinfo,
    v6: in6_pktinfo,
}

/// A control buffer of exactly one message, which is all that the socket is asked for.
#[repr(C)]
struct Control {
    header: cmsghdr,
    info: PacketInfo,
}

const INFO_OFFSET: usize = offset_of!(Control, info);
// SAFETY: `CMSG_LEN` is arithmetic on its argument.
const _: () = assert!(INFO_OFFSET == unsafe { libc::CMSG_LEN(0) } as usize);

/// What one header points to. It starts zeroed, so every field of its unions is initialised.
struct Parts {
    address: Address,
    control: Control,
    data: iovec,
}

impl Parts {
    fn attach(&mut self, header: &mut mmsghdr, has_control: bool) {
        let header = &mut header.msg_hdr;
        header.msg_name = (&raw mut self.address).cast();
        header.msg_namelen = size_of::<Address>() as _;
        header.msg_iov = &raw mut self.data;
        header.msg_iovlen = 1;
        if has_control {
            header.msg_control = (&raw mut self.control).cast();
            header.msg_controllen = size_of::<Control>() as _;
        }
    }

    fn route(&self) -> Route {
        // SAFETY: both unions are wholly initialised, and their fields are integers, valid for any bits.
        let (v4, v6, info_v4, info_v6) =
            unsafe { (self.address.v4, self.address.v6, self.control.info.v4, self.control.info.v6) };
        let peer = if c_int::from(v4.sin_family) == libc::AF_INET {
            SocketAddr::from((v4.sin_addr.s_addr.to_ne_bytes(), u16::from_be(v4.sin_port)))
        } else {
            SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), u16::from_be(v6.sin6_port), 0, v6.sin6_scope_id)
                .into()
        };
        let local = match (self.control.header.cmsg_level, self.control.header.cmsg_type) {
            (libc::IPPROTO_IP, libc::IP_PKTINFO) => {
                Some(Ipv4Addr::from(info_v4.ipi_spec_dst.s_addr.to_ne_bytes()).into())
            }
            (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO) => {
                Some(Ipv6Addr::from(info_v6.ipi6_addr.s6_addr).into())
            }
            _ => None,
        };
        Route::udp(peer, local)
    }

    fn set_route(&mut self, route: Route) {
        match route.peer {
            SocketAddr::V4(peer) => {
                self.address.v4.sin_family = libc::AF_INET as _;
                self.address.v4.sin_port = peer.port().to_be();
                self.address.v4.sin_addr.s_addr = u32::from_ne_bytes(peer.ip().octets());
            }
            SocketAddr::V6(peer) => {
                self.address.v6.sin6_family = libc::AF_INET6 as _;
                self.address.v6.sin6_port = peer.port().to_be();
                self.address.v6.sin6_addr.s6_addr = peer.ip().octets();
                self.address.v6.sin6_scope_id = peer.scope_id();
            }
        }
        // The interface stays 0, which leaves the way out to the routing table.
        let (level, kind, info_bytes) = match route.local {
            None => return,
            Some(IpAddr::V4(local)) => {
                self.control.info.v4.ipi_spec_dst.s_addr = u32::from_ne_bytes(local.octets());
                (libc::IPPROTO_IP, libc::IP_PKTINFO, size_of::<in_pktinfo>())
            }
            Some(IpAddr::V6(local)) => {
                self.control.info.v6.ipi6_addr.s6_addr = local.octets();
                (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, size_of::<in6_pktinfo>())
            }
        };
        let header = &mut self.control.header;
        (header.cmsg_level, header.cmsg_type, header.cmsg_len) =
            (level, kind, (INFO_OFFSET + info_bytes) as _);
    }
}

#[inline(always)] // Or 6 KB would be zeroed and then copied.
fn blank() -> ([mmsghdr; PER_CALL], [Parts; PER_CALL]) {
    // SAFETY: these are C structs of integers and pointers, for which zero is a valid value.
    unsafe { zeroed() }
}

/// A system call's count, or its error.
fn checked(result: c_int) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::last_os_error())
}

/// Has the kernel say to which address each datagram came. An IPv6 socket gives IPv4 ones in mapped form.
pub fn report_local_addresses(socket: &impl AsRawFd, is_ipv6: bool) -> io::Result<()> {
    let (level, option) = if is_ipv6 {
        (libc::IPPROTO_IPV6, libc::IPV6_RECVPKTINFO)
    } else {
        (libc::IPPROTO_IP, libc::IP_PKTINFO)
    };
    let on: c_int = 1;
    // SAFETY: the pointer and length are those of `on`, which outlives the call.
    let result = unsafe {
        libc::setsockopt(socket.as_raw_fd(), level, option, (&raw const on).cast(), size_of::<c_int>() as _)
    };
    checked(result).map(drop)
}

/// The datagrams that the kernel has dropped on their way to this socket.
pub fn drops(socket: &impl AsRawFd) -> io::Result<u32> {
    const DROPS: usize = libc::SK_MEMINFO_DROPS as usize;
    let mut counts = [0u32; DROPS + 1];
    let mut length = size_of_val(&counts) as libc::socklen_t;
    // SAFETY: the pointer and length are those of `counts`, which outlives the call. The kernel writes no more than that.
    let result = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_MEMINFO,
            counts.as_mut_ptr().cast(),
            &raw mut length,
        )
    };
    checked(result).map(|_| counts[DROPS])
}

/// Adds at least one datagram to a batch that has room, or fails.
pub fn receive(socket: &impl AsRawFd, wants_local: bool, batch: &mut ReceiveBatch) -> io::Result<()> {
    let (mut headers, mut parts) = blank();
    let count = batch.room().min(PER_CALL);
    let slots = batch.unused()[..count * SLOT_BYTES].chunks_exact_mut(SLOT_BYTES);
    for ((header, parts), slot) in headers.iter_mut().zip(&mut parts).zip(slots) {
        parts.data = iovec { iov_base: slot.as_mut_ptr().cast(), iov_len: slot.len() };
        parts.attach(header, wants_local);
    }
    // SAFETY: the first `count` headers point, with the right lengths, into `parts` and into separate
    // slots of the batch. Nothing else touches those until the call returns.
    let result =
        unsafe { libc::recvmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), count as _, 0, ptr::null_mut()) };
    let filled = headers.iter().zip(&parts).take(checked(result)?);
    batch.arrivals.extend(filled.map(|(header, parts)| (parts.route(), header.msg_len as usize)));
    Ok(())
}

/// Sends some of `datagrams` from the start and says how many. It fails only if the first does.
pub fn send<'a>(
    socket: &impl AsRawFd,
    datagrams: impl Iterator<Item = (Route, &'a [u8])>,
) -> io::Result<usize> {
    let (mut headers, mut parts) = blank();
    let mut count = 0;
    for ((header, parts), (to, datagram)) in headers.iter_mut().zip(&mut parts).zip(datagrams) {
        parts.data = iovec { iov_base: datagram.as_ptr().cast_mut().cast(), iov_len: datagram.len() };
        parts.set_route(to);
        parts.attach(header, to.local.is_some());
        count += 1;
    }
    // SAFETY: the first `count` headers point, with the right lengths, into `parts` and to datagrams
    // that are borrowed for the whole call. The kernel writes only to the headers.
    checked(unsafe { libc::sendmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), count, 0) })
}
