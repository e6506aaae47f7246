#include "report/overview.h"

bool overview_build(struct overview *overview, const struct profile *profile) {
    *overview = (struct overview){.profile = profile,
                                  .losses = profile_losses(profile),
                                  .overhead_ns = profile_overhead_ns(profile)};
    rates_find(&overview->rates, profile);
    return breakdown_build(&overview->whole, profile, profile->threads.items,
                           profile->threads.count) &&
           ranks_build(&overview->ranks, &overview->whole.pool, profile) &&
           notes_build(&overview->notes, profile, &overview->whole, &overview->ranks);
}

void overview_clear(struct overview *overview) {
    breakdown_clear(&overview->whole);
}
