//! The `cidr` functions, for IPv4. An IPv6 network gives an unknown.

use super::function::{Function, MANY, error, unsupported};
use crate::hcl::value::{Gap, Outcome, Value};
use ipnet::Ipv4Net;
use std::net::Ipv4Addr;

pub const FUNCTIONS: &[Function] = &[
    Function::new("cidrhost", 2..=2, cidrhost),
    Function::new("cidrnetmask", 1..=1, cidrnetmask),
    Function::new("cidrsubnet", 3..=3, cidrsubnet),
    Function::new("cidrsubnets", 1..=MANY, cidrsubnets),
];

const ADDRESS_BITS: u8 = 32;

/// A negative host number counts back from the end of the network.
fn cidrhost(args: &[Value]) -> Outcome {
    let network = parse_network(&args[0])?;
    let host_number = args[1].to_i64()?;
    let offset = if host_number < 0 {
        address_count(network.prefix_len()) + host_number
    } else {
        host_number
    };
    Ok(address_at(network, offset)?.to_string().into())
}

fn cidrnetmask(args: &[Value]) -> Outcome {
    let network = parse_network(&args[0])?;
    Ok(network.netmask().to_string().into())
}

fn cidrsubnet(args: &[Value]) -> Outcome {
    let network = parse_network(&args[0])?;
    let prefix_length = extended_prefix(network, &args[1])?;
    let subnet_number = args[2].to_i64()?;
    let offset = subnet_number.saturating_mul(address_count(prefix_length));
    let start = address_at(network, offset)?;
    Ok(format!("{start}/{prefix_length}").into())
}

/// Hands out consecutive subnets. Each starts at a multiple of its own size, which may leave room.
fn cidrsubnets(args: &[Value]) -> Outcome {
    let network = parse_network(&args[0])?;
    let mut subnets = Vec::new();
    let mut first_free = 0;
    for new_bits in &args[1..] {
        let prefix_length = extended_prefix(network, new_bits)?;
        if prefix_length == network.prefix_len() {
            return error("a subnet needs at least one more bit");
        }
        let size = address_count(prefix_length);
        let aligned_offset = (first_free + size - 1) / size * size;
        let start = address_at(network, aligned_offset)?;
        subnets.push(format!("{start}/{prefix_length}"));
        first_free = aligned_offset + size;
    }
    Value::string_list(subnets)
}

/// Like Go, this ignores the host's part of the address, so `10.1.2.3/8` is `10.0.0.0/8`.
fn parse_network(value: &Value) -> Result<Ipv4Net, Gap> {
    let text = value.to_text()?;
    match text.parse::<Ipv4Net>() {
        Ok(network) => Ok(network.trunc()),
        Err(_) if text.contains(':') => unsupported("an IPv6 network"),
        Err(cause) => error(cause),
    }
}

fn address_count(prefix_length: u8) -> i64 {
    1 << (ADDRESS_BITS - prefix_length)
}

fn address_at(network: Ipv4Net, offset: i64) -> Result<Ipv4Addr, Gap> {
    if offset < 0 || offset >= address_count(network.prefix_len()) {
        return error("the network is too small");
    }
    let first = network.network().to_bits();
    Ok(Ipv4Addr::from_bits(first + offset as u32))
}

/// Returns the length of the network's prefix once `new_bits` are added to it.
fn extended_prefix(network: Ipv4Net, new_bits: &Value) -> Result<u8, Gap> {
    let new_bits = new_bits.to_i64()?;
    if new_bits < 0 {
        return unsupported("a negative number of bits");
    }
    let host_bits = ADDRESS_BITS - network.prefix_len();
    if new_bits > i64::from(host_bits) {
        return error("the network is too small");
    }
    Ok(network.prefix_len() + new_bits as u8)
}
