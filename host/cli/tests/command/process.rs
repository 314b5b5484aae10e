//! Running the command in a folder of its own.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const HASHGROVE: &str = env!("CARGO_BIN_EXE_hashgrove");
/// The back ends that this build can be tested on.
pub const BACKENDS: &[&str] = if cfg!(feature = "cuda") { &["cpu", "cuda"] } else { &["cpu"] };

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of the files, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Any program, with these space-separated arguments and all three streams piped.
    pub fn program(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Tests that run in the background or under `nohup` ignore these signals, and the command would inherit that.
        let reset_signals = || {
            for signal in [libc::SIGINT, libc::SIGHUP] {
                // SAFETY: restoring the default action has no preconditions.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: the closure only calls `signal`, which is safe between fork and exec.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, reset_signals) };
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.program(HASHGROVE, arguments)
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, b"")
    }

    /// Runs the command with `input` in a pipe.
    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        let input = input.as_ref();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may refuse the input before it has read it all.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap().into()
        })
    }

    /// Runs a line of `sh`, in which `$0` is the command.
    pub fn shell(&self, line: &str) -> Outcome {
        self.program("sh", "-c").args([line, HASHGROVE]).output().unwrap().into()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = match output.status.signal() {
            None => output.status.code().unwrap(),
            // As a shell reports them.
            Some(signal @ (libc::SIGHUP | libc::SIGINT | libc::SIGTERM)) => 128 + signal,
            Some(_) => panic!("ended by {}: {}", output.status, text(&output.stderr)),
        };
        Self { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    /// The output of a run that succeeded, without its last newline.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    /// The output of a run that succeeded with a note that holds `words`.
    #[track_caller]
    pub fn noted(&self, words: &str) -> &str {
        assert!(self.stderr.lines().any(|line| line.contains("note:") && line.contains(words)), "{words:?}: {self:?}");
        self.ok()
    }

    /// The output of a run that succeeded with no note.
    #[track_caller]
    pub fn silent(&self) -> &str {
        assert_eq!(self.stderr, "");
        self.ok()
    }

    /// Asserts this exit code, no output, and a message that holds `cause`.
    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str) {
        assert!(self.code == code && self.stdout.is_empty() && self.stderr.contains(cause), "{cause:?}: {self:?}");
    }
}
