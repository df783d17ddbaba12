//! Images and PDFs. One that a provider rejects stays in the history and fails every later turn, so each is checked.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bstr::ByteSlice;
use image::{
    AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, codecs::gif::GifDecoder,
};

use super::Content;
use crate::{
    error::{Code, Error, Result},
    page::Note,
};

pub const SIGNATURE_BYTES: usize = 16;
const LARGEST_FILE: u64 = 20 << 20;
/// Anthropic's limits are the tightest: 2,000 pixels a side once a request has many images, and 5 MiB as base64.
const LONGEST_SIDE: u32 = 2000;
const LARGEST_IMAGE: usize = (5 << 20) / 4 * 3;
const DECODED_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub enum Format {
    Image(ImageFormat),
    Pdf,
}

impl Format {
    /// Text can begin with `GIF89a` too, so that signature counts only in a file that `is_binary`.
    pub fn of(head: &[u8], is_binary: impl Fn() -> bool) -> Option<Self> {
        match image::guess_format(head) {
            _ if head.starts_with(b"%PDF-") => Some(Self::Pdf),
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => Some(Self::Image(format)),
            Ok(format @ (ImageFormat::Gif | ImageFormat::WebP)) if is_binary() => Some(Self::Image(format)),
            _ => None,
        }
    }
}

pub fn is_promised_by(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pdf"))
}

pub fn read(format: Format, path: &Path, file: &File, size: u64, notes: &mut Vec<Note>) -> Result<Content> {
    let refuse = |code, why: String| Error::new(code, format!("Cannot attach {}: {why}", path.display()));
    if size > LARGEST_FILE {
        return Err(refuse(
            Code::TooLarge,
            format!("it is over {} MiB. Make a smaller copy first.", LARGEST_FILE >> 20),
        ));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(LARGEST_FILE).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, &cause))?;
    let (mime, bytes) = match format {
        Format::Pdf if bytes.rfind("%%EOF").is_none() => {
            return Err(refuse(Code::NotText, "the PDF is cut short. Download or export it again.".into()));
        }
        Format::Pdf if is_encrypted(&bytes) => {
            return Err(refuse(Code::NotText, "the PDF is encrypted. Decrypt it, or extract its text, first.".into()));
        }
        Format::Pdf => ("application/pdf", bytes),
        Format::Image(format) => {
            let (format, bytes) = acceptable(format, bytes, notes).map_err(|cause| match cause {
                image::ImageError::Limits(_) => {
                    refuse(Code::TooLarge, "it has too many pixels. Scale it down first.".into())
                }
                _ => refuse(Code::NotText, format!("the image is damaged ({cause}).")),
            })?;
            (format.to_mime_type(), bytes)
        }
    };
    Ok(Content::Media { mime, data: BASE64_STANDARD.encode(bytes) })
}

/// The trailer, which is never compressed, then has `/Encrypt` with a reference or a dictionary.
fn is_encrypted(pdf: &[u8]) -> bool {
    pdf.find_iter("/Encrypt").any(|at| matches!(pdf[at + 8..].trim_ascii_start(), [b'0'..=b'9' | b'<', ..]))
}

/// The image itself if it decodes and is within the limits, or else a smaller still copy.
fn acceptable(format: ImageFormat, bytes: Vec<u8>, notes: &mut Vec<Note>) -> ImageResult<(ImageFormat, Vec<u8>)> {
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format).into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes().saturating_mul((512 << 20) / DECODED_BYTES))?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    let moves = format == ImageFormat::Gif && GifDecoder::new(Cursor::new(&bytes))?.into_frames().nth(1).is_some();
    let longest = image.width().max(image.height());
    if longest <= LONGEST_SIDE && bytes.len() <= LARGEST_IMAGE && !moves {
        return Ok((format, bytes));
    }
    image.apply_orientation(orientation);
    let (mut side, mut format) =
        (longest.min(LONGEST_SIDE), if format == ImageFormat::Jpeg { format } else { ImageFormat::Png });
    loop {
        let small = image.thumbnail(side, side);
        let mut copy = Cursor::new(Vec::new());
        if format == ImageFormat::Jpeg {
            small.to_rgb8().write_to(&mut copy, format)
        } else {
            small.write_to(&mut copy, format)
        }?;
        if copy.get_ref().len() <= LARGEST_IMAGE {
            let what = if moves { "The first frame" } else { "A copy" };
            let (from, to) = ((image.width(), image.height()), (small.width(), small.height()));
            notes
                .push(Note::new("resized", format!("{what} at {}x{}; the file is {}x{}.", to.0, to.1, from.0, from.1)));
            return Ok((format, copy.into_inner()));
        }
        (side, format) = (if format == ImageFormat::Jpeg { side / 4 * 3 } else { side }, ImageFormat::Jpeg);
    }
}
