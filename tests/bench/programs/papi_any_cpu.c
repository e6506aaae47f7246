/* PAPI refuses even software events on a CPU that libpfm4 does not know. There, this presents
 * libpfm4's generic events as the CPU's own. PAPI asks only while it starts. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdbool.h>

typedef pfm_err_t describer(pfm_pmu_t pmu, pfm_pmu_info_t *info);

static bool knows_the_cpu(describer *describe) {
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {0};
        if (describe(pmu, &info) == PFM_SUCCESS && info.is_present &&
            info.type == PFM_PMU_TYPE_CORE && pmu != PFM_PMU_INTEL_X86_ARCH)
            return true;
    }
    return false;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output) {
    describer *describe = (describer *)dlsym(RTLD_NEXT, "pfm_get_pmu_info");
    pfm_err_t result = describe(pmu, output);
    if (pmu == PFM_PMU_PERF_EVENT && !knows_the_cpu(describe))
        output->type = PFM_PMU_TYPE_CORE;
    return result;
}
