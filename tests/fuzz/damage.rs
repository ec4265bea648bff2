//! Damages a file in the ways that trip parsers: bytes, lengths, numbers and lines.

use rand::Rng;
use rand::seq::SliceRandom;

const NUMBERS: &[&str] = &[
    "0",
    "-0",
    "-1",
    "-0.4",
    "1",
    "2",
    "0.0001",
    "1e-9",
    "5e-324",
    "0.1",
    "64",
    "255",
    "10000",
    "86400",
    "1e12",
    "1e308",
    "1e999",
    "4294967296",
    "9223372036854775807",
    "18446744073709551616",
    "NaN",
    "inf",
    "null",
    "1,5",
    "99:59.9",
    "",
];
const WORDS: &[&str] = &[
    "\"", "'", ",", ";", "\t", " ", "\n", "\r", "#", ":", "=", "[", "]", "{", "}", "\\", "é", "\u{FEFF}", "end", "[]",
];
const LENGTHS: &[u32] =
    &[0, 1, 2, 3, 8, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 0x00FF_FFFF, 0x7FFF_FFFF, u32::MAX - 7, u32::MAX];

/// The file after one to three changes.
pub fn damaged(seed: &[u8], random: &mut impl Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.gen_range(1..=3) {
        bytes = match String::from_utf8(bytes) {
            Ok(text) if text.is_empty() => return Vec::new(),
            Ok(text) if random.gen_bool(0.9) => changed_text(text, random).into_bytes(),
            Ok(text) => changed_bytes(text.into_bytes(), random),
            Err(binary) => changed_bytes(binary.into_bytes(), random),
        };
    }
    bytes
}

fn changed_text(mut text: String, random: &mut impl Rng) -> String {
    let at = text.floor_char_boundary(random.gen_range(0..text.len()));
    let line =
        text[..at].rfind('\n').map_or(0, |end| end + 1)..text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    match (random.gen_range(0..8), text[at..].find(|c: char| c.is_ascii_digit())) {
        (0, _) => text.replace_range(line, ""),
        (1, _) => text.insert_str(line.start, &text[line.clone()].repeat(random.gen_range(1..200))),
        (2, _) | (_, None) => text.insert_str(at, WORDS.choose(random).unwrap()),
        (_, Some(distance)) => {
            let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
            let start = text[..at + distance].trim_end_matches(is_numeric).len();
            let end = text.len() - text[start..].trim_start_matches(is_numeric).len();
            text.replace_range(start..end, NUMBERS.choose(random).unwrap());
        }
    }
    text
}

fn changed_bytes(mut bytes: Vec<u8>, random: &mut impl Rng) -> Vec<u8> {
    let at = place(&bytes, random);
    let end = bytes.len().min(at + random.gen_range(1..200));
    match random.gen_range(0..12) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => random.fill(&mut bytes[at..end]),
        4 | 5 => bytes[at] ^= 1 << random.gen_range(0..8),
        6 => bytes[at] = random.r#gen(),
        // The longest delta of a MIDI file.
        7 => drop(bytes.splice(at..at, [0xFF; 3])),
        _ => {
            let (length, width) = (*LENGTHS.choose(random).unwrap(), 1 << random.gen_range(0..3));
            let mut field = length.to_le_bytes()[..width].to_vec();
            if random.r#gen() {
                field.reverse();
            }
            bytes[at..].iter_mut().zip(field).for_each(|(byte, new)| *byte = new);
        }
    }
    bytes
}

/// Mostly in the headers and indexes at either end, or near the name of a chunk, where its length and counts are.
fn place(bytes: &[u8], random: &mut impl Rng) -> usize {
    let last = bytes.len() - 1;
    let reach = 1 << random.gen_range(5..13);
    let near_an_end = random.gen_range(0..=last.min(reach));
    let at = [near_an_end, near_an_end, last - near_an_end, random.gen_range(0..=last)][random.gen_range(0..4)];
    let name = bytes[at..].windows(4).take(256).position(|word| word.iter().all(u8::is_ascii_alphabetic));
    name.filter(|_| random.r#gen())
        .map_or(at, |name| (at + name + 4 * random.gen_range(0..6)).saturating_sub(4).min(last))
}
