//! The buffers after a run, as files or as text.

use std::{
    fs,
    hash::{BuildHasher, Hash},
    path::{Path, PathBuf},
};

use kopt_runtime::host::{Bound, Buffer, Element};

use super::{
    file_error::FileError,
    files::{Contents, Files},
    launch_arguments::LaunchArguments,
    output::Outputs,
};

/// Where the buffers go. It is made before the run, so that a bad folder costs no wait.
pub(super) enum Results {
    Files(PathBuf),
    /// A hash of each buffer stands in for a copy.
    Changes {
        hashes: Vec<u64>,
        most_values: usize,
    },
}

fn hash(bytes: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(bytes)
}

fn file_of(folder: &Path, position: usize) -> PathBuf {
    folder.join(format!("arg{position}.npy"))
}

impl Results {
    pub fn new(arguments: &LaunchArguments, bound: &Bound, files: &mut Files) -> Result<Self, FileError> {
        let Some(folder) = &arguments.out_dir else {
            return Ok(Self::Changes { hashes: bound.memory.iter().map(hash).collect(), most_values: arguments.show });
        };
        fs::create_dir_all(folder).map_err(|error| FileError::MakeFolder(folder.clone(), error))?;
        let mut paths = (0..bound.memory.len()).map(|buffer| file_of(folder, bound.origin(buffer).0));
        paths.try_for_each(|path| files.write("--out-dir", &path, Contents::Product))?;
        Ok(Self::Files(folder.clone()))
    }

    pub fn add(self, bound: Bound, outputs: &mut Outputs) {
        match self {
            Self::Files(folder) => bound.into_buffers().into_iter().for_each(|(position, buffer)| {
                outputs.add_with(Some(&file_of(&folder, position)), move |file| buffer.write_npy(file));
            }),
            Self::Changes { hashes, most_values } => {
                let changes: Vec<_> =
                    bound.memory.iter().map(hash).zip(hashes).map(|(now, then)| now != then).collect();
                let changed = bound.into_buffers().into_iter().zip(changes).filter(|(_, is_changed)| *is_changed);
                let text: String =
                    changed.map(|((position, buffer), _)| line(position, &buffer, most_values)).collect();
                if text.is_empty() {
                    super::report("kopt: no buffer changed\n");
                }
                outputs.add(None, text);
            }
        }
    }
}

fn line(position: usize, buffer: &Buffer, most_values: usize) -> String {
    let element = buffer.element().unwrap_or(Element::U8);
    let values = buffer.bits().take(most_values).map(|bits| element.format(bits));
    let rest = (buffer.bits().len() > most_values).then(|| "…".to_owned());
    format!("arg{position}: {buffer} = [{}]\n", values.chain(rest).collect::<Vec<_>>().join(", "))
}
