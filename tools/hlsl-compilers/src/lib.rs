//! Runs Microsoft's FXC and DXC under Wine, for tests. The first call installs them in the user's cache directory.
//!
//! ```text
//! let compiled = Compiler::fxc("ps_5_0").compile(source)?;
//! let spirv = Compiler::dxc("cs_6_0").with_arguments(["-spirv"]).compile(source)?.object_code;
//! ```
//!
//! Compiler processes are pooled, so only a test's first compilation pays for starting Wine.

mod install;
mod server;

use std::fmt;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use install::Installation;
use server::Server;

/// Long enough for a machine that runs other tests at the same time.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(180);

/// The arguments of `fxc.exe` that are supported, with their `D3DCOMPILE` flags.
const FXC_FLAGS: [(&str, u32); 7] = [
    ("-Od", 1 << 2),
    ("-Zpr", 1 << 3),
    ("-Zpc", 1 << 4),
    ("-Ges", 1 << 11),
    ("-Gec", 1 << 12),
    ("-Gis", 1 << 13),
    ("-WX", 1 << 18),
];

static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
    Installation::prepare().unwrap_or_else(|error| panic!("cannot install the HLSL compilers: {error:#}"))
});
static IDLE_SERVERS: Mutex<Vec<Server>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Program {
    Fxc,
    LegacyFxc,
    Dxc,
}

impl Program {
    /// As `server.c` knows it.
    fn get_name(self) -> &'static str {
        match self {
            Self::Fxc => "fxc_10",
            Self::LegacyFxc => "fxc_6_3",
            Self::Dxc => "dxc",
        }
    }
}

/// FXC or DXC with its profile and arguments. The entry point is `main` by default.
#[derive(Clone, Debug)]
pub struct Compiler {
    program: Program,
    profile: String,
    entry_point: String,
    arguments: Vec<String>,
    timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub warnings: String,
    /// DXBC, DXIL or, with DXC's `-spirv`, SPIR-V.
    pub object_code: Vec<u8>,
    /// The disassembly, whose comments give the signatures and the offsets of buffer members. Empty for SPIR-V.
    pub listing: String,
}

/// The compiler's messages, or the report of a crash or a timeout.
#[derive(Clone, Debug)]
pub struct CompileError(pub String);

impl fmt::Display for CompileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}

impl Compiler {
    /// FXC 10.0. `profile` is from `ps_2_0` to `ps_5_1`, or the same for another stage.
    pub fn fxc(profile: &str) -> Self {
        Self::new(Program::Fxc, profile)
    }

    /// FXC 6.3, which has neither model 5.1 nor typed UAV loads, and is stricter about derivatives in loops.
    pub fn legacy_fxc(profile: &str) -> Self {
        Self::new(Program::LegacyFxc, profile)
    }

    /// DXC 1.9. `profile` is `ps_6_0` or later, or the same for another stage. The language is HLSL 2021 unless `-HV` is given.
    pub fn dxc(profile: &str) -> Self {
        Self::new(Program::Dxc, profile)
    }

    /// The oldest compiler that has `profile`.
    pub fn for_profile(profile: &str) -> Self {
        match profile {
            _ if profile.contains("_6_") => Self::dxc(profile),
            _ if profile.ends_with("_5_1") => Self::fxc(profile),
            _ => Self::legacy_fxc(profile),
        }
    }

    /// The oldest compiler that meets the requirements in the opening comment of Shaderglot's HLSL.
    pub fn for_output(hlsl: &str) -> Option<Self> {
        let profile = find_declared_profile(hlsl)?;
        let needs_typed_uav_loads = hlsl.contains("needs Direct3D 11.3") && profile.contains("_5_");
        Some(if needs_typed_uav_loads { Self::fxc(profile) } else { Self::for_profile(profile) })
    }

    fn new(program: Program, profile: &str) -> Self {
        let (profile, entry_point) = (profile.into(), "main".into());
        Self { program, profile, entry_point, arguments: Vec::new(), timeout: DEFAULT_TIMEOUT }
    }

    pub fn with_entry_point(self, entry_point: &str) -> Self {
        Self { entry_point: entry_point.into(), ..self }
    }

    /// DXC takes any of its arguments. FXC takes `-Od`, `-Zpr`, `-Zpc`, `-Ges`, `-Gec`, `-Gis` and `-WX`.
    pub fn with_arguments(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// # Panics
    ///
    /// If the compilers cannot be installed or started, so that a test never mistakes that for a rejected shader.
    pub fn compile(&self, source: &str) -> Result<Compiled, CompileError> {
        let options = match self.program {
            Program::Fxc | Program::LegacyFxc => self.get_fxc_flags().to_string(),
            Program::Dxc => self.arguments.iter().flat_map(|argument| [argument, "\0"]).collect(),
        };
        let request = [self.program.get_name(), source, &self.profile, &self.entry_point, &options].map(str::as_bytes);
        let idle_server = IDLE_SERVERS.lock().unwrap().pop();
        let mut server = idle_server.unwrap_or_else(|| Server::start(&INSTALLATION).expect("cannot start Wine"));
        let response = server.send_request(request, self.timeout);
        let [status, messages, object_code, listing] = response.map_err(|error| CompileError(error.to_string()))?;
        IDLE_SERVERS.lock().unwrap().push(server);

        let decode_text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
        if status != b"ok" {
            return Err(CompileError(decode_text(&messages)));
        }
        Ok(Compiled { warnings: decode_text(&messages), object_code, listing: decode_text(&listing) })
    }

    /// Compiles the sources in one process, and returns the results in the same order.
    pub fn compile_batch(
        &self,
        sources: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Vec<Result<Compiled, CompileError>> {
        sources.into_iter().map(|source| self.compile(source.as_ref())).collect()
    }

    fn get_fxc_flags(&self) -> u32 {
        self.arguments.iter().fold(0, |flags, argument| {
            let known = FXC_FLAGS.iter().find(|(name, _)| name == argument);
            flags | known.unwrap_or_else(|| panic!("the FXC argument `{argument}` is not supported")).1
        })
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} -T {}", self.program.get_name(), self.profile)?;
        self.arguments.iter().try_for_each(|argument| write!(formatter, " {argument}"))
    }
}

/// The profile that the opening comment of Shaderglot's HLSL names, such as `ps_5_0`.
pub fn find_declared_profile(hlsl: &str) -> Option<&str> {
    hlsl.split_once(" is main: ")?.1.get(.."ps_5_0".len())
}

/// Installs the compilers now instead of at the first compilation.
pub fn install() {
    LazyLock::force(&INSTALLATION);
}
