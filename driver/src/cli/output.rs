//! Writes a command's files, all of them whole or none at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::{file_error::FileError, files};

type Fill = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + Send>;

/// What a command has to write once it has succeeded. No path stands for standard output.
#[derive(Default)]
pub(super) struct Outputs(Vec<(Option<PathBuf>, Fill)>);

impl Outputs {
    pub fn add(&mut self, path: Option<&Path>, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.add_with(path, move |file| file.write_all(&bytes));
    }

    pub fn add_with(
        &mut self,
        path: Option<&Path>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) {
        self.0.push((path.map(Path::to_owned), Box::new(fill)));
    }

    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Drafts each file beside its place, writes to the streams, and only then moves the drafts into place.
    pub fn commit(self) -> Result<(), FileError> {
        let failure = |path: Option<&Path>, error: io::Error| match path {
            Some(path) => FileError::Write(path.into(), error),
            None => FileError::Stdout(error),
        };
        let (mut drafts, mut streams) = (Vec::new(), Vec::new());
        for (path, fill) in self.0 {
            match path {
                Some(path) if !files::is_stream(&path) => {
                    drafts.push((draft(&path, fill).map_err(|error| failure(Some(&path), error))?, path));
                }
                path => streams.push((path, fill)),
            }
        }
        for (path, fill) in streams {
            let fill_whole = |stream: &mut dyn Write| fill(stream).and_then(|()| stream.flush());
            let written = match &path {
                Some(path) => File::create(path).and_then(|mut stream| fill_whole(&mut stream)),
                None => fill_whole(&mut io::stdout().lock()),
            };
            written.map_err(|error| failure(path.as_deref(), error))?;
        }
        drafts.into_iter().try_for_each(|((draft, place), path)| {
            draft.persist(place).map_err(|error| failure(Some(&path), error.error))
        })
    }
}

/// Writes one file now. With no path, writes to standard output.
pub(super) fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), FileError> {
    let mut outputs = Outputs::default();
    outputs.add(path, bytes);
    outputs.commit()
}

/// One line of JSON.
pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it has only strings and numbers") + "\n"
}

/// Returns the draft, and the file that it is to replace. A link stays a link.
fn draft(path: &Path, fill: Fill) -> io::Result<(tempfile::TempPath, PathBuf)> {
    let place = files::resolve(path);
    let permissions = fs::metadata(path).map_or(fs::Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let folder = place.parent().unwrap_or(&place);
    // The draft's name would only confuse.
    let mut file =
        tempfile::Builder::new().permissions(permissions).tempfile_in(folder).map_err(|error| error.kind())?;
    fill(file.as_file_mut())?;
    Ok((file.into_temp_path(), place))
}
