//! Records of a TensorBoard event file. They need a dozen protocol-buffer fields, which are
//! written here by number rather than through a code generator.

use std::time::SystemTime;

const STRING_TYPE: u64 = 7;

pub fn header() -> Vec<u8> {
    record(event(0).bytes(3, b"brain.Event:2"))
}

pub fn scalars(step: usize, values: impl Iterator<Item = (String, f32)>) -> Vec<u8> {
    let summary = values.fold(Message::default(), |summary, (tag, number)| {
        summary.nested(
            1,
            Message::default().bytes(1, tag.as_bytes()).float(2, number),
        )
    });
    record(event(step).nested(5, summary))
}

pub fn text(step: usize, tag: &str, text: &str) -> Vec<u8> {
    let new = Message::default;
    let tensor = new().integer(1, STRING_TYPE).bytes(8, text.as_bytes());
    let metadata = new().nested(1, new().bytes(1, b"text"));
    let value = new()
        .bytes(1, tag.as_bytes())
        .nested(8, tensor)
        .nested(9, metadata);
    record(event(step).nested(5, new().nested(1, value)))
}

fn event(step: usize) -> Message {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Message::default()
        .double(1, now.as_secs_f64())
        .integer(2, step as u64)
}

/// TFRecord framing: the length and the data, each followed by its masked checksum.
fn record(Message(data): Message) -> Vec<u8> {
    let masked = |bytes: &[u8]| {
        (crc32c::crc32c(bytes)
            .rotate_right(15)
            .wrapping_add(0xA282_EAD8))
        .to_le_bytes()
    };
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &masked(&length), &data, &masked(&data)].concat()
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn integer(self, field: u64, value: u64) -> Self {
        self.varint(field << 3).varint(value)
    }

    fn double(self, field: u64, value: f64) -> Self {
        self.varint(field << 3 | 1).raw(&value.to_le_bytes())
    }

    fn bytes(self, field: u64, value: &[u8]) -> Self {
        self.varint(field << 3 | 2)
            .varint(value.len() as u64)
            .raw(value)
    }

    fn float(self, field: u64, value: f32) -> Self {
        self.varint(field << 3 | 5).raw(&value.to_le_bytes())
    }

    fn nested(self, field: u64, Self(value): Self) -> Self {
        self.bytes(field, &value)
    }

    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }
}
