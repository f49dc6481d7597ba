/* Recognises CPython in a module, and knows the layouts of its versions. */
#pragma once

#include "record/stacks/interpreters/type.h"

extern const struct interpreter_type python_type;
