# Each folder tests/NAME of C files is one test program; see tests/README.md.
ALL_SUITES := $(filter-out programs,$(notdir $(patsubst %/,%,$(sort $(dir $(wildcard tests/*/*.c))))))
SUITE_PROGRAMS := $(ALL_SUITES:%=$(BUILD)/tests/%)
SCRIPT_PROGRAMS := $(patsubst tests/programs/%.c,$(BUILD)/tests/%,$(wildcard tests/programs/*.c))

$(BUILD)/obj/tests/%.o: PROGRAM_FLAGS = -O1 -Wno-missing-field-initializers -D_GNU_SOURCE -Itests $(DEPENDENCY_CFLAGS)

.SECONDEXPANSION:
$(SUITE_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tests/harness.o \
    $$(addprefix $(BUILD)/obj/,$$(subst .c,.o,$$(wildcard tests/$$*/*.c))) | library $(BUILD)/tests/one_session.so
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) $(DEPENDENCY_LIBS) -o $@

$(SCRIPT_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tests/programs/%.o | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

$(BUILD)/obj/tests/programs/fast_math.o: PROGRAM_FLAGS += -ffast-math
$(BUILD)/tests/fast_math: private LINK_FLAGS += -ffast-math

$(BUILD)/tests/process: private PROGRAM_LIBS += $(DEPENDENCY_LIBS)

# Tools that the tests load into a program.
PLUGINS := $(BUILD)/tests/one_session.so $(BUILD)/tests/pmpi.so $(if $(NVCC),$(BUILD)/tests/nvtx.so)
$(PLUGINS): $(BUILD)/tests/%.so: tests/programs/plugins/%.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -shared -fPIC $(MPI_CFLAGS) $(if $(NVCC),-isystem $(CUDA_DIR)/include) $< -Wl,--as-needed $(MPI_LIBS) -o $@

.PHONY: test-programs test test-gpu
test-programs: $(BUILD)/bench-gpu all $(SUITE_PROGRAMS) $(SCRIPT_PROGRAMS) $(PLUGINS) $(BUILD)/test-gpu

# With its own copy of the tests, this script runs on a host that has only the built files.
$(BUILD)/test-gpu: $(shell find tests -type f)
	rm -rf $(BUILD)/test-kit
	@mkdir -p $(BUILD)
	cp -r tests $(BUILD)/test-kit
	printf '%s\n' '#!/bin/sh' 'here=$$(dirname "$$0")' 'exec "$$here/test-kit/run" "$$here" cuda' >$@
	chmod +x $@

test: test-programs
	SOURCE=$(CURDIR) MPIEXEC=$(MPIEXEC) tests/run $(BUILD) host checked

test-gpu: test-programs
	MPIEXEC=$(MPIEXEC) $(BUILD)/test-gpu

# The suites under compute-sanitizer, which is slow: SUITES and TOOLS choose a piece.
.PHONY: sanitize-gpu
sanitize-gpu: test-programs
	MPIEXEC=$(MPIEXEC) $(BUILD)/test-kit/sanitize $(BUILD)

# The C suites and the scripts that need no other tool, under AddressSanitizer and UBSan. MPICH
# runs without hwloc's plug-ins, which leak.
SANITIZED_SCRIPTS := cavity grid_views krill-solve linear_solves nonlinear vec
.PHONY: test-sanitizers
test-sanitizers:
	HWLOC_PLUGINS_PATH=/nonexistent \
	$(MAKE) test BUILD=$(BUILD)-sanitizers NVCC= FEATURES='$(filter-out KRILL_HAVE_CUDA,$(FEATURES))' \
	  OPTIMIZE='-O1 -g1' OPTIMIZE_KERNELS= SCRIPTS='$(SANITIZED_SCRIPTS)' \
	  EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

# Which lines of the library the tests run; needs gcovr. The report marks each line that none does.
.PHONY: coverage
coverage:
	rm -rf $(BUILD)-coverage
	$(MAKE) test BUILD=$(BUILD)-coverage NVCC= FEATURES='$(filter-out KRILL_HAVE_CUDA,$(FEATURES))' \
	  OPTIMIZE='-O1 -g1' OPTIMIZE_KERNELS= EXTRA_FLAGS=--coverage \
	  SCRIPTS='$(filter-out install,$(basename $(notdir $(wildcard tests/scripts/*.sh))))'
	gcovr --filter src/ --print-summary --txt $(BUILD)-coverage/lines.txt \
	  --html-details $(BUILD)-coverage/index.html $(BUILD)-coverage/obj/src
