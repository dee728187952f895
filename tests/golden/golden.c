#include "golden/golden.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ur_safetensors file;

const char *named(const char *format, ...) {
    enum { SIZE = 4096 };
    char *name = test_alloc(SIZE, 1);
    va_list args;
    va_start(args, format);
    vsnprintf(name, SIZE, format, args);
    va_end(args);
    return name;
}

const char *shared_file(const char *name) {
    const char *shared = getenv("URPE_SHARED");
    const char *path = named("%s/%s", shared ? shared : DEFAULT_SHARED, name);
    if (access(path, R_OK) != 0) {
        printf("skipped: %s is absent; set URPE_SHARED\n", path);
        fflush(stdout);
        _Exit(EXIT_SKIPPED);
    }
    return path;
}

void golden_open(const char *name) {
    const char *path = shared_file(named("golden/%s.safetensors", name));
    CHECK_OK(ur_safetensors_open(&file, path, &check_error));
}

void golden_close(void) {
    ur_safetensors_close(&file);
}

size_t golden_size(const char *tensor, size_t axis) {
    const json_t *shape = json_object_get(json_object_get(file.header, tensor), "shape");
    CHECK(axis < json_array_size(shape));
    return (size_t)json_integer_value(json_array_get(shape, axis));
}

const char *golden_text(const char *key) {
    const char *text = json_string_value(json_object_get(file.metadata, key));
    CHECK(text);
    return text;
}

size_t golden_setting(const char *key) {
    return strtoul(golden_text(key), NULL, 10);
}

static void *read_tensor(const char *tensor, const char *type) {
    size_t count = ur_safetensors_count(&file, tensor);
    void *values = test_alloc(count, 4);
    CHECK_OK(ur_safetensors_read(&file, tensor, type, values, count, &check_error));
    return values;
}

float *golden_floats(const char *tensor, size_t *count) {
    if (count) {
        *count = ur_safetensors_count(&file, tensor);
    }
    return read_tensor(tensor, "F32");
}

int32_t *golden_integers(const char *tensor) {
    return read_tensor(tensor, "I32");
}

void golden_compare(const char *tensor, const float *got) {
    size_t count = 0;
    const float *want = golden_floats(tensor, &count);
    check_case("%s", tensor);
    CHECK_ARRAY(got, widened(want, count), count, 1e-4);
}

void golden_compare_slice(const char *tensor, size_t slice, const float *got) {
    size_t count = 0;
    const float *want = golden_floats(tensor, &count);
    count /= golden_size(tensor, 0);
    check_case("%s[%zu]", tensor, slice);
    CHECK_ARRAY(got, widened(want + slice * count, count), count, 1e-4);
}

static size_t our_place(const matching *m, size_t i) {
    size_t n_heads = (size_t)m->model->config.heads;
    size_t width = (size_t)m->model->config.width;
    size_t head_dim = width / n_heads;
    if (m->order == TURNED) {
        size_t square = n_heads * n_heads;
        return i / square * square + i % n_heads * n_heads + i % square / n_heads;
    }
    size_t place[] = {i / width, i % width};
    if (m->order != AS_THEY_ARE) {
        size_t *channel = &place[m->order == COLUMNS_BY_HEAD];
        *channel = *channel % head_dim * n_heads + *channel / head_dim;
    }
    return place[0] * width + place[1];
}

void match_at(matching *m, const char *ours, size_t start, const char *theirs) {
    size_t count = 0;
    float *official = golden_floats(named("weight.%s", theirs), &count);
    float *values = values_of(m->model, "%s", ours) + start;
    for (size_t i = 0; i < count; i++) {
        if (m->grad) {
            official[i] = m->grad[values + our_place(m, i) - m->model->weights];
        } else {
            values[our_place(m, i)] = official[i];
        }
    }
    if (m->grad) {
        golden_compare(named("grad.%s", theirs), official);
    }
    m->n_values += count;
    m->order = AS_THEY_ARE;
}

void match(matching *m, const char *ours, size_t part, const char *theirs) {
    match_at(m, ours, part * ur_safetensors_count(&file, named("weight.%s", theirs)), theirs);
}

void match_affine(matching *m, const char *ours, size_t part, const char *theirs) {
    match(m, named("%s.weight", ours), part, named("%s.weight", theirs));
    match(m, named("%s.bias", ours), part, named("%s.bias", theirs));
}

ur_dataset golden_graphs(ur_recipe recipe, const char *types, size_t n_types, size_t n_bond_types) {
    bool per_node = json_object_get(file.header, "input.label") != NULL;
    ur_dataset data = {.schema = {.kind = UR_GRAPHS, .has_edges = true, .recipe = recipe}};
    data.schema.tokens = (ur_fields){1, .sizes = {(int32_t)n_types}};
    data.schema.edges = (ur_fields){n_bond_types > 0, .sizes = {(int32_t)n_bond_types}};
    data.targets.per_token = per_node;
    CHECK_OK(ur_targets_add(&data.targets, "label", &check_error));
    const int32_t *index = golden_integers("input.edge_index");
    size_t n_edges = golden_size("input.edge_index", 1);
    int32_t *ends = test_alloc(2 * n_edges, sizeof *ends);
    for (size_t i = 0; i < 2 * n_edges; i++) {
        ends[i] = index[i % 2 * n_edges + i / 2];
    }
    size_t k = recipe.n_eigenvectors;
    for (size_t g = 0, node = 0, edge = 0; g < golden_size("input.num_nodes", 0); g++) {
        size_t n = (size_t)golden_integers("input.num_nodes")[g];
        ur_raw_graph raw = {
            .counts = {n, (size_t)golden_integers("input.num_edges")[g]},
            .ends = ends + 2 * edge,
            .categories = {golden_integers(types) + node,
                           n_bond_types ? golden_integers("input.bond_type") + edge : NULL},
            .features = {{1, 0}, {n_bond_types > 0, 0}},
        };
        ur_example *example = NULL;
        CHECK_OK(ur_graph_example(&data.schema, &raw, n, &example, &check_error));
        for (size_t i = 0; i < n; i++) {
            example->labels[i] = per_node ? (double)golden_integers("input.label")[node + i]
                                          : golden_floats("input.target", NULL)[g];
        }
        if (k) {
            memcpy(example->eigenvectors, golden_floats("input.lap_pos_enc", NULL) + node * k,
                   n * k * sizeof(float));
        }
        CHECK_OK(ur_dataset_add(&data, UR_TRAIN, example, &check_error));
        node += n;
        edge += raw.counts[UR_EDGES];
    }
    return data;
}

void golden_compare_outputs(ur_backend *be, const model_case *c, bool training,
                            const char *tensor) {
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, training);
    golden_compare(tensor, ur_model_forward(c->model, &tape, c->model->weights, NULL,
                                            ur_dataset_part(&c->data, UR_TRAIN), 0)
                               ->data);
    ur_tape_free(&tape);
}

float *golden_gradient(ur_backend *be, const model_case *c, ur_loss_kind kind) {
    ur_runner *runner = NULL;
    double loss = 0;
    c->model->targets.items[0].mean = 0;
    c->model->targets.items[0].scale = 1;
    CHECK_OK(ur_runner_create(be, c->model, &runner, &check_error));
    CHECK_OK(ur_runner_gradient(runner, ur_dataset_part(&c->data, UR_TRAIN), kind, 0, &loss,
                                &check_error));
    golden_compare("output.loss", &(float){(float)loss});
    float *grad = to_host(be, runner->grad, ur_model_length(c->model));
    ur_runner_free(runner);
    return grad;
}
