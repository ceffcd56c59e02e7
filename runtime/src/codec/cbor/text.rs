use ciborium_ll::{Header, simple};

use super::{CodecError, Reader, tag::SOME};

/// Text for an item that this machine encoded. Equal values give equal text.
pub(crate) fn describe(encoded: Result<&[u8], &CodecError>) -> String {
    let text = encoded
        .map_err(Clone::clone)
        .and_then(|bytes| item(&mut Reader::new(bytes)));
    text.unwrap_or_else(|error| format!("<{error}>"))
}

fn item(reader: &mut Reader<'_>) -> Result<String, CodecError> {
    Ok(match reader.header()? {
        Header::Positive(number) => number.to_string(),
        Header::Negative(magnitude) => (!i128::from(magnitude)).to_string(),
        // Adding zero turns -0.0 into the 0.0 that it equals.
        Header::Float(number) => format!("{:?}", number + 0.0),
        Header::Simple(simple::FALSE) => "false".into(),
        Header::Simple(simple::TRUE) => "true".into(),
        Header::Text(Some(len)) => format!("{:?}", reader.take_str(len)?),
        Header::Bytes(Some(len)) => format!("{:02x?}", reader.take(len)?),
        Header::Tag(SOME) => format!("Some({})", item(reader)?),
        Header::Tag(tag) => format!("{tag}({})", item(reader)?),
        Header::Array(Some(len)) => {
            let items: Result<Vec<_>, _> = (0..len).map(|_| item(reader)).collect();
            format!("[{}]", items?.join(", "))
        }
        Header::Map(Some(len)) => {
            let entry = |_| Ok(format!("{}: {}", item(reader)?, item(reader)?));
            let mut entries = (0..len)
                .map(entry)
                .collect::<Result<Vec<_>, CodecError>>()?;
            entries.sort_unstable();
            format!("{{{}}}", entries.join(", "))
        }
        _ => "null".into(),
    })
}
