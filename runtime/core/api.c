#include "perfregion/perfregion.h"

int perfregion_active_v1;
