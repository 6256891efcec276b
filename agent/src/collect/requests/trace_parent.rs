//! The W3C `traceparent` header: a version, a trace id, the caller's span id and flags, in hex.

use tracecast_trace::TraceParent;

/// Later versions may add fields, which are not read.
pub fn parse(header: &str) -> Option<TraceParent> {
    let mut fields = header.trim().split('-');
    let [version] = bytes(fields.next()?)?;
    let parent = TraceParent { trace: bytes(fields.next()?)?, span: bytes(fields.next()?)? };
    let [_flags] = bytes(fields.next()?)?;
    let complete = version != 0xff && (version != 0 || fields.next().is_none());
    (complete && parent.trace != [0; 16] && parent.span != [0; 8]).then_some(parent)
}

fn bytes<const N: usize>(hex: &str) -> Option<[u8; N]> {
    let is_hex = hex.len() == 2 * N && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
    let number = u128::from_str_radix(hex, 16).ok().filter(|_| is_hex)?;
    number.to_be_bytes().last_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_valid_header_gives_its_ids_and_any_other_nothing() {
        let (trace, span) = ("000102030405060708090a0b0c0d0e0f", "1011121314151617");
        let parent = parse(&format!("00-{trace}-{span}-01")).unwrap();
        assert_eq!((parent.trace[15], parent.span[0]), (15, 16));
        assert!(parse(&format!("01-{trace}-{span}-01-more")).is_some());
        for wrong in [
            format!("ff-{trace}-{span}-01"),
            format!("00-{trace}-{span}-01-more"),
            format!("00-{trace}-{span}"),
            format!("00-{trace}-0000000000000000-01"),
            format!("00-{trace}-+011121314151617-01"),
            "secret".into(),
        ] {
            assert_eq!(parse(&wrong), None, "{wrong}");
        }
    }
}
