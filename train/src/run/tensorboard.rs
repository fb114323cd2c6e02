//! Records of a TensorBoard event file, with the few fields of its messages that are used.

use std::time::SystemTime;

use prost::Message;

const STRING_TYPE: i32 = 7;

#[derive(Message)]
struct Event {
    #[prost(double, tag = 1)]
    wall_time: f64,
    #[prost(uint64, tag = 2)]
    step: u64,
    #[prost(string, optional, tag = 3)]
    file_version: Option<String>,
    #[prost(message, tag = 5)]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = 1)]
    values: Vec<Value>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = 1)]
    tag: String,
    #[prost(float, optional, tag = 2)]
    number: Option<f32>,
    #[prost(message, tag = 8)]
    tensor: Option<Tensor>,
    #[prost(message, tag = 9)]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Tensor {
    #[prost(int32, tag = 1)]
    data_type: i32,
    #[prost(string, repeated, tag = 8)]
    strings: Vec<String>,
}

#[derive(Message)]
struct Metadata {
    #[prost(message, tag = 1)]
    plugin: Option<Plugin>,
}

#[derive(Message)]
struct Plugin {
    #[prost(string, tag = 1)]
    name: String,
}

pub fn header() -> Vec<u8> {
    record(Event {
        file_version: Some("brain.Event:2".into()),
        ..Event::default()
    })
}

pub fn scalars(step: usize, values: impl Iterator<Item = (String, f32)>) -> Vec<u8> {
    let values = values.map(|(tag, number)| Value {
        tag,
        number: Some(number),
        ..Value::default()
    });
    summary(step, values.collect())
}

pub fn text(step: usize, tag: &str, text: &str) -> Vec<u8> {
    let value = Value {
        tag: tag.into(),
        number: None,
        tensor: Some(Tensor {
            data_type: STRING_TYPE,
            strings: vec![text.into()],
        }),
        metadata: Some(Metadata {
            plugin: Some(Plugin {
                name: "text".into(),
            }),
        }),
    };
    summary(step, vec![value])
}

fn summary(step: usize, values: Vec<Value>) -> Vec<u8> {
    record(Event {
        step: step as u64,
        summary: Some(Summary { values }),
        ..Event::default()
    })
}

/// TFRecord framing: the length and the data, each followed by its masked checksum.
fn record(event: Event) -> Vec<u8> {
    let wall_time = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs_f64();
    let data = Event { wall_time, ..event }.encode_to_vec();
    let masked = |bytes: &[u8]| {
        (crc32c::crc32c(bytes)
            .rotate_right(15)
            .wrapping_add(0xA282_EAD8))
        .to_le_bytes()
    };
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &masked(&length), &data, &masked(&data)].concat()
}
