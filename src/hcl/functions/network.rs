use super::{Function, MANY, error, unsupported};
use crate::hcl::{Gap, Outcome, Value};
use ipnet::Ipv4Net;
use std::net::Ipv4Addr;

pub const FUNCTIONS: &[Function] = &[
    Function::new("cidrhost", 2..=2, host),
    Function::new("cidrnetmask", 1..=1, |a| {
        Ok(network(&a[0])?.netmask().to_string().into())
    }),
    Function::new("cidrsubnet", 3..=3, subnet),
    Function::new("cidrsubnets", 1..=MANY, subnets),
];

fn network(value: &Value) -> Result<Ipv4Net, Gap> {
    let text = value.to_text()?;
    match text.parse::<Ipv4Net>() {
        Ok(network) => Ok(network.trunc()),
        Err(_) if text.contains(':') => unsupported("an IPv6 network"),
        Err(cause) => error(cause),
    }
}

fn size(prefix_length: u8) -> i64 {
    1 << (32 - prefix_length)
}

fn address(network: Ipv4Net, offset: i64) -> Result<Ipv4Addr, Gap> {
    if !(0..size(network.prefix_len())).contains(&offset) {
        return error("the network is too small");
    }
    Ok(Ipv4Addr::from_bits(
        network.network().to_bits() + offset as u32,
    ))
}

fn longer_prefix(network: Ipv4Net, bits: &Value) -> Result<u8, Gap> {
    match bits.to_i64()? {
        ..0 => unsupported("a negative number of bits"),
        bits if bits <= i64::from(32 - network.prefix_len()) => {
            Ok(network.prefix_len() + bits as u8)
        }
        _ => error("the network is too small"),
    }
}

fn host(args: &[Value]) -> Outcome {
    let (network, number) = (network(&args[0])?, args[1].to_i64()?);
    let offset = if number < 0 {
        size(network.prefix_len()) + number
    } else {
        number
    };
    Ok(address(network, offset)?.to_string().into())
}

fn subnet(args: &[Value]) -> Outcome {
    let network = network(&args[0])?;
    let length = longer_prefix(network, &args[1])?;
    Ok(format!(
        "{}/{length}",
        address(network, args[2].to_i64()?.saturating_mul(size(length)))?
    )
    .into())
}

fn subnets(args: &[Value]) -> Outcome {
    let network = network(&args[0])?;
    let (mut found, mut free) = (Vec::new(), 0);
    for bits in &args[1..] {
        let length = longer_prefix(network, bits)?;
        if length == network.prefix_len() {
            return error("a subnet needs at least one more bit");
        }
        let start = (free + size(length) - 1) / size(length) * size(length);
        found.push(format!("{}/{length}", address(network, start)?));
        free = start + size(length);
    }
    Value::string_list(found)
}
