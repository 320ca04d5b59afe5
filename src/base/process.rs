//! The processes of this machine, as far as a lock's label tells of them.

/// Returns the name of this machine, if it has one.
pub fn host_name() -> Option<String> {
    let name = hostname::get().ok()?.into_string().ok()?;
    (!name.is_empty()).then_some(name)
}

/// Whether a process exists on this machine, or `None` if that cannot be told.
#[cfg(unix)]
pub fn is_running(process_id: u32) -> Option<bool> {
    use nix::errno::Errno;
    use nix::unistd::Pid;

    // Zero would stand for our own process group.
    let id = i32::try_from(process_id).ok().filter(|id| *id > 0)?;
    // With no signal given, nothing is sent.
    let answer = nix::sys::signal::kill(Pid::from_raw(id), None);
    Some(answer != Err(Errno::ESRCH))
}

/// Whether a process exists on this machine, or `None` if that cannot be told.
#[cfg(not(unix))]
pub fn is_running(_process_id: u32) -> Option<bool> {
    None
}
