//! Builds the Valgrind tool into the user's cache folder, once for each Valgrind and source.

use super::Error;
use std::fs::{self, DirBuilder, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io::ErrorKind, process::Command};

const SOURCE: &str = include_str!("tool.c");

/// A tool is a static program without a C library.
const FLAGS: &str = "-O2 -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie \
    -DVGO_linux=1 -static -no-pie -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none \
    -Wl,--wrap=vgPlain_di_notify_mmap";

fn lacks(what: &str) -> Error {
    Error::Unavailable(format!(
        "recording needs {what}, which was not found. Install it with \
         `sudo apt install valgrind gcc pkg-config` on Debian or Ubuntu, or \
         `sudo dnf install valgrind valgrind-devel gcc pkgconf` on Fedora"
    ))
}

/// What a command prints, on standard output and then standard error.
fn output_of(command: &mut Command) -> Result<String, Error> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => lacks(&format!("`{name}`")),
        _ => Error::about(&name)(error),
    })?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    match output.status.success() {
        true => Ok(text),
        false => Err(Error::Failed(format!("`{name}` failed while building the recorder: {text}"))),
    }
}

/// Valgrind, deaf to the options in the user's environment and `.valgrindrc`.
pub(super) fn valgrind() -> Command {
    let mut command = Command::new("valgrind");
    command.args(["--command-line-only=yes", "--vgdb=no"]);
    command
}

/// What is in this folder gets run, so nobody else may be able to change it.
fn cache_folder() -> Result<PathBuf, Error> {
    let advice = "set XDG_CACHE_HOME to a folder of your own";
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = folder.ok_or_else(|| Error::Failed(format!("there is no home; {advice}")))?;
    let folder = folder.join("nonvol");
    let unfit = |cause: String| Error::Failed(format!("{}: {cause}; {advice}", folder.display()));
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    let found = made.and_then(|()| folder.metadata()).map_err(|error| unfit(error.to_string()))?;
    if found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o022 != 0 {
        return Err(unfit("other users can change this folder".into()));
    }
    Ok(folder)
}

fn compile(folder: &Path) -> Result<(), Error> {
    let ask = |question| match output_of(Command::new("pkg-config").args([question, "valgrind"])) {
        Err(Error::Failed(_)) => Err(lacks("Valgrind's development package")),
        answer => answer,
    };
    let (arch, platform) = (ask("--variable=arch")?, ask("--variable=platform")?);
    let libraries = Path::new(&ask("--variable=libdir")?).join("valgrind");
    let support = libraries.join(format!("libgcc-sup-{platform}.a"));
    fs::write(folder.join("tool.c"), SOURCE).map_err(Error::about(folder))?;
    output_of(
        Command::new("cc")
            .current_dir(folder)
            .args(["tool.c", "-o", &format!("nonvol-{platform}")])
            .args(FLAGS.split_whitespace())
            .arg(format!("-DVGA_{arch}=1"))
            .arg(format!("-DVGP_{arch}_linux=1"))
            .arg(format!("-DVGPV_{arch}_linux_vanilla=1"))
            .arg(format!("-Wl,-Ttext-segment={}", ask("--variable=valt_load_address")?))
            .args(ask("--cflags")?.split_whitespace())
            .args(ask("--libs")?.split_whitespace())
            .args(support.exists().then_some(&support)),
    )?;

    // Valgrind looks for this library beside the tool.
    let preload = format!("vgpreload_core-{platform}.so");
    let log = output_of(valgrind().args(["-v", "--tool=none", "true"]))?;
    let (_, installed) = (log.lines())
        .find_map(|line| line.split_once("Valgrind library directory: "))
        .ok_or_else(|| Error::Failed("`valgrind -v` did not name its library directory".into()))?;
    symlink(Path::new(installed).join(&preload), folder.join(preload)).map_err(Error::about(folder))
}

/// Builds the Valgrind tool unless that has been done, and returns the folder that holds it.
pub fn prepare() -> Result<PathBuf, Error> {
    let version = output_of(valgrind().arg("--version"))?;
    let identity = (which::which("valgrind").ok(), env::consts::ARCH, version, SOURCE, FLAGS);
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(identity);
    let cache = cache_folder()?;
    let folder = cache.join(format!("recorder-{key:016x}"));
    if !folder.exists() {
        let draft = private_folder(&cache)?;
        compile(draft.path())?;
        // Of several first uses at once, one rename wins and the others use its result.
        fs::rename(&draft, &folder)
            .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })
            .map_err(Error::about(&folder))?;
    }
    Ok(folder)
}

/// A temporary folder that only its owner may enter.
pub(super) fn private_folder(parent: &Path) -> Result<tempfile::TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("nonvol-").permissions(Permissions::from_mode(0o700));
    builder.tempdir_in(parent).map_err(Error::about(parent))
}
