//! Detects loops that lavapipe ended early.
//!
//! Mesa's software driver gives each group of SIMD lanes one budget of 65,535 iterations for all the loops of a shader
//! (`LP_MAX_TGSI_LOOP_ITERATIONS`). Once it is spent, every loop exits after its first iteration, with no error. So on
//! that driver each shader ends with a short canary loop, and sets a flag in a buffer if the canary was cut short.
//! The shader's own loops are unchanged, and other drivers run the shader as it is.

use super::Error;

/// The canary's trip count. It is read from the buffer, so that the driver cannot unroll the loop.
const CANARY_ITERATIONS: u32 = 4;
/// The byte offset of the flag in the buffer.
const FLAG_OFFSET: u64 = 4;

pub struct LoopLimitGuard {
    /// The device's last bind group, which no translated shader uses.
    pub group_index: u32,
    pub layout: wgpu::BindGroupLayout,
    pub bind_group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
}

impl LoopLimitGuard {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: FLAG_OFFSET + 4,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        queue.write_buffer(&buffer, 0, &CANARY_ITERATIONS.to_le_bytes());
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: false },
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE;
        let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        Self { group_index: device.limits().max_bind_groups - 1, layout, bind_group, buffer }
    }

    /// Copies the four bytes of the flag, which stays set once any draw or dispatch has set it.
    pub fn copy_flag(&self, encoder: &mut wgpu::CommandEncoder, destination: &wgpu::Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(&self.buffer, FLAG_OFFSET, destination, offset, 4);
    }

    /// Returns an error if `flag` is set. It holds the bytes from `copy_flag`, and is empty without a guard.
    pub fn check_flag(flag: &[u8]) -> Result<(), Error> {
        if flag.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        Err(Error(
            "the shader runs more than 65,535 loop iterations in one invocation, and the software driver lavapipe \
             ends every loop at that count, so the result would be wrong. Use a GPU, or select another Vulkan \
             driver, such as SwiftShader, with VK_ICD_FILENAMES"
                .into(),
        ))
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod instrumentation {
    use wgpu::naga::{self, Block, Span, Statement};

    const CANARY_NAME: &str = "shaderglot_check_loop_limit";

    fn visit_statements(block: &Block, visitor: &mut impl FnMut(&Statement, Span)) {
        for (statement, span) in block.span_iter() {
            visitor(statement, *span);
            match statement {
                Statement::Block(inner) => visit_statements(inner, visitor),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    visit_statements(first, visitor);
                    visit_statements(second, visitor);
                }
                Statement::Switch { cases, .. } => cases.iter().for_each(|case| visit_statements(&case.body, visitor)),
                _ => {}
            }
        }
    }

    /// Removes comments and attributes such as `@location(0)` from a function's `signature`.
    fn strip_attributes(signature: &str) -> String {
        let code: String = signature.lines().filter_map(|line| line.split("//").next()).collect();
        let mut parts = code.split('@');
        let first = parts.next();
        let rest = parts.map(|part| part.trim_start_matches(char::is_alphanumeric)).map(|part| {
            part.strip_prefix('(').and_then(|arguments| arguments.split_once(')')).map_or(part, |(_, rest)| rest)
        });
        first.into_iter().chain(rest).collect()
    }

    /// Returns the offset and text of an insertion that moves the body of `main` into a new function, and makes
    /// `main` call that function and then the canary.
    fn build_entry_wrapper(wgsl: &str, entry: &naga::Function) -> Option<(usize, String)> {
        let start = wgsl.find("\nfn main(")? + "\nfn main".len();
        let mut end = start;
        for line in wgsl[start..].split_inclusive('\n') {
            let brace = line.split("//").next()?.find('{');
            end += brace.unwrap_or(line.len());
            if brace.is_some() {
                break;
            }
        }
        let arguments: Vec<_> = entry.arguments.iter().filter_map(|argument| argument.name.as_deref()).collect();
        let call = format!("shaderglot_main({})", arguments.join(", "));
        let body = match entry.result {
            Some(_) => format!("let shaderglot_result = {call}; {CANARY_NAME}(); return shaderglot_result;"),
            None => format!("{call}; {CANARY_NAME}();"),
        };
        Some((end, format!("{{ {body} }} fn shaderglot_main{}", strip_attributes(&wgsl[start..end]))))
    }

    impl super::LoopLimitGuard {
        /// Returns `wgsl` with a canary call at the end and before each `discard`. Returns `None` if it has no loop,
        /// or if it is invalid, which the device then reports.
        pub fn instrument(&self, wgsl: &str) -> Option<String> {
            let module = naga::front::wgsl::parse_str(wgsl).ok()?;
            let (entry, mut has_loop, mut insertions) = (&module.entry_points.first()?.function, false, Vec::new());
            for function in module.functions.iter().map(|(_, function)| function).chain([entry]) {
                visit_statements(&function.body, &mut |statement, span| match (statement, span.to_range()) {
                    (Statement::Loop { .. }, _) => has_loop = true,
                    (Statement::Kill, Some(range)) => insertions.push((range.start, format!("{CANARY_NAME}(); "))),
                    _ => {}
                });
            }
            has_loop.then_some(())?;
            insertions.push(build_entry_wrapper(wgsl, entry)?);
            insertions.sort_unstable();
            let mut text = wgsl.to_owned();
            insertions.into_iter().rev().for_each(|(offset, insertion)| text.insert_str(offset, &insertion));
            Some(format!(
                "{text}
                @group({}) @binding(0) var<storage, read_write> shaderglot_loop_limit: array<u32, 2>;
                fn {CANARY_NAME}() {{
                    let expected = shaderglot_loop_limit[0];
                    var count = 0u;
                    while count < expected {{ count++; }}
                    if count < expected {{ shaderglot_loop_limit[1] = 1u; }}
                }}",
                self.group_index
            ))
        }
    }
}
