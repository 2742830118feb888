//! The `shaderglot` command, run as a subprocess. `render` needs a Vulkan device, such as lavapipe.

mod exports;
mod flags;
mod layouts;
mod long_lines;
mod overwriting;
mod projects;
mod render;
mod render_semantics;
mod standalone;
mod translate;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A temporary directory. The command runs in its `project/` subdirectory, so that tests can put files outside the project.
struct TestDirectory(tempfile::TempDir);

struct RunResult {
    code: i32,
    stdout: String,
    stderr: String,
}

fn create_shader_with_color(color: &str) -> String {
    format!("void mainImage(out vec4 color, in vec2 position) {{\n    color = {color};\n}}\n")
}

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        fs::create_dir(directory.get_path("")).unwrap();
        directory
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join("project").join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Writes an image one texel wide, top row first.
    fn write_image(&self, name: &str, rows: &[[u8; 3]]) -> &Self {
        image::RgbImage::from_raw(1, rows.len() as u32, rows.concat()).unwrap().save(self.get_path(name)).unwrap();
        self
    }

    /// Returns an image's size and its top left pixel.
    fn read_image(&self, name: &str) -> ((u32, u32), [u8; 3]) {
        let texture = image::open(self.get_path(name)).unwrap().into_rgb8();
        (texture.dimensions(), texture.get_pixel(0, 0).0)
    }

    fn list_files(&self, subdirectory: &str) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.get_path(subdirectory)).sort_by_file_name().into_iter().map(Result::unwrap);
        let name = |entry: walkdir::DirEntry| {
            entry.path().strip_prefix(self.get_path(subdirectory)).unwrap().to_string_lossy().replace('\\', "/")
        };
        entries.filter(|entry| entry.file_type().is_file()).map(name).collect()
    }

    fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderglot"));
        command.args(arguments.split(' ')).current_dir(self.get_path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run_with_stdin(&self, input: &str, arguments: &str) -> RunResult {
        let mut child = self.create_command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        RunResult { code: output.status.code().unwrap(), stdout, stderr }
    }

    fn run(&self, arguments: &str) -> RunResult {
        self.run_with_stdin("", arguments)
    }

    /// Asserts that the command succeeds, and returns its standard output.
    #[track_caller]
    fn run_successfully(&self, arguments: &str) -> String {
        let RunResult { code, stdout, stderr } = self.run(arguments);
        assert_eq!(code, 0, "{stderr}");
        stdout
    }

    #[track_caller]
    fn assert_fails(&self, arguments: &str, code: i32, message: &str) {
        let run = self.run(arguments);
        assert!(
            run.code == code && run.stderr.contains(message) && run.stdout.is_empty(),
            "{}: {}",
            run.code,
            run.stderr
        );
    }
}
