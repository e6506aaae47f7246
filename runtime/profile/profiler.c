#include "perfregion/profile.h"
