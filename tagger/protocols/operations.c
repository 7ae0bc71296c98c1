#include "tagger/protocols/operations.h"

#define OPERATION_NAME(name) #name,
const char operation_names[OPERATION_COUNT][12] = {CLIENT_OPERATIONS(OPERATION_NAME)};
