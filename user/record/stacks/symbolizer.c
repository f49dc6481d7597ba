#include "record/stacks/symbolizer.h"

#include "record/stacks/background.h"

struct symbolizer {
	GAsyncQueue *questions, *answers;
	GThread *thread;
	size_t outstanding;
};

static void answer(struct symbolizer *symbolizer, struct symbol_job *job)
{
	bool named;

	if (job->question == ASK_VARIABLE)
		job->variable = module_symbols_variable(job->module->symbols, job->address);
	else
		job->frames = module_symbols_frames(job->module->symbols, job->address, &named);
	g_async_queue_push(symbolizer->answers, job);
}

static void *answer_all(void *argument)
{
	struct symbolizer *symbolizer = argument;
	void *job;

	while ((job = g_async_queue_pop(symbolizer->questions)) != symbolizer)
		answer(symbolizer, job);
	return NULL;
}

struct symbolizer *symbolizer_new(void)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->questions = g_async_queue_new();
	symbolizer->answers = g_async_queue_new();
	symbolizer->thread = background_thread("unspool-symbols", answer_all, symbolizer);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (symbolizer->thread) {
		g_async_queue_push(symbolizer->questions, symbolizer);
		g_thread_join(symbolizer->thread);
	}
	g_async_queue_unref(symbolizer->questions);
	g_async_queue_unref(symbolizer->answers);
	g_free(symbolizer);
}

void symbolizer_ask(struct symbolizer *symbolizer, const struct symbol_job *job)
{
	struct symbol_job *copy = g_memdup2(job, sizeof(*job));

	symbolizer->outstanding++;
	if (symbolizer->thread)
		g_async_queue_push(symbolizer->questions, copy);
	else
		answer(symbolizer, copy);
}

struct symbol_job *symbolizer_take(struct symbolizer *symbolizer, bool wait)
{
	struct symbol_job *job;

	if (!symbolizer->outstanding)
		return NULL;
	job = wait ? g_async_queue_pop(symbolizer->answers)
		   : g_async_queue_try_pop(symbolizer->answers);
	symbolizer->outstanding -= job != NULL;
	return job;
}

void symbol_job_free(struct symbol_job *job)
{
	if (job->frames)
		g_array_unref(job->frames);
	g_free(job->variable);
	g_free(job);
}
