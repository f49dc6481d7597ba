#include "record/sources/probes/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/each.h"
#include "base/log.h"
#include "probe_events.h"
#include "record/sources/probes/debuggers.h"
#include "record/sources/probes/traits.h"

#define EVERY_PROCESS (-1)
#define NO_LINK (-1)
/* The kernel's own code for an instruction that it cannot probe. */
#define ENOTSUPP 524

struct site {
	struct probe probe;
	uint64_t file_offset;
	bool is_off; /* refused or removed */
	bool is_refused;
};

/* A module, its probes, and the processes that have them. */
struct module_probes {
	struct probed_module public;
	GArray *sites;
	GHashTable *links; /* by the pid of each process that has it: an array of ids, by site */
};

struct uprobes {
	struct recording *recording;
	const struct uprobes_client *client;
	void *context;
	struct holds *holds; /* may be NULL */
	GPtrArray *modules;
	GHashTable *by_file; /* "device:inode", from stat or from a mapping, to a module or NULL */
	GPtrArray *expected;
	bool unbinds_own_files;
	guint first_modules; /* how many were known before any app started */
	bool is_ready;
};

static void module_free(gpointer data)
{
	struct module_probes *module = data;

	g_hash_table_destroy(module->links);
	g_array_unref(module->sites);
	elf_file_close(module->public.file);
	g_free(module->public.path);
	g_free(module);
}

const GPtrArray *uprobes_modules(const struct uprobes *uprobes)
{
	return uprobes->modules;
}

/* With no reason, there is no warning. */
static void refuse(struct uprobes *uprobes, const struct module_probes *module, struct site *site,
		   const char *reason)
{
	site->is_off = site->is_refused = true;
	if (reason)
		log_warning("cannot probe %s in %s: %s; it is skipped", site->probe.name,
			    module->public.path, reason);
	recording_count_loss(
		uprobes->recording, "probes_refused", 1,
		"these places could not be probed, so their calls are missing; probe their callers, or fewer");
}

static int attach(struct uprobes *uprobes, const struct module_probes *module, struct site *site,
		  pid_t pid)
{
	const struct uprobe_site where = { .file_offset = site->file_offset,
					   .cookie = site->probe.cookie,
					   .semaphore_offset = site->probe.semaphore_offset,
					   .pid = pid,
					   .at_return = site->probe.at_return };
	struct process *process = process_by_pid(&uprobes->recording->threads, pid);
	struct error err;
	int id;

	if (site->is_off)
		return NO_LINK;
	if (is_debugged(process)) {
		if (!site->probe.counts_nothing)
			debugger_report(uprobes->recording, process, PROBES_GIVE_WAY);
		return NO_LINK;
	}
	if (!uprobes->is_ready)
		debuggers_announce_probes(uprobes->recording);
	id = keeper_attach_uprobe(uprobes->recording->keeper, site->probe.program,
				  module->public.file->fd, &where, &err);
	if (id == -ENOTSUPP)
		refuse(uprobes, module, site, "the kernel cannot step over its first instruction");
	else if (id == -EMFILE) /* which has a row of its own in `losses` */
		refuse(uprobes, module, site, NULL);
	else if (id < 0 && id != -ESRCH)
		refuse(uprobes, module, site, err.message);
	return id < 0 ? NO_LINK : id;
}

static bool is_counting(const struct site *site)
{
	return !site->is_off && !site->probe.counts_nothing;
}

static guint counting_sites(const struct module_probes *module)
{
	guint count = 0;

	for (guint i = 0; i < module->sites->len; i++)
		count += is_counting(&g_array_index(module->sites, struct site, i));
	return count;
}

/* Returns how many probes it attached. */
static guint attach_missing(struct uprobes *uprobes, struct module_probes *module, pid_t pid,
			    GArray *ids)
{
	guint attached = 0;

	while (ids->len < module->sites->len) {
		struct site *site = &g_array_index(module->sites, struct site, ids->len);
		int id = attach(uprobes, module, site, pid);

		attached += is_counting(site);
		g_array_append_val(ids, id);
	}
	return attached;
}

static guint attach_to_process(struct uprobes *uprobes, struct module_probes *module, pid_t pid)
{
	GArray *ids;

	if (module->public.is_unbound)
		pid = EVERY_PROCESS;
	ids = g_hash_table_lookup(module->links, GINT_TO_POINTER(pid));
	if (!ids) {
		ids = g_array_new(FALSE, FALSE, sizeof(int));
		g_hash_table_insert(module->links, GINT_TO_POINTER(pid), ids);
	}
	return attach_missing(uprobes, module, pid, ids);
}

/* Returns whether the probe stays until a debugger has left. */
static bool detach(struct uprobes *uprobes, GArray *ids, guint index, int64_t unseen_until_ns)
{
	int id = g_array_index(ids, int, index);

	g_array_index(ids, int, index) = NO_LINK;
	return id != NO_LINK &&
	       keeper_detach_uprobe(uprobes->recording->keeper, id, unseen_until_ns);
}

static void detach_from_process(struct uprobes *uprobes, struct module_probes *module, pid_t pid)
{
	GArray *ids = g_hash_table_lookup(module->links, GINT_TO_POINTER(pid));

	for (guint i = 0; ids && i < ids->len; i++)
		detach(uprobes, ids, i, 0);
	g_hash_table_remove(module->links, GINT_TO_POINTER(pid));
}

static struct site *find_site(const struct module_probes *module, const struct probe *probe)
{
	for (guint i = 0; i < module->sites->len; i++) {
		struct site *site = &g_array_index(module->sites, struct site, i);

		if (site->probe.address == probe->address && site->probe.cookie == probe->cookie &&
		    site->probe.at_return == probe->at_return &&
		    strcmp(site->probe.program, probe->program) == 0)
			return site;
	}
	return NULL;
}

static bool restore_site(struct uprobes *uprobes, struct module_probes *module, struct site *site)
{
	size_t index = (size_t)(site - &g_array_index(module->sites, struct site, 0));
	GHashTableIter iterator;
	gpointer pid;
	gpointer ids;

	if (!site->is_off || site->is_refused)
		return !site->is_off;
	site->is_off = false;
	g_hash_table_iter_init(&iterator, module->links);
	while (g_hash_table_iter_next(&iterator, &pid, &ids))
		g_array_index((GArray *)ids, int, index) =
			attach(uprobes, module, site, GPOINTER_TO_INT(pid));
	return !site->is_off;
}

bool uprobes_add(struct uprobes *uprobes, struct probed_module *public, const struct probe *probe)
{
	struct module_probes *module = (struct module_probes *)public;
	struct site *known = find_site(module, probe);
	struct site site = { .probe = *probe };
	size_t available;
	const uint8_t *code = elf_file_at(public->file, probe->address, &available);
	GHashTableIter iterator;
	gpointer pid;
	gpointer ids;

	if (known)
		return restore_site(uprobes, module, known);
	site.probe.name = g_intern_string(probe->name);
	if (!code)
		refuse(uprobes, module, &site, "its code is not in the file");
	else if (probe->at_return && !kernel_has_safe_return_probes())
		refuse(uprobes, module, &site,
		       "on this kernel, a return probe kills an app that has a seccomp filter");
	else
		site.file_offset = (uint64_t)(code - public->file->bytes);
	g_array_append_val(module->sites, site);
	g_hash_table_iter_init(&iterator, module->links);
	while (g_hash_table_iter_next(&iterator, &pid, &ids))
		attach_missing(uprobes, module, GPOINTER_TO_INT(pid), ids);
	return !g_array_index(module->sites, struct site, module->sites->len - 1).is_off;
}

bool uprobes_add_named(struct uprobes *uprobes, struct probed_module *module, const char *program,
		       const char *symbol, uint64_t cookie)
{
	const struct probe probe = { .program = program,
				     .name = symbol,
				     .address = symtab_lookup(module->file, symbol).start,
				     .cookie = cookie };

	return probe.address && uprobes_add(uprobes, module, &probe);
}

void uprobes_remove(struct uprobes *uprobes, bool (*matches)(const struct probe *, const void *),
		    const void *context)
{
	for (guint m = 0; m < uprobes->modules->len; m++) {
		struct module_probes *module = uprobes->modules->pdata[m];

		for (guint i = 0; i < module->sites->len; i++) {
			struct site *site = &g_array_index(module->sites, struct site, i);

			if (site->is_off || !matches(&site->probe, context))
				continue;
			site->is_off = true;
			FOR_EACH_VALUE (GArray, ids, module->links)
				detach(uprobes, ids, i, 0);
		}
	}
}

static struct module_probes *add_module(struct uprobes *uprobes, struct elf_file *file,
					const char *path)
{
	struct module_probes *module = g_new0(struct module_probes, 1);

	module->public.path = g_strdup(path);
	module->public.file = file;
	module->sites = g_array_new(FALSE, FALSE, sizeof(struct site));
	module->links = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_ptr_array_add(uprobes->modules, module);
	return module;
}

/* Takes the descriptor. The file stays open, so its inode's number is not reused. */
static struct module_probes *module_of_file(struct uprobes *uprobes, int fd, const char *path)
{
	struct elf_file *file = elf_file_take(fd);
	struct module_probes *module = NULL;
	struct stat status;

	if (file && elf_file_is_native(file) && fstat(file->fd, &status) == 0) {
		char *key = g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
					    (uintmax_t)status.st_ino);

		module = g_hash_table_lookup(uprobes->by_file, key);
		if (!module)
			module = add_module(uprobes, g_steal_pointer(&file), path);
		g_hash_table_insert(uprobes->by_file, key, module);
	}
	elf_file_close(file);
	return module;
}

/* On the calls of its hook for debuggers, since each of those breaks in the hook itself. */
static void probe_loader(struct uprobes *uprobes, struct probed_module *module)
{
	g_autoptr(GArray) calls = debugger_hook_calls(module->file);
	struct probe probe = { .program = LOADER_PROGRAM,
			       .name = "the loading of libraries",
			       .counts_nothing = true };

	for (guint i = 0; i < calls->len; i++) {
		probe.address = g_array_index(calls, uint64_t, i);
		uprobes_add(uprobes, module, &probe);
	}
}

/* Tells the client of a new module, which `pid` has or will have. */
static void announce_module(struct uprobes *uprobes, struct module_probes *module, pid_t pid)
{
	module->public.is_unbound =
		!uprobes->client->binds_every_probe &&
		uprobes->recording->plan->kind != KEEPER_GRANTED &&
		(uprobes->recording->config->mode == MODE_SYSTEM ||
		 (uprobes->client->unbinds &&
		  uprobes->client->unbinds(uprobes->context, &module->public)) ||
		 (uprobes->unbinds_own_files && !is_system_path(module->public.path)));
	if (pid || module->public.is_unbound)
		attach_to_process(uprobes, module, pid);
	if (uprobes->holds && uprobes->recording->config->mode != MODE_SYSTEM &&
	    is_loader_path(module->public.path))
		probe_loader(uprobes, &module->public);
	uprobes->client->on_module(uprobes->context, &module->public);
}

static void count_late(struct uprobes *uprobes, pid_t pid, guint attached)
{
	if (!attached || !uprobes->is_ready ||
	    is_debugged(process_by_pid(&uprobes->recording->threads, pid)))
		return;
	if (uprobes->client->on_late)
		uprobes->client->on_late(uprobes->context, pid);
	if (uprobes->holds)
		holds_on_late(uprobes->holds, pid);
}

static struct module_probes *take_mapping(struct uprobes *uprobes, pid_t pid,
					  const struct code_mapping *mapping)
{
	g_autofree char *key = g_strdup_printf("%u.%u:%ju", mapping->device_major,
					       mapping->device_minor, (uintmax_t)mapping->inode);
	struct module_probes *module = g_hash_table_lookup(uprobes->by_file, key);
	struct process *process = process_by_pid(&uprobes->recording->threads, pid);
	guint known = uprobes->modules->len;

	if (!module) {
		module = module_of_file(
			uprobes, keeper_open_mapped(uprobes->recording->keeper, pid, mapping),
			mapping->path);
		if (!module)
			return NULL;
		g_hash_table_insert(uprobes->by_file, g_steal_pointer(&key), module);
	}
	if (uprobes->modules->len > known) {
		announce_module(uprobes, module, pid);
		count_late(uprobes, pid, counting_sites(module));
	} else {
		count_late(uprobes, pid, attach_to_process(uprobes, module, pid));
	}
	/* These cannot be taken out of one process. */
	if (module->public.is_unbound && counting_sites(module) && is_debugged(process))
		debugger_report(uprobes->recording, process, PROBES_STAY);
	return module;
}

static bool is_wanted(const struct uprobes *uprobes, const char *path)
{
	return !uprobes->client->wants || uprobes->client->wants(uprobes->context, path);
}

static bool is_wanted_mapping(const struct uprobes *uprobes, const struct code_mapping *mapping)
{
	return mapping->inode && is_wanted(uprobes, mapping->path);
}

static void on_mapping(void *state, struct process *process, const struct code_mapping *mapping)
{
	struct uprobes *uprobes = state;

	if (is_wanted_mapping(uprobes, mapping) &&
	    !(uprobes->client->ignores && uprobes->client->ignores(uprobes->context, process)))
		take_mapping(uprobes, process->pid, mapping);
}

struct visit {
	struct uprobes *uprobes;
	struct process *process;
	uint64_t address;
	struct module_probes *found;
};

static void visit_mappings(struct visit *visit, mapping_visitor *take)
{
	struct keeper *keeper = visit->uprobes->recording->keeper;

	procfs_each_mapping(keeper_open_proc(keeper, visit->process->pid, "maps"), take, visit);
}

static void take_found_mapping(const struct code_mapping *mapping, bool is_code, void *context)
{
	struct visit *visit = context;

	if (is_code && is_wanted_mapping(visit->uprobes, mapping))
		take_mapping(visit->uprobes, visit->process->pid, mapping);
}

static void on_process(void *state, struct process *process, struct process *parent,
		       enum process_change change)
{
	struct uprobes *uprobes = state;
	guint attached = 0;

	if (change == PROCESS_FOUND)
		visit_mappings(&(struct visit){ .uprobes = uprobes, .process = process },
			       take_found_mapping);
	for (guint i = 0; i < uprobes->modules->len; i++) {
		struct module_probes *module = uprobes->modules->pdata[i];

		/* A rank that joins a job's collector. */
		if (change == PROCESS_LAUNCHED && i < uprobes->first_modules)
			attach_to_process(uprobes, module, process->pid);
		if (change == PROCESS_ENDED)
			detach_from_process(uprobes, module, process->pid);
		else if (change == PROCESS_FORKED &&
			 g_hash_table_contains(module->links, GINT_TO_POINTER(parent->pid)))
			attached += attach_to_process(uprobes, module, process->pid);
	}
	count_late(uprobes, process->pid, attached);
}

static void give_way(struct uprobes *uprobes, struct process *process, int64_t unseen_until_ns)
{
	bool has_lost = false, stays = false, has_unbound = false;

	process->is_debugged = true;
	for (guint m = 0; m < uprobes->modules->len; m++) {
		struct module_probes *module = uprobes->modules->pdata[m];
		GArray *ids = g_hash_table_lookup(module->links, GINT_TO_POINTER(process->pid));

		has_unbound |= module->public.is_unbound && counting_sites(module);
		for (guint i = 0; ids && i < ids->len; i++) {
			bool counts = is_counting(&g_array_index(module->sites, struct site, i));

			has_lost |= counts;
			stays |= detach(uprobes, ids, i, unseen_until_ns) && counts;
		}
	}
	if (has_lost)
		debugger_report(uprobes->recording, process, stays ? PROBES_STAY : PROBES_GIVE_WAY);
	if (has_unbound)
		visit_mappings(&(struct visit){ .uprobes = uprobes, .process = process },
			       take_found_mapping);
}

static bool on_event(void *state, const struct event_header *event, size_t size G_GNUC_UNUSED)
{
	struct uprobes *uprobes = state;
	const struct thread *thread;

	if (event->type != EVENT_PROBE || event->subtype != PROBE_DEBUGGER)
		return false;
	thread = thread_by_id(&uprobes->recording->threads, event->thread);
	if (!thread)
		return true;
	give_way(uprobes, thread->process, debugger_unready_until(uprobes->recording, event));
	if (uprobes->client->on_debugger)
		uprobes->client->on_debugger(uprobes->context, event, thread->process);
	return true;
}

static void locate_in_mapping(const struct code_mapping *mapping, bool is_code, void *context)
{
	struct visit *visit = context;
	uint64_t offset = visit->address - mapping->start + mapping->file_offset;
	struct module_probes *module;

	if (!is_code || visit->found || visit->address < mapping->start ||
	    visit->address >= mapping->end)
		return;
	module = take_mapping(visit->uprobes, visit->process->pid, mapping);
	for (size_t i = 0; module && i < module->public.file->segment_count; i++) {
		const GElf_Phdr *segment = &module->public.file->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			visit->address = offset - segment->p_offset + segment->p_vaddr;
			visit->found = module;
		}
	}
}

struct probed_module *uprobes_locate(struct uprobes *uprobes, struct process *process,
				     uint64_t *address)
{
	struct visit visit = { .uprobes = uprobes, .process = process, .address = *address };

	visit_mappings(&visit, locate_in_mapping);
	*address = visit.address;
	return visit.found ? &visit.found->public : NULL;
}

bool uprobes_add_at(struct uprobes *uprobes, struct process *process, struct probe probe)
{
	struct probed_module *module = uprobes_locate(uprobes, process, &probe.address);

	return module && uprobes_add(uprobes, module, &probe);
}

void uprobes_expect(struct uprobes *uprobes, const char *path)
{
	g_ptr_array_add(uprobes->expected, g_strdup(path));
}

static void open_path(struct uprobes *uprobes, const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	if (real)
		module_of_file(uprobes, open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
			       real);
}

/* Never for a rank: with a collector each, it would hit the unbound probes of all the others. */
static bool may_have_children(const struct uprobes *uprobes, const GPtrArray *paths)
{
	bool found = false;

	if (uprobes->client->binds_every_probe || uprobes->recording->config->rank.variable)
		return false;
	for (guint i = 0; i < paths->len && !found; i++) {
		struct elf_file *file = elf_file_open(paths->pdata[i]);

		found = file && module_starts_processes(file);
		elf_file_close(file);
	}
	return found;
}

static void ready(void *state)
{
	struct uprobes *uprobes = state;
	const struct collect_config *config = uprobes->recording->config;
	bool is_launch = config->mode == MODE_WRAP && !config->delay_ns;
	guint known = uprobes->modules->len;

	if (is_launch) {
		const GPtrArray *paths = config->startup_files;

		uprobes->unbinds_own_files = may_have_children(uprobes, paths);
		for (guint i = 0; i < paths->len; i++) {
			if (i == 0 || is_wanted(uprobes, paths->pdata[i]))
				open_path(uprobes, paths->pdata[i]);
		}
	}
	for (guint i = 0; i < uprobes->expected->len; i++)
		open_path(uprobes, uprobes->expected->pdata[i]);
	for (guint i = known; i < uprobes->modules->len; i++)
		announce_module(uprobes, uprobes->modules->pdata[i],
				is_launch ? uprobes->recording->app_pid : 0);
	uprobes->first_modules = uprobes->modules->len;
	uprobes->is_ready = true;
}

static void clear(void *state)
{
	struct uprobes *uprobes = state;

	g_ptr_array_unref(uprobes->expected);
	g_hash_table_destroy(uprobes->by_file);
	g_ptr_array_unref(uprobes->modules);
	g_free(uprobes);
}

struct uprobes *uprobes_new(struct recording *recording, const struct uprobes_client *client,
			    void *context, struct holds *holds)
{
	static const struct source hooks = { .ready = ready,
					     .on_event = on_event,
					     .on_process = on_process,
					     .on_mapping = on_mapping,
					     .clear = clear };
	struct uprobes *uprobes = g_new(struct uprobes, 1);

	*uprobes = (struct uprobes){
		.recording = recording,
		.client = client,
		.context = context,
		.holds = holds,
		.modules = g_ptr_array_new_with_free_func(module_free),
		.by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.expected = g_ptr_array_new_with_free_func(g_free),
	};
	sources_add(recording, &hooks, uprobes);
	return uprobes;
}
