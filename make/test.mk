# Each folder tests/NAME of C files is one test program; see tests/README.md.
SUITES := $(filter-out programs,$(notdir $(patsubst %/,%,$(sort $(dir $(wildcard tests/*/*.c))))))
SUITE_PROGRAMS := $(SUITES:%=$(BUILD)/tests/%)
SCRIPT_PROGRAMS := $(patsubst tests/programs/%.c,$(BUILD)/tests/%,$(wildcard tests/programs/*.c))

$(BUILD)/obj/tests/%.o: PROGRAM_FLAGS = -O1 -D_GNU_SOURCE -Itests $(DEPENDENCY_CFLAGS)

.SECONDEXPANSION:
$(SUITE_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tests/harness.o \
    $$(addprefix $(BUILD)/obj/,$$(subst .c,.o,$$(wildcard tests/$$*/*.c))) | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) $(DEPENDENCY_LIBS) -o $@

$(SCRIPT_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tests/programs/%.o | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

.PHONY: test-programs test test-gpu
test-programs: all $(SUITE_PROGRAMS) $(SCRIPT_PROGRAMS)

test: test-programs
	MPIEXEC=$(MPIEXEC) tests/run $(BUILD) host checked

test-gpu: test-programs
	MPIEXEC=$(MPIEXEC) tests/run $(BUILD) cuda
