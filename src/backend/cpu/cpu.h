#ifndef UR_BACKEND_CPU_CPU_H
#define UR_BACKEND_CPU_CPU_H

#include "backend/backend.h"

/* name: a kernel set, or "cpu" for the one in URPE_ISA or else the best that this processor runs.
 */
urpe_status ur_cpu_select(const char *name, const ur_kernels **out, urpe_error *err);

#endif
