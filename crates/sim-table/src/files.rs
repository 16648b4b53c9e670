//! Reads files, and remembers them for the length of a study.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use sha2::{Digest, Sha256};

use crate::{FileError, Place, Problem};

/// The size of the largest input file.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

thread_local! {
    static CURRENT: RefCell<Option<Files>> = const { RefCell::new(None) };
    /// Whether this thread is making a value for the cache, and so holds its lock.
    static IS_MAKING: Cell<bool> = const { Cell::new(false) };
}

/// The files that one study has read: their hashes, and what was made from them.
///
/// It belongs to a study and not to the program, so that a later study sees a file's new contents.
#[derive(Clone, Default)]
pub struct Files(Arc<Shared>);

#[derive(Default)]
struct Shared {
    hashes: Mutex<BTreeMap<PathBuf, String>>,
    made: RwLock<HashMap<Key, Box<dyn Any + Send + Sync>>>,
}

type Key = (TypeId, PathBuf, String);

impl Files {
    /// Calls `work`, and takes note of the files that it reads on this thread.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Files>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }

    /// Every file read so far, with its SHA-256 in hexadecimal.
    pub fn hashes(&self) -> BTreeMap<PathBuf, String> {
        self.0.hashes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Calls `make` to read a file. Within [`enter`](Self::enter) the result is cached for all
    /// threads, by its type, `path` and `variant`, which names any option that changes it.
    pub fn once<T: Clone + Send + Sync + 'static>(
        path: &Path,
        variant: &str,
        make: impl FnOnce() -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        struct Making;
        impl Drop for Making {
            fn drop(&mut self) {
                IS_MAKING.set(false);
            }
        }
        // A row may name another file, which is then read while its own table is being made.
        let files = CURRENT.with_borrow(Clone::clone).filter(|_| !IS_MAKING.get());
        let Some(files) = files else { return make() };
        let key = (TypeId::of::<T>(), path.to_owned(), variant.to_owned());
        let find = |made: &HashMap<Key, Box<dyn Any + Send + Sync>>| {
            made.get(&key).and_then(|value| value.downcast_ref::<T>()).cloned()
        };
        if let Some(value) = find(&files.0.made.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(value);
        }
        let mut made = files.0.made.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = find(&made) {
            return Ok(value);
        }
        IS_MAKING.set(true);
        let _making = Making;
        let value = make()?;
        made.insert(key, Box::new(value.clone()));
        Ok(value)
    }

    fn note(&self, path: &Path, bytes: &[u8]) -> Result<(), Problem> {
        let hash = hash_of(bytes);
        let mut hashes = self.0.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        let first = hashes.entry(path.to_owned()).or_insert_with(|| hash.clone());
        if *first == hash { Ok(()) } else { Err(Problem::Changed) }
    }
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn hash_of(bytes: &[u8]) -> String {
    hexadecimal(&Sha256::digest(bytes))
}

/// [`hash_of`] a file of any size.
pub fn hash_of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) = (BufReader::new(File::open(path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        hash.update(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(hexadecimal(&hash.finalize()))
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A text file in UTF-8, or in the encoding that its byte-order mark names.
///
/// A bad byte becomes U+FFFD, so that it matters only where the text is used: see [`is_garbled`].
pub fn read_text(path: &Path) -> Result<String, FileError> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether a part of a file's text was saved in some other encoding.
pub fn is_garbled(text: &str) -> bool {
    text.contains([char::REPLACEMENT_CHARACTER, '\0'])
}

/// How many lines end in `text`, by LF, CRLF or CR.
pub(crate) fn line_ends(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let ends = |&i: &usize| match bytes[i] {
        b'\r' => bytes.get(i + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    (0..bytes.len()).filter(ends).count() as u32
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    let read = || {
        let file =
            File::open(path).map_err(|error| match (error.kind(), path::absolute(path)) {
                (io::ErrorKind::NotFound, Ok(absolute)) => Problem::NotFound(absolute),
                _ => error.into(),
            })?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(Problem::TooLarge(MAX_FILE_BYTES));
        }
        // A pipe has no length to ask for.
        let mut bytes = Vec::new();
        if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
            return Err(Problem::TooLarge(MAX_FILE_BYTES));
        }
        CURRENT.with_borrow(|files| files.iter().try_for_each(|files| files.note(path, &bytes)))?;
        Ok(bytes)
    };
    read().map_err(|problem| Place::file(path).error(problem))
}
