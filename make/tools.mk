# krill-solve refuses an option before any solver has looked for it, so it needs the names that the
# layers up to the linear solvers read.
OPTION_NAMES := $(BUILD)/include/option_names.h
$(OPTION_NAMES): $(filter-out src/dm/% src/snes/% src/ts/% src/tao/% src/auto/nonlinear.c,$(SOURCES))
	@mkdir -p $(@D)
	@grep -ohE '"-[a-z][a-z0-9_]*[a-z0-9]"' $^ | sort -u | sed 's/$$/,/' >$@

$(BUILD)/obj/tools/krill-solve.o tidy/tools/krill-solve.c: $(OPTION_NAMES)
