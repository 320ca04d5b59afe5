use super::{Function, error, unsupported};
use crate::hcl::value::SequenceKind;
use crate::hcl::{Outcome, Value, limits};
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::BTreeSet;

const QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b' ');

pub const FUNCTIONS: &[Function] = &[
    Function::new("base64decode", 1..=1, decode_base64),
    Function::new("base64encode", 1..=1, |a| {
        Ok(BASE64_STANDARD.encode(&*a[0].to_text()?).into())
    }),
    Function::new("csvdecode", 1..=1, decode_csv),
    Function::new("urlencode", 1..=1, |a| {
        Ok(utf8_percent_encode(&a[0].to_text()?, QUERY)
            .to_string()
            .replace(' ', "+")
            .into())
    }),
];

fn decode_base64(args: &[Value]) -> Outcome {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode(args[0].to_text()?.replace(['\r', '\n'], ""));
    Ok(String::from_utf8(bytes.or_else(error)?)
        .or_else(error)?
        .into())
}

fn decode_csv(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?.replace("\r\n", "\n");
    if text.starts_with('\u{feff}') || text.contains('\r') {
        return unsupported("CSV with a byte order mark or a lone carriage return");
    }
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().or_else(error)?.clone();
    if header.is_empty() || header.iter().collect::<BTreeSet<_>>().len() != header.len() {
        return error("the CSV needs a header line with distinct names");
    }
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for record in reader.records() {
        let record = record.or_else(error)?;
        let row = Value::object(
            header
                .iter()
                .zip(&record)
                .map(|(name, cell)| (name.into(), cell.into()))
                .collect(),
        )?;
        bytes += row.bytes();
        limits::check_size(bytes)?;
        rows.push(row);
    }
    Value::sequence(SequenceKind::List, rows)
}
