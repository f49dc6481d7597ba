/* Lists that the linker assembles, so that a command or a source of events is one file. */
#pragma once

#define REGISTER(list, object)                                \
	static const __typeof__(object) *const object##_entry \
		__attribute__((used, section("registry_" #list))) = &(object)

/* Declares list##_begin and list##_end, between which are pointers to the registered objects. */
#define DECLARE_REGISTRY(list, type)                                               \
	extern const type *const list##_begin[] __asm__("__start_registry_" #list) \
		__attribute__((weak));                                             \
	extern const type *const list##_end[] __asm__("__stop_registry_" #list)    \
		__attribute__((weak))
