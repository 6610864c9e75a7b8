# make bench [PEER=a PETSc prefix] [ONLY=pattern] [BENCH_FLAGS=...], make bench-auto [ONLY=pattern],
# and make bench-scaling.
OPERATIONS_SOURCES := $(wildcard bench/operations/*.c)
PEER_PACKAGE = $(PEER)/lib/pkgconfig/PETSc.pc

$(BUILD)/bench/operations: $(OPERATIONS_SOURCES:%.c=$(BUILD)/obj/%.o) | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

$(BUILD)/bench/solve: $(BUILD)/obj/bench/corpus/solve.o | library
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(PROGRAM_LIBS) -o $@

test-programs: $(BUILD)/bench/operations $(BUILD)/bench/solve

# Named after the prefix, so that another PEER gets another program.
PEER_PROGRAM := $(if $(PEER),$(BUILD)/bench/operations$(subst /,-,$(abspath $(PEER))))
ifneq ($(PEER),)
PEER_MPICC ?= $(firstword $(wildcard $(PEER)/bin/mpicc) $(shell pkg-config --variable=ccompiler $(PEER_PACKAGE)))
PEER_MPIEXEC ?= $(firstword $(shell pkg-config --variable=mpiexec $(PEER_PACKAGE)) mpiexec)

# The peer's MPI wrapper drives our compiler, with our flags, so that only the library differs.
$(PEER_PROGRAM): $(OPERATIONS_SOURCES) bench/operations/operations.h
	@mkdir -p $(@D)
	MPICH_CC='$(CC)' OMPI_CC='$(CC)' $(PEER_MPICC) -std=gnu11 $(OPTIMIZE) -fopenmp-simd $(OPERATIONS_SOURCES) \
	  $$(pkg-config --cflags --libs $(PEER_PACKAGE)) -Wl,-rpath,$(abspath $(PEER))/lib -lm -o $@
endif

.PHONY: bench bench-auto bench-scaling
bench: $(BUILD)/bench/operations $(PEER_PROGRAM)
	bench/compare.py --krill $(MPIEXEC) $< $(if $(PEER),--peer $(PEER_MPIEXEC) $(PEER_PROGRAM) \
	  --plot $(BUILD)/bench/ratios.svg) $(if $(ONLY),'$(value ONLY)') $(BENCH_FLAGS)

bench-auto: $(BUILD)/bench/solve
	bench/corpus/auto.py $< $(BUILD)/corpus '$(value ONLY)' $(BENCH_FLAGS)

bench-scaling: $(BUILD)/bench/operations $(EXAMPLES)
	bench/scaling.py $(MPIEXEC) $(BUILD) $(BENCH_FLAGS)
