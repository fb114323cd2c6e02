use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use tempfile::TempDir;

pub type Tensors = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(name: &str) -> PathBuf {
    repository("tests/fixtures").join(name)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn numbers(lines: &[Value], key: &str) -> Vec<f64> {
    lines
        .iter()
        .map(|line| line[key].as_f64().unwrap())
        .collect()
}

pub fn read_tensors(path: &Path) -> Tensors {
    let bytes = fs::read(path).unwrap();
    let tensors = SafeTensors::deserialize(&bytes)
        .unwrap()
        .tensors()
        .into_iter();
    tensors
        .map(|(key, view)| {
            let values = view
                .data()
                .as_chunks()
                .0
                .iter()
                .map(|&it| f32::from_le_bytes(it));
            (key, (view.shape().to_vec(), values.collect()))
        })
        .collect()
}

#[track_caller]
pub fn assert_close<T: Copy + Into<f64>>(actual: &[T], expected: &[T], tolerance: f64, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    for (index, (&a, &b)) in actual.iter().zip(expected).enumerate() {
        let (a, b) = (a.into(), b.into());
        assert!(
            (a - b).abs() <= tolerance,
            "{what}[{index}]: {a} against {b}"
        );
    }
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

/// A folder to run the binary in, cut off from the hub and from the user's cache.
pub struct Sandbox {
    folder: TempDir,
    variables: BTreeMap<&'static str, Option<String>>,
}

impl Sandbox {
    pub fn new() -> Self {
        let mut sandbox = Self::with_hub();
        let home = sandbox.path("hf").display().to_string();
        sandbox.set("HF_HOME", &home).set("HF_HUB_OFFLINE", "1");
        let unset = [
            "HF_HUB_CACHE",
            "HF_ASSETS_CACHE",
            "HF_TOKEN",
            "ALL_PROXY",
            "all_proxy",
            "HTTPS_PROXY",
            "https_proxy",
            "HTTP_PROXY",
            "http_proxy",
        ];
        sandbox.variables.extend(unset.map(|name| (name, None)));
        sandbox
    }

    /// With the user's own hub settings and cache.
    pub fn with_hub() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            variables: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, variable: &'static str, value: &str) -> &mut Self {
        self.variables.insert(variable, Some(value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_lines(&self, name: &str, records: &[Value]) {
        self.write(
            name,
            records
                .iter()
                .map(|it| format!("{it}\n"))
                .collect::<String>(),
        );
    }

    /// Copies a fixture folder to the folder `name`.
    pub fn copy(&self, folder: &str, name: &str) {
        for file in fs::read_dir(fixture(folder)).unwrap().map(Result::unwrap) {
            let target = format!("{name}/{}", file.file_name().display());
            if file.path().is_dir() {
                self.copy(file.path().to_str().unwrap(), &target);
            } else {
                self.write(&target, fs::read(file.path()).unwrap());
            }
        }
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = read_json(&self.path(name));
        edit(&mut value);
        self.write(name, value.to_string());
    }

    pub fn edit_tensors(&self, model: &str, edit: impl FnOnce(&mut Tensors)) {
        let path = self.path(model).join("model.safetensors");
        let mut tensors = read_tensors(&path);
        edit(&mut tensors);
        let bytes: Vec<Vec<u8>> = (tensors.values())
            .map(|(_, values)| values.iter().flat_map(|it| it.to_le_bytes()).collect())
            .collect();
        let views = tensors
            .iter()
            .zip(&bytes)
            .map(|((key, (shape, _)), bytes)| {
                (
                    key,
                    TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap(),
                )
            });
        safetensors::serialize_to_file(views, None, &path).unwrap();
    }

    /// `call` is split at spaces. `@name` stands for a fixture, and `^path` for a repository file.
    pub fn command(&self, call: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_paperdeck"));
        for word in call.split_whitespace() {
            command.arg(match (word.split_once('@'), word.strip_prefix('^')) {
                (Some((before, name)), _) => format!("{before}{}", fixture(name).display()),
                (_, Some(path)) => repository(path).display().to_string(),
                _ => word.to_owned(),
            });
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(self.folder.path());
        command
    }

    fn run(&self, call: &str, code: i32) -> Output {
        let output = self.command(call).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(code), "{call}\n{stderr}");
        Output { stdout, stderr }
    }

    pub fn succeeds(&self, call: &str) -> Output {
        self.run(call, 0)
    }

    pub fn lines(&self, call: &str) -> Vec<Value> {
        json_lines(&self.succeeds(call).stdout)
    }

    pub fn json(&self, call: &str) -> Value {
        serde_json::from_str(&self.succeeds(call).stdout).unwrap()
    }

    /// Exits with 1, and the message has each of `parts`.
    #[track_caller]
    pub fn fails(&self, call: &str, parts: &[&str]) {
        assert_mentions(&self.run(call, 1).stderr, parts);
    }

    /// `fails`, and leaves `file` as it was.
    #[track_caller]
    pub fn fails_sparing(&self, file: &str, call: &str, parts: &[&str]) {
        let before = fs::read(self.path(file)).unwrap();
        self.fails(call, parts);
        assert!(
            fs::read(self.path(file)).unwrap() == before,
            "{call} changed {file}"
        );
    }

    /// Exits with 2, and the message has each of `parts`.
    #[track_caller]
    pub fn refuses(&self, call: &str, parts: &[&str]) {
        assert_mentions(&self.run(call, 2).stderr, parts);
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A file of the real data that `PAPERDECK_TEST_DATA` names.
pub fn real_data(name: &str) -> PathBuf {
    let data = std::env::var("PAPERDECK_TEST_DATA").expect("PAPERDECK_TEST_DATA is not set");
    repository(&data).join(name)
}

/// One key's text in each element of a JSON list.
pub fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let elements = list.as_array().unwrap().iter();
    elements.map(|it| it[key].as_str().unwrap_or("-")).collect()
}
