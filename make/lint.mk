C_FILES = $(shell find src examples tools bench tests -name '*.c' 2>/dev/null)
FORMATTED = $(C_FILES) $(shell find src include examples tools bench tests -name '*.h' -o -name '*.cu' 2>/dev/null)
TIDIED = $(if $(NVCC),$(C_FILES),$(filter-out src/device/cuda/% bench/cuda/% tests/programs/nvtx%,$(C_FILES)))
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*\b(ba)?sh\b' configure .ci tools bench tests) $(wildcard tests/*.bash tests/scripts/*.sh)
PYTHON_FILES = $(shell find tools bench tests -name '*.py' 2>/dev/null)

.PHONY: docs format lint lint-layers
docs:
	tools/make_docs.py

format:
	clang-format -i $(FORMATTED)

lint: lint-layers $(addprefix tidy/,$(filter-out $(if $(HDF5_LIBS),,$(HDF5_SOURCE)),$(TIDIED)))
	@clang-format --dry-run --Werror $(FORMATTED)
	shellcheck --shell=bash --external-sources --source-path=SCRIPTDIR $(sort $(SHELL_SCRIPTS))
	$(if $(PYTHON_FILES),ruff check $(PYTHON_FILES))
	$(if $(PYTHON_FILES),mypy --ignore-missing-imports --cache-dir=$(BUILD)/mypy $(PYTHON_FILES))

lint-layers:
	tools/check-layers
	tools/make_docs.py --check

tidy/%: $(CONFIG)
	@clang-tidy --quiet $* -- -std=gnu11 $(WARNINGS) -fopenmp-simd -Wno-missing-field-initializers -Itests \
	  $(patsubst -I/%,-isystem /%,$(LIBRARY_INCLUDES)) $(if $(NVCC),-isystem $(CUDA_DIR)/include) 2>/dev/null
