/* One featurised input: a molecule, a graph or a sequence. */
#ifndef UR_DATA_EXAMPLE_H
#define UR_DATA_EXAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UR_MAX_FIELDS = 16 };

/* Categorical features. A model keeps their tables in one, field after field. */
typedef struct ur_fields {
    size_t count;
    int32_t sizes[UR_MAX_FIELDS];
} ur_fields;

typedef enum ur_input_id { UR_MOLECULES, UR_SEQUENCES, UR_INPUT_KINDS } ur_input_id;

extern const char *const ur_input_names[]; /* NULL-terminated */

enum { UR_MAX_TOKENS = 65536 };

/* The features that all examples of a data set have. */
typedef struct ur_schema {
    ur_input_id kind;
    ur_fields tokens, pairs;
    size_t n_reals;
} ur_schema;

ur_schema ur_sequence_schema(size_t vocabulary);

typedef struct ur_example {
    size_t n_tokens;
    int32_t *categories; /* [n_tokens, tokens.count] */
    float *reals;        /* [n_tokens, n_reals] */
    uint8_t *pairs;      /* [n_tokens, n_tokens, pairs.count] */
    double *labels;      /* in the file's units; NaN where missing */
    uint64_t identity;   /* the same for copies of one input */
} ur_example;

/* One zeroed allocation, to be released with free(); NULL if memory runs out. */
ur_example *ur_example_create(const ur_schema *schema, size_t n_tokens, size_t n_labels);

/* A hash of the features. */
uint64_t ur_example_hash(const ur_schema *schema, const ur_example *example);

/* The row at which a field starts in the joint table; for `count`, that table's size. */
size_t ur_field_start(const ur_fields *fields, size_t field);

#endif
