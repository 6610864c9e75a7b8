.PHONY: profile
profile: $(BUILD)/examples/cavity $(BUILD)/profile
	MPIEXEC=$(MPIEXEC) $(BUILD)/profile

test-programs: $(BUILD)/profile

$(BUILD)/profile: tools/profile
	install -D $< $@
