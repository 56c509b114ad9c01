use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION,
    GetTokenInformation, InitializeAcl, OBJECT_INHERIT_ACE, PROTECTED_DACL_SECURITY_INFORMATION,
    TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ALL_ACCESS, FILE_FLAG_BACKUP_SEMANTICS, FILE_TYPE_CHAR,
    FILE_TYPE_PIPE, GetFileInformationByHandle, GetFileType, GetShortPathNameW,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::handles::{check, own, wide};
use super::local::Claim;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u32, u32, u32);

pub fn identity(path: &Path) -> io::Result<Identity> {
    let mut options = File::options();
    let file = (options
        .access_mode(0)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS))
    .open(path)?;
    let mut found = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the file is open, and the call only fills in the structure.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut found) })?;
    let volume = found.dwVolumeSerialNumber;
    Ok(Identity(volume, found.nFileIndexHigh, found.nFileIndexLow))
}

fn is_of_type(file: io::Result<File>, wanted: u32) -> bool {
    // SAFETY: the file is open.
    file.is_ok_and(|file| unsafe { GetFileType(file.as_raw_handle()) } == wanted)
}

pub fn is_device(path: &Path) -> bool {
    is_of_type(File::open(path), FILE_TYPE_CHAR)
}

/// Each user has a temporary folder of their own.
pub fn is_own(_: &Metadata) -> bool {
    true
}

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    let (mut token, mut length) = (null_mut(), 0);
    let (mut user, mut rights) = ([0usize; 32], [0usize; 32]);
    let (user, rights) = (
        user.as_mut_ptr().cast::<TOKEN_USER>(),
        rights.as_mut_ptr().cast::<ACL>(),
    );
    let inherited = CONTAINER_INHERIT_ACE | OBJECT_INHERIT_ACE;
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: both buffers are aligned and have 128 bytes or more, of which an identifier takes 68.
    let error = unsafe {
        check(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_QUERY,
            &mut token,
        ))?;
        let token = own(token)?;
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            user.cast(),
            128,
            &mut length,
        ))?;
        check(InitializeAcl(rights, 128, ACL_REVISION))?;
        let user = (*user).User.Sid;
        check(AddAccessAllowedAceEx(
            rights,
            ACL_REVISION,
            inherited,
            FILE_ALL_ACCESS,
            user,
        ))?;
        let (path, none) = (wide(path), null_mut());
        SetNamedSecurityInfoW(
            path.as_ptr(),
            SE_FILE_OBJECT,
            what,
            none,
            none,
            rights,
            null_mut(),
        )
    };
    match error {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(error as i32)),
    }
}

/// The mark comes first, since a folder that is being removed still seems to exist.
pub fn private_temporary_folder(
    parent: &Path,
    prefix: &str,
) -> io::Result<(tempfile::TempDir, InUse)> {
    let name = format!("{prefix}{:x}", crate::random_id()? >> 16);
    let in_use = InUse::mark(&parent.join(&name))?;
    let folder = tempfile::Builder::new()
        .prefix(&name)
        .rand_bytes(0)
        .tempdir_in(parent)?;
    make_private_folder(folder.path()).map(|()| (folder, in_use))
}

/// A file's name says whether it can be run.
pub fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn can_execute(file: &Path) -> bool {
    file.is_file()
}

/// The same folder by its short name, where the drive keeps those.
pub fn plain_temporary_folder(preferred: &Path) -> PathBuf {
    let mut short = [0; 260];
    // SAFETY: the path ends in a zero, and the buffer has that length.
    let length = unsafe { GetShortPathNameW(wide(preferred).as_ptr(), short.as_mut_ptr(), 260) };
    match length as usize {
        length @ 1..260 => OsString::from_wide(&short[..length]).into(),
        _ => preferred.into(),
    }
}

/// A symbolic link takes a privilege, so a folder is made anew, with hard links to its files.
pub fn link(original: &Path, new: &Path) -> io::Result<()> {
    if !original.is_dir() {
        return fs::hard_link(original, new).or_else(|_| fs::copy(original, new).map(drop));
    }
    fs::create_dir(new)?;
    fs::read_dir(original)?.try_for_each(|entry| {
        let name = entry?.file_name();
        link(&original.join(&name), &new.join(&name))
    })
}

/// A folder cannot be locked, so its name in its parent is claimed.
#[derive(Debug)]
pub struct InUse(#[expect(dead_code, reason = "held, not read")] Claim);

impl InUse {
    pub fn mark(folder: &Path) -> io::Result<InUse> {
        loop {
            if let Some(marked) = InUse::claim(folder)? {
                return Ok(marked);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn if_abandoned(folder: &Path) -> Option<InUse> {
        InUse::claim(folder).ok()?
    }

    fn claim(folder: &Path) -> io::Result<Option<InUse>> {
        let parent = identity(folder.parent().unwrap_or(folder))?;
        let name = folder.file_name().unwrap_or_default().display();
        Ok(Claim::new(&format!("folder/{parent:?}/{name}")).map(InUse))
    }
}

pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn standard_output_is_pipe() -> bool {
    is_of_type(standard_output(), FILE_TYPE_PIPE)
}
