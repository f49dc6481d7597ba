/* An MPI of no known kind (-DLIBRARY), as serial solvers bring, and a program for it (-DAPP). */
#include <stdio.h>

int MPI_Init(const int *argc, char ***argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		 long k, long l);

#ifdef LIBRARY
int MPI_Init(const int *argc, char ***argv)
{
	return !argc || !argv;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		 long k, long l)
{
	return printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h,
		      i, j, k, l);
}
#endif

#ifdef APP
int main(int argc, char **argv)
{
	return MPI_Init(&argc, &argv) || MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0) != 26;
}
#endif
