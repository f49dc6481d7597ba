#include "record/inject/mpi_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define MPICH_COMM_WORLD 0x44000000

struct mpi_library mpi;

struct nth_module {
	size_t skipped;
	char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *module, size_t size, void *data)
{
	struct nth_module *nth = data;

	(void)size;
	if (nth->skipped--)
		return 0;
	(void)snprintf(nth->path, sizeof(nth->path), "%s", module->dlpi_name);
	return 1;
}

static bool is_ours(const void *symbol)
{
	Dl_info found, own;

	return dladdr(symbol, &found) && dladdr(&mpi, &own) && found.dli_fbase == own.dli_fbase;
}

/* Python opens mpi4py with RTLD_LOCAL, which keeps the MPI library from RTLD_NEXT. */
static void *private_symbol(const char *name)
{
	struct nth_module nth = { .skipped = 1 };

	for (size_t next = 2; dl_iterate_phdr(copy_path, &nth); nth.skipped = next++) {
		void *module = dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD);
		void *symbol = module ? dlsym(module, name) : NULL;

		if (module)
			dlclose(module);
		if (symbol && !is_ours(symbol))
			return symbol;
	}
	return NULL;
}

void *library_symbol(const char *name)
{
	void *symbol = dlsym(RTLD_NEXT, name) ?: private_symbol(name);

	(void)dlerror();
	return symbol;
}

static bool find(void *function, const char *name)
{
	void *symbol = library_symbol(name);

	memcpy(function, &symbol, sizeof(symbol));
	return symbol;
}

/* MPI 5's standard ABI has handles and constants of its own, whichever library is behind it. */
static bool has_standard_abi(void)
{
	int (*get_version)(int *major, int *minor);
	int major = -1, minor;

	return find(&get_version, "PMPI_Abi_get_version") && get_version(&major, &minor) == 0 &&
	       major > 0;
}

bool library_identify(void)
{
	/* A program has its own copy of each variable of a library that it names. */
	const word open_mpi_world = (word)(dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world")
						   ?: library_symbol("ompi_mpi_comm_world"));

	if (open_mpi_world)
		mpi = (struct mpi_library){ .is_open_mpi = true,
					    .world = open_mpi_world,
					    .in_place = 1,
					    .no_status = 0,
					    .null_rank = -2,
					    .handle_bytes = sizeof(word),
					    .status_bytes = sizeof(struct open_mpi_status) };
	else if (library_symbol("MPIR_Dup_fn"))
		mpi = (struct mpi_library){ .world = MPICH_COMM_WORLD,
					    .in_place = (word)-1,
					    .no_status = 1,
					    .null_rank = -1,
					    .handle_bytes = sizeof(int),
					    .status_bytes = sizeof(struct mpich_status) };
	return mpi.world && !has_standard_abi() && find(&mpi.query_thread, "PMPI_Query_thread") &&
	       find(&mpi.type_size, "PMPI_Type_size_x") && find(&mpi.comm_rank, "PMPI_Comm_rank") &&
	       find(&mpi.comm_is_inter, "PMPI_Comm_test_inter") &&
	       find(&mpi.comm_group, "PMPI_Comm_group") &&
	       find(&mpi.comm_remote_group, "PMPI_Comm_remote_group") &&
	       find(&mpi.group_size, "PMPI_Group_size") &&
	       find(&mpi.group_translate, "PMPI_Group_translate_ranks") &&
	       find(&mpi.group_free, "PMPI_Group_free");
}

struct envelope status_at(word array, size_t index)
{
	union status status;

	if (mpi.is_open_mpi) {
		memcpy(&status, (const char *)array + index * mpi.status_bytes,
		       sizeof(status.open_mpi));
		return (struct envelope){ status.open_mpi.is_cancelled ? -1
								       : status.open_mpi.source,
					  status.open_mpi.tag, status.open_mpi.bytes };
	}
	memcpy(&status, (const char *)array + index * mpi.status_bytes, sizeof(status.mpich));
	return (struct envelope){ status.mpich.high_bytes_and_cancelled & 1 ? -1
									    : status.mpich.source,
				  status.mpich.tag,
				  (uint64_t)(status.mpich.high_bytes_and_cancelled >> 1) << 32 |
					  status.mpich.low_bytes };
}
