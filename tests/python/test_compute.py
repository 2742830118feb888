import numpy as np
import pytest
import torch

# Numba has no workgroups.
with_workgroups = pytest.mark.parametrize("flavor", ["numpy", "torch", "plain"])


def create_compute_shader(declarations, body, size="local_size_x = 8"):
    main = f"void main() {{\nuint id = gl_GlobalInvocationID.x;\n{body}\n}}"
    return f"#version 450\nlayout({size}) in;\n{declarations}\n{main}"


def declare_buffers(**members):
    blocks = enumerate(members.items())
    return "".join(f"layout(std430, binding = {n}) buffer {name} {{ {member}; }};\n" for n, (name, member) in blocks)


def test_compute_builtins_identify_each_invocation(load_program, flavor):
    body = """uvec3 all_ = gl_NumWorkGroups * gl_WorkGroupSize, at = gl_GlobalInvocationID;
    uint n = (at.z * all_.y + at.y) * all_.x + at.x;
    ids[2u * n] = uvec4(gl_LocalInvocationID, gl_LocalInvocationIndex);
    ids[2u * n + 1u].xyz = gl_WorkGroupID;"""
    shader = load_program(
        create_compute_shader(
            declare_buffers(Ids="uvec4 ids[]"), body, "local_size_x = 3, local_size_y = 2, local_size_z = 2"
        ),
        flavor,
    )
    ids = np.full((4, 6, 6, 2, 4), 99, np.uint32)
    shader.dispatch((2, 3, 2), Ids=ids)
    z, y, x = np.indices((4, 6, 6))
    local = [x % 3, y % 2, z % 2, x % 3 + y % 2 * 3 + z % 2 * 6]
    np.testing.assert_array_equal(ids[..., 0, :], np.stack(local, -1))
    np.testing.assert_array_equal(ids[..., 1, :], np.stack([x // 3, y // 2, z // 2, x * 0 + 99], -1))


def test_buffers_keep_their_offsets(load_program, flavor):
    declarations = """struct Particle { vec3 position; bool alive; vec2 speed; mat2 turn; };
    layout(std430, binding = 0) buffer Scene { int count; layout(row_major) mat2x3 frame; Particle particles[]; } scene;
    layout(std140, binding = 1) readonly buffer Weights { float weights[3]; };
    layout(binding = 2) uniform Step { float dt; };
    void push(inout vec3 position, vec2 speed) { position.xy += speed * dt; }"""
    body = """if (id >= uint(scene.particles.length())) return;
    Particle p = scene.particles[id];
    if (p.alive) push(scene.particles[id].position, p.turn * p.speed);
    scene.particles[id].speed.yx = vec2(weights[id % 3u], scene.frame[1][id % 3u]);
    scene.particles[id].alive = !p.alive;
    if (id == 0u) scene.count += scene.particles.length();"""
    shader = load_program(create_compute_shader(declarations, body), flavor)
    scene = shader.stages["compute"].zeros("Scene", 5)
    particles = scene["particles"]
    assert [particles.dtype.fields[name][1] for name in particles.dtype.names] == [0, 12, 16, 24]
    assert (scene.dtype.fields["frame"][1], scene.dtype.fields["particles"][1], particles.itemsize) == (8, 32, 48)
    scene["count"], scene["frame"] = 2, [[1, 2], [3, 4], [5, 6]]
    particles["alive"], particles["speed"], particles["turn"] = [1, 0, 7, 0, 1], (1, 2), [[0, 1], [-1, 0]]
    shader.dispatch(1, Scene=scene, Weights=np.arange(12, dtype=np.float32), dt=0.5)
    assert scene["count"] == 7
    np.testing.assert_array_equal(particles["position"], np.outer([1, 0, 1, 0, 1], [-1, 0.5, 0]))
    np.testing.assert_array_equal(particles["speed"], [[2, 0], [4, 4], [6, 8], [2, 0], [4, 4]])
    np.testing.assert_array_equal(particles["alive"], [0, 1, 0, 1, 0])


def test_out_of_bounds_loads_return_zero_and_stores_are_ignored(load_program, flavor):
    body = """small[int(id) - 2] = 7;
    values[id] = values[id + 4000000000u] + small[id + 3u] + 1;
    atomicAdd(values[id + 5u], 9);"""
    shader = load_program(
        create_compute_shader(declare_buffers(Data="int before; int small[3]; int values[]"), body), flavor
    )
    memory = np.full(12, 5, np.int32)
    shader.dispatch(2, Data=memory[:9])
    assert memory.tolist() == [5, 7, 7, 7, 1, 1, 1, 1, 1, 5, 5, 5]


def test_only_active_invocations_store(load_program, flavor):
    declarations = (
        declare_buffers(Counts="int counts[]") + "void mark(uint at) { if (at % 5u == 0u) return; counts[at] += 100; }"
    )
    body = """for (uint i = 0u; i < 6u; i++) {
        if (i == id % 7u) break;
        if (i == 1u) continue;
        counts[id]++;
    }
    if (id % 2u == 0u) counts[id] *= 2; else mark(id);
    if (id == 3u) counts[40] = 3;"""
    counts = np.zeros(41, np.int32)
    load_program(create_compute_shader(declarations, body), flavor).dispatch(5, Counts=counts)
    iterations = [n % 7 - (n % 7 > 1) for n in range(40)]
    assert counts.tolist() == [2 * r if n % 2 == 0 else r + 100 * (n % 5 > 0) for n, r in enumerate(iterations)] + [3]


def test_atomics_are_serialized(load_program, flavor):
    declarations = declare_buffers(
        Data="int data[]", Bins="uint bins[4]; int low, high; uint top, any_, all_, odd, last", Turns="uint turns[]"
    )
    body = """int value = data[id];
    if (value == 0) return;
    turns[id] = atomicAdd(bins[value & 3], 1u);
    atomicMin(low, value); atomicMax(high, value); atomicMax(top, uint(value));
    atomicOr(any_, 1u << (id % 20u)); atomicAnd(all_, ~(1u << (id % 9u))); atomicXor(odd, id);
    data[id] = int(atomicExchange(last, id));"""
    count = 203 if flavor == "plain" else 70_007
    data = np.random.default_rng(0).integers(-50, 50, count, np.int32)
    supplied, bins, tickets = data.copy(), np.zeros(11, np.uint32), np.zeros(count, np.uint32)
    bins[8] = 0xFFFF
    load_program(create_compute_shader(declarations, body, "local_size_x = 7"), flavor).dispatch(
        count // 7, Data=supplied, Bins=bins, Turns=tickets
    )
    ids = data.nonzero()[0]
    for number in range(4):
        np.testing.assert_array_equal(np.sort(tickets[ids[data[ids] & 3 == number]]), np.arange(bins[number]))
    assert bins[4:6].view(np.int32).tolist() == [data.min(), data.max()]
    assert bins[6:10].tolist() == [data.view(np.uint32).max(), 0xFFFFF, 0xFE00, np.bitwise_xor.reduce(ids)]
    assert sorted([*supplied[ids], bins[10]]) == [0, *ids]


def test_compare_and_swap_adds_floats(load_program, flavor):
    body = """uint seen = sums[id % 3u], before;
    do {
        before = seen;
        seen = atomicCompSwap(sums[id % 3u], before, floatBitsToUint(uintBitsToFloat(before) + float(id / 4u)));
    } while (seen != before);"""
    sums = np.zeros(3, np.float32)
    load_program(create_compute_shader(declare_buffers(Sums="uint sums[3]"), body), flavor).dispatch(6, Sums=sums)
    np.testing.assert_array_equal(sums, (np.arange(48) // 4).reshape(-1, 3).sum(0))


@with_workgroups
def test_workgroups_share_memory_across_barriers(load_program, flavor):
    declarations = (
        declare_buffers(Data="float data[]", Sums="vec2 sums[]")
        + """shared float scan[8]; shared uint arrived; uint own;
    void add(uint reach) {
        float other = own >= reach ? scan[own - reach] : 0.0;
        barrier();
        scan[own] += other;
        barrier();
    }"""
    )
    body = """own = gl_LocalInvocationID.x;
    if (gl_WorkGroupID.x % 3u != 1u) {
        scan[own] = data[id];
        if (own % 2u == 0u) atomicAdd(arrived, 1u);
        barrier();
        for (uint reach = 1u; reach < 8u; reach *= 2u) add(reach);
        data[id] = scan[own];
        if (own == 2u) sums[gl_WorkGroupID.x] = vec2(scan[7], arrived);
    }"""
    groups = 5 if flavor == "plain" else 9001
    data = np.random.default_rng(0).integers(0, 99, (groups, 8)).astype(np.float32)
    supplied, sums, runs = data.copy(), np.zeros((groups, 2), np.float32), np.arange(groups)[:, None] % 3 != 1
    load_program(create_compute_shader(declarations, body), flavor).dispatch(groups, Data=supplied, Sums=sums)
    np.testing.assert_array_equal(supplied, np.where(runs, data.cumsum(1), data))
    np.testing.assert_array_equal(sums, runs * np.stack([data.sum(1), np.full(groups, 4)], 1))


def test_storage_images_are_rounded_to_their_format(load_program, flavor):
    declarations = """layout(rgba8, binding = 0) uniform image2D color;
    layout(r16f, binding = 1) uniform writeonly image3D halves;
    layout(r32ui, binding = 2) uniform uimage2DArray hits;"""
    body = """ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(color, at, imageLoad(color, at).gbar * vec4(1, 2, -1, 0.3) );
    imageStore(halves, ivec3(at, 1), vec4(0.1 * float(imageSize(color).x + imageSize(hits).z)));
    imageAtomicAdd(hits, ivec3(at / 2, 1), 1u);"""
    shader = load_program(create_compute_shader(declarations, body, "local_size_x = 4, local_size_y = 4"), flavor)
    color = np.tile(np.uint8([10, 20, 200, 40]), (2, 3, 1))
    halves, hits = np.zeros((2, 2, 3), np.float32), np.zeros((2, 2, 1), np.uint32)
    shader.dispatch(1, color=color, halves=halves, hits=hits)
    np.testing.assert_array_equal(color, np.tile([20, 255, 0, 3], (2, 3, 1)))
    np.testing.assert_array_equal(halves[:, 0, 0], [0, np.float16(0.5)])
    assert hits.tolist() == [[[0], [0]], [[4], [4]]]
    floats = np.full((2, 4, 4), 0.5, np.float32)
    shader.dispatch(1, color=floats, halves=halves, hits=hits)
    np.testing.assert_array_equal(floats[0, 0] * 255, [128, 255, 0, 38])
    assert halves[1, 0, 0] == np.float16(0.6)


def test_push_and_specialization_constants(load_program, flavor):
    declarations = (
        declare_buffers(Out="float result[]")
        + """layout(constant_id = 3) const int GAIN = 2;
    layout(push_constant) uniform Push { float bias; vec2 pairs[3]; } push;"""
    )
    shader = load_program(
        create_compute_shader(declarations, "result[id] = float(GAIN) * push.pairs[id % 3u].y + push.bias;"), flavor
    )
    result = np.zeros(3, np.float32)
    shader.dispatch(1, Out=result, bias=0.5, pairs=[(1, 2), (3, 4)])
    assert result.tolist() == [4.5, 8.5, 0.5]
    shader.dispatch(1, Out=result, Push={"pairs": np.ones((3, 2))}, GAIN=7)
    assert result.tolist() == [7, 7, 7]


def test_bit_functions_and_remainders(load_program, flavor):
    body = """int x = data[id][0];
    data[id] = int[8](bitCount(x), bitfieldReverse(x), findLSB(x), findMSB(x), findMSB(uint(x)), x % 7,
        bitfieldExtract(x, 4, 8), bitfieldInsert(x, 5, 1, 3));"""
    numbers = [0, 1, -1, 80, -80, 2**31 - 1, -(2**31), 0x1234ABCD]
    data = np.repeat(np.int32(numbers), 8).reshape(8, 8)
    load_program(create_compute_shader(declare_buffers(Data="int data[][8]"), body), flavor).dispatch(1, Data=data)
    for x, actual in zip(numbers, data, strict=True):
        bits = x % 2**32
        highest = [(~x if x < 0 else x).bit_length() - 1, bits.bit_length() - 1]
        expected = [
            bits.bit_count(),
            int(f"{bits:032b}"[::-1], 2),
            (x & -x).bit_length() - 1,
            *highest,
            int(np.fmod(x, 7)),
        ]
        expected += [((x >> 4 & 255) ^ 128) - 128, x & ~14 | 10]
        assert actual.view(np.uint32).tolist() == [item % 2**32 for item in expected], x


@pytest.mark.parametrize("flavor", ["numpy", "plain"])
def test_doubles_keep_64_bits(load_program, flavor):
    declarations = declare_buffers(Data="dvec2 data[]") + "layout(binding = 1) uniform Settings { double shift; };"
    body = """dvec2 v = data[id];
    data[id] = dvec2(length(v) + 0.1lf + shift, v.x > 2.0 ? double(0.1) : step(1.0lf, v.y) / 3.0lf);"""
    data = np.array([[1, 1], [3, 4]], np.float64)
    load_program(create_compute_shader(declarations, body), flavor).dispatch(1, Data=data, shift=0.7)
    assert data.tolist() == [[2**0.5 + 0.1 + 0.7, 1 / 3], [5 + 0.1 + 0.7, float(np.float32(0.1))]]


def test_tensors_are_buffers_and_gradients_pass_through(load_program):
    declarations = (
        declare_buffers(In="float x[]", Out="float y[]", Count="int count")
        + """shared float squares[8];
    layout(binding = 3) uniform Settings { float gain; };"""
    )
    body = (
        "squares[id] = x[id] * x[id]; barrier(); if (id < 4u) { y[id] = gain * squares[7u - id]; atomicAdd(count, 2); }"
    )
    x, gain = torch.arange(8.0, requires_grad=True), torch.tensor(3.0, requires_grad=True)
    y, count = torch.zeros(4), torch.zeros(1, dtype=torch.int32)
    load_program(create_compute_shader(declarations, body), "torch").dispatch(1, In=x, Out=y, Count=count, gain=gain)
    y.sum().backward()
    assert (y.tolist(), count.item()) == ([147, 108, 75, 48], 8)
    assert (x.grad.tolist(), gain.grad.item()) == ([0, 0, 0, 0, 24, 30, 36, 42], 126)


@pytest.mark.parametrize(
    ("groups", "supplied", "message"),
    [
        (1, {}, "needs an array for Points"),
        (1, {"Points": np.zeros((4, 4))}, "holds float32, but got an array of float64"),
        (1, {"Points": np.zeros((4, 3), np.float32)}, "16 for each element, padding included"),
        (1, {"Points": np.zeros((8, 4), np.float32)[::2]}, "contiguous and writable"),
        (1, {"Points": [1.0] * 4}, "is a buffer"),
        (1, {"Pionts": 0}, "no input Pionts; it takes Points"),
        (1.5, {}, "integers"),
        ((1, 1, 1, 1), {}, "one to three"),
    ],
)
def test_bad_arguments_are_reported(load_program, groups, supplied, message):
    with pytest.raises(ValueError, match=message):
        load_program(create_compute_shader(declare_buffers(Points="vec3 points[]"), "points[id] += 1.0;")).dispatch(
            groups, **supplied
        )


def test_no_workgroups_and_empty_buffers_do_nothing(load_program, flavor):
    shader, values = (
        load_program(create_compute_shader(declare_buffers(Data="float data[]"), "data[id] += 1.0;"), flavor),
        np.zeros(2, np.float32),
    )
    shader.dispatch(0, Data=values)
    shader.dispatch(1, Data=values[:0])
    assert values.tolist() == [0, 0]
