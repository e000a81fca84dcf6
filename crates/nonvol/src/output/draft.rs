//! A file that has no name until it is whole, so that however a process ends, it leaves nothing.

use super::Access;
use std::fs::{self, File, Permissions};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::{Builder, TempPath};

/// Where this process's drafts will go.
static PLACES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct Draft {
    pub file: File,
    place: PathBuf,
    /// Without them, the umask decides.
    permissions: Option<Permissions>,
}

/// The one spelling of a path, which need not exist. A link stands for the file that it points to.
pub(super) fn place(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|missing| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(missing)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

fn folder(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

impl Draft {
    /// `None` if another draft will go to the same place.
    pub fn new(path: &Path, access: Access) -> io::Result<Option<Self>> {
        let place = place(path)?;
        let permissions = match access {
            Access::Usual => fs::metadata(&place).ok().map(|earlier| earlier.permissions()),
            Access::Owner => mode(0o600),
        };
        let file = tempfile::tempfile_in(folder(&place))?;
        permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        let mut places = PLACES.lock().expect("nothing panics under this lock");
        if places.contains(&place) {
            return Ok(None);
        }
        places.push(place.clone());
        Ok(Some(Self { file, place, permissions }))
    }

    /// Puts it in its place in one step. Only a rename does that, so it first gets a hidden name.
    pub fn publish(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        let mut hidden = Builder::new();
        hidden.prefix(".nonvol-");
        let named = match hidden.make_in(folder(&self.place), |name| link(&self.file, name)) {
            Ok(linked) => linked.into_temp_path(),
            Err(_) => self.copy(hidden)?,
        };
        Ok(named.persist(&self.place)?)
    }

    /// Only Linux can link a file that has no name, and not on every file system.
    fn copy(&mut self, mut hidden: Builder) -> io::Result<TempPath> {
        if let Some(permissions) = self.permissions.clone().or(mode(0o666)) {
            hidden.permissions(permissions);
        }
        let (mut copy, name) = hidden.tempfile_in(folder(&self.place))?.into_parts();
        self.permissions.take().map_or(Ok(()), |permissions| copy.set_permissions(permissions))?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        copy.sync_all().map(|()| name)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        PLACES.lock().expect("nothing panics under this lock").retain(|it| *it != self.place);
    }
}

#[cfg(unix)]
fn mode(bits: u32) -> Option<Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn mode(_: u32) -> Option<Permissions> {
    None
}

#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        for (access, text) in [(Access::Owner, "first"), (Access::Usual, "second")] {
            let mut draft = Draft::new(&path, access).unwrap().unwrap();
            // A file that has lost its name never gets another.
            draft.file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
            draft.file.write_all(text.as_bytes()).unwrap();
            draft.publish().unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
            assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o600);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}
