/* Exports what CPython does, with a version that does not exist. */
#include "workload.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];
void _PyEval_EvalFrameDefault(void);

NOINLINE void _PyEval_EvalFrameDefault(void)
{
	spin_ms(30);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

int main(void)
{
	_PyEval_EvalFrameDefault();
	return 0;
}
