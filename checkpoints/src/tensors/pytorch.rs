//! `pytorch_model.bin`: a pickled state dictionary and its storages, in a zip archive or, before
//! PyTorch 1.6, end to end.

use std::collections::HashMap;
use std::io::Cursor;

use zip::{CompressionMethod, ZipArchive};

use super::pickle::{Id, Object, Pickle, unsigned};
use super::stored::{Element, Stored};

type Storages<'a> = HashMap<String, &'a [u8]>;

pub fn read(bytes: &[u8]) -> Result<Vec<(String, Stored<'_>)>, String> {
    let parts = if bytes.starts_with(b"PK") {
        zipped(bytes)
    } else {
        legacy(bytes)
    };
    let (views, storages) = parts.ok_or("it is not a state dictionary saved by PyTorch")?;
    (views.into_iter())
        .map(|(key, view)| {
            let start = view.offset.saturating_mul(view.element_size);
            let bytes = storages.get(&view.storage).and_then(|it| it.get(start..));
            let stored = Stored {
                bytes: bytes.ok_or_else(|| format!("the data of {key} is missing"))?,
                element: view.element,
                shape: view.shape,
                strides: view.strides,
            };
            Ok((key, stored))
        })
        .collect()
}

fn zipped(bytes: &[u8]) -> Option<(Vec<(String, View)>, Storages<'_>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let (mut views, mut storages) = (None, Storages::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).ok()?;
        if entry.compression() != CompressionMethod::Stored {
            return None;
        }
        let start = usize::try_from(entry.data_start()?).ok()?;
        let mut content = bytes
            .get(start..)?
            .get(..usize::try_from(entry.size()).ok()?)?;
        if entry.name().ends_with("/data.pkl") {
            views = state_dictionary(&Pickle::read(&mut content)?);
        } else if let Some((_, key)) = entry.name().rsplit_once("/data/") {
            storages.insert(key.to_owned(), content);
        }
    }
    Some((views?, storages))
}

fn legacy(mut bytes: &[u8]) -> Option<(Vec<(String, View)>, Storages<'_>)> {
    for _header in ["magic number", "protocol version", "system"] {
        Pickle::read(&mut bytes)?;
    }
    let views = state_dictionary(&Pickle::read(&mut bytes)?)?;
    let order = Pickle::read(&mut bytes)?;
    let mut storages = Storages::new();
    for &key in order.sequence(order.root)? {
        let key = order.text(key)?;
        let (_, view) = views.iter().find(|(_, view)| view.storage == key)?;
        let length = unsigned::<8>(&mut bytes)?.checked_mul(view.element_size)?;
        storages.insert(key.to_owned(), bytes.split_off(..length)?);
    }
    Some((views, storages))
}

/// Where a tensor lies in a storage.
struct View {
    storage: String,
    element: Element,
    element_size: usize,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

fn state_dictionary(pickle: &Pickle) -> Option<Vec<(String, View)>> {
    let Object::Dictionary(entries) = &pickle.objects[pickle.root] else {
        return None;
    };
    (entries.iter())
        .map(|&(key, tensor)| Some((pickle.text(key)?.to_owned(), view(pickle, tensor)?)))
        .collect()
}

fn view(pickle: &Pickle, tensor: Id) -> Option<View> {
    let arguments_of = |call: Id, name: &str| match pickle.objects[call] {
        Object::Call {
            function,
            arguments,
        } if pickle.text(function)?.starts_with(name) => pickle.sequence(arguments),
        _ => None,
    };
    let wrapped = arguments_of(tensor, "_rebuild_parameter").and_then(<[Id]>::first);
    let arguments = arguments_of(*wrapped.unwrap_or(&tensor), "_rebuild_tensor")?;
    let &[storage, offset, shape, strides] = arguments.first_chunk()?;
    let Object::Persistent(storage) = pickle.objects[storage] else {
        return None;
    };
    let &[_, kind, key] = pickle.sequence(storage)?.first_chunk()?;
    let (element, element_size) = match pickle.text(kind)? {
        "DoubleStorage" => (Element::F64, 8),
        "FloatStorage" => (Element::F32, 4),
        "HalfStorage" => (Element::F16, 2),
        "BFloat16Storage" => (Element::Bf16, 2),
        "LongStorage" => (Element::Other, 8),
        "IntStorage" => (Element::Other, 4),
        _ => return None,
    };
    let sizes = |id| -> Option<Vec<_>> {
        pickle
            .sequence(id)?
            .iter()
            .map(|&it| pickle.size(it))
            .collect()
    };
    let (shape, strides) = (sizes(shape)?, sizes(strides)?);
    (shape.len() == strides.len()).then_some(View {
        storage: pickle.text(key)?.to_owned(),
        element,
        element_size,
        offset: pickle.size(offset)?,
        shape,
        strides,
    })
}
