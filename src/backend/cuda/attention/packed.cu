/* Splits the operands into tiles and runs a pass on them. */
#include "backend/cuda/attention/packed.cuh"

#include <type_traits>

namespace ur_cuda {
namespace {

constexpr size_t WIDEST_HEAD = 128;

struct Source {
    ur_heads from;
    const float *shift; /* optional */
    Operand to;
};

struct Sources {
    Source items[4];
    int count;
};

UR_DEVICE void add_eight(float (&values)[8], const float *from, int count) {
    if (count >= 8 && uintptr_t(from) % sizeof(float4) == 0) {
#pragma unroll
        for (int c = 0; c < 8; c += 4) {
            float4 four = *reinterpret_cast<const float4 *>(from + c);
            values[c] += four.x;
            values[c + 1] += four.y;
            values[c + 2] += four.z;
            values[c + 3] += four.w;
        }
        return;
    }
#pragma unroll
    for (int c = 0; c < 8; c++) {
        values[c] += c < count ? from[c] : 0;
    }
}

/* A block makes a tile, and a thread one row of an 8 x 8 matrix. The grid is
 * [n_examples, n_heads, n_tiles, sources]. */
template <class T>
__global__ void pack_kernel(const __grid_constant__ Job job,
                            const __grid_constant__ Sources sources, int n_tiles) {
    const Source &source = sources.items[blockIdx.x % sources.count];
    Place p = place_of(job.a, blockIdx.x / sources.count, n_tiles);
    Vectors x = vectors_of(source.from, p.example, p.head, source.to.of_keys);
    if (p.tile * STEP / ROWS * ROWS >= x.count) {
        return;
    }
    int down = warp_number() / (T::DIM / 16);
    int across = warp_number() % (T::DIM / 16);
    int token = p.tile * STEP + 16 * down + lane_number() % 16;
    int channel = 16 * across + lane_number() / 16 * 8;
    int dim = int(job.a.head_dim);
    float values[8] = {};
    if (token < x.count) {
        add_eight(values, x[token] + channel, dim - channel);
        if (source.shift) {
            add_eight(values, source.shift + p.head * dim + channel, dim - channel);
        }
    }
    float largest = 0;
#pragma unroll
    for (float value : values) {
        largest = fmaxf(largest, fabsf(value));
    }
    Scaling scaling = scaling_for(across_block<Max>(largest));
    uint32_t parts[T::PARTS][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        split(parts, i, scaling.up * values[2 * i], scaling.up * values[2 * i + 1]);
    }
    T &tile = tiles_of<T>(source.to, p)[p.tile];
#pragma unroll
    for (int i = 0; i < T::PARTS; i++) {
        tile.rows[i][down][across][lane_number()] = {parts[i][0], parts[i][1], parts[i][2],
                                                     parts[i][3]};
    }
    if (threadIdx.x == 0) {
        tile.unit = scaling.down;
    }
}

template <class T> bool pack(ur_backend *be, Packed &p, bool backward) {
    const ur_attention_args &a = p.job.a;
    /* The host knows the keys' total only if they are the queries' tokens. */
    bool same_tokens = a.key_offsets && a.key_offsets == a.query_offsets;
    size_t key_room =
        same_tokens ? p.job.query_room : room_for(a.n_examples, a.n_examples * a.n_keys);
    auto take = [&](Scratch &scratch, bool of_keys) -> Operand {
        size_t room = of_keys ? key_room : p.job.query_room;
        return {scratch.take<T>(ur_size_product(a.n_heads, room / STEP)), room, of_keys};
    };
    if (!with_scratch(be, [&](Scratch &scratch) {
            lay_out_job(p.job, scratch, backward);
            p.q = take(scratch, false);
            p.k = take(scratch, true);
            p.v = take(scratch, true);
            p.d_y = backward ? take(scratch, false) : Operand{};
        })) {
        return false;
    }
    prepare_job(be, p.job, backward);
    Sources sources = {{{a.q, a.content_shift.values, p.q},
                        {a.k, nullptr, p.k},
                        {a.v, nullptr, p.v},
                        {a.d_y, nullptr, p.d_y}},
                       backward ? 4 : 3};
    int n_tiles = UR_MAX(p.query_tiles, p.key_tiles) * (ROWS / STEP);
    launch(be, pack_kernel<T>,
           {a.n_examples * a.n_heads * n_tiles * sources.count, STEP * T::DIM / 8}, p.job, sources,
           n_tiles);
    return true;
}

} // namespace

bool fits_packed(const ur_backend *be, const ur_attention_args &a) {
    size_t shared_bytes = 0;
    with_tile_type(be, a, [&](auto *tile) {
        shared_bytes = sizeof(QueriesShared<std::remove_pointer_t<decltype(tile)>>);
    });
    return !a.query_table.values && !a.key_table.values && a.head_dim <= WIDEST_HEAD &&
           shared_bytes <= state_of(be).shared_limit;
}

void run_packed(ur_backend *be, Job &job, bool backward) {
    /* Each block for d_q has a slab as long as the sequence, so their number is capped. */
    constexpr size_t enough_blocks = 4096;
    const ur_attention_args &a = job.a;
    Packed p = {};
    p.job = job;
    p.query_tiles = int(ceil_div(a.n_queries, ROWS));
    p.key_tiles = int(ceil_div(a.n_keys, ROWS));
    size_t n_tiles = a.n_examples * p.query_tiles;
    size_t tiles_each = UR_MAX(ceil_div(n_tiles * a.n_heads, enough_blocks), 1);
    p.job.n_slabs = p.query_blocks = int(ceil_div(n_tiles, tiles_each));
    bool ready = false;
    with_tile_type(be, a, [&](auto *tile) {
        ready = pack<std::remove_pointer_t<decltype(tile)>>(be, p, backward);
    });
    job = p.job;
    if (ready && backward) {
        packed_backward_queries(be, p);
        packed_backward_keys(be, p);
    } else if (ready) {
        packed_forward(be, p);
    }
}

} // namespace ur_cuda
