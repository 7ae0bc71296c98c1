/* Names for the stacks that records refer to: their causes' and their allocation sites'. */
#pragma once

#include "report/model/records.h"
#include "report/query/profile.h"

/* Gives back the records, which are the profile's own. The names outlast it. */
struct records records_named(struct profile *profile, struct records records);
