# Run ./configure first. BUILD=DIR keeps a second build apart; EXTRA_FLAGS reach every compile
# and link of host code.
BUILD ?= build
ifeq ($(wildcard config.mk),)
$(error Run ./configure first)
endif
include config.mk

VERSION := 0.2.0
# Until 1.0, each minor version changes the structs that the macros of kernels compile into programs.
SONAME := libkrill.so.0.2
MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)

# The last is for clang, which warns of each reduction that it leaves scalar.
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wno-pass-failed
INCLUDES := -Iinclude/krill -I$(BUILD)/include $(MPI_CFLAGS)
# The last two flags come last so that a user's CFLAGS cannot take NaN detection away.
HOST_FLAGS = -std=gnu11 $(WARNINGS) $(OPTIMIZE) -fopenmp-simd $(CFLAGS) $(EXTRA_FLAGS) \
             -fno-fast-math -fno-math-errno
LIBRARY_INCLUDES := -D_GNU_SOURCE -DKRILL_BUILT_IN=1 -Isrc $(INCLUDES) $(DEPENDENCY_CFLAGS)
LIBRARY_FLAGS = $(HOST_FLAGS) -fPIC -fvisibility=hidden -fno-semantic-interposition
LINK_FLAGS = $(LDFLAGS) $(EXTRA_FLAGS)
PROGRAM_LIBS := -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lkrill $(MPI_LIBS) -lm
CONFIG := $(BUILD)/include/krillconf.h

HDF5_SOURCE := src/sys/hdf5/library.c
SOURCES := $(shell find src -name '*.c' -not -path 'src/device/cuda/*' -not -path $(HDF5_SOURCE) | sort)
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
LIBRARY := $(BUILD)/lib/libkrill.so
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
TOOLS := $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard bench/*.c))

.PHONY: all library clean demo
.SECONDARY:
all: library $(BUILD)/lib/libkrill.a $(EXAMPLES) $(TOOLS)
library: $(LIBRARY)

$(CONFIG): config.mk makefile
	@mkdir -p $(@D)
	printf '%s\n' '#pragma once' '#define KRILL_VERSION "$(VERSION)"' \
	  $(foreach name,$(FEATURES),'#define $(name) 1') >$@

$(BUILD)/obj/src/%.o: src/%.c $(CONFIG)
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_FLAGS) $(LIBRARY_INCLUDES) -MMD -MP -c $< -o $@
$(BUILD)/obj/src/%_kernels.o $(BUILD)/obj/src/%_loops.o: OPTIMIZE += $(OPTIMIZE_KERNELS)

$(BUILD)/obj/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(INCLUDES) $(PROGRAM_FLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(SONAME) -Wl,-rpath,'$$ORIGIN' \
	  -Wl,-Bsymbolic-functions $^ $(DEPENDENCY_LIBS) $(MPI_LIBS) -lm -o $@.$(VERSION)
	ln -sf libkrill.so.$(VERSION) $(@D)/$(SONAME)
	ln -sf $(SONAME) $@

# One object whose internal names are local, so that they cannot clash with a program's.
$(BUILD)/lib/libkrill.a: $(OBJECTS)
	@mkdir -p $(@D)
	$(LD) -r $^ -o $(BUILD)/obj/krill.o
	objcopy --localize-hidden $(BUILD)/obj/krill.o
	$(AR) rcs $@ $(BUILD)/obj/krill.o

$(EXAMPLES) $(BENCHMARKS): $(BUILD)/%: $(BUILD)/obj/%.o | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

$(BUILD)/bin/%: $(BUILD)/obj/tools/%.o | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

demo: $(BUILD)/examples/cavity
	$(MPIEXEC) -n 2 $< -da_refine 6 -lidvelocity 100 -grashof 1e3 -pc_type mg -snes_monitor \
	  -snes_view_solution png:$(BUILD)/cavity.png
	@echo "The solution is drawn in $(BUILD)/cavity.png"

clean:
	rm -rf $(BUILD)

include $(wildcard make/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
