//! The part of Python's pickle format that `torch.save` writes. Nothing is executed: a call is
//! only recorded. burn-store reads these files too, but drops strides, and so would silently
//! misread a transposed weight.

use std::collections::HashMap;

/// An index into a `Pickle`'s objects. Objects refer to each other by it, so that shared and
/// deeply nested ones cost nothing extra.
pub type Id = usize;

pub enum Object {
    Integer(i64),
    Text(String),
    /// The name of a class or function, without its module.
    Global(String),
    /// A tuple or a list.
    Sequence(Vec<Id>),
    Dictionary(Vec<(Id, Id)>),
    Call {
        function: Id,
        arguments: Id,
    },
    /// A reference to data outside the pickle.
    Persistent(Id),
    Other,
}

pub struct Pickle {
    pub objects: Vec<Object>,
    pub root: Id,
}

impl Pickle {
    /// Reads one pickle from the front of `input`, and advances past it.
    pub fn read(input: &mut &[u8]) -> Option<Self> {
        let mut machine = Machine::default();
        loop {
            match take::<1>(input)?[0] {
                b'.' => {
                    let root = machine.stack.pop()?;
                    let objects = machine.objects;
                    return Some(Self { objects, root });
                }
                opcode => machine.run(opcode, input)?,
            }
        }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        match self.objects[id] {
            Object::Integer(value) => value.try_into().ok(),
            _ => None,
        }
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        match &self.objects[id] {
            Object::Text(text) | Object::Global(text) => Some(text),
            _ => None,
        }
    }

    pub fn sequence(&self, id: Id) -> Option<&[Id]> {
        match &self.objects[id] {
            Object::Sequence(items) => Some(items),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Machine {
    objects: Vec<Object>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

impl Machine {
    fn run(&mut self, opcode: u8, input: &mut &[u8]) -> Option<()> {
        let object = match opcode {
            0x80 => return take::<1>(input).map(drop),
            0x95 => return take::<8>(input).map(drop),
            b'(' => {
                self.marks.push(self.stack.len());
                return Some(());
            }
            b'q' => return self.remember(unsigned::<1>(input)?),
            b'r' => return self.remember(unsigned::<4>(input)?),
            0x94 => return self.remember(self.memo.len()),
            b'h' => return self.recall(unsigned::<1>(input)?),
            b'j' => return self.recall(unsigned::<4>(input)?),
            b'a' => return self.top(1).and_then(|items| self.extend(items)),
            b's' => return self.top(2).and_then(|items| self.extend(items)),
            b'e' | b'u' => return self.marked().and_then(|items| self.extend(items)),
            // An object's state: a state dictionary's holds only version numbers.
            b'b' => return self.stack.pop().map(drop),
            b'K' => Object::Integer(unsigned::<1>(input)? as i64),
            b'M' => Object::Integer(unsigned::<2>(input)? as i64),
            b'J' => Object::Integer(i32::from_le_bytes(take(input)?).into()),
            0x8a => {
                let bytes = counted::<1>(input)?.iter().rev();
                Object::Integer(bytes.fold(0, |value, &byte| value << 8 | i64::from(byte)))
            }
            b'X' | b'T' => Object::Text(text(counted::<4>(input)?)),
            0x8c | b'U' => Object::Text(text(counted::<1>(input)?)),
            b'c' => Object::Global(line(input).and_then(|_module| line(input))?),
            0x93 => return self.top(2).map(|names| self.stack.push(names[1])),
            b'N' | 0x88 | 0x89 => Object::Other,
            b'G' => take::<8>(input).map(|_| Object::Other)?,
            b')' | b']' => Object::Sequence(Vec::new()),
            b'}' => Object::Dictionary(Vec::new()),
            b't' => Object::Sequence(self.marked()?),
            0x85..=0x87 => Object::Sequence(self.top(usize::from(opcode - 0x84))?),
            b'Q' => Object::Persistent(self.stack.pop()?),
            b'R' => {
                let (arguments, function) = (self.stack.pop()?, self.stack.pop()?);
                match &self.objects[function] {
                    Object::Global(name) | Object::Text(name) if name == "OrderedDict" => {
                        Object::Dictionary(Vec::new())
                    }
                    _ => Object::Call {
                        function,
                        arguments,
                    },
                }
            }
            _ => return None,
        };
        self.stack.push(self.objects.len());
        self.objects.push(object);
        Some(())
    }

    fn remember(&mut self, slot: usize) -> Option<()> {
        self.memo.insert(slot, *self.stack.last()?);
        Some(())
    }

    fn recall(&mut self, slot: usize) -> Option<()> {
        self.stack.push(*self.memo.get(&slot)?);
        Some(())
    }

    fn top(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn marked(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.top(self.stack.len().checked_sub(mark)?)
    }

    fn extend(&mut self, items: Vec<Id>) -> Option<()> {
        match &mut self.objects[*self.stack.last()?] {
            Object::Sequence(sequence) => sequence.extend(items),
            Object::Dictionary(entries) => {
                entries.extend(items.chunks_exact(2).map(|pair| (pair[0], pair[1])));
            }
            _ => return None,
        }
        Some(())
    }
}

fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

pub fn unsigned<const N: usize>(input: &mut &[u8]) -> Option<usize> {
    let bytes = take::<N>(input)?.into_iter().rev();
    Some(bytes.fold(0, |value, byte| value << 8 | usize::from(byte)))
}

fn counted<'a, const N: usize>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = unsigned::<N>(input)?;
    input.split_off(..length)
}

fn line(input: &mut &[u8]) -> Option<String> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    Some(text(&input.split_off(..=end)?[..end]))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
