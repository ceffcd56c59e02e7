use std::fmt::Write;

use ciborium_ll::{Header, simple};

use super::{CodecError, Reader, tag::SOME};

/// Text for an item that this machine encoded. Equal values give equal text.
pub(crate) fn describe(encoded: Result<&[u8], &CodecError>) -> String {
    let mut text = String::new();
    encoded
        .map_err(Clone::clone)
        .and_then(|bytes| write_item(&mut Reader::new(bytes), &mut text))
        .map_or_else(|error| format!("<{error}>"), |()| text)
}

fn write_item(reader: &mut Reader<'_>, out: &mut String) -> Result<(), CodecError> {
    // Writing to a string cannot fail.
    _ = match reader.header()? {
        Header::Positive(number) => write!(out, "{number}"),
        Header::Negative(magnitude) => write!(out, "{}", !i128::from(magnitude)),
        // Adding zero turns -0.0 into the 0.0 that it equals.
        Header::Float(number) => write!(out, "{:?}", number + 0.0),
        Header::Simple(simple::FALSE) => write!(out, "false"),
        Header::Simple(simple::TRUE) => write!(out, "true"),
        Header::Text(Some(len)) => write!(out, "{:?}", reader.take_str(len)?),
        Header::Bytes(Some(len)) => write!(out, "{:02x?}", reader.take(len)?),
        Header::Tag(tag) => {
            _ = match tag {
                SOME => write!(out, "Some("),
                _ => write!(out, "{tag}("),
            };
            write_item(reader, out)?;
            write!(out, ")")
        }
        Header::Array(Some(len)) => {
            out.push('[');
            for index in 0..len {
                out.push_str(if index > 0 { ", " } else { "" });
                write_item(reader, out)?;
            }
            write!(out, "]")
        }
        Header::Map(Some(len)) => {
            let entries = (0..len).map(|_| entry(reader));
            let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
            entries.sort_unstable();
            write!(out, "{{{}}}", entries.join(", "))
        }
        _ => write!(out, "null"),
    };
    Ok(())
}

fn entry(reader: &mut Reader<'_>) -> Result<String, CodecError> {
    let mut text = String::new();
    write_item(reader, &mut text)?;
    text.push_str(": ");
    write_item(reader, &mut text)?;
    Ok(text)
}
